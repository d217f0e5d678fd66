//! Reads a file that a person wrote.

use std::io::{Error, ErrorKind, Read};
use std::path::Path;

const MAX_BYTES: u64 = 1024 * 1024;

/// The file's text, from UTF-8 or from UTF-16 with a byte-order mark. `None` if there is no such file.
/// A folder or a pipe counts as none: `.env` is often a virtualenv, and opening a pipe would block.
pub fn read_text(path: &Path) -> std::io::Result<Option<String>> {
    let size = match path.metadata() {
        Ok(metadata) if metadata.is_file() => metadata.len(),
        Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Err(error);
        }
        _ => return Ok(None),
    };
    if size > MAX_BYTES {
        return Err(Error::other("it is larger than the limit of 1 MiB"));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    std::fs::File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(Error::other("it has NUL bytes, so it is not UTF-8 text"));
    }
    Ok(Some(text.into_owned()))
}
