//! The courier's view of sessions and of the user, read again only when something has changed.

use std::collections::HashMap;
use std::path::Path;
use std::time::SystemTime;

use crate::claude::Activity;
use crate::clock::{Millis, SECOND, passed};
use crate::platform;
use crate::session::Session;
use crate::state::State;

/// A process's end, or a rewrite within the file system's tick, changes no file's stamp.
const READ_AGAIN_AFTER: Millis = 2 * SECOND;
const SIGN_IS_FRESH_FOR: Millis = 200;

type Stamp = Option<(u64, SystemTime)>;

#[derive(Default)]
struct Seen {
    session: Option<Session>,
    activity: Option<Activity>,
    /// The status file says `idle`, which counts as `busy` until it has lasted.
    may_be_between_turns: bool,
    stamps: [Stamp; 2],
    at: Millis,
}

#[derive(Default)]
pub struct Watch {
    sessions: HashMap<String, Seen>,
    pub sign_of_life: Option<Millis>,
    sign_read_at: Millis,
}

impl Watch {
    pub fn session(&self, key: &str) -> (Option<&Session>, Option<Activity>) {
        self.sessions.get(key).map_or((None, None), |seen| (seen.session.as_ref(), seen.activity))
    }

    /// Brings these sessions up to date, and forgets the others.
    pub fn refresh<'a>(&mut self, state: &State, keys: impl Iterator<Item = &'a str>, now: Millis) {
        let mut earlier = std::mem::take(&mut self.sessions);
        for key in keys {
            if self.sessions.contains_key(key) {
                continue;
            }
            let mut seen = earlier.remove(key).unwrap_or_default();
            let status_file = seen.session.as_ref().and_then(|session| session.status_file.as_deref());
            // Taken before the read, so that a change during it is seen next time.
            let stamps = [stamp(&state.session_path(key)), status_file.and_then(stamp)];
            if stamps != seen.stamps || seen.may_be_between_turns || passed(seen.at, READ_AGAIN_AFTER, now) {
                let read = state.edit_session(key, |session| (session.catch_up(now), session.clone()));
                let (status, session) = read.unzip();
                let status = status.flatten();
                let may_be_between_turns =
                    status.as_ref().is_some_and(|status| status.may_be_between_turns(now));
                seen = Seen {
                    session,
                    activity: status
                        .map(|status| if may_be_between_turns { Activity::Busy } else { status.activity }),
                    may_be_between_turns,
                    stamps,
                    at: now,
                };
            }
            self.sessions.insert(key.into(), seen);
        }
    }

    /// Looks for a later sign of life, unless it has just done so. Says whether it looked.
    pub fn look_for_user(&mut self, state: &State, now: Millis) -> bool {
        if !passed(self.sign_read_at, SIGN_IS_FRESH_FOR, now) {
            return false;
        }
        let sessions = || self.sessions.values().filter_map(|seen| seen.session.as_ref());
        let own = sessions().filter_map(|session| session.process.map(|process| process.pid));
        // Claude Code names each session's status file after its process.
        let folder = sessions().find_map(|session| session.status_file.as_deref()?.parent());
        let files = folder.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
        let others = files.filter_map(|entry| entry.path().file_stem()?.to_str()?.parse().ok());
        let inputs = own.chain(others).filter_map(platform::terminal_input_at).map(crate::clock::millis);
        self.sign_of_life = inputs.chain(state.sign_of_life()).filter(|sign| *sign <= now + SECOND).max();
        self.sign_read_at = now;
        true
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}
