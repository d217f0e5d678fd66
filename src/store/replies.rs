//! What replies need of the state folder: each stream's inbox, each session's listener, and `away`.

use std::fs::File;
use std::io::{ErrorKind, Result};
use std::path::PathBuf;

use super::journal::JournalFile;
use super::locks::is_locked;
use super::{LIVE, Store, touch};
use crate::model::{Away, Inbox, Process, Timestamp};
use crate::platform;

const AWAY: &str = "away.jsonl";

impl Store {
    /// `stream` is the fingerprint of the stream's name.
    pub fn inbox_path(&self, stream: &str) -> PathBuf {
        self.live_dir("inboxes").join(format!("{stream}.jsonl"))
    }

    pub fn inbox(&self, stream: &str) -> Inbox {
        JournalFile { path: self.inbox_path(stream), format: LIVE }.read().unwrap_or_default()
    }

    pub fn edit_inbox<R>(&self, stream: &str, change: impl FnOnce(&mut Inbox) -> R) -> Result<R> {
        JournalFile { path: self.inbox_path(stream), format: LIVE }.edit(self.patience, change)
    }

    /// Makes this process the one that passes replies on to `agent`, unless another is.
    pub fn become_listener(&self, agent: &Process) -> Result<Option<File>> {
        self.try_lock(&listener_name(agent))
    }

    pub fn has_listener(&self, agent: &Process) -> bool {
        let path = self.lock_path(&listener_name(agent));
        path.exists() && is_locked(&path).unwrap_or(false)
    }

    /// The pipe that wakes a listener, and the file whose time says that it has work.
    pub fn listener_paths(&self, agent: &Process) -> [PathBuf; 2] {
        ["wake", "work"].map(|extension| self.lock_path(&format!("{}.{extension}", listener_name(agent))))
    }

    pub fn wake_listener(&self, agent: &Process, now: Timestamp) {
        let [pipe, work] = self.listener_paths(agent);
        let _ = touch(&work, now);
        platform::wake(&pipe);
    }

    pub fn away(&self) -> Away {
        self.read(AWAY)
    }

    pub fn edit_away(&self, change: impl FnOnce(&mut Away)) -> Result<()> {
        self.edit(AWAY, change)
    }

    pub fn end_away(&self) -> Result<()> {
        match std::fs::remove_file(self.dir.join(AWAY)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }
}

fn listener_name(agent: &Process) -> String {
    format!("replies-{}-{}", agent.host, agent.pid)
}
