//! A value in a file, changed under a lock by appending its next state as a line. The last whole line
//! counts, so a kill or a full disk at any byte leaves the state before, and reading never replays.

use std::fs::File;
use std::io::{Read, Result, Seek, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{decode, encode, open};
use crate::platform;

const COMPACT_ABOVE_BYTES: usize = 12 * 1024;
/// No value comes near this, so a larger file is damage.
const MAX_BYTES: u64 = 16 * 1024 * 1024;

/// Holds the file's lock until it is dropped.
pub struct Journal<T> {
    file: File,
    bytes: Vec<u8>,
    pub value: T,
}

impl<T: Default + Serialize + DeserializeOwned> Journal<T> {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = open(path, platform::private_file().read(true).write(true).create(true))?;
        file.lock()?;
        let bytes = contents(&file)?;
        Ok(Self { value: latest(&bytes).unwrap_or_default(), bytes, file })
    }

    pub(super) fn save(mut self) -> Result<()> {
        let line = encode(&self.value)?;
        if self.bytes.ends_with(&line) {
            return Ok(());
        }
        if self.bytes.last().is_some_and(|last| *last != b'\n') {
            self.file.write_all(b"\n")?;
        }
        self.file.write_all(&line)?;
        // In place, as a rename would slip from under the lock. The line just appended stays the last
        // whole one until the file is cut.
        if self.bytes.len() > COMPACT_ABOVE_BYTES.max(2 * line.len()) {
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
    latest(&contents(&file).ok()?)
}

pub(super) fn edit<T: Default + Serialize + DeserializeOwned, R>(
    path: &Path,
    change: impl FnOnce(&mut T) -> R,
) -> Result<R> {
    let mut journal = Journal::open(path)?;
    let result = change(&mut journal.value);
    journal.save().map(|()| result)
}

fn contents(file: &File) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(COMPACT_ABOVE_BYTES + 4096);
    file.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn latest<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    bytes.rsplit(|byte| *byte == b'\n').filter(|line| !line.is_empty()).find_map(decode)
}
