//! Puts rules into a settings object, and remembers enough to take exactly those out again.

use std::path::{Path, PathBuf};

use hookhail_config::fingerprint;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::Rule;

type Settings = Map<String, Value>;

pub fn allowed_in(settings: &Settings) -> impl Iterator<Item = &str> {
    let list = settings.get("permissions").and_then(|permissions| permissions["allow"].as_array());
    list.into_iter().flatten().filter_map(Value::as_str)
}

/// What `allow` has added to one settings file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Added {
    pub rules: Vec<String>,
    /// The settings file. Records of format version 1 lack it.
    pub file: Option<PathBuf>,
    made_list: bool,
    made_permissions: bool,
    pub made_file: bool,
}

impl Added {
    pub const FOLDER: &str = "allowed";

    /// Its file in the state folder.
    pub fn name(settings: &Path) -> String {
        format!("{}/{}.jsonl", Self::FOLDER, fingerprint(&settings.to_string_lossy()))
    }

    /// The error names a place that has the wrong type.
    pub fn add(&mut self, settings: &mut Settings, rules: &[Rule]) -> Result<(), &'static str> {
        self.made_permissions |= !settings.contains_key("permissions");
        let permissions = settings.entry("permissions").or_insert_with(|| json!({}));
        let permissions = permissions.as_object_mut().ok_or("`permissions` is not an object")?;
        self.made_list |= !permissions.contains_key("allow");
        let list = permissions.entry("allow").or_insert_with(|| json!([]));
        let list = list.as_array_mut().ok_or("`permissions.allow` is not a list")?;
        for text in rules.iter().map(Rule::to_string) {
            if !list.iter().any(|present| *present == text) {
                list.push(text.as_str().into());
                self.rules.retain(|earlier| *earlier != text);
                self.rules.push(text);
            }
        }
        Ok(())
    }

    /// Gives the rules that were still there.
    pub fn remove(&self, settings: &mut Settings) -> Vec<String> {
        let mut removed = Vec::new();
        let Some(permissions) = settings.get_mut("permissions").and_then(Value::as_object_mut) else {
            return removed;
        };
        if let Some(list) = permissions.get_mut("allow").and_then(Value::as_array_mut) {
            for text in &self.rules {
                if let Some(at) = list.iter().position(|present| present == text) {
                    list.remove(at);
                    removed.push(text.clone());
                }
            }
            if list.is_empty() && self.made_list {
                permissions.shift_remove("allow");
            }
        }
        if permissions.is_empty() && self.made_permissions {
            settings.shift_remove("permissions");
        }
        removed
    }
}
