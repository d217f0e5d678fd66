//! The real clock, and local time.

use std::time::{Duration, Instant, SystemTime};

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::model::Timestamp;

const POLL_EVERY: Duration = Duration::from_millis(3);
/// A zone's name and its POSIX rule on each line.
const ZONE_RULES: &str = include_str!(concat!(env!("OUT_DIR"), "/zone-rules.txt"));

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

/// Returns once `is_over` holds, or when `patience` has run out.
pub fn wait_until(patience: Duration, mut is_over: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_over() && start.elapsed() < patience {
        std::thread::sleep(POLL_EVERY);
    }
}

/// The user's time zone, or UTC if it cannot be known.
pub fn zone() -> TimeZone {
    known_zone().unwrap_or(TimeZone::UTC)
}

/// The system's zone. With no tzdata, as in many containers, the one that `TZ` names by its built-in rule.
pub fn known_zone() -> Option<TimeZone> {
    if let Ok(zone) = TimeZone::try_system() {
        return Some(zone);
    }
    let wanted = std::env::var("TZ").ok()?;
    let mut rules = ZONE_RULES.lines().filter_map(|line| line.split_once(' '));
    let (_, rule) = rules.find(|(name, _)| name.eq_ignore_ascii_case(wanted.trim_start_matches(':')))?;
    TimeZone::posix(rule).ok()
}

pub fn local(time: Timestamp, zone: &TimeZone) -> DateTime {
    zone.to_datetime(jiff::Timestamp::from_millisecond(time.as_millis() as i64).unwrap_or_default())
}

pub fn minute_of_day(time: Timestamp, zone: &TimeZone) -> u16 {
    let time = local(time, zone);
    time.hour() as u16 * 60 + time.minute() as u16
}

/// `14:02`, with the date if that is not today's.
pub fn time_of_day(time: Timestamp, now: Timestamp, zone: &TimeZone) -> String {
    let time = local(time, zone);
    time.strftime(if time.date() == local(now, zone).date() { "%H:%M" } else { "%b %-d %H:%M" }).to_string()
}
