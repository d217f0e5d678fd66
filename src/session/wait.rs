//! One wait: from the event that needs a person until it is answered.

use std::path::{Path, PathBuf};

use hookhail_channels::Kind;
use serde::{Deserialize, Serialize};

use super::Offering;
use crate::alerts::Notice;
use crate::claude::{Agent, Mode};
use crate::clock::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Closer {
    Answered,
    AnsweredRemotely,
    /// A later end of a turn took its place.
    Replaced,
    /// The same, but the session had really been idle in between.
    Followed,
    SessionEnded,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Closed {
    pub at: Millis,
    pub by: Closer,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wait {
    /// Rises within a session, and is never below the session's `created_at`.
    pub id: u64,
    pub opened_at: Millis,
    pub notice: Notice,
    /// The Notification type that belongs to this wait, and whether one has come.
    pub notification: String,
    pub notified: bool,
    pub agent: Agent,
    /// The tool call whose result is still to come.
    pub call: Option<u64>,
    /// That result came, so the user approved.
    pub ran: bool,
    /// The status file has said `waiting` since this dialog opened.
    pub shown: bool,
    /// The status file's stamp while this dialog was the one on screen.
    pub stamp: Option<u64>,
    /// For the end of a turn: a subagent was still at work, or a prompt was queued.
    pub goes_on: bool,
    /// For the end of a turn: the session has since been really idle.
    pub settled: bool,
    /// The destinations that have an alert for this wait, sent or held.
    pub alerted: Vec<String>,
    pub offering: Option<Offering>,
    pub closed: Option<Closed>,
    pub concluded: bool,
}

/// A finished wait, for `stats` and `allow`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Waited {
    pub opened_at: Millis,
    pub millis: Millis,
    pub project_dir: PathBuf,
    pub kind: Kind,
    pub tool: String,
    /// The command or path, masked, and ending in `…` if it was cut. Empty with `content = "none"`.
    pub target: String,
    /// For a permission whose request was heard: whether the call went on to run.
    pub approved: Option<bool>,
}

impl Wait {
    pub fn is_dialog(&self) -> bool {
        self.notice.kind.is_dialog()
    }

    pub fn belongs_to(&self, agent: &Agent) -> bool {
        self.is_dialog() && self.agent == *agent
    }

    /// Its record, once it is closed and no result is awaited. Its text is not needed after that.
    pub(super) fn conclude(&mut self, project_dir: &Path, mode: Mode) -> Option<Waited> {
        let closed = self.closed.filter(|_| !self.concluded && self.call.is_none())?;
        let kind = self.notice.kind;
        let notice = std::mem::replace(&mut self.notice, Notice { kind, ..Notice::default() });
        self.concluded = true;
        self.alerted.clear();
        let waited_for_person = match closed.by {
            Closer::Answered | Closer::AnsweredRemotely => true,
            Closer::SessionEnded => kind.is_dialog(),
            Closer::Replaced | Closer::Followed => false,
        };
        (waited_for_person && mode != Mode::Unattended).then(|| Waited {
            opened_at: self.opened_at,
            millis: closed.at.saturating_sub(self.opened_at),
            project_dir: project_dir.into(),
            kind,
            approved: (kind == Kind::Permission && self.agent != Agent::Unknown).then_some(self.ran),
            tool: notice.tool,
            target: notice.code,
        })
    }
}
