//! `quiet_hours`: a daily span on the local wall clock, so it follows changes of the clock by itself.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct QuietHours {
    /// Minutes after midnight.
    start: u16,
    end: u16,
}

impl QuietHours {
    pub fn contains(self, minute_of_day: u16) -> bool {
        if self.start <= self.end {
            (self.start..self.end).contains(&minute_of_day)
        } else {
            !(self.end..self.start).contains(&minute_of_day)
        }
    }
}

impl TryFrom<String> for QuietHours {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        // So that a nearer layer can turn a farther one's quiet hours off.
        if ["", "off", "none"].contains(&text.trim().to_lowercase().as_str()) {
            return Ok(Self { start: 0, end: 0 });
        }
        let minute = |time: &str| {
            let (hour, minute) = time.trim().split_once(':')?;
            let (hour, minute) = (u16::from(hour.parse::<u8>().ok()?), u16::from(minute.parse::<u8>().ok()?));
            Some(hour * 60 + minute).filter(|total| minute < 60 && *total <= 24 * 60)
        };
        match text.split_once(['-', '–', '—', '~']).and_then(|(start, end)| minute(start).zip(minute(end)))
        {
            Some((start, end)) if start == end => Err("starts and ends at the same time"),
            Some((start, end)) => Ok(Self { start, end }),
            None => Err("must be two times on the 24-hour clock, such as \"22:00-07:00\""),
        }
    }
}

impl fmt::Display for QuietHours {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { start, end } if start == end => f.write_str("off"),
            Self { start, end } => {
                write!(f, "{:02}:{:02}-{:02}:{:02}", start / 60, start % 60, end / 60, end % 60)
            }
        }
    }
}

impl From<QuietHours> for String {
    fn from(hours: QuietHours) -> Self {
        hours.to_string()
    }
}
