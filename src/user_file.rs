//! Reads and rewrites a file that belongs to the user, so that nothing of theirs is lost.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hookhail_config::read_text;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// The text, if there is such a file. It is refused if writing it back would spoil it.
pub fn read_for_edit(path: &Path) -> Result<Option<String>> {
    let text = read_text(path).with_context(|| format!("{} cannot be read", path.display()))?;
    let has_stand_ins = text.as_ref().is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER));
    if has_stand_ins && std::fs::read_to_string(path).is_err() {
        bail!("{} is not UTF-8, so writing it would lose characters. Save it as UTF-8 first", path.display());
    }
    Ok(text)
}

/// Replaces a file in one step, through any link. It keeps its byte-order mark, and its mode unless it is
/// to be `private`.
pub fn replace_file(path: &Path, text: &str, private: bool) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let target = link_target(path);
        let folder = target.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let earlier = target.metadata().ok().map(|metadata| metadata.permissions());
        if earlier.as_ref().is_some_and(|permissions| permissions.readonly()) {
            return Err(std::io::Error::other("it is read-only"));
        }
        let mut options = if private || earlier.is_some() {
            crate::platform::private_file()
        } else {
            std::fs::File::options()
        };
        let options = options.write(true).create_new(true);
        let mut file = tempfile::Builder::new().make_in(folder, |path| options.open(path))?;
        if target.is_file() && std::fs::read(&target)?.starts_with(BOM) {
            file.write_all(BOM)?;
        }
        file.write_all(text.as_bytes())?;
        if let Some(permissions) = earlier.filter(|_| !private) {
            file.as_file().set_permissions(permissions)?;
        }
        file.as_file().sync_all()?;
        Ok(file.into_temp_path().persist(&target)?)
    };
    write().with_context(|| format!("{} cannot be written", path.display()))
}

/// The end of a chain of links, which need not exist yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(40).last().unwrap_or_default()
}

/// `text` with one more line, which ends as its others do.
pub fn with_line(text: String, line: &str) -> String {
    let end = line_end(&text);
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { end };
    format!("{text}{gap}{line}{end}")
}

pub fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
