//! The state folder: everything that outlives a process. It is private to the user and bounded in size.
//! Nothing is synced to disk, since the hook cannot wait for that.

mod failures;
mod heartbeat;
mod history;
mod journal;
mod lines;
mod locks;
mod mute;
mod outbox;
mod replies;
mod sessions;
mod sweep;
mod upgrade;

use std::fs::{File, OpenOptions};
use std::io::{ErrorKind, Result, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use failures::{Failures, Report};
use hookhail_config::Approvals;
use journal::JournalFile;
pub use mute::Mute;
pub use outbox::JobError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use sessions::SessionLock;

use crate::model::{ContextId, Timestamp};
use crate::platform;

/// The format of the files at the top of the folder: history, approvals and other single values.
const RECORDS: Format = Format(1);
/// The format of sessions and jobs. They and the couriers' locks have a folder for each version, so that
/// the courier of an earlier release never meets a file that it would take for damaged.
const LIVE: Format = Format(2);

#[derive(Clone, Copy)]
struct Format(u32);

/// One stored line or file.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    value: T,
}

impl Format {
    fn encode(self, value: &impl Serialize) -> Result<Vec<u8>> {
        let mut line = Vec::with_capacity(2048);
        serde_json::to_writer(&mut line, &Versioned { version: self.0, value })?;
        line.push(b'\n');
        Ok(line)
    }

    fn decode<T: DeserializeOwned>(self, bytes: &[u8]) -> Option<T> {
        let stored: Versioned<T> = serde_json::from_slice(bytes).ok()?;
        (stored.version == self.0).then_some(stored.value)
    }
}

#[derive(Clone, Debug)]
pub struct Store {
    pub dir: PathBuf,
    /// How long an edit waits for another process's lock. That process may have been stopped.
    patience: Duration,
}

impl Store {
    /// Takes over whatever an earlier release has left in `dir`.
    pub fn open(dir: impl Into<PathBuf>) -> Self {
        let store = Self { dir: dir.into(), patience: Duration::from_secs(3) };
        store.upgrade();
        store
    }

    pub fn with_patience(&self, patience: Duration) -> Self {
        Self { dir: self.dir.clone(), patience }
    }

    fn live_dir(&self, name: &str) -> PathBuf {
        self.dir.join(format!("v{}", LIVE.0)).join(name)
    }

    fn value_file(&self, name: &str) -> JournalFile {
        JournalFile { path: self.dir.join(name), format: RECORDS }
    }

    /// With none readable, nothing counts as approved.
    pub fn approvals(&self) -> Approvals {
        self.read("approvals.jsonl")
    }

    pub fn edit_approvals(&self, change: impl FnOnce(&mut Approvals)) -> Result<()> {
        self.edit("approvals.jsonl", change)
    }

    /// The value that is kept under this file name.
    pub fn read<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        self.value_file(name).read().unwrap_or_default()
    }

    /// Each value in this folder, under the name that `read` takes.
    pub fn read_all<T: DeserializeOwned + Default>(&self, folder: &str) -> Vec<(String, T)> {
        let mut values = Vec::new();
        for path in files_in(&self.dir.join(folder)) {
            let name = format!("{folder}/{}", path.file_name().unwrap_or_default().display());
            values.push((name.clone(), self.read(&name)));
        }
        values
    }

    pub fn edit<T: Default + Serialize + DeserializeOwned, R>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        self.value_file(name).edit(self.patience, change)
    }

    /// Tries what an alert needs of the folder: to write real bytes, and to take the courier's lock.
    pub fn check(&self, context: &ContextId) -> Result<()> {
        let outbox = self.live_dir("outbox");
        platform::create_private_dir(&outbox)?;
        tempfile::tempfile_in(outbox)?.write_all(&[b' '; 8192])?;
        self.has_courier(context).map(drop)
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

/// A missing folder has none.
fn files_in(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn modified_at(path: &Path) -> Option<Timestamp> {
    Some(path.metadata().ok()?.modified().ok()?.into())
}

/// Sets a file's time to now, so that it marks when something was last done.
fn touch(path: &Path, now: Timestamp) -> Result<()> {
    open(path, platform::private_file().write(true).create(true))?.set_modified(now.into())
}
