//! A session's waits, as a pure state machine over events, the agent's status and `now`.
//!
//! `events` says what each event does, with `dialogs` and `turns` for the two kinds of wait. `status` and
//! `signs` say what happens between events, `answers` what a press or a reply does to a dialog, and
//! `instructions` how a reply becomes a prompt.

mod answers;
mod dialogs;
mod events;
mod instructions;
mod signs;
mod status;
mod turns;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

pub use answers::{Facts, Press, Verdict};
pub use events::Effect;
use hookhail_channels::Origin;
pub use instructions::{Instruction, InstructionState, Order, REPLY_COUNTS_FOR, Sender, Written, is_command};
use serde::{Deserialize, Serialize};
use turns::{Schedule, Turn};

use super::time::{SECOND, minutes};
use super::{
    CallState, Closed, ClosedBy, DestinationId, Notice, Process, Reader, Role, RouteName, Runtime, Timestamp,
    Wait, WaitId, WaitKind, Waited, keep_last,
};

/// Events this close together may be one event heard twice, or may have changed places.
const SAME_MOMENT: Duration = SECOND;
const MAX_OPEN_WAITS: usize = 64;
const MAX_CLOSED_WAITS: usize = 6;
const MAX_FORGOTTEN_RUNS: usize = 32;
const MAX_RECENT_EVENTS: usize = 16;
const MAX_MESSAGES: usize = 64;
/// How long a session whose process is not known counts as live after its last event.
const UNWATCHED_LIFE: Duration = minutes(12 * 60);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub origin: Origin,
    pub project_dir: PathBuf,
    pub runtime: Runtime,
    pub process: Option<Process>,
    /// The variables that say where its terminal is.
    pub terminal: BTreeMap<String, String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub ended: Option<Ending>,
    pub turn: Turn,
    schedule: Schedule,
    /// Its last turn ended with teammates, whose state is then part of its status.
    pub has_team: bool,
    /// The last time that the user prompted, interrupted or left. They have seen all that came before.
    pub attended_at: Timestamp,
    /// The hook is registered for prompts, so a new turn cannot begin unheard.
    pub hears_prompts: bool,
    pub waits: Vec<Wait>,
    /// How the waits that were dropped from `waits` had closed. An alert can outlast its wait by hours.
    forgotten: Vec<(RangeInclusive<WaitId>, ClosedBy)>,
    /// The digests and times of the last events, to know a duplicate.
    recent: Vec<(u64, Timestamp)>,
    /// Fingerprints of the messages that this session has shown.
    told: Vec<String>,
    /// For each destination with threads, this session's.
    pub threads: BTreeMap<DestinationId, String>,
    /// When the latest turn ended that had no other to follow it.
    turn_ended_at: Timestamp,
    pub readers: Vec<Reader>,
    /// The latest replies that were to become prompts.
    pub instructions: Vec<Instruction>,
    /// Fingerprints of the latest presses and replies that were taken.
    taken: Vec<String>,
    #[serde(skip)]
    saw_user_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// An event said so.
    Announced,
    /// Its process is gone, and no event said so.
    Vanished,
}

/// What a session knows of one wait.
#[derive(Clone, Copy, Debug)]
pub enum WaitState<'a> {
    Open(&'a Wait),
    Closed(Closed),
    /// The hook was killed before it recorded the wait, or the session's file was lost.
    Unknown,
}

impl Session {
    pub fn new(now: Timestamp) -> Self {
        Self { created_at: now, updated_at: now, ..Self::default() }
    }

    pub fn role(&self) -> Role {
        self.runtime.role
    }

    /// Whether an event from `runtime` means that the session was resumed in another process or role.
    pub fn has_moved_to(&self, runtime: &Runtime) -> bool {
        // A host's dialog, once seen, and a parent that has since ended, no longer show in each event.
        let knows_better =
            runtime.role == Role::Unattended && (self.runtime.is_hosted || self.role() == Role::Child);
        let has_new_role = runtime.role != self.role() && !knows_better;
        runtime.role != Role::ByHand && (runtime.pid != self.runtime.pid || has_new_role)
    }

    pub fn open_waits(&self) -> impl Iterator<Item = &Wait> {
        self.waits.iter().filter(|wait| wait.is_open())
    }

    fn open_waits_mut(&mut self) -> impl Iterator<Item = &mut Wait> {
        self.waits.iter_mut().filter(|wait| wait.is_open())
    }

    /// The wait that most needs the user: the most urgent, then the oldest.
    pub fn pressing_wait(&self) -> Option<&Wait> {
        self.open_waits().min_by_key(|wait| (Reverse(wait.notice.urgency), wait.opened_at))
    }

    pub fn wait(&self, id: WaitId) -> Option<&Wait> {
        self.waits.iter().find(|wait| wait.id == id)
    }

    pub fn wait_mut(&mut self, id: WaitId) -> Option<&mut Wait> {
        self.waits.iter_mut().find(|wait| wait.id == id)
    }

