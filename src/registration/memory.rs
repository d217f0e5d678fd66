//! What `install` must remember of a settings file, and cannot write into it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookhail_config::{Places, fingerprint, read_text};
use serde::{Deserialize, Serialize};

use super::replace_file;

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The `empty_places` from before the first `install`.
    pub kept: Vec<String>,
    /// The projects whose routes or guards added to the user's hooks. Installing in one project must not
    /// take another's away.
    pub projects: BTreeSet<PathBuf>,
}

impl Memory {
    pub fn read(places: &Places, settings: &Path) -> Self {
        let text = read_text(&path(places, settings)).ok().flatten();
        text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    pub fn write(&self, places: &Places, settings: &Path) -> anyhow::Result<()> {
        let path = path(places, settings);
        if *self == Self::default() {
            return if path.exists() { Ok(std::fs::remove_file(path)?) } else { Ok(()) };
        }
        crate::platform::create_private_dir(&places.state_dir)?;
        replace_file(&path, &serde_json::to_string(self)?, true)
    }
}

fn path(places: &Places, settings: &Path) -> PathBuf {
    places.state_dir.join("installs").join(format!("{}.v1.json", fingerprint(&settings.to_string_lossy())))
}
