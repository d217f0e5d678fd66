//! The end of an agent's transcript, for what its events leave out. A transcript is internal to its agent,
//! so it is only ever a hint, and no more than a fixed amount of it is read.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::json::{Object, peek};
use crate::model::Timestamp;

const TAIL_BYTES: u64 = 64 * 1024;
const HEAD_BYTES: u64 = 2 * 1024;
/// How far back a single value is looked for.
const MAX_SEARCHED_BYTES: u64 = 1024 * 1024;
/// More than a key and its value take, so that one of two neighbouring pieces holds them whole.
const OVERLAP_BYTES: u64 = 128;

/// The last lines of a transcript. Empty if it cannot be read.
pub struct Tail(String);

impl Tail {
    pub fn of(path: &Path) -> Self {
        let read =
            |(mut file, size): (File, u64)| read(&mut file, size.saturating_sub(TAIL_BYTES), TAIL_BYTES);
        Self(open(path).and_then(read).unwrap_or_default())
    }

    /// The oldest comes first. A line that is cut off at either end is no entry.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = Object<'_>> {
        self.0.lines().filter_map(|line| Object::parse(line).ok())
    }
}

pub fn time_of(entry: &Object) -> Option<Timestamp> {
    let time: jiff::Timestamp = entry.text("timestamp").parse().ok()?;
    Some(Timestamp::from_millis(time.as_millisecond().try_into().ok()?))
}

/// The word under this key at the transcript's start.
pub fn first_word(path: &Path, key: &str) -> Option<String> {
    let (mut file, _) = open(path)?;
    peek(&read(&mut file, 0, HEAD_BYTES)?, key).map(String::from)
}

/// The word under this key where it last stands.
pub fn last_word(path: &Path, key: &str) -> Option<String> {
    let (mut file, size) = open(path)?;
    let quoted = format!("\"{key}\"");
    let mut end = size;
    while end > size.saturating_sub(MAX_SEARCHED_BYTES) {
        let start = end.saturating_sub(TAIL_BYTES);
        let piece = read(&mut file, start, end - start + OVERLAP_BYTES)?;
        if let Some(at) = memchr::memmem::rfind(piece.as_bytes(), quoted.as_bytes()) {
            return peek(&piece[at..], key).map(String::from);
        }
        end = start;
    }
    None
}

/// Opening anything but a plain file could block.
fn open(path: &Path) -> Option<(File, u64)> {
    let metadata = path.metadata().ok().filter(std::fs::Metadata::is_file)?;
    Some((File::open(path).ok()?, metadata.len()))
}

fn read(file: &mut File, start: u64, most: u64) -> Option<String> {
    let mut bytes = Vec::with_capacity(most as usize);
    file.seek(SeekFrom::Start(start)).ok()?;
    file.take(most).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_found_wherever_the_pieces_are_cut() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for after in (TAIL_BYTES - 20..TAIL_BYTES + 5).chain([0, 3 * TAIL_BYTES]) {
            let text = format!(r#"{{"mode":"old"}}{{"mode":"new"}}{}"#, " ".repeat(after as usize));
            std::fs::write(&file, text).unwrap();
            assert_eq!(last_word(file.path(), "mode").as_deref(), Some("new"), "{after}");
        }
    }
}
