//! The locks by which each context has one courier, and the pipes that wake it.

use std::fs::{File, TryLockError};
use std::io::Result;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Store, open};
use crate::model::ContextId;
use crate::platform;

impl Store {
    /// The lock with this name, unless another process holds it. It ends when the file is dropped.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>> {
        try_lock(&self.lock_path(name))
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
    while !was_free(file.try_lock())? {
        // A process that only looks, with `is_locked`, is gone in a moment and does not count.
        if is_locked(path)? {
            return Ok(None);
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    Ok(Some(file))
}

/// Looks with a shared lock, so that two hooks never take each other for the courier.
fn is_locked(path: &Path) -> Result<bool> {
    Ok(!was_free(lock_file(path)?.try_lock_shared())?)
}

pub(super) fn lock_file(path: &Path) -> Result<File> {
    open(path, platform::private_file().read(true).write(true).create(true))
}

fn was_free(attempt: std::result::Result<(), TryLockError>) -> Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
