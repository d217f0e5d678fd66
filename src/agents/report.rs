//! What an agent's payload says, and the `Event` that follows from it in the same way for each agent.

use std::path::PathBuf;

use hookhail_channels::Kind;

use super::claude::payload::digest;
use crate::model::{
    Abridged, Actor, Call, CallKind, Event, EventKind, Messages, Powers, Prompt, PromptId, PromptOrigin,
    Request, Role, RouteName, Runtime, TurnEnded, Waiting,
};

/// The topics of dialogs that have no id.
pub const PERMISSION: &str = "permission_prompt";
pub const QUESTION: &str = "question";

pub struct Report<'a> {
    pub kind: EventKind,
    pub call: Option<Call<'a>>,
    /// The subagent that acts. Empty for the main agent.
    pub subagent: String,
    pub session_id: String,
    /// Where the session or its call works. May be empty.
    pub working_dir: PathBuf,
    pub runtime: Runtime,
    /// Whether the agent shows a hook's message on this event, given a person to read it.
    pub shows_message: bool,
}

impl<'a> Report<'a> {
    pub fn into_event(self, payload: &str) -> Event<'a> {
        let (name, route_names) = names(&self.kind, self.call.as_ref());
        let is_end = matches!(self.kind, EventKind::SessionEnded { .. });
        let messages = match self.runtime.role {
            Role::ByHand => Messages::Shown,
            Role::Attended if self.shows_message => Messages::Shown,
            Role::Unattended if is_end => Messages::ShownAsError,
            _ => Messages::Dropped,
        };
        Event {
            name,
            route_names,
            kind: self.kind,
            call: self.call,
            actor: if self.subagent.is_empty() { Actor::Main } else { Actor::Sub(self.subagent) },
            session_id: self.session_id,
            runtime: self.runtime,
            powers: Powers {
                messages,
                writes_terminal: false,
                waiting: Waiting::Impossible,
                shows_request: true,
                follows_approval: false,
            },
            working_dir: self.working_dir.is_absolute().then_some(self.working_dir),
            digest: digest(payload.as_bytes()),
        }
    }
}

/// Whether a message on this event comes at a moment when the user reads the screen.
pub fn is_between_turns(kind: &EventKind) -> bool {
    matches!(kind, EventKind::SessionStarted | EventKind::Prompt(_) | EventKind::TurnEnded(_))
}

pub fn request(topic: &str, call: Option<&Call>, message: String) -> Request {
    let kind = match call.map(|call| &call.kind) {
        Some(CallKind::Question(_)) => Kind::Question,
        Some(CallKind::Plan { .. }) => Kind::Plan,
        None if topic != PERMISSION => Kind::Input,
        _ => Kind::Permission,
    };
    Request { topic: topic.into(), kind, asker: None, message }
}

/// A prompt that the user has typed. These agents add one that comes during a turn to that turn. So each gets
/// an id of its own, as an equal id would mean that another turn follows, and would hold back the Done.
pub fn prompt(text: &str) -> EventKind {
    let turn = fastrand::u64(..).to_string();
    EventKind::Prompt(Prompt {
        origin: Some(PromptOrigin::Desk),
        id: PromptId::of(text),
        text: text.into(),
        turn,
    })
}

pub fn turn_ended(reply: Abridged) -> EventKind {
    EventKind::TurnEnded(TurnEnded { reply, background: None, scheduled: None })
}

pub fn turn_failed(cause: &str, message: String) -> EventKind {
    EventKind::TurnFailed { cause: cause.into(), message, may_retry: false }
}

/// One config serves all agents, so routes and guards know each event by Claude Code's name for it.
fn names(kind: &EventKind, call: Option<&Call>) -> (&'static str, Vec<RouteName>) {
    let tool = call.map_or("", |call| &call.tool);
    let (name, subject) = match kind {
        EventKind::SessionStarted => ("SessionStart", "startup"),
        EventKind::SessionEnded { .. } => ("SessionEnd", ""),
        EventKind::Prompt(_) => ("UserPromptSubmit", ""),
        EventKind::BeforeCall => ("PreToolUse", tool),
        EventKind::Asks(_) if call.is_some() => ("PermissionRequest", tool),
        EventKind::Asks(request) | EventKind::StillAsks(request) => {
            ("Notification", if request.kind == Kind::Input { "elicitation_dialog" } else { PERMISSION })
        }
        EventKind::Answered { .. } => ("ElicitationResult", ""),
        EventKind::CallEnded { .. } => ("PostToolUse", tool),
        EventKind::CallsEnded => ("PostToolBatch", ""),
        EventKind::TurnEnded(_) => ("Stop", ""),
        EventKind::TurnFailed { cause, .. } => ("StopFailure", cause.as_str()),
        EventKind::Interrupted { .. } => ("Interrupt", ""),
        EventKind::SubagentEnded { name, .. } => ("SubagentStop", name.as_str()),
        // No route can name the others.
        _ => return ("Idle", Vec::new()),
    };
    let mut names = vec![(name.to_owned(), subject.to_owned())];
    // A patch can make a file as well as change one.
    if subject == "Edit" {
        names.push((name.into(), "Write".into()));
    }
    if name == "PermissionRequest" {
        names.push(("Notification".into(), PERMISSION.into()));
    }
    (name, names)
}
