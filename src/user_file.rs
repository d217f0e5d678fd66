//! Reads and rewrites a file that belongs to the user, so that nothing of theirs is lost.

use std::io::{self, ErrorKind, Write};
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

/// Replaces a file, through any link. It keeps its byte-order mark, and its mode unless it is to be `private`.
pub fn replace_file(path: &Path, text: &str, private: bool) -> Result<()> {
    match write(&link_target(path), text, private) {
        Err(error) if is_forbidden(&error) => bail!(
            "{} is read-only for you. Make it writable, or run this where it is managed, such as outside the container",
            path.display()
        ),
        result => result.with_context(|| format!("{} cannot be written", path.display())),
    }
}

fn is_forbidden(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}

fn write(target: &Path, text: &str, private: bool) -> io::Result<()> {
    if target.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    let has_mark = target.is_file() && std::fs::read(target)?.starts_with(BOM);
    let contents = [if has_mark { BOM } else { &[] }, text.as_bytes()].concat();
    match write_by_rename(target, &contents, private) {
        // A file that is mounted by itself cannot be replaced, and its folder may be closed to us.
        Err(error)
            if target.is_file() && (error.kind() == ErrorKind::ResourceBusy || is_forbidden(&error)) =>
        {
            write_in_place(target, &contents, private)
        }
        result => result,
    }
}

/// A reader sees either the old contents or the new ones.
fn write_by_rename(target: &Path, contents: &[u8], private: bool) -> io::Result<()> {
    let folder = target.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let earlier = target.metadata().ok().map(|metadata| metadata.permissions());
    let mut options =
        if private || earlier.is_some() { crate::platform::private_file() } else { std::fs::File::options() };
    let options = options.write(true).create_new(true);
    let mut file = tempfile::Builder::new().make_in(folder, |path| options.open(path))?;
    file.write_all(contents)?;
    if !private && let Some(permissions) = earlier {
        file.as_file().set_permissions(permissions)?;
    }
    file.as_file().sync_all()?;
    Ok(file.into_temp_path().persist(target)?)
}

fn write_in_place(target: &Path, contents: &[u8], private: bool) -> io::Result<()> {
    let mut file = std::fs::File::options().write(true).open(target)?;
    if private {
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    }
    // It is shortened last, so that no reader finds it empty.
    file.write_all(contents)?;
    file.set_len(contents.len() as u64)?;
    file.sync_all()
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
