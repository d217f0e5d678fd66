//! One of an agent's settings files, opened for editing. It is the user's, so all else in it stays.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use hookhail_config::read_text;
use serde_json::{Map, Value};

use super::reprint::{read_with_comments, reprint};
use crate::user_file::{read_for_edit, replace_file};

pub struct SettingsFile {
    pub path: PathBuf,
    /// Change this, and `save`. It is empty for a missing or blank file.
    pub settings: Map<String, Value>,
    original: Option<String>,
    original_settings: Map<String, Value>,
    preferred_text: Option<String>,
}

impl SettingsFile {
    /// The error names the file, the cause and the cure.
    pub fn open(path: PathBuf) -> Result<Self> {
        Self::read(path, parse)
    }

    /// For an agent that allows comments in its JSON. They stay where they are.
    pub fn open_with_comments(path: PathBuf) -> Result<Self> {
        Self::read(path, |text| read_with_comments(text).map_or_else(|| parse(text), Ok))
    }

    fn read(path: PathBuf, parse: fn(&str) -> Result<Map<String, Value>, String>) -> Result<Self> {
        let original = read_for_edit(&path)?;
        let settings = parse(original.as_deref().unwrap_or_default())
            .map_err(|cause| anyhow!("{} {cause}. Correct it first", path.display()))?;
        Ok(Self { path, original_settings: settings.clone(), settings, original, preferred_text: None })
    }

    pub fn existed(&self) -> bool {
        self.original.is_some()
    }

    pub fn is_changed(&self) -> bool {
        self.original_settings != self.settings
    }

    pub(super) fn original(&self) -> Option<&str> {
        self.original.as_deref()
    }

    /// Whether the opposite change would give the original text.
    pub(super) fn can_be_undone(&self) -> bool {
        self.original == Some(reprint(&self.original_settings, &self.text()))
    }

    /// Has `save` write this text, if it says the same as the settings.
    pub(super) fn prefer_text(&mut self, text: String) {
        if read_with_comments(&text).unwrap_or_default() == self.settings {
            self.preferred_text = Some(text);
        }
    }

    /// What `save` writes.
    pub fn text(&self) -> String {
        if let Some(text) = &self.preferred_text {
            return text.clone();
        }
        reprint(&self.settings, self.original.as_deref().unwrap_or_default())
    }

    /// Writes nothing unless the settings changed.
    pub fn save(&self) -> Result<()> {
        if !self.is_changed() {
            return Ok(());
        }
        let path = self.path.display();
        if read_text(&self.path).ok().flatten() != self.original {
            bail!("{path} was changed by another program meanwhile, so it is left as it is. Try again");
        }
        replace_file(&self.path, &self.text(), false)
    }

    /// Saves, but removes a file that has nothing left in it, unless it is a link.
    pub fn save_or_remove(&self) -> Result<()> {
        let has_comments = parse(self.original.as_deref().unwrap_or_default()).is_err();
        if !self.settings.is_empty() || has_comments || !self.is_changed() || self.path.is_symlink() {
            return self.save();
        }
        // A file that is mounted into a container cannot be removed.
        std::fs::remove_file(&self.path).or_else(|_| self.save())
    }
}

/// serde_json's syntax errors give a line and a column, and never the text, which may hold a secret.
pub fn parse(text: &str) -> Result<Map<String, Value>, String> {
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    match serde_json::from_str(text) {
        Ok(Value::Object(settings)) => Ok(settings),
        Ok(_) => Err("is not a JSON object".into()),
        Err(error) => {
            let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let at_comment =
                line.as_bytes().get(error.column().saturating_sub(1)).is_some_and(|c| b"/#".contains(c));
            Err(format!(
                "is not valid JSON: {error}{}",
                if at_comment { " (JSON has no comments)" } else { "" }
            ))
        }
    }
}
