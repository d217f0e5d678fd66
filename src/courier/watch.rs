//! The courier's view of sessions and of the user, read again only when something has changed.

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::agents;
use crate::alerts::read_presence;
use crate::focus::Desk;
use crate::model::{Activity, Context, Presence, Session, SessionKey, Timestamp};
use crate::store::Store;

/// A process's end, or a rewrite within the file system's tick, changes no file's stamp.
const READ_AGAIN_AFTER: Duration = Duration::from_secs(2);
const HOOK_ENDS_WITHIN: Duration = Duration::from_millis(2);
const HOOK_IS_STUCK_AFTER: Duration = Duration::from_secs(2);

/// A file's size and time.
pub(super) type Stamp = Option<(u64, SystemTime)>;

#[derive(Default)]
struct Snapshot {
    session: Option<Session>,
    activity: Option<Activity>,
    /// Time alone may change what the session's files mean.
    is_settling: bool,
    /// Of the session's file and the agent's status file.
    stamps: [Stamp; 2],
    taken_at: Timestamp,
    locked_since: Option<Timestamp>,
    /// The last step in which it was needed.
    step: u64,
}

/// Asks the desktop that these environment variables lead to.
type ReadDesk = fn(&BTreeMap<String, String>) -> Desk;

#[derive(Default)]
pub struct Watch {
    sessions: HashMap<SessionKey, Snapshot>,
    pub presence: Presence,
    /// The step in which it was read.
    presence_step: u64,
    /// `None` on a simulated clock, which a real desktop's idle time would not fit.
    pub read_desk: Option<ReadDesk>,
    desk: Desk,
    desk_read_at: Timestamp,
    step: u64,
    pruned_at: Timestamp,
}

impl Watch {
    pub fn session(&self, key: &SessionKey) -> (Option<&Session>, Option<Activity>) {
        self.sessions.get(key).map_or((None, None), |snapshot| (snapshot.session.as_ref(), snapshot.activity))
    }

    /// Says that files may have changed since the last step.
    pub fn begin_step(&mut self, now: Timestamp) {
        self.step += 1;
        if self.pruned_at.is_older_than(READ_AGAIN_AFTER, now) {
            let last_step = self.step - 1;
            self.sessions.retain(|_, snapshot| snapshot.step == last_step);
            self.pruned_at = now;
        }
    }

    /// Brings this session up to date, once in a step.
    pub fn refresh(&mut self, store: &Store, key: &SessionKey, now: Timestamp) {
        let snapshot = self.sessions.entry(key.clone()).or_default();
        if std::mem::replace(&mut snapshot.step, self.step) == self.step {
            return;
        }
        let status_file =
            snapshot.session.as_ref().and_then(|session| session.runtime.status_file.as_deref());
        // Taken before the read, so that a change during it is seen next time.
        let stamps = [stamp(&store.session_path(key)), status_file.and_then(stamp)];
        let is_stale = stamps != snapshot.stamps || snapshot.taken_at.is_older_than(READ_AGAIN_AFTER, now);
        if (is_stale || snapshot.is_settling) && snapshot.take(store, key, now) {
            snapshot.stamps = stamps;
        }
    }

    /// Whether a hook is at work on this session, so that nothing should be decided by its last state.
    pub fn is_being_changed(&self, key: &SessionKey, now: Timestamp) -> bool {
        let locked_since = self.sessions.get(key).and_then(|snapshot| snapshot.locked_since);
        locked_since.is_some_and(|since| !since.is_older_than(HOOK_IS_STUCK_AFTER, now))
    }

    /// Looks whether the user is there, once in a step. Says whether it looked.
    pub fn look_for_user(&mut self, store: &Store, context: &Context, now: Timestamp) -> bool {
        if std::mem::replace(&mut self.presence_step, self.step) == self.step {
            return false;
        }
        let sessions: Vec<_> =
            self.sessions.values().filter_map(|snapshot| snapshot.session.as_ref()).collect();
        let pid_of = |session: &&Session| session.process.map(|process| process.pid).or(session.runtime.pid);
        let mut pids: Vec<_> = sessions.iter().filter_map(pid_of).collect();
        let mut neighbours = sessions.iter().map(|session| agents::of(session).neighbours(session));
        pids.extend(neighbours.find(|pids| !pids.is_empty()).unwrap_or_default());
        // Asking the desktop takes several calls, so its last word serves for a while.
        if let Some(read_desk) = self.read_desk
            && self.desk_read_at.is_older_than(READ_AGAIN_AFTER, now)
        {
            self.desk = read_desk(&context.variables);
            self.desk_read_at = now;
        }
        let idle_for = self.desk.idle_for.map(|idle| idle + now.since(self.desk_read_at));
        self.presence = read_presence(store, pids, Desk { idle_for, ..self.desk }, now);
        true
    }
}

impl Snapshot {
    /// False if a hook holds the session's lock, and may soon be done.
    fn take(&mut self, store: &Store, key: &SessionKey, now: Timestamp) -> bool {
        let catch_up = |session: &mut Session| (agents::catch_up(session, now), session.clone());
        let read = match store.with_patience(HOOK_ENDS_WITHIN).try_edit_session(key, catch_up) {
            Ok(read) => {
                self.locked_since = None;
                read
            }
            Err(error) => {
                if error.kind() == ErrorKind::TimedOut
                    && !self.locked_since.get_or_insert(now).is_older_than(HOOK_IS_STUCK_AFTER, now)
                {
                    return false;
                }
                store.session(key).as_mut().map(catch_up)
            }
        };
        let (status, session) = read.unzip();
        let status = status.flatten();
        self.activity = status.as_ref().map(|status| status.steady_activity(now));
        self.is_settling =
            status.zip(session.as_ref()).is_some_and(|(status, session)| session.is_settling(&status, now));
        self.session = session;
        self.taken_at = now;
        true
    }
}

pub(super) fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
