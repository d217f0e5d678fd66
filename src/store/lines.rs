//! A log of JSON lines that many processes append to, kept as two files of bounded size.

use std::fs::File;
use std::io::{Read, Result, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{RECORDS, open};
use crate::platform;

const ROTATE_ABOVE_BYTES: u64 = 8 * 1024 * 1024;
const FIRST_CHUNK_BYTES: u64 = 4 * 1024;

fn older(path: &Path) -> PathBuf {
    path.with_extension("1.jsonl")
}

pub(super) fn append(path: &Path, value: &impl Serialize) -> Result<()> {
    let file = open(path, platform::private_file().read(true).append(true).create(true))?;
    let size = add(&file, &RECORDS.encode(value)?)?;
    // The second look is for when another process has just done this.
    if size > ROTATE_ABOVE_BYTES && file.try_lock().is_ok() && path.metadata()?.len() > ROTATE_ABOVE_BYTES {
        std::fs::rename(path, older(path))?;
    }
    Ok(())
}

/// Writes `line` at the end, and gives the size that the file had.
pub(super) fn add(mut file: &File, line: &[u8]) -> Result<u64> {
    let mut last = [b'\n'];
    let size = file.seek(SeekFrom::End(-1)).and_then(|at| file.read_exact(&mut last).map(|()| at + 1));
    if last != *b"\n" {
        // A full disk cut the last line off, and it must not take this one with it.
        file.write_all(b"\n")?;
    }
    file.write_all(line).map(|()| size.unwrap_or(0))
}

/// The values, newest first. Only as much is read as is taken, and damaged lines are passed over.
pub(super) fn newest_first<T: DeserializeOwned>(path: &Path) -> impl Iterator<Item = T> + use<T> {
    let files = [path.to_owned(), older(path)].into_iter().filter_map(|path| File::open(path).ok());
    files.flat_map(backwards).filter_map(|line| RECORDS.decode(&line))
}

/// The lines that are not empty, from the last on.
pub(super) fn backwards(mut file: impl Read + Seek) -> impl Iterator<Item = Vec<u8>> {
    // No file of ours is larger, and damage must not cost unbounded memory.
    let mut unread = file.seek(SeekFrom::End(0)).unwrap_or(0).min(2 * ROTATE_ABOVE_BYTES);
    let (mut tail, mut chunk_size) = (Vec::new(), FIRST_CHUNK_BYTES);
    let lines = std::iter::from_fn(move || {
        loop {
            if let Some(end) = tail.iter().rposition(|byte| *byte == b'\n') {
                return Some(tail.split_off(end));
            }
            if unread == 0 {
                return Some(std::mem::take(&mut tail)).filter(|line| !line.is_empty());
            }
            let mut chunk = vec![0; unread.min(chunk_size.max(tail.len() as u64)) as usize];
            unread -= chunk.len() as u64;
            chunk_size = (2 * chunk_size).min(16 * FIRST_CHUNK_BYTES);
            file.seek(SeekFrom::Start(unread)).and_then(|_| file.read_exact(&mut chunk)).ok()?;
            chunk.append(&mut tail);
            tail = chunk;
        }
    });
    lines.filter(|line| line != b"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_stays_bounded_and_reads_newest_first_across_its_two_files() {
        let folder = tempfile::tempdir().unwrap();
        let (path, filler) = (folder.path().join("log.jsonl"), "x".repeat(1024 * 1024));
        (0..21).for_each(|number| append(&path, &(number, &filler)).unwrap());
        let numbers: Vec<_> = newest_first::<(u32, String)>(&path).map(|(number, _)| number).collect();
        assert_eq!(numbers, (9..21).rev().collect::<Vec<_>>());
    }
}
