//! One thing that an agent reports, decided once at the edge so that no later step reads a payload.

use std::path::PathBuf;
use std::time::Duration;

use hookhail_channels::Kind;
use serde::{Deserialize, Serialize};

use super::{Call, PromptId, Runtime, SessionKey};

/// An event's name and its matcher's subject, as routes and guards write them.
pub type RouteName = (String, String);

pub struct Event<'a> {
    /// The agent's own name for the event, for the history and for programs that read alerts.
    pub name: &'static str,
    /// Each name that a route may know it by. The first is its own.
    pub route_names: Vec<RouteName>,
    pub kind: EventKind,
    pub call: Option<Call<'a>>,
    pub actor: Actor,
    pub session_id: String,
    pub runtime: Runtime,
    pub powers: Powers,
    /// Where the session works now, which may be another worktree than the one it started in.
    pub working_dir: Option<PathBuf>,
    /// Equal for equal payloads.
    pub digest: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    SessionStarted,
    /// `by_user` is false when the terminal was closed, or the reason is not known.
    SessionEnded {
        by_user: bool,
    },
    Prompt(Prompt),
    /// A call is about to run, and can still be refused.
    BeforeCall,
    /// The agent needs a person. With a call, it wants permission for that call.
    Asks(Request),
    /// A dialog has stood unanswered for some seconds. For some dialogs this is the only event.
    StillAsks(Request),
    /// The person has answered a dialog with this topic.
    Answered {
        topic: String,
    },
    CallEnded {
        ran_for: Duration,
    },
    /// All of the actor's calls are over, whether they ran or not.
    CallsEnded,
    TurnEnded(TurnEnded),
    TurnFailed {
        cause: String,
        message: String,
        /// The agent may try again, and does not say whether it will.
        may_retry: bool,
    },
    /// The agent is back at its prompt, which is no news: it has told how the turn ended, or was interrupted.
    TurnStopped,
    Interrupted {
        by_user: bool,
    },
    /// The session has been idle for a while.
    Idle {
        message: String,
    },
    SubagentEnded {
        /// Its type.
        name: String,
        /// The description of what it was given to do. May be empty.
        task: String,
        reply: Abridged,
    },
    /// One of the agent's own helpers has ended. The user never started it.
    HelperEnded,
    /// A view of several sessions reports that one of them has finished.
    OtherSessionEnded {
        message: String,
    },
    /// A view of several sessions reports that the one with this name needs a person.
    OtherSessionAsks {
        session_name: String,
        request: Request,
    },
    /// Anything else. It alerts only where a route names it.
    Other {
        path: String,
        message: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// The agent's name for this sort of dialog. A later `StillAsks` or `Answered` has the same.
    pub topic: String,
    pub kind: Kind,
    /// The server that asks, if it is not the agent itself.
    pub asker: Option<String>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    /// `None` if the payload does not tell. The session then knows its own schedules' prompts.
    pub origin: Option<PromptOrigin>,
    pub id: PromptId,
    /// Its start. Only its first words are ever stored, and those are masked.
    pub text: String,
    /// The turn that the agent files it under. May be empty.
    pub turn: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PromptOrigin {
    Desk,
    /// The person has written it on a phone or in a chat.
    Reply,
    Schedule,
    /// Background work has ended, or another program has sent it.
    Machine,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TurnEnded {
    pub reply: Abridged,
    /// `None` where the agent does not say.
    pub background: Option<Background>,
    /// The prompts that schedules will send. `None` where the agent does not say.
    pub scheduled: Option<Vec<PromptId>>,
}

/// A text of any length, of which a very long one keeps only both ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Abridged {
    pub start: String,
    /// Empty if `start` is all of it.
    pub end: String,
}

impl Abridged {
    const START_BYTES: usize = 20 * 1024;
    const END_BYTES: usize = 8 * 1024;

    pub fn from_utf8(bytes: &[u8]) -> Self {
        let text = |bytes| encoding_rs::UTF_8.decode_without_bom_handling(bytes).0.into_owned();
        if bytes.len() <= Self::START_BYTES + Self::END_BYTES {
            return Self { start: text(bytes), end: String::new() };
        }
        Self { start: text(&bytes[..Self::START_BYTES]), end: text(&bytes[bytes.len() - Self::END_BYTES..]) }
    }
}

impl From<&str> for Abridged {
    fn from(text: &str) -> Self {
        Self::from_utf8(text.as_bytes())
    }
}

/// What still runs when a turn ends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Background {
    /// Subagents or workflows, whose results will start another turn.
    pub has_agents: bool,
    /// Teammates, who may be at work or idle. The session's `Status` tells which.
    pub has_team: bool,
    pub shells: usize,
}

/// Who within a session acts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    Main,
    Sub(String),
    #[default]
    Unknown,
}

/// What a hook can do on one event, as its agent states it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Powers {
    pub messages: Messages,
    /// The agent writes the hook's escape sequence to a terminal.
    pub writes_terminal: bool,
    pub waiting: Waiting,
    /// False if a request may be settled with no dialog. It then alerts only once a `StillAsks` follows.
    pub shows_request: bool,
    /// The event comes after the user has approved the call, if it needed that.
    pub follows_approval: bool,
}

/// Whether the hook can wait for an answer from elsewhere, and hand it to the agent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Waiting {
    Impossible,
    /// The dialog stays on screen meanwhile.
    BesideDialog,
    /// The dialog opens only once the hook has ended, so it waits only while the user is away.
    HidesDialog,
}

/// What becomes of a hook's message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Messages {
    Dropped,
    Shown,
    /// Shown only as the error output of a hook that fails.
    ShownAsError,
}

impl Event<'_> {
    pub fn session_key(&self) -> SessionKey {
        SessionKey::of(&self.session_id)
    }

    /// Whether it can alert with no route for it.
    pub fn alerts_by_default(&self) -> bool {
        matches!(
            self.kind,
            EventKind::Asks(_)
                | EventKind::StillAsks(_)
                | EventKind::TurnEnded(_)
                | EventKind::TurnFailed { .. }
                | EventKind::Idle { .. }
                | EventKind::SubagentEnded { .. }
                | EventKind::OtherSessionEnded { .. }
                | EventKind::OtherSessionAsks { .. }
        )
    }
}
