//! A value in a file, changed under a lock by appending its next state as a line. The last whole line
//! counts, so a kill or a full disk at any byte leaves the state before, and reading never replays.

use std::fs::File;
use std::io::{Result, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::locks::{wait_for, was_free};
use super::{Format, lines, open};
use crate::platform;

/// Cutting a file costs as much as the rest of a hook, so it is done seldom.
const COMPACT_ABOVE_BYTES: u64 = 128 * 1024;
const WRITE_ENDS_WITHIN: Duration = Duration::from_millis(50);

pub(super) struct JournalFile {
    pub path: PathBuf,
    pub format: Format,
}

/// Holds the file's lock until it is dropped.
pub(super) struct LockedJournal {
    file: File,
    format: Format,
    /// The line that the value was read from.
    line: Vec<u8>,
}

impl JournalFile {
    pub fn read<T: DeserializeOwned>(&self) -> Option<T> {
        let file = File::open(&self.path).ok()?;
        // The lock only guards against the rare cut of the file, so a writer that keeps it is not waited for.
        let _ = wait_for(WRITE_ENDS_WITHIN, || was_free(file.try_lock_shared()));
        self.latest(&file).map(|(value, _)| value)
    }

    /// Creates the file if there is none, and gives its value if it has one.
    pub fn lock<T: DeserializeOwned>(&self, patience: Duration) -> Result<(LockedJournal, Option<T>)> {
        let file = open(&self.path, platform::private_file().read(true).write(true).create(true))?;
        wait_for(patience, || was_free(file.try_lock()))?;
        let (value, line) = self.latest(&file).unzip();
        Ok((LockedJournal { file, format: self.format, line: line.unwrap_or_default() }, value))
    }

    pub fn edit<T: Default + Serialize + DeserializeOwned, R>(
        &self,
        patience: Duration,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let (journal, value) = self.lock(patience)?;
        let mut value = value.unwrap_or_default();
        let result = change(&mut value);
        journal.save(&value)?;
        Ok(result)
    }

    fn latest<T: DeserializeOwned>(&self, file: &File) -> Option<(T, Vec<u8>)> {
        lines::backwards(file).find_map(|line| Some((self.format.decode(&line)?, line)))
    }
}

impl LockedJournal {
    pub fn save(mut self, value: &impl Serialize) -> Result<()> {
        let line = self.format.encode(value)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_cut_at_any_byte_leaves_the_state_before_and_the_next_write_counts() {
        let folder = tempfile::tempdir().unwrap();
        let journal = JournalFile { path: folder.path().join("value.jsonl"), format: Format(1) };
        let (before, after) = (journal.format.encode(&1).unwrap(), journal.format.encode(&22).unwrap());
        for cut in 0..after.len() - 1 {
            std::fs::write(&journal.path, [&before, &after[..cut]].concat()).unwrap();
            journal.edit(Duration::MAX, |value: &mut u32| *value += 2).unwrap();
            assert_eq!(journal.read(), Some(3), "cut at {cut}");
        }
    }

    #[test]
    fn a_journal_stays_bounded_and_keeps_its_value() {
        let folder = tempfile::tempdir().unwrap();
        let journal = JournalFile { path: folder.path().join("value.jsonl"), format: Format(1) };
        for number in 0..500 {
            journal.edit(Duration::MAX, |value: &mut Vec<u32>| value.push(number)).unwrap();
        }
        assert_eq!(journal.read(), Some((0..500).collect::<Vec<u32>>()));
        assert!(journal.path.metadata().unwrap().len() < COMPACT_ABOVE_BYTES + 8192);
    }
}
