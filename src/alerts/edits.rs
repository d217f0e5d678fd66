//! What an edit does to its file: a count of lines, and a diff.

use std::path::Path;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::model::{Call, CallKind, Change};
use crate::policy::Site;

/// A larger file is not read to compare it.
const MAX_FILE_BYTES: u64 = 256 * 1024;
/// After this the diff is still right, but longer than it need be.
const DIFF_PATIENCE: Duration = Duration::from_millis(10);
const CONTEXT_LINES: usize = 2;

const KEY_ENDINGS: [&str; 10] =
    [".pem", ".key", ".p12", ".pfx", ".p8", ".jks", ".keystore", ".ppk", ".gpg", ".env"];
const KEY_BEGINNINGS: [&str; 10] = [
    ".env",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
];
const KEY_FILES: [&str; 3] = ["credentials", "credentials.json", ".credentials.json"];

pub struct Diff {
    pub added: usize,
    pub removed: usize,
    /// Each line starts with `+`, `-` or a space. `…` stands between two places in the file.
    pub text: String,
}

impl Diff {
    /// `None` if the call is no edit, or does not say what it changes.
    pub fn of(call: &Call, site: &Site) -> Option<Self> {
        let CallKind::Edit { path } = &call.kind else { return None };
        let mut diff = Self { added: 0, removed: 0, text: String::new() };
        for Change { old, new } in call.input.changes()? {
            match old {
                // What is replaced has no last line break, which must not count as a change.
                Some(old) => diff.add(&as_lines(old), &as_lines(new), usize::MAX / 2),
                None => diff.add(&present_text(&site.resolve(path))?, &new, CONTEXT_LINES),
            }
        }
        diff.text.truncate(diff.text.trim_end_matches('\n').len());
        Some(diff)
    }

    fn add(&mut self, old: &str, new: &str, context: usize) {
        let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_lines(old, new);
        for group in diff.grouped_ops(context.min(old.len() + new.len())) {
            if !self.text.is_empty() {
                self.text.push_str("…\n");
            }
            for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
                self.added += usize::from(change.tag() == ChangeTag::Insert);
                self.removed += usize::from(change.tag() == ChangeTag::Delete);
                let line = change.value().strip_suffix("\r\n").or(change.value().strip_suffix('\n'));
                self.text.push_str(&format!("{}{}\n", change.tag(), line.unwrap_or(change.value())));
            }
        }
    }

    /// `(+4 −2)`
    pub fn counts(&self) -> String {
        match (self.added, self.removed) {
            (added, 0) => format!("(+{added})"),
            (0, removed) => format!("(−{removed})"),
            (added, removed) => format!("(+{added} −{removed})"),
        }
    }
}

fn as_lines(text: String) -> String {
    if text.is_empty() { text } else { text + "\n" }
}

/// Empty for a file that does not exist yet.
fn present_text(path: &Path) -> Option<String> {
    match path.metadata() {
        Ok(file) if file.is_file() && file.len() <= MAX_FILE_BYTES => std::fs::read_to_string(path).ok(),
        Ok(_) => None,
        Err(_) => Some(String::new()),
    }
}

/// Whether the call is about a file that holds secrets, by its own name or by where it links to.
pub fn is_about_secrets(call: &Call, site: &Site) -> bool {
    let Some(path) = call.path().map(|path| site.resolve(path)) else { return false };
    holds_secrets(&path) || path.canonicalize().is_ok_and(|target| holds_secrets(&target))
}

fn holds_secrets(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    KEY_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || KEY_BEGINNINGS.iter().any(|beginning| name.starts_with(beginning))
        || KEY_FILES.contains(&name.as_str())
        || path.iter().any(|folder| folder == ".ssh" || folder == ".gnupg")
}
