//! What `install` must remember of a settings file, and cannot write into it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::SettingsFile;
use super::edit::empty_places;
use super::spacing::Spacing;
use crate::store::Store;

const FILE: &str = "installs.jsonl";

/// By settings file.
type Memories = BTreeMap<String, Memory>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The `empty_places` from before the first `install`.
    pub kept: Vec<String>,
    /// The projects whose routes or guards added to the user's hooks. Installing in one project must not
    /// take another's away.
    pub projects: BTreeSet<PathBuf>,
    /// Set if taking the hooks out again would not give the file's own layout back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    spacing: Option<Spacing>,
}

impl Memory {
    pub fn read(store: &Store, settings: &Path) -> Self {
        let mut all: Memories = store.read(FILE);
        all.remove(settings.to_string_lossy().as_ref()).unwrap_or_default()
    }

    /// Comes before the hooks are put into the file.
    pub fn keep_empty_places(&mut self, file: &SettingsFile) {
        if file.existed() {
            self.kept.extend(empty_places(&file.settings));
            self.kept.sort();
            self.kept.dedup();
        }
    }

    /// Comes after the hooks are put into the file, and before it is saved.
    pub fn keep_spacing(&mut self, file: &SettingsFile) {
        if let Some(original) = file.original().filter(|original| !original.contains("hookhail")) {
            self.spacing = (!file.can_be_undone()).then(|| Spacing::of(original));
        }
    }

    /// Comes after the hooks are taken out of the file. Says whether the file goes if it is empty now.
    pub fn give_back(&self, file: &mut SettingsFile) -> bool {
        if let Some(spacing) = &self.spacing {
            let blank = if file.settings.is_empty() { spacing.restore("") } else { None };
            if let Some(text) = blank.or_else(|| spacing.restore(&file.text())) {
                file.prefer_text(text);
            }
        }
        !self.kept.contains(&String::new())
    }

    pub fn write(self, store: &Store, settings: &Path) -> anyhow::Result<()> {
        if self == Self::read(store, settings) {
            return Ok(());
        }
        let stored = store.edit(FILE, |all: &mut Memories| {
            all.insert(settings.to_string_lossy().into(), self);
            all.retain(|path, memory| *memory != Self::default() && Path::new(path).exists());
        });
        stored.with_context(|| format!("cannot write to {}", store.dir.display()))
    }
}
