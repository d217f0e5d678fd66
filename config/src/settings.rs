//! The types of a config file. Their doc comments are the descriptions in the JSON Schema.

use std::fmt;
use std::time::Duration;

use hookhail_channels::Sound;
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::schema::ChannelTables;
use crate::{Guard, QuietHours, Route};

/// A hookhail config file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "hookhail config")]
pub(crate) struct Settings {
    /// How much an alert says. A project can make this stricter, never looser.
    pub content: Option<Content>,
    /// Local times between which alerts are silent or held, such as "22:00-07:00".
    pub quiet_hours: Option<QuietHours>,
    /// How long a remote alert waits for you to answer at the desk. "0s" turns holding off.
    pub grace: Option<Span>,
    /// How long without a sign of life makes you away, so that alerts go at once.
    pub away_after: Option<Span>,
    /// The desktop's sounds: false for none, a system sound's name, or a table by urgency.
    pub sound: Option<Sound>,
    // The three below are read table by table. They stand here for the schema and for "did you mean".
    /// Channels by name.
    #[serde(rename = "channels")]
    #[schemars(with = "Option<ChannelTables>")]
    _channels: Option<IgnoredAny>,
    /// Which alerts go to which channels.
    #[serde(rename = "route")]
    #[schemars(with = "Option<Vec<Route>>")]
    _routes: Option<IgnoredAny>,
    /// Tool calls to refuse.
    #[serde(rename = "guard")]
    #[schemars(with = "Option<Vec<Guard>>")]
    _guards: Option<IgnoredAny>,
}

/// A later one is stricter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
pub enum Content {
    /// The whole reply, plan or diff, in five messages at most. Only for a channel in your own config.
    Full,
    /// The command, the question, or the first and last words of the reply.
    #[default]
    Summary,
    /// Only what happened, in which project and on which host.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Sessions {
    /// A person answers the session: in a terminal, an editor or the background.
    Interactive,
    /// `claude -p`, as in CI. It also takes the "done" of a teammate or a nested run.
    Unattended,
}

/// A list of texts, or one text.
#[derive(Clone, Debug, Default, JsonSchema)]
#[schemars(inline, extend("type" = ["array", "string"]))]
pub(crate) struct Words(pub Vec<String>);

impl Words {
    pub fn lowercase(self) -> Self {
        Self(self.0.iter().map(|word| word.to_lowercase()).collect())
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match Value::deserialize(deserializer)? {
            Value::Array(items) => items,
            item => vec![item],
        };
        if items.len() > 100 || items.iter().filter_map(Value::as_str).map(str::len).sum::<usize>() > 2000 {
            return Err(serde::de::Error::custom("has more than the limit of 100 entries or 2,000 bytes"));
        }
        let words: Option<_> = items.iter().map(|item| Some(item.as_str()?.trim().to_owned())).collect();
        words.map(Self).ok_or_else(|| serde::de::Error::custom("must be a list of texts in quotes"))
    }
}

/// A length of time, such as "90s" or "1h 30m".
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "Value")]
#[schemars(with = "String", inline)]
pub struct Span(pub Duration);

impl std::str::FromStr for Span {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match hookhail_channels::parse_duration(text) {
            Some(duration) if duration.as_secs() <= 366 * 24 * 3600 => Ok(Self(duration)),
            Some(_) => Err("is longer than the limit of a year"),
            None => Err("must be a time with its unit, such as \"20s\", \"10m\" or \"2h\""),
        }
    }
}

impl TryFrom<Value> for Span {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}
