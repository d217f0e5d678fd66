//! One wait: from the event that needs a person until it is answered.

use std::path::{Path, PathBuf};
use std::time::Duration;

use hookhail_channels::Kind;
use serde::{Deserialize, Serialize};

use super::time::as_millis;
use super::{Actor, CallId, DestinationId, Notice, Offering, Role, RouteName, Timestamp, WaitId, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub id: WaitId,
    pub opened_at: Timestamp,
    pub kind: WaitKind,
    pub notice: Notice,
    /// The names of the event that opened it. Later events of the same wait are routed by these too.
    #[serde(default, skip_serializing_if = "is_default")]
    pub route_names: Vec<RouteName>,
    /// The agent has said that it still waits.
    #[serde(default, skip_serializing_if = "is_default")]
    pub was_repeated: bool,
    /// The destinations that have an alert for this wait, sent or held.
    #[serde(default, skip_serializing_if = "is_default")]
    pub alerted: Vec<DestinationId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub offering: Option<Box<Offering>>,
    pub closed: Option<Closed>,
    /// It has been counted for `stats`, and its text is gone.
    pub is_recorded: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitKind {
    /// The session is blocked until someone answers.
    Dialog(Dialog),
    /// The session has finished or failed, and waits for the next prompt.
    TurnEnd(TurnEnd),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialog {
    /// `Request::topic`
    pub topic: String,
    pub actor: Actor,
    pub call: CallState,
    pub screen: Screen,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallState {
    /// The dialog is about no call, or its call will not run.
    #[default]
    None,
    Pending(CallId),
    /// Its result has come, so the user approved.
    Ran,
}

/// Where the agent's status has placed a dialog.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Screen {
    #[default]
    Unseen,
    /// Behind another dialog.
    Queued,
    /// On screen, since the status changed at this time.
    Front(Timestamp),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TurnEnd {
    pub progress: Progress,
    /// A schedule started the turn, so the session does not wait for the user.
    pub is_scheduled: bool,
}

/// Whether the end of a turn is the end of the work.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// A subagent or teammate is still at work, or a prompt is queued.
    GoesOn,
    /// Nothing is known to follow, but the agent has not yet been seen idle.
    Unconfirmed,
    Settled,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Closed {
    pub at: Timestamp,
    pub by: ClosedBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClosedBy {
    Answered,
    AnsweredRemotely,
    /// A later end of a turn took its place.
    Replaced,
    /// The same, but the session had really been idle in between.
    Followed,
    SessionEnded,
}

impl ClosedBy {
    pub fn at(self, at: Timestamp) -> Closed {
        Closed { at, by: self }
    }
}

/// A finished wait, for `stats` and `allow`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waited {
    pub opened_at: Timestamp,
    #[serde(rename = "millis", with = "as_millis")]
    pub length: Duration,
    pub project_dir: PathBuf,
    /// `Origin::agent`
    #[serde(skip_serializing_if = "String::is_empty")]
    pub agent: String,
    pub kind: Kind,
    pub tool: String,
    /// The command or path, masked, and ending in `…` if it was cut. Empty with `content = "none"`.
    pub target: String,
    /// For a permission whose request was heard: whether the call went on to run.
    pub approved: Option<bool>,
}

impl Wait {
    pub fn is_open(&self) -> bool {
        self.closed.is_none()
    }

    pub fn is_dialog(&self) -> bool {
        self.dialog().is_some()
    }

    pub fn dialog(&self) -> Option<&Dialog> {
        if let WaitKind::Dialog(dialog) = &self.kind { Some(dialog) } else { None }
    }

    pub fn dialog_mut(&mut self) -> Option<&mut Dialog> {
        if let WaitKind::Dialog(dialog) = &mut self.kind { Some(dialog) } else { None }
    }

    /// `None` for a dialog.
    pub fn progress(&self) -> Option<Progress> {
        if let WaitKind::TurnEnd(end) = &self.kind { Some(end.progress) } else { None }
    }

    pub fn goes_on(&self) -> bool {
        self.progress() == Some(Progress::GoesOn)
    }

    /// Whether it is for an error after which the agent may still be trying again.
    pub fn is_unconfirmed_failure(&self) -> bool {
        self.notice.kind == Kind::Failed && self.goes_on()
    }

    /// Whether it is a dialog that the agent's status has shown.
    pub fn was_shown(&self) -> bool {
        self.dialog().is_some_and(|dialog| dialog.screen != Screen::Unseen)
    }

    /// How it was answered from afar, for the edit of its alert.
    pub fn outcome(&self) -> Option<&str> {
        let outcome = self.offering.as_ref().map(|offering| offering.outcome.as_str());
        outcome.filter(|outcome| !outcome.is_empty()).or((!self.is_dialog()).then_some("Replied"))
    }

    pub(super) fn set_progress(&mut self, progress: Progress) {
        if let WaitKind::TurnEnd(end) = &mut self.kind {
            end.progress = progress;
        }
    }

    pub(super) fn is_dialog_of(&self, actor: &Actor) -> bool {
        self.dialog().is_some_and(|dialog| dialog.actor == *actor)
    }

    pub(super) fn has_topic(&self, topic: &str) -> bool {
        self.dialog().is_some_and(|dialog| dialog.topic == topic)
    }

    pub(super) fn pending_call(&self) -> Option<CallId> {
        if let CallState::Pending(call) = self.dialog()?.call { Some(call) } else { None }
    }

    /// Its record, once it is closed and no result is awaited, if a person kept it waiting.
    pub(super) fn conclude(&mut self, project_dir: &Path, agent: &str, role: Role) -> Option<Waited> {
        let closed = self.closed?;
        if self.is_recorded || self.pending_call().is_some() {
            return None;
        }
        let kind = self.notice.kind;
        let notice = std::mem::replace(&mut self.notice, Notice { kind, ..Notice::default() });
        self.is_recorded = true;
        self.alerted.clear();
        self.route_names.clear();

        let is_answered = matches!(closed.by, ClosedBy::Answered | ClosedBy::AnsweredRemotely);
        let (waited_for_person, approved) = match &self.kind {
            WaitKind::Dialog(dialog) => {
                let outcome_is_known = kind == Kind::Permission && dialog.actor != Actor::Unknown;
                (role != Role::Unattended, outcome_is_known.then_some(dialog.call == CallState::Ran))
            }
            WaitKind::TurnEnd(end) => {
                (is_answered && !end.is_scheduled && matches!(role, Role::Attended | Role::ByHand), None)
            }
        };
        waited_for_person.then(|| Waited {
            opened_at: self.opened_at,
            length: closed.at.since(self.opened_at),
            project_dir: project_dir.into(),
            agent: agent.into(),
            kind,
            approved,
            tool: notice.tool,
            target: notice.code,
        })
    }
}
