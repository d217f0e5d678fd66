//! Removes what nothing needs any more: ended sessions, and what a killed process has left behind.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use super::outbox::DRAFT;
use super::{Store, files_in, modified_at, touch};
use crate::model::time::{MINUTE, minutes};
use crate::model::{Session, Timestamp};

const SWEEP_EVERY: Duration = minutes(10);
const KEEP_UNUSED_FOR: Duration = minutes(30 * 24 * 60);

impl Store {
    pub fn is_sweep_due(&self, now: Timestamp) -> bool {
        modified_at(&self.dir.join("swept")).is_none_or(|at| at.is_older_than(SWEEP_EVERY, now))
    }

    pub fn sweep(&self, is_live: impl Fn(Session) -> bool, now: Timestamp) {
        // A folder that the user has removed must not come back.
        if !self.dir.exists() || touch(&self.dir.join("swept"), now).is_err() {
            return;
        }
        let is_older = |path: &Path, age| modified_at(path).is_some_and(|at| now.since(at) > age);
        let in_use: HashSet<_> = self.job_names().map(|name| name.session).collect();
        for key in self.session_keys() {
            let path = self.session_path(&key);
            if !is_older(&path, SWEEP_EVERY) || in_use.contains(&key) {
                continue;
            }
            if is_older(&path, KEEP_UNUSED_FOR) || !self.session(&key).is_some_and(&is_live) {
                let _ = std::fs::remove_file(&path);
            }
        }
        for path in files_in(&self.live_dir("locks")).filter(|path| is_older(path, KEEP_UNUSED_FOR)) {
            if let Ok(Some(_held)) = self.try_lock(&path.file_stem().unwrap_or_default().to_string_lossy()) {
                let _ = std::fs::remove_file(&path);
            }
        }
        for path in files_in(&self.live_dir("inboxes")).filter(|path| is_older(path, KEEP_UNUSED_FOR)) {
            let _ = std::fs::remove_file(&path);
        }
        for path in files_in(&self.live_dir("outbox")) {
            if path.extension().is_some_and(|extension| extension == DRAFT) && is_older(&path, MINUTE) {
                let _ = std::fs::remove_file(&path);
            }
        }
    }
}
