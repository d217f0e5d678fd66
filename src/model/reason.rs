//! Why an alert was not sent, or not yet. `log` and `--dry-run` print these words and no others.

use std::fmt;

use hookhail_config::Skip;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    // The session decides these, for all channels at once: see `Session::apply`.
    NotAnAlert,
    Duplicate,
    AnsweredJustBefore,
    AgentsHelper,
    ScheduledTurn,
    TeamStillWorks,
    SessionAlertsItself,

    // These are decided for each channel: see `alerts::route`.
    Config(Skip),
    AlreadyAlerted,
    SubagentReported,
    NoTerminal,
    HookAwaitsAnswer,
    TurnGoesOn,
    Muted,
    /// Said of the whole alert, when the terminal was the only way to the user.
    NoChannel,

    // The courier decides these while a delivery is held: see `courier::schedule`.
    AnsweredFirst,
    Superseded,
    SessionEnded,
    SeenAtTheDesk,
    LookingAtSession,
    Revoked,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotAnAlert => "this event alerts only where a route names it",
            Self::Duplicate => "the same event came within the last second",
            Self::AnsweredJustBefore => "its dialog was answered a moment before",
            Self::AgentsHelper => "it is one of the agent's own helpers",
            Self::ScheduledTurn => "a schedule started this turn, and those are reported once an hour",
            Self::TeamStillWorks => "a teammate is still at work",
            Self::SessionAlertsItself => "the session that it is about sends its own alert",
            Self::Config(skip) => return skip.fmt(f),
            Self::AlreadyAlerted => "it has an alert for this same wait",
            Self::SubagentReported => "a finished subagent has gone there in this turn",
            Self::NoTerminal => "the agent writes nothing to a terminal from here",
            Self::HookAwaitsAnswer => "the hook waits for an answer, so the agent's reminder will ring",
            Self::TurnGoesOn => "the agent goes on, with a subagent, a teammate or a queued prompt",
            Self::Muted => "muted",
            Self::NoChannel => {
                "no channel can reach you from this session, which has no desktop and no terminal"
            }
            Self::AnsweredFirst => "you answered first",
            Self::Superseded => "the agent went on, and a later alert takes its place",
            Self::SessionEnded => "the session ended",
            Self::SeenAtTheDesk => "you were there first",
            Self::LookingAtSession => "you were looking at the session",
            Self::Revoked => "you revoked this destination",
        })
    }
}

/// Why a delivery has not been sent yet.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hold {
    Working,
    Grace,
    After,
    Muted,
    Quiet,
    Watching,
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Working => "the agent is still working",
            Self::Grace => "you seem to be at the desk",
            Self::After => "its route's time has not come",
            Self::Muted => "muted",
            Self::Quiet => "quiet hours",
            Self::Watching => "you are looking at the session",
        })
    }
}
