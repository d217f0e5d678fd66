//! The state folder: everything that outlives a process. It is private to the user and bounded in size.
//! Nothing is synced to disk, since the hook cannot wait for that.

mod failures;
mod history;
mod journal;
mod lines;
mod mute;
mod outbox;
mod sessions;

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{ErrorKind, Result};
use std::path::{Path, PathBuf};

pub use failures::{Failures, Report};
pub use history::{Entry, Outcome, Record};
use hookhail_config::Approvals;
pub use journal::Journal;
pub use mute::Mute;
pub use outbox::JobName;
use serde::{Deserialize, Serialize};
pub use sessions::session_key;

use crate::platform;

/// The version of every format here. A release that changes one migrates the earlier ones.
const VERSION: u32 = 1;

/// One stored line or file.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    value: T,
}

fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let mut line = Vec::with_capacity(2048);
    serde_json::to_writer(&mut line, &Versioned { version: VERSION, value })?;
    line.push(b'\n');
    Ok(line)
}

fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    serde_json::from_slice::<Versioned<T>>(bytes)
        .ok()
        .filter(|stored| stored.version == VERSION)
        .map(|stored| stored.value)
}

#[derive(Clone, Debug)]
pub struct State {
    pub dir: PathBuf,
}

impl State {
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// With none readable, nothing counts as approved.
    pub fn approvals(&self) -> Approvals {
        journal::read(&self.dir.join("approvals.jsonl")).unwrap_or_default()
    }

    pub fn edit_approvals(&self, change: impl FnOnce(&mut Approvals)) -> Result<()> {
        journal::edit(&self.dir.join("approvals.jsonl"), change)
    }

    /// A value that a command keeps for itself under this file name.
    pub fn read<T: serde::de::DeserializeOwned + Default>(&self, name: &str) -> T {
        journal::read(&self.dir.join(name)).unwrap_or_default()
    }

    /// Each value that a command keeps in this folder, under the name that `read` takes.
    pub fn read_all<T: serde::de::DeserializeOwned>(&self, folder: &str) -> Vec<(String, T)> {
        let mut values = Vec::new();
        for path in sessions::files(&self.dir.join(folder)) {
            if let (Some(name), Some(value)) = (path.file_name(), journal::read(&path)) {
                values.push((format!("{folder}/{}", name.display()), value));
            }
        }
        values
    }

    pub fn edit<T: Default + Serialize + serde::de::DeserializeOwned, R>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        journal::edit(&self.dir.join(name), change)
    }

    /// The lock with this name, unless another process holds it. It ends when the file is dropped.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>> {
        let file = self.lock_file(name)?;
        loop {
            if was_free(file.try_lock())? {
                return Ok(Some(file));
            }
            // A process that only looks, with `is_locked`, is gone in a moment and does not count.
            if self.is_locked(name)? {
                return Ok(None);
            }
            std::thread::sleep(std::time::Duration::from_micros(200));
        }
    }

    /// Looks with a shared lock, so that two hooks never take each other for the courier.
    pub fn is_locked(&self, name: &str) -> Result<bool> {
        was_free(self.lock_file(name)?.try_lock_shared()).map(|free| !free)
    }

    fn lock_file(&self, name: &str) -> Result<File> {
        open(&self.lock_path(name), platform::private_file().read(true).write(true).create(true))
    }

    fn lock_path(&self, name: &str) -> PathBuf {
        self.dir.join("locks").join(name)
    }

    pub fn bell_path(&self, context: &str) -> PathBuf {
        self.lock_path(&format!("{context}.bell"))
    }

    /// What to tell the user when the folder cannot be written.
    pub fn explain(&self, error: &std::io::Error) -> String {
        format!(
            "cannot write to {} ({error}), so alerts are sent at once and without a record. \
             Make room or correct its permissions, or set XDG_STATE_HOME.",
            self.dir.display()
        )
    }
}

fn was_free(attempt: std::result::Result<(), TryLockError>) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Opens a file that may have to be created, making its folder only when that turns out to be missing.
fn open(path: &Path, options: &OpenOptions) -> Result<File> {
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            platform::create_private_dir(folder)?;
            options.open(path)
        }
        (result, _) => result,
    }
}
