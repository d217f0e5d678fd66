//! The white space of a file, without its text, which may hold secrets. Adding hooks breaks up an object
//! that stood on one line, and with this `uninstall` can join it again.

use hookhail_config::fingerprint;
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Spacing {
    /// Of the whole text.
    fingerprint: String,
    /// Each white character, after how many others it stands.
    gaps: Vec<(usize, char)>,
}

impl Spacing {
    pub fn of(text: &str) -> Self {
        let mut gaps = Vec::new();
        for (index, c) in text.chars().enumerate() {
            if c.is_ascii_whitespace() {
                gaps.push((index - gaps.len(), c));
            }
        }
        Self { fingerprint: fingerprint(text), gaps }
    }

    /// The text that this was taken from, if `text` differs from it in white space alone.
    pub fn restore(&self, text: &str) -> Option<String> {
        let mut others = text.chars().filter(|c| !c.is_ascii_whitespace());
        let mut restored = String::new();
        let mut taken = 0;
        for (after, gap) in &self.gaps {
            restored.extend(others.by_ref().take(after.saturating_sub(taken)));
            restored.push(*gap);
            taken = *after;
        }
        restored.extend(others);
        (fingerprint(&restored) == self.fingerprint).then_some(restored)
    }
}
