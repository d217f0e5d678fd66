//! What each event led to on each channel.

use hookhail_channels::Alert;
use serde::{Deserialize, Serialize};

use super::{AlertId, Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Skipped,
    Queued,
    Held,
    Retrying,
    Delivered,
    /// Handed to the terminal or a file, from which no confirmation comes.
    Written,
    Withdrawn,
    Cancelled,
    Rejected,
    Expired,
    /// An answer came from this channel and was taken.
    Answered,
    /// An answer came from this channel and changed nothing.
    Ignored,
}

impl Outcome {
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Retrying | Self::Rejected | Self::Expired)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub channel: String,
    pub outcome: Outcome,
    #[serde(default)]
    pub reason: String,
}

impl Entry {
    pub fn new(channel: &str, outcome: Outcome, reason: impl ToString) -> Self {
        Self { channel: channel.into(), outcome, reason: reason.to_string() }
    }
}

/// The hook writes one for an event, and the courier adds one, with the same `id`, for each later step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub id: AlertId,
    pub at: Timestamp,
    /// Empty in a later step.
    pub event: String,
    pub title: String,
    pub session: String,
    pub session_id: String,
    /// Why no channel was considered, if none was.
    pub note: String,
    pub channels: Vec<Entry>,
}

impl Record {
    pub fn of(alert: &Alert, channels: Vec<Entry>, now: Timestamp) -> Self {
        Self {
            id: AlertId(alert.id.clone()),
            at: now,
            event: alert.event.clone(),
            title: alert.title.clone(),
            session: alert.origin.session.clone(),
            session_id: alert.origin.session_id.clone(),
            note: String::new(),
            channels,
        }
    }

    pub fn step(id: &AlertId, entry: Entry, now: Timestamp) -> Self {
        Self { id: id.clone(), at: now, channels: vec![entry], ..Self::default() }
    }

    pub fn is_step(&self) -> bool {
        self.event.is_empty()
    }
}
