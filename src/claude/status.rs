//! Claude Code's status file: the earliest sign that a dialog was answered or a turn really ended. It is
//! internal to Claude Code, so it is only ever a hint.

use std::path::Path;

use hookhail_config::read_text;

use super::Object;
use crate::clock::{self, Millis};

/// Before a queued prompt or a subagent's result, the file says `idle` for a moment: until 200 ms after
/// its stamp on a loaded machine.
const GAP_BETWEEN_TURNS: Millis = 500;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    /// At the prompt, perhaps with a shell in the background.
    Idle,
    Busy,
    /// A dialog is open.
    Waiting,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub activity: Activity,
    /// When the activity was last set, which also tells one dialog from the next.
    pub stamp: u64,
    pub name: String,
}

impl Status {
    /// `None` unless the file names this session and says something that we know.
    pub fn read(path: &Path, session_id: &str) -> Option<Self> {
        let text = read_text(path).ok()??;
        let fields = Object::parse(&text).ok().filter(|fields| fields.text("sessionId") == session_id)?;
        let activity = match fields.text("status").as_str() {
            "idle" | "shell" => Activity::Idle,
            "busy" => Activity::Busy,
            "waiting" => Activity::Waiting,
            _ => return None,
        };
        Some(Self { activity, stamp: fields.get("statusUpdatedAt").unwrap_or(0), name: fields.text("name") })
    }

    /// Whether it says `idle`, but too recently to be believed.
    pub fn may_be_between_turns(&self, now: Millis) -> bool {
        self.activity == Activity::Idle && !clock::passed(self.stamp, GAP_BETWEEN_TURNS, now)
    }
}
