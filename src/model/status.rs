//! What an agent says of itself between events. It is the earliest sign that a dialog was answered or that
//! a turn has really ended, but it is only ever a hint.

use std::time::Duration;

use super::{PromptOrigin, Timestamp};

/// Before a queued prompt or a subagent's result, an agent is idle for a moment.
const GAP_BETWEEN_TURNS: Duration = Duration::from_millis(500);
/// A team takes longer to hand work from one member to the next.
pub(super) const GAP_IN_A_TEAM: Duration = Duration::from_millis(1500);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Activity {
    /// At the prompt, perhaps with a shell in the background.
    #[default]
    Idle,
    Busy,
    /// A dialog is open.
    Waiting,
}

/// What a session's teammates are doing. A lead with teammates in panes says `Busy` even when all are idle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Team {
    Working,
    Idle,
    /// Only the lead's own activity tells.
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub activity: Activity,
    /// When the activity was last set, which also tells one dialog from the next.
    pub changed_at: Timestamp,
    /// The session's name. May be empty.
    pub name: String,
    /// The user chose that name.
    pub is_named: bool,
    pub team: Option<Team>,
    /// The latest prompt of which the agent says where it came from.
    pub last_prompt: Option<(PromptOrigin, Timestamp)>,
    /// No terminal shows the session now.
    pub is_detached: bool,
    /// The agent has started it ahead of need, and the user has not seen it.
    pub is_spare: bool,
}

/// What an agent with no status lets show between events, in its transcript or its terminal's title.
#[derive(Clone, Debug, PartialEq)]
pub enum Sign {
    /// Whether some dialog is on the screen now.
    ShowsDialog(bool),
    /// No dialog was open at this time.
    DialogsClosed(Timestamp),
    /// The dialog with this topic is over.
    Answered { topic: String },
    /// The turn failed or was interrupted at this time.
    TurnStopped(Timestamp),
}

impl Status {
    /// The activity, with an `Idle` that may be only the gap between two turns counted as `Busy`.
    pub fn steady_activity(&self, now: Timestamp) -> Activity {
        let gap = if self.team.is_some() { GAP_IN_A_TEAM } else { GAP_BETWEEN_TURNS };
        if self.activity == Activity::Idle && !self.changed_at.is_older_than(gap, now) {
            return Activity::Busy;
        }
        self.activity
    }
}