    pub fn state_of(&self, id: WaitId) -> WaitState<'_> {
        if let Some(wait) = self.wait(id) {
            return wait.closed.map_or(WaitState::Open(wait), WaitState::Closed);
        }
        match self.forgotten.iter().rfind(|(ids, _)| ids.contains(&id)) {
            Some((_, by)) => WaitState::Closed(by.at(self.updated_at)),
            None => WaitState::Unknown,
        }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        self.ended.is_none() && (self.process.is_some() || now.since(self.updated_at) < UNWATCHED_LIFE)
    }

    /// Whether `message` is new to this session. Remembers it.
    pub fn tell_once(&mut self, message: &str) -> bool {
        let mark = hookhail_config::fingerprint(message)[..12].to_owned();
        if self.told.contains(&mark) || self.told.len() >= MAX_MESSAGES {
            return false;
        }
        self.told.push(mark);
        true
    }

    /// When the user showed a sign of life, if they have since this was last asked.
    pub fn take_sign_of_life(&mut self) -> Option<Timestamp> {
        let at = self.saw_user_at.take()?;
        (self.role() == Role::Attended).then_some(at)
    }

    /// The waits whose outcome has become known, each once. This also keeps the session's size bounded.
    pub fn take_finished_waits(&mut self) -> Vec<Waited> {
        let mut finished = Vec::new();
        for wait in &mut self.waits {
            finished.extend(wait.conclude(&self.project_dir, &self.origin.agent, self.runtime.role));
        }
        while self.waits.iter().filter(|wait| !wait.is_open()).count() > MAX_CLOSED_WAITS {
            let Some(oldest) = self.waits.iter().position(|wait| !wait.is_open()) else { break };
            self.forget(oldest);
        }
        // Reports of other sessions can pile up, and must not push out a request of this one's.
        while self.open_waits().count() > MAX_OPEN_WAITS {
            let least =
                self.open_waits().min_by_key(|wait| (wait.pending_call().is_some(), wait.notice.urgency));
            let id = least.map(|wait| wait.id);
            self.waits.retain(|wait| Some(wait.id) != id);
        }
        finished
    }

    /// Drops a closed wait. A run of waits that closed in the same way takes the room of one.
    fn forget(&mut self, index: usize) {
        let Wait { id, closed: Some(closed), .. } = self.waits.remove(index) else { return };
        match self.forgotten.last_mut() {
            Some((ids, by)) if *by == closed.by && *ids.end() < id => *ids = *ids.start()..=id,
            _ => self.forgotten.push((id..=id, closed.by)),
        }
        keep_last(&mut self.forgotten, MAX_FORGOTTEN_RUNS);
    }

    /// Whether this payload was just heard, as when the hook is registered twice. Remembers it if not.
    fn is_duplicate(&mut self, digest: u64, now: Timestamp) -> bool {
        // After an answer, the same request again is a new request.
        let was_answered = |at| self.waits.iter().any(|wait| wait.opened_at == at && !wait.is_open());
        self.recent.retain(|(_, at)| !at.is_older_than(SAME_MOMENT, now) && !was_answered(*at));
        if self.recent.iter().any(|(known, _)| *known == digest) {
            return true;
        }
        self.recent.push((digest, now));
        keep_last(&mut self.recent, MAX_RECENT_EVENTS);
        false
    }

    fn open(
        &mut self,
        kind: WaitKind,
        notice: Notice,
        route_names: &[RouteName],
        now: Timestamp,
    ) -> &mut Wait {
        let after_last = self.waits.iter().map(|wait| wait.id.0 + 1).max().unwrap_or(0);
        let index = self.waits.len();
        self.waits.push(Wait {
            id: WaitId(after_last.max(now.max(self.created_at).as_millis())),
            opened_at: now,
            kind,
            notice,
            route_names: route_names.to_vec(),
            was_repeated: false,
            alerted: Vec::new(),
            offering: None,
            closed: None,
            is_recorded: false,
        });
        &mut self.waits[index]
    }

    /// Closes each open wait for which `which` holds, and says whether there was any.
    fn close_all(&mut self, closed: Closed, which: impl Fn(&Wait) -> bool) -> bool {
        let mut closed_any = false;
        for wait in self.open_waits_mut().filter(|wait| which(wait)) {
            wait.closed = Some(closed);
            closed_any = true;
        }
        closed_any
    }

    fn close_oldest(&mut self, closed: Closed, which: impl Fn(&Wait) -> bool) -> bool {
        let Some(wait) = self.open_waits_mut().find(|wait| which(wait)) else { return false };
        wait.closed = Some(closed);
        true
    }

    /// Closes these waits, and gives up on their calls' results: a call that has had none did not run.
    fn end_calls(&mut self, closed: Closed, which: impl Fn(&Wait) -> bool) -> bool {
        for wait in self.waits.iter_mut().filter(|wait| which(wait)) {
            if let Some(dialog) = wait.dialog_mut()
                && dialog.call != CallState::Ran
            {
                dialog.call = CallState::None;
            }
        }
        self.close_all(closed, which)
    }

    fn note_user(&mut self, now: Timestamp) {
        self.attended_at = now;
        self.saw_user_at = Some(now);
    }
}
