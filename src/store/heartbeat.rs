//! A courier's heartbeat: a file whose time it renews while it works, and which it removes when it is done.
//! A lock cannot tell as much. It stays while its holder is frozen, and another host may not see it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Store, modified_at, touch};
use crate::model::time::minutes;
use crate::model::{ContextId, JobName, Timestamp};

const STALLED_AFTER: Duration = minutes(2);

impl Store {
    fn heartbeat_path(&self, context: &ContextId) -> PathBuf {
        self.lock_path(&format!("{context}.beat"))
    }

    pub fn beat(&self, context: &ContextId, now: Timestamp) {
        // A folder that the user has removed must not come back.
        if self.dir.exists() {
            let _ = touch(&self.heartbeat_path(context), now);
        }
    }

    /// Says whether there was a heartbeat. One that a new courier finds was left by a crash or a kill.
    pub fn end_heartbeat(&self, context: &ContextId) -> bool {
        std::fs::remove_file(self.heartbeat_path(context)).is_ok()
    }

    pub fn has_heartbeat(&self, context: &ContextId, now: Timestamp) -> bool {
        is_fresh(&self.heartbeat_path(context), now)
    }

    /// Whether no courier has looked after this job for minutes.
    pub fn is_stalled(&self, job: &JobName, now: Timestamp) -> bool {
        !is_fresh(&self.job_path(job), now) && !self.has_heartbeat(&job.context, now)
    }
}

fn is_fresh(path: &Path, now: Timestamp) -> bool {
    modified_at(path).is_some_and(|at| now.distance_to(at) < STALLED_AFTER)
}
