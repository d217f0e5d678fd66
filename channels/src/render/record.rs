//! The versioned JSON that programs receive. Within a version, fields are only ever added.

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::{Alert, Kind, Origin, Urgency};

#[derive(Serialize)]
pub(crate) struct Record<'a> {
    version: u32,
    id: &'a str,
    time: String,
    kind: Kind,
    urgency: Urgency,
    quiet: bool,
    event: &'a str,
    title: &'a str,
    code: &'a str,
    body: &'a str,
    notes: &'a [String],
    #[serde(flatten)]
    origin: Origin,
    asks: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool: Option<Tool<'a>>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    input: &'a Value,
}

impl<'a> Record<'a> {
    pub fn of(alert: &'a Alert) -> Self {
        Self {
            version: 1,
            id: &alert.id,
            time: time_of(alert),
            kind: alert.kind,
            urgency: alert.urgency,
            quiet: alert.quiet,
            event: &alert.event,
            title: &alert.title,
            code: &alert.code,
            body: &alert.body,
            notes: &alert.notes,
            origin: Origin { task: String::new(), user: String::new(), ..alert.origin.clone() },
            asks: alert.asks,
            tool: None,
        }
    }

    /// With the tool's name and whole input.
    pub fn for_audit(alert: &'a Alert) -> Self {
        Self { tool: alert.tool.as_ref().map(|(name, input)| Tool { name, input }), ..Self::of(alert) }
    }

    /// The JSON on one line, with its line break.
    pub fn line(&self) -> String {
        serde_json::to_string(self).expect("a record has only string keys") + "\n"
    }
}

/// When the alert was raised, in RFC 3339 and UTC.
pub(crate) fn time_of(alert: &Alert) -> String {
    let time = i64::try_from(alert.raised_at).ok().and_then(|at| Timestamp::from_millisecond(at).ok());
    format!("{:.3}", time.unwrap_or_default())
}
