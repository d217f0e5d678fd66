//! A session's waits, as a pure state machine over events, Claude Code's status and `now`.

mod answers;
mod events;
mod status;
mod wait;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use answers::{Offering, Reply, Token};
pub use events::{Details, Raise};
use hookhail_channels::Origin;
use serde::{Deserialize, Serialize};
pub use wait::{Closed, Closer, Wait, Waited};

use crate::claude::Mode;
use crate::clock::{self, HOUR, Millis, SECOND};
use crate::focus::Pane;
use crate::platform::Process;

/// Events this close together may be one event heard twice, or may have changed places.
const SAME_MOMENT: Millis = SECOND;
const MAX_OPEN_WAITS: usize = 64;
const MAX_CLOSED_WAITS: usize = 6;
const MAX_TOLD: usize = 64;
/// How long a session whose process is not known counts as live after its last event.
const UNWATCHED_LIFE: Millis = 12 * HOUR;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// With a SessionEnd.
    Announced,
    /// Its process is gone, and no hook said so.
    Vanished,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub origin: Origin,
    pub project_dir: PathBuf,
    pub mode: Mode,
    pub process: Option<Process>,
    pub status_file: Option<PathBuf>,
    pub pane: Pane,
    pub created_at: Millis,
    pub updated_at: Millis,
    pub ended: Option<Ending>,
    /// Between a prompt and the end of its turn, as far as events tell.
    pub working: bool,
    prompt_id: String,
    /// A prompt waits behind this turn, so its Stop is not the end.
    prompt_queued: bool,
    pub turn_started: Option<Millis>,
    /// The last time that the user prompted, interrupted or left: they have seen all before it.
    pub attended_at: Millis,
    /// UserPromptSubmit is registered, so a new turn cannot begin unheard.
    pub hears_prompts: bool,
    /// A finished subagent has gone to the channels without routes in this turn.
    pub subagent_told: bool,
    /// In an unattended turn: each call that wanted permission and did not run.
    pub refused: Vec<(u64, String)>,
    pub waits: Vec<Wait>,
    /// The newest wait that was closed and then dropped from `waits`.
    forgotten_up_to: u64,
    /// Digests of the last events, to know a duplicate.
    recent: Vec<(u64, Millis)>,
    /// Fingerprints of the messages that this session has shown.
    told: Vec<String>,
    /// For each destination with threads, this session's.
    pub threads: BTreeMap<String, String>,
    /// Set when the user shows a sign of life, for whoever stores the session to pass on.
    #[serde(skip)]
    pub saw_user_at: Option<Millis>,
}

/// What a session knows of one wait.
#[derive(Clone, Copy, Debug)]
pub enum Standing<'a> {
    Open(&'a Wait),
    Closed(Closed),
    /// The hook was killed before it recorded the wait, or the session's file was lost.
    Unknown,
}

impl Session {
    pub fn open_waits(&self) -> impl Iterator<Item = &Wait> {
        self.waits.iter().filter(|wait| wait.closed.is_none())
    }

    /// The wait that most needs the user: the most urgent, then the oldest.
    pub fn pressing_wait(&self) -> Option<&Wait> {
        self.open_waits().min_by_key(|wait| (std::cmp::Reverse(wait.notice.urgency), wait.opened_at))
    }

    pub fn wait_mut(&mut self, id: u64) -> Option<&mut Wait> {
        self.waits.iter_mut().find(|wait| wait.id == id)
    }

    pub fn standing(&self, id: u64) -> Standing<'_> {
        match self.waits.iter().find(|wait| wait.id == id) {
            Some(wait) => wait.closed.map_or(Standing::Open(wait), Standing::Closed),
            None if (self.created_at..=self.forgotten_up_to).contains(&id) => {
                Standing::Closed(Closed { at: self.updated_at, by: Closer::Answered })
            }
            None => Standing::Unknown,
        }
    }

    pub fn is_live(&self, now: Millis) -> bool {
        self.ended.is_none()
            && (self.process.is_some() || now.saturating_sub(self.updated_at) < UNWATCHED_LIFE)
    }

    /// Whether this payload was just heard, as when the hook is registered twice. Remembers it if not.
    pub fn is_duplicate(&mut self, digest: u64, now: Millis) -> bool {
        // After an answer, the same prompt again is a new prompt.
        let was_answered = |at| self.waits.iter().any(|wait| wait.opened_at == at && wait.closed.is_some());
        self.recent.retain(|(_, at)| !clock::passed(*at, SAME_MOMENT, now) && !was_answered(*at));
        let is_known = self.recent.iter().any(|(known, _)| *known == digest);
        if !is_known {
            keep_last(&mut self.recent, 15);
            self.recent.push((digest, now));
        }
        is_known
    }

    /// Whether `message` is new to this session. Remembers it.
    pub fn tell_once(&mut self, message: &str) -> bool {
        let mark = hookhail_config::fingerprint(message)[..12].to_owned();
        let is_new = !self.told.contains(&mark) && self.told.len() < MAX_TOLD;
        self.told.extend(is_new.then_some(mark));
        is_new
    }

    /// The waits whose outcome has become known, each once. Keeps the session's size bounded.
    pub fn take_waited(&mut self) -> Vec<Waited> {
        let waited =
            self.waits.iter_mut().filter_map(|wait| wait.conclude(&self.project_dir, self.mode)).collect();
        let mut closed = self.waits.iter().filter(|wait| wait.closed.is_some()).count();
        self.waits.retain(|wait| {
            let forget = wait.closed.is_some() && closed > MAX_CLOSED_WAITS;
            if forget {
                closed -= 1;
                self.forgotten_up_to = self.forgotten_up_to.max(wait.id);
            }
            !forget
        });
        keep_last(&mut self.waits, MAX_OPEN_WAITS + MAX_CLOSED_WAITS);
        waited
    }

    /// Closes the first `most` open waits for which `which` holds, and says whether there were any.
    fn close(&mut self, most: usize, closed: Closed, which: impl Fn(&Wait) -> bool) -> bool {
        let waits = self.waits.iter_mut().filter(|wait| wait.closed.is_none() && which(wait));
        waits.take(most).map(|wait| wait.closed = Some(closed)).count() > 0
    }
}

pub(crate) fn keep_last<T>(items: &mut Vec<T>, most: usize) {
    items.drain(..items.len().saturating_sub(most));
}
