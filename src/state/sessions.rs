//! Each session's file, and the last sign of life from the user.

use std::io::{Result, Write};
use std::path::{Path, PathBuf};

use super::{Journal, State, journal, open};
use crate::claude::{Mode, Status};
use crate::clock::{self, DAY, MINUTE, Millis};
use crate::platform;
use crate::session::{Ending, Session};

const SWEEP_EVERY: Millis = 10 * MINUTE;

/// A file name for a session, whatever its id is made of.
pub fn session_key(session_id: &str) -> String {
    let is_uuid =
        session_id.len() == 36 && session_id.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f' | b'-'));
    let plain = Some(session_id.replace('-', "")).filter(|plain| is_uuid && plain.len() == 32);
    plain.unwrap_or_else(|| hookhail_config::fingerprint(session_id))
}

impl Session {
    /// What Claude Code's status file says. An unattended run is `busy` for as long as its hooks run.
    pub fn read_status(&self) -> Option<Status> {
        let path = self.status_file.as_ref().filter(|_| self.mode == Mode::Interactive)?;
        Status::read(path, &self.origin.session_id)
    }

    /// Takes in what has happened without a hook: an answer, the real end of a turn, a killed process.
    pub fn catch_up(&mut self, now: Millis) -> Option<Status> {
        if self.ended.is_some() {
            return None;
        }
        // A home folder can be shared by machines that do not see each other's processes. A laptop can
        // also change its name, so another host's session is not believed for ever.
        let can_tell =
            || self.origin.host == platform::host_name() || now.saturating_sub(self.updated_at) > DAY;
        if self.process.is_some_and(|process| !process.is_alive()) && can_tell() {
            self.ended = Some(Ending::Vanished);
            return None;
        }
        self.read_status().inspect(|status| self.observe(status, now))
    }
}

impl State {
    pub fn session_path(&self, key: &str) -> PathBuf {
        self.dir.join("sessions").join(format!("{key}.jsonl"))
    }

    pub fn session(&self, key: &str) -> Option<Session> {
        journal::read(&self.session_path(key))
    }

    pub fn lock_session(&self, key: &str) -> Result<Journal<Session>> {
        Journal::open(&self.session_path(key))
    }

    /// Stores the session and ends its lock.
    pub fn save_session(&self, mut journal: Journal<Session>) -> Result<()> {
        let (waited, saw_user_at) = (journal.value.take_waited(), journal.value.saw_user_at.take());
        if let Some(at) = saw_user_at.filter(|_| journal.value.mode == Mode::Interactive) {
            self.note_sign_of_life(at);
        }
        journal.save()?;
        waited.iter().for_each(|waited| self.record_wait(waited));
        Ok(())
    }

    /// Changes a session that exists. The result stands even if it cannot be stored.
    pub fn edit_session<R>(&self, key: &str, change: impl FnOnce(&mut Session) -> R) -> Option<R> {
        let mut journal = self.session_path(key).exists().then(|| self.lock_session(key))?.ok()?;
        let result = (journal.value.created_at > 0).then(|| change(&mut journal.value))?;
        let _ = self.save_session(journal);
        Some(result)
    }

    /// Every stored session with its key, brought up to date but not stored again.
    pub fn sessions(&self, now: Millis) -> impl Iterator<Item = (String, Session, Option<Status>)> {
        files(&self.dir.join("sessions")).filter_map(move |path| {
            let key = path.file_stem()?.to_str()?.to_owned();
            let mut session = self.session(&key)?;
            let status = session.catch_up(now);
            Some((key, session, status))
        })
    }

    /// The last human prompt or answer in any session.
    pub fn sign_of_life(&self) -> Option<Millis> {
        std::fs::read_to_string(self.dir.join("presence")).ok()?.trim().parse().ok()
    }

    fn note_sign_of_life(&self, at: Millis) {
        // An approval that is learnt of only when its command ends can be older than the latest sign.
        if self.sign_of_life().is_none_or(|latest| latest < at || latest > at + DAY) {
            let file = open(&self.dir.join("presence"), platform::private_file().write(true).create(true));
            let _ = file.and_then(|mut file| file.write_all(format!("{at:020}\n").as_bytes()));
        }
    }

    pub fn is_sweep_due(&self, now: Millis) -> bool {
        modified(&self.dir.join("swept")).is_none_or(|at| clock::passed(at, SWEEP_EVERY, now))
    }

    /// Removes what nothing needs any more: ended sessions, and what a killed process left behind.
    pub fn sweep(&self, now: Millis) {
        let marker = open(&self.dir.join("swept"), platform::private_file().write(true).create(true));
        if marker.and_then(|mut marker| marker.write_all(b"\n")).is_err() {
            return;
        }
        let is_older = |path: &Path, age| modified(path).is_some_and(|at| now.saturating_sub(at) > age);
        let in_use: std::collections::HashSet<_> = self.job_names().map(|name| name.session).collect();
        for path in files(&self.dir.join("sessions")).filter(|path| is_older(path, SWEEP_EVERY)) {
            let key = path.file_stem().unwrap_or_default().to_string_lossy();
            let is_live = self.session(&key).is_some_and(|mut session| {
                session.catch_up(now);
                session.is_live(now) && !is_older(&path, 30 * DAY)
            });
            if !is_live && !in_use.contains(&*key) {
                let _ = std::fs::remove_file(&path);
            }
        }
        for path in files(&self.dir.join("locks")).filter(|path| is_older(path, 30 * DAY)) {
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            if let Ok(Some(_held)) = self.try_lock(&name) {
                let _ = std::fs::remove_file(&path);
            }
        }
        self.remove_drafts(|path| is_older(path, MINUTE));
    }
}

pub(super) fn files(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn modified(path: &Path) -> Option<Millis> {
    path.metadata().ok()?.modified().ok().map(clock::millis)
}
