//! A log of JSON lines that many processes append to, kept as two files of bounded size.

use std::fs::File;
use std::io::{Read, Result, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{decode, encode, open};
use crate::platform;

const ROTATE_ABOVE_BYTES: u64 = 8 * 1024 * 1024;
const CHUNK_BYTES: u64 = 64 * 1024;

fn older(path: &Path) -> PathBuf {
    path.with_extension("1.jsonl")
}

pub(super) fn append(path: &Path, value: &impl Serialize) -> Result<()> {
    let mut file = open(path, platform::private_file().read(true).append(true).create(true))?;
    let mut line = encode(value)?;
    let mut last = [b'\n'];
    let size =
        file.seek(SeekFrom::End(-1)).and_then(|at| file.read_exact(&mut last).map(|()| at)).unwrap_or(0);
    if last != *b"\n" {
        // A full disk cut the last line off, and it must not take this one with it.
        line.insert(0, b'\n');
    }
    file.write_all(&line)?;
    // The second look is for when another process has just done this.
    if size > ROTATE_ABOVE_BYTES && file.try_lock().is_ok() && path.metadata()?.len() > ROTATE_ABOVE_BYTES {
        std::fs::rename(path, older(path))?;
    }
    Ok(())
}

/// The values, newest first. Only as much is read as is taken, and damaged lines are passed over.
pub(super) fn newest_first<T: DeserializeOwned>(path: &Path) -> impl Iterator<Item = T> + use<T> {
    let files = [path.to_owned(), older(path)].into_iter().filter_map(|path| File::open(path).ok());
    files.flat_map(lines_backwards).filter_map(|line| decode(&line))
}

fn lines_backwards(mut file: File) -> impl Iterator<Item = Vec<u8>> {
    let mut unread = file.metadata().map_or(0, |metadata| metadata.len().min(2 * ROTATE_ABOVE_BYTES));
    let mut tail = Vec::new();
    std::iter::from_fn(move || {
        loop {
            if let Some(end) = tail.iter().rposition(|byte| *byte == b'\n') {
                return Some(tail.split_off(end));
            }
            if unread == 0 {
                return Some(std::mem::take(&mut tail)).filter(|line| !line.is_empty());
            }
            let mut chunk = vec![0; unread.min(CHUNK_BYTES.max(tail.len() as u64)) as usize];
            unread -= chunk.len() as u64;
            file.seek(SeekFrom::Start(unread)).and_then(|_| file.read_exact(&mut chunk)).ok()?;
            chunk.append(&mut tail);
            tail = chunk;
        }
    })
}
