//! The courier's view of sessions and of the user, read again only when something has changed.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::model::time::SECOND;
use crate::model::{Activity, Session, SessionKey, Timestamp};
use crate::store::Store;
use crate::{agents, platform};

/// A process's end, or a rewrite within the file system's tick, changes no file's stamp.
const READ_AGAIN_AFTER: Duration = Duration::from_secs(2);
const SIGN_IS_FRESH_FOR: Duration = Duration::from_millis(200);

/// A file's size and time.
type Stamp = Option<(u64, SystemTime)>;

#[derive(Default)]
struct Snapshot {
    session: Option<Session>,
    activity: Option<Activity>,
    /// Time alone may change what the session's files mean.
    is_settling: bool,
    /// Of the session's file and the agent's status file.
    stamps: [Stamp; 2],
    taken_at: Timestamp,
}

#[derive(Default)]
pub struct Watch {
    sessions: HashMap<SessionKey, Snapshot>,
    pub sign_of_life: Option<Timestamp>,
    sign_read_at: Timestamp,
}

impl Watch {
    pub fn session(&self, key: &SessionKey) -> (Option<&Session>, Option<Activity>) {
        self.sessions.get(key).map_or((None, None), |snapshot| (snapshot.session.as_ref(), snapshot.activity))
    }

    /// Brings these sessions up to date, and forgets the others.
    pub fn refresh<'a>(&mut self, store: &Store, keys: impl Iterator<Item = &'a SessionKey>, now: Timestamp) {
        let mut earlier = std::mem::take(&mut self.sessions);
        for key in keys {
            if self.sessions.contains_key(key) {
                continue;
            }
            let mut snapshot = earlier.remove(key).unwrap_or_default();
            let status_file =
                snapshot.session.as_ref().and_then(|session| session.runtime.status_file.as_deref());
            // Taken before the read, so that a change during it is seen next time.
            let stamps = [stamp(&store.session_path(key)), status_file.and_then(stamp)];
            if stamps != snapshot.stamps
                || snapshot.is_settling
                || snapshot.taken_at.is_older_than(READ_AGAIN_AFTER, now)
            {
                snapshot = Snapshot { stamps, ..Snapshot::take(store, key, now) };
            }
            self.sessions.insert(key.clone(), snapshot);
        }
    }

    /// Looks for a later sign of life, unless it has just done so. Says whether it looked.
    pub fn look_for_user(&mut self, store: &Store, now: Timestamp) -> bool {
        if !self.sign_read_at.is_older_than(SIGN_IS_FRESH_FOR, now) {
            return false;
        }
        let sessions: Vec<_> =
            self.sessions.values().filter_map(|snapshot| snapshot.session.as_ref()).collect();
        let mut pids: Vec<_> = sessions.iter().filter_map(|session| session.runtime.pid).collect();
        if let Some(session) = sessions.iter().find(|session| session.runtime.status_file.is_some()) {
            pids.extend(agents::of(session).neighbours(session));
        }
        let inputs = pids.into_iter().filter_map(platform::terminal_input_at).map(Timestamp::from);
        self.sign_of_life = inputs.chain(store.sign_of_life()).filter(|sign| *sign <= now + SECOND).max();
        self.sign_read_at = now;
        true
    }
}

impl Snapshot {
    fn take(store: &Store, key: &SessionKey, now: Timestamp) -> Self {
        let read = store.edit_session(key, |session| (agents::catch_up(session, now), session.clone()));
        let Some((status, session)) = read else { return Self { taken_at: now, ..Self::default() } };
        Self {
            activity: status.as_ref().map(|status| status.steady_activity(now)),
            is_settling: status.is_some_and(|status| session.is_settling(&status, now)),
            session: Some(session),
            stamps: Default::default(),
            taken_at: now,
        }
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
