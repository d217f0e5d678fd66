//! Points in time that every process and file can share. Lengths of time are std's `Duration`.

use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::HostId;

pub const SECOND: Duration = Duration::from_secs(1);
pub const MINUTE: Duration = minutes(1);
pub const HOUR: Duration = minutes(60);
pub const DAY: Duration = minutes(24 * 60);

/// How far two processes' readings of the clock may be out of order.
pub const CLOCK_SLACK: Duration = Duration::from_secs(2);

pub const fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

/// A time on the wall clock, stored as milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Timestamp(u64);

impl Timestamp {
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    pub const fn as_millis(self) -> u64 {
        self.0
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    pub fn distance_to(self, other: Self) -> Duration {
        Duration::from_millis(self.0.abs_diff(other.0))
    }

    /// Whether at least `age` has passed since this time. A time well in the future means that the clock
    /// was set back. That counts as old, so that nothing waits for the clock to catch up.
    pub fn is_older_than(self, age: Duration, now: Self) -> bool {
        now.since(self) >= age || self > now + CLOCK_SLACK
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        Self::default() + time.duration_since(UNIX_EPOCH).unwrap_or_default()
    }
}

impl From<Timestamp> for SystemTime {
    fn from(time: Timestamp) -> Self {
        UNIX_EPOCH + Duration::from_millis(time.0)
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, length: Duration) -> Self {
        Self(self.0.saturating_add(whole_millis(length)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, length: Duration) -> Self {
        Self(self.0.saturating_sub(whole_millis(length)))
    }
}

/// The wall clock beside the time since the machine started, which nobody can set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClockReading {
    pub wall: Timestamp,
    #[serde(with = "as_millis")]
    pub uptime: Duration,
    pub host: HostId,
}

impl ClockReading {
    /// How far the wall clock has been set back since `earlier`. `None` if it was, but by an unknown amount.
    pub fn set_back_since(self, earlier: Self) -> Option<Duration> {
        match self.uptime.checked_sub(earlier.uptime) {
            Some(passed) if self.host == earlier.host => {
                let set_back = (earlier.wall + passed).since(self.wall);
                Some(if set_back > CLOCK_SLACK { set_back } else { Duration::ZERO })
            }
            _ => (earlier.wall <= self.wall + CLOCK_SLACK).then_some(Duration::ZERO),
        }
    }
}

pub fn whole_millis(length: Duration) -> u64 {
    u64::try_from(length.as_millis()).unwrap_or(u64::MAX)
}

/// `45s`, `2m 10s`, `3h 5m`
pub fn format_length(length: Duration) -> String {
    let units = [(DAY, 'd'), (HOUR, 'h'), (MINUTE, 'm'), (SECOND, 's')];
    for pair in units.windows(2) {
        let (large, large_unit) = (pair[0].0.as_secs(), pair[0].1);
        let (small, small_unit) = (pair[1].0.as_secs(), pair[1].1);
        let whole = length.as_secs() / large;
        match length.as_secs() % large / small {
            _ if whole == 0 => continue,
            0 => return format!("{whole}{large_unit}"),
            rest => return format!("{whole}{large_unit} {rest}{small_unit}"),
        }
    }
    format!("{}s", length.as_secs())
}

/// For `#[serde(with)]`: a `Duration` as whole milliseconds.
pub mod as_millis {
    use super::{Deserialize, Duration, whole_millis};

    pub fn serialize<S: serde::Serializer>(length: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(whole_millis(*length))
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
        u64::deserialize(deserializer).map(Duration::from_millis)
    }
}

/// The same for an `Option<Duration>`.
pub mod as_optional_millis {
    use super::{Deserialize, Duration, Serialize, whole_millis};

    pub fn serialize<S: serde::Serializer>(
        length: &Option<Duration>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        length.map(whole_millis).serialize(serializer)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<Duration>, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(Duration::from_millis))
    }
}
