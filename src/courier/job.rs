//! What the outbox holds: one alert's deliveries, with all that the courier needs to know of them.

use std::fmt;
use std::path::PathBuf;

use hookhail_channels::{Alert, Connection, Destination, Invalid, Receipt, Spec};
use hookhail_config::{Defined, QuietHours};
use serde::{Deserialize, Serialize};

use super::Context;
use super::retry::Retry;
use crate::claude::Mode;
use crate::clock::Millis;
use crate::state::{JobName, session_key};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// The id of its record in the history.
    pub id: String,
    pub context: Context,
    pub session_id: String,
    /// The wait whose answer cancels or withdraws it.
    pub wait: Option<u64>,
    pub project_dir: PathBuf,
    pub mode: Mode,
    pub deliveries: Vec<Delivery>,
    /// The desktop, for when every delivery fails.
    pub fallback: Option<Target>,
}

impl Job {
    pub fn name(&self) -> JobName {
        JobName {
            context: self.context.id.clone(),
            alert_id: self.id.clone(),
            session: session_key(&self.session_id),
        }
    }

    pub fn is_finished(&self) -> bool {
        self.deliveries.iter().all(|delivery| matches!(delivery.stage, Stage::Finished { .. }))
    }

    /// Whether an alert is on its way now, rather than held, sent or given up.
    pub fn is_under_way(&self) -> bool {
        self.deliveries.iter().any(|delivery| delivery.stage == Stage::Unsent && delivery.hold.is_none())
    }
}

/// A channel as the hook resolved it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub channel: String,
    /// `Defined::id`.
    pub id: String,
    /// Where the user set it, for the cure.
    pub source: String,
    pub destination: Destination,
}

impl Target {
    pub fn of(channel: &Defined) -> Self {
        Self {
            channel: channel.name.clone(),
            id: channel.id(),
            source: channel.source(),
            destination: channel.destination.clone(),
        }
    }

    /// An earlier release may have allowed buttons where this one does not. The alert still goes out.
    pub fn connect(&self) -> Result<Connection, Invalid> {
        self.destination.open().or_else(|_| {
            let mut plain = self.destination.clone();
            plain.settings.as_object_mut().map(|settings| settings.shift_remove("answer"));
            plain.open()
        })
    }

    pub fn spec(&self) -> Option<&'static Spec> {
        hookhail_channels::spec(&self.destination.kind)
    }

    /// A failure's cause and cure, and where to apply it.
    pub fn explain(&self, failure: &hookhail_channels::Failure) -> String {
        let is_built_in = self.source == hookhail_config::Location::BuiltIn.to_string();
        if is_built_in { failure.to_string() } else { format!("{failure} See {}.", self.source) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// 0 where it is never held for a user at the desk.
    pub grace: Millis,
    pub away_after: Millis,
    pub after: Millis,
    pub remind: Option<Millis>,
    pub quiet_hours: Option<QuietHours>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    First,
    Reminder,
    /// Repeats, aloud, what quiet hours let through silently.
    CatchUp,
    /// Tells of another channel's failure.
    Announcement,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Unsent,
    /// Kept to be withdrawn, answered or clicked.
    Sent {
        at: Millis,
        receipt: Receipt,
    },
    /// Withdrawn, but a button may still be pressed, and that person should be told.
    Lingering {
        since: Millis,
    },
    Finished {
        failed: bool,
    },
}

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
            Self::Working => "Claude is still working",
            Self::Grace => "you seem to be at the desk",
            Self::After => "its route's time has not come",
            Self::Muted => "muted",
            Self::Quiet => "quiet hours",
            Self::Watching => "you are looking at the session",
        })
    }
}

/// One alert on its way to one channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub target: Target,
    pub alert: Alert,
    pub timing: Timing,
    #[serde(default)]
    pub role: Role,
    #[serde(default)]
    pub stage: Stage,
    #[serde(default)]
    pub hold: Option<Hold>,
    /// The mute or quiet hours that kept it back. It then goes out in their catch-up.
    #[serde(default)]
    pub kept_by: Option<Hold>,
    #[serde(default)]
    pub retry: Option<Retry>,
    /// When the user was last found looking at the session's pane.
    #[serde(skip)]
    pub watched_at: Option<Millis>,
    /// This courier still listens for a click on it.
    #[serde(skip)]
    pub clickable: bool,
}

impl Delivery {
    pub fn new(target: Target, alert: Alert, timing: Timing) -> Self {
        Self {
            target,
            alert,
            timing,
            role: Role::First,
            stage: Stage::Unsent,
            hold: None,
            kept_by: None,
            retry: None,
            watched_at: None,
            clickable: false,
        }
    }

    /// A further delivery of the same alert. It has its own id, or a service would take it for a retry.
    pub fn follow_up(&self, role: Role, after: Millis) -> Self {
        let alert = Alert { id: format!("{}-{}", self.alert.id, role as u8), ..self.alert.clone() };
        let timing = Timing { grace: 0, after, remind: None, ..self.timing.clone() };
        Self { role, ..Self::new(self.target.clone(), alert, timing) }
    }
}
