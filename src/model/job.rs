//! What the outbox holds: one alert's deliveries, with all that the courier needs to know of them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use hookhail_channels::{Alert, Destination, Failure, Receipt, Spec, Urgency};
use hookhail_config::{Defined, Location, QuietHours};
use serde::{Deserialize, Serialize};

use super::time::{as_millis, as_optional_millis};
use super::{AlertId, ContextId, DestinationId, Hold, Retry, Role, SessionKey, Timestamp, WaitId};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub id: AlertId,
    pub context: Context,
    pub session_id: String,
    /// The wait whose answer cancels or withdraws it.
    pub wait: Option<WaitId>,
    pub project_dir: PathBuf,
    pub role: Role,
    pub deliveries: Vec<Delivery>,
    /// The desktop, for when every delivery fails.
    pub fallback: Option<Target>,
}

/// Says whose job it is without opening its file. Names sort by age within a context.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobName {
    pub context: ContextId,
    pub alert_id: AlertId,
    pub session: SessionKey,
}

impl Job {
    pub fn name(&self) -> JobName {
        JobName {
            context: self.context.id.clone(),
            alert_id: self.id.clone(),
            session: SessionKey::of(&self.session_id),
        }
    }

    pub fn is_finished(&self) -> bool {
        self.deliveries.iter().all(Delivery::is_finished)
    }
}

/// The variables that a courier runs with. Sessions differ in proxy, CA and desktop, so each such context
/// has its own courier. A proxy's URL can hold a password, so this has no `Debug`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Context {
    pub id: ContextId,
    pub variables: BTreeMap<String, String>,
}

impl Context {
    /// The name of a destination's failures. The same desktop settings mean another desktop elsewhere.
    pub fn failure_key(&self, destination: &DestinationId) -> String {
        format!("{}.{destination}", self.id.without_host())
    }
}

/// A channel as the hook resolved it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub channel: String,
    pub id: DestinationId,
    /// Where the user set it, for the cure.
    pub source: String,
    pub destination: Destination,
}

impl Target {
    pub fn of(channel: &Defined) -> Self {
        Self {
            channel: channel.name.clone(),
            id: DestinationId::of(channel),
            source: channel.source(),
            destination: channel.destination.clone(),
        }
    }

    pub fn spec(&self) -> Option<&'static Spec> {
        hookhail_channels::spec(&self.destination.kind)
    }

    /// A failure's cause and cure, and where to apply it.
    pub fn explain(&self, failure: &Failure) -> String {
        let is_built_in = self.source == Location::BuiltIn.to_string();
        if is_built_in { failure.to_string() } else { format!("{failure} See {}.", self.source) }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Timing {
    /// Zero where it is never held for a user at the desk.
    #[serde(with = "as_millis")]
    pub grace: Duration,
    #[serde(with = "as_millis")]
    pub away_after: Duration,
    #[serde(with = "as_millis")]
    pub after: Duration,
    #[serde(with = "as_optional_millis")]
    pub remind: Option<Duration>,
    pub quiet_hours: Option<QuietHours>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    First,
    Reminder,
    /// Repeats, aloud, what quiet hours let through silently.
    CatchUp,
    /// Tells of another channel's failure.
    Announcement,
    /// One of an alert's earlier messages, which has been sent and is kept to be withdrawn.
    Part,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    Unsent,
    /// Kept to be withdrawn, answered or clicked.
    Sent {
        at: Timestamp,
        receipt: Receipt,
    },
    /// Withdrawn, but a button may still be pressed, and that person should be told.
    Lingering {
        since: Timestamp,
    },
    Finished {
        failed: bool,
    },
}

/// One alert on its way to one channel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub target: Target,
    pub alert: Alert,
    /// The messages that must arrive before `alert`, in their order.
    #[serde(default)]
    pub parts: Vec<Alert>,
    pub timing: Timing,
    pub purpose: Purpose,
    pub stage: Stage,
    pub hold: Option<Hold>,
    /// The mute or quiet hours that kept it back. It then goes out in their catch-up.
    pub kept_by: Option<Hold>,
    pub retry: Option<Retry>,
    /// Since when nothing but its destination has kept it back.
    #[serde(default)]
    pub due_since: Option<Timestamp>,
    /// The user has been told that it is late.
    #[serde(default)]
    pub is_known_late: bool,
    /// When the user was last found looking at the session's pane.
    #[serde(skip)]
    pub watched_at: Option<Timestamp>,
    /// This courier still listens for a click on it.
    #[serde(skip)]
    pub clickable: bool,
}

impl Delivery {
    pub fn new(target: Target, alert: Alert, timing: Timing) -> Self {
        Self {
            target,
            alert,
            parts: Vec::new(),
            timing,
            purpose: Purpose::First,
            stage: Stage::Unsent,
            hold: None,
            kept_by: None,
            retry: None,
            due_since: None,
            is_known_late: false,
            watched_at: None,
            clickable: false,
        }
    }

    /// A further delivery of the same alert. It has its own id, or a service would take it for a retry.
    pub fn follow_up(&self, purpose: Purpose, after: Duration) -> Self {
        let alert = Alert {
            id: format!("{}-{}", self.alert.id, purpose as u8),
            is_silent_part: false,
            ..self.alert.clone()
        };
        let timing = Timing { grace: Duration::ZERO, after, remind: None, ..self.timing.clone() };
        Self { purpose, ..Self::new(self.target.clone(), alert, timing) }
    }

    /// The message that goes out next.
    pub fn next_message(&self) -> &Alert {
        self.parts.first().unwrap_or(&self.alert)
    }

    pub fn messages(&self) -> impl Iterator<Item = &Alert> {
        self.parts.iter().chain([&self.alert])
    }

    pub fn raised_at(&self) -> Timestamp {
        Timestamp::from_millis(self.alert.raised_at)
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.stage, Stage::Finished { .. })
    }

    /// Whether the user must be told if it does not go out.
    pub fn is_urgent(&self) -> bool {
        self.purpose == Purpose::First && (self.alert.urgency >= Urgency::High || self.alert.kind.is_dialog())
    }

    /// Whether it is on its way now, rather than held, sent or given up.
    pub fn is_under_way(&self) -> bool {
        self.stage == Stage::Unsent && self.hold.is_none()
    }
}
