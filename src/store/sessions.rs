//! Each session's file, and the last sign of life from the user.

use std::io::{Result, Write};
use std::path::PathBuf;

use super::journal::{JournalFile, LockedJournal};
use super::{LIVE, Store, files_in, open};
use crate::model::time::CLOCK_SLACK;
use crate::model::{Session, SessionKey, Timestamp};
use crate::platform;

/// Keeps every other process off one session until it is saved or dropped.
pub struct SessionLock(LockedJournal);

impl Store {
    pub fn session_path(&self, key: &SessionKey) -> PathBuf {
        self.live_dir("sessions").join(format!("{key}.jsonl"))
    }

    fn session_file(&self, key: &SessionKey) -> JournalFile {
        JournalFile { path: self.session_path(key), format: LIVE }
    }

    pub fn session(&self, key: &SessionKey) -> Option<Session> {
        self.session_file(key).read()
    }

    pub fn session_keys(&self) -> impl Iterator<Item = SessionKey> + use<> {
        files_in(&self.live_dir("sessions"))
            .filter_map(|path| Some(SessionKey(path.file_stem()?.to_str()?.into())))
    }

    pub fn sessions(&self) -> impl Iterator<Item = Session> {
        self.session_keys().filter_map(|key| self.session(&key))
    }

    /// Also gives the session, unless it is new.
    pub fn lock_session(&self, key: &SessionKey) -> Result<(SessionLock, Option<Session>)> {
        let (journal, session) = self.session_file(key).lock(self.patience)?;
        Ok((SessionLock(journal), session))
    }

    /// Stores the session with what it has learnt of the user, and ends its lock.
    pub fn save_session(&self, lock: SessionLock, session: &mut Session) -> Result<()> {
        let finished = session.take_finished_waits();
        if let Some(at) = session.take_sign_of_life() {
            self.note_sign_of_life(at, at.max(session.updated_at));
        }
        lock.0.save(session)?;
        for waited in &finished {
            self.record_wait(waited);
        }
        Ok(())
    }

    /// Changes a session that exists. The result stands even if it cannot be stored.
    pub fn edit_session<R>(&self, key: &SessionKey, change: impl FnOnce(&mut Session) -> R) -> Option<R> {
        self.try_edit_session(key, change).ok()?
    }

    /// The same, but a session that cannot be locked is an error.
    pub fn try_edit_session<R>(
        &self,
        key: &SessionKey,
        change: impl FnOnce(&mut Session) -> R,
    ) -> Result<Option<R>> {
        if !self.session_path(key).exists() {
            return Ok(None);
        }
        let (lock, Some(mut session)) = self.lock_session(key)? else { return Ok(None) };
        let result = change(&mut session);
        let _ = self.save_session(lock, &mut session);
        Ok(Some(result))
    }

    /// The last human prompt or answer in any session.
    pub fn sign_of_life(&self) -> Option<Timestamp> {
        let text = std::fs::read_to_string(self.dir.join("presence")).ok()?;
        text.trim().parse().ok().map(Timestamp::from_millis)
    }

    pub fn note_sign_of_life(&self, at: Timestamp, now: Timestamp) {
        // An approval that is learnt of only when its command ends can be older than the latest sign.
        // A sign in the future is from before the clock was set back.
        if self.sign_of_life().is_some_and(|latest| at <= latest && latest <= now + CLOCK_SLACK) {
            return;
        }
        if let Ok(mut file) =
            open(&self.dir.join("presence"), platform::private_file().write(true).create(true))
        {
            // The width is fixed, so that one write replaces the whole of the last.
            let _ = file.write_all(format!("{:020}\n", at.as_millis()).as_bytes());
        }
    }
}
