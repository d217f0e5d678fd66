//! The `sound` setting, and which sound it gives an alert.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Alert, Urgency};

/// `false` for no sound, the name of one of the system's sounds, or a table with either for each of
/// `normal`, `high` and `critical`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "`sound`, expected true, false, a name, or a table of normal, high and critical"
)]
pub enum Sound {
    Always(Tone),
    ByUrgency(Tones),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Tone {
    /// Whether to play the usual sound.
    Usual(bool),
    /// One of the system's sounds.
    Named(String),
}

/// Low urgency has no entry: it is always silent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tones {
    /// For a finished turn.
    normal: Tone,
    /// For a session that is blocked or has failed.
    high: Tone,
    /// For a request that would destroy work.
    critical: Tone,
}

impl Default for Tone {
    fn default() -> Self {
        Self::Usual(true)
    }
}

impl Default for Sound {
    fn default() -> Self {
        Self::Always(Tone::default())
    }
}

impl Sound {
    /// The name to play, given a system's `usual` names for normal, high and critical urgency.
    pub(crate) fn name<'a>(&'a self, alert: &Alert, usual: [&'a str; 3]) -> Option<&'a str> {
        let rank = match alert.urgency {
            Urgency::Low | Urgency::Normal => 0,
            Urgency::High => 1,
            Urgency::Critical => 2,
        };
        let tone = match self {
            Self::Always(tone) => tone,
            Self::ByUrgency(tones) => [&tones.normal, &tones.high, &tones.critical][rank],
        };
        match tone {
            _ if alert.is_silent() => None,
            Tone::Usual(plays) => plays.then_some(usual[rank]),
            Tone::Named(name) => Some(name.as_str()).filter(|name| !name.is_empty()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn played(setting: Value, urgency: Urgency, quiet: bool) -> Option<String> {
        let sound: Sound = serde_json::from_value(setting).unwrap();
        sound.name(&Alert { urgency, quiet, ..Alert::default() }, ["n", "h", "c"]).map(String::from)
    }

    #[test]
    fn a_table_changes_only_the_urgencies_that_it_names() {
        let table = json!({ "normal": false, "critical": "siren" });
        assert_eq!(played(table.clone(), Urgency::Normal, false), None);
        assert_eq!(played(table.clone(), Urgency::High, false).unwrap(), "h");
        assert_eq!(played(table, Urgency::Critical, false).unwrap(), "siren");
    }

    #[test]
    fn silent_alerts_and_false_play_nothing() {
        assert_eq!(played(json!("bell"), Urgency::Low, false), None);
        assert_eq!(played(json!("bell"), Urgency::Critical, true), None);
        assert_eq!(played(json!(false), Urgency::Critical, false), None);
    }
}
