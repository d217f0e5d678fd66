//! The locks by which each context has one courier, and the pipes that wake it.

use std::fs::{File, TryLockError};
use std::io::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use same_file::Handle;

use super::{Store, open};
use crate::model::ContextId;
use crate::platform;

const LOOK_ENDS_WITHIN: Duration = Duration::from_secs(1);

impl Store {
    /// The lock with this name, unless another process holds it. It ends when the file is dropped.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>> {
        try_lock(&self.lock_path(name))
    }

    /// False once the lock's file has been removed, as another process can then lock a new one.
    pub fn still_holds(&self, name: &str, lock: &File) -> bool {
        let held = lock.try_clone().and_then(Handle::from_file);
        matches!((held, Handle::from_path(self.lock_path(name))), (Ok(held), Ok(named)) if held == named)
    }

    pub fn has_courier(&self, context: &ContextId) -> Result<bool> {
        is_locked(&self.lock_path(&context.0))
    }

    pub fn waker_path(&self, context: &ContextId) -> PathBuf {
        self.lock_path(&format!("{context}.wake"))
    }

    pub(super) fn lock_path(&self, name: &str) -> PathBuf {
        self.live_dir("locks").join(name)
    }
}

pub(super) fn try_lock(path: &Path) -> Result<Option<File>> {
    let file = lock_file(path)?;
    let mut is_ours = false;
    // A process that only looks, with `is_locked`, is gone in a moment and does not count.
    wait_for(LOOK_ENDS_WITHIN, || {
        is_ours = was_free(file.try_lock())?;
        Ok(is_ours || is_locked(path)?)
    })?;
    Ok(is_ours.then_some(file))
}

/// Repeats `attempt` until it says yes. A blocking lock would wait for ever on a process that was stopped.
pub(super) fn wait_for(patience: Duration, mut attempt: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !attempt()? {
        if start.elapsed() >= patience {
            return Err(Error::new(ErrorKind::TimedOut, "another process holds a lock"));
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    Ok(())
}

/// Looks with a shared lock, so that two hooks never take each other for the courier.
pub(super) fn is_locked(path: &Path) -> Result<bool> {
    Ok(!was_free(lock_file(path)?.try_lock_shared())?)
}

pub(super) fn lock_file(path: &Path) -> Result<File> {
    open(path, platform::private_file().read(true).write(true).create(true))
}

pub(super) fn was_free(attempt: std::result::Result<(), TryLockError>) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
