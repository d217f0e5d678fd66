//! A value in a file, changed under a lock by appending its next state as a line. The last whole line
//! counts, so a kill or a full disk at any byte leaves the state before, and reading never replays.

use std::fs::File;
use std::io::{Result, Seek, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{decode, encode, lines, open};
use crate::platform;

/// Cutting a file costs as much as the rest of a hook, so it is done seldom.
const COMPACT_ABOVE_BYTES: u64 = 128 * 1024;

/// Holds the file's lock until it is dropped.
pub struct Journal<T> {
    file: File,
    /// The line that `value` was read from.
    line: Vec<u8>,
    pub value: T,
}

impl<T: Default + Serialize + DeserializeOwned> Journal<T> {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = open(path, platform::private_file().read(true).write(true).create(true))?;
        file.lock()?;
        let (value, line) = latest(&file).unwrap_or_default();
        Ok(Self { file, line, value })
    }

    pub(super) fn save(mut self) -> Result<()> {
        let line = encode(&self.value)?;
        if line.trim_ascii() == self.line.trim_ascii() {
            return Ok(());
        }
        let size = lines::add(&self.file, &line)?;
        // In place, as a rename would slip from under the lock. The line just added stays the last whole
        // one until the file is cut.
        if size > COMPACT_ABOVE_BYTES.max(2 * line.len() as u64) {
            self.file.rewind()?;
            self.file.write_all(&line)?;
            self.file.set_len(line.len() as u64)?;
        }
        Ok(())
    }
}

pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let file = File::open(path).ok()?;
    file.lock_shared().ok()?;
    latest(&file).map(|(value, _)| value)
}

pub(super) fn edit<T: Default + Serialize + DeserializeOwned, R>(
    path: &Path,
    change: impl FnOnce(&mut T) -> R,
) -> Result<R> {
    let mut journal = Journal::open(path)?;
    let result = change(&mut journal.value);
    journal.save().map(|()| result)
}

fn latest<T: DeserializeOwned>(file: &File) -> Option<(T, Vec<u8>)> {
    lines::backwards(file).find_map(|line| Some((decode(&line)?, line)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_cut_at_any_byte_leaves_the_state_before_and_the_next_write_counts() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("value.jsonl");
        let (before, after) = (encode(&1).unwrap(), encode(&22).unwrap());
        for cut in 0..after.len() - 1 {
            std::fs::write(&path, [&before, &after[..cut]].concat()).unwrap();
            edit(&path, |value: &mut u32| *value += 2).unwrap();
            assert_eq!(read(&path), Some(3), "cut at {cut}");
        }
    }

    #[test]
    fn a_journal_stays_bounded_and_keeps_its_value() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("value.jsonl");
        (0..500).for_each(|number| edit(&path, |value: &mut Vec<u32>| value.push(number)).unwrap());
        assert_eq!(read(&path), Some((0..500).collect::<Vec<u32>>()));
        assert!(path.metadata().unwrap().len() < COMPACT_ABOVE_BYTES + 8192);
    }
}
