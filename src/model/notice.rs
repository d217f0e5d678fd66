//! What happened, in words, before it is addressed to any channel.

use std::time::Duration;

use hookhail_channels::text::{Limit, cut, join, one_line};
use hookhail_channels::{Kind, Origin, Passage, Urgency};
use serde::{Deserialize, Serialize};

use super::is_default;
use super::time::as_optional_millis;

/// All of its text is masked, printable and cut.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notice {
    pub kind: Kind,
    pub urgency: Urgency,
    /// The first half of the title.
    #[serde(skip_serializing_if = "is_default")]
    pub what: String,
    /// The call has a danger mark, which `what` names.
    #[serde(skip_serializing_if = "is_default")]
    pub is_dangerous: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub tool: String,
    #[serde(skip_serializing_if = "is_default")]
    pub code: String,
    #[serde(skip_serializing_if = "is_default")]
    pub body: String,
    /// What a person is shown, where that is not just `code` and `body`.
    #[serde(skip_serializing_if = "is_default")]
    pub passages: Vec<Passage>,
    /// The turn ended in a question.
    #[serde(skip_serializing_if = "is_default")]
    pub asks: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
    #[serde(rename = "turn_millis", with = "as_optional_millis", skip_serializing_if = "is_default")]
    pub turn_length: Option<Duration>,
}

pub fn title(what: &str, origin: &Origin) -> String {
    join([what, &origin.place()], " · ")
}

impl Notice {
    pub fn of(kind: Kind) -> Self {
        let urgency = match kind {
            Kind::Failed => Urgency::High,
            Kind::Subagent | Kind::Blocked => Urgency::Low,
            kind if kind.is_dialog() => Urgency::High,
            _ => Urgency::Normal,
        };
        Self { kind, urgency, what: kind.words().into(), ..Self::default() }
    }

    pub fn ended_unexpectedly() -> Self {
        Self { what: "Failed: ended unexpectedly".into(), ..Self::of(Kind::Failed) }
    }

    /// For `content = "none"`.
    pub fn without_content(&self) -> Self {
        let keeps_its_words =
            self.is_dangerous || self.asks || matches!(self.kind, Kind::Event | Kind::Message);
        Self {
            kind: self.kind,
            urgency: self.urgency,
            what: if keeps_its_words { self.what.clone() } else { self.kind.words().into() },
            is_dangerous: self.is_dangerous,
            asks: self.asks,
            // The user wrote a message's text for the alert.
            body: if self.kind == Kind::Message { self.body.clone() } else { String::new() },
            turn_length: self.turn_length,
            ..Self::default()
        }
    }

    /// What it says on one line of about `most` characters.
    pub fn summary(&self, most: usize) -> String {
        let (code, body, passages) = (self.code.clone(), self.body.clone(), self.passages.clone());
        hookhail_channels::Alert { code, body, passages, ..Default::default() }.summary(most)
    }

    /// Says which calls were refused during the turn, for want of anyone to ask.
    pub(super) fn add_refusals(&mut self, calls: &[&Self]) {
        match calls.len() {
            0 => return,
            1 => self.what.push_str(", 1 call refused"),
            count => self.what.push_str(&format!(", {count} calls refused")),
        }
        let mut lines = Vec::new();
        for call in calls {
            let summary = one_line(&join([call.tool.as_str(), &call.code], ": "));
            if !summary.is_empty() {
                lines.push(format!("Refused: {}", cut(&summary, Limit::Chars(120))));
            }
        }
        self.passages.splice(0..0, lines.iter().map(Passage::item));
        self.body = join([lines.join("\n").as_str(), &self.body], "\n");
    }
}
