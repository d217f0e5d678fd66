//! The real clock, and local time.

use std::time::{Duration, Instant, SystemTime};

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::model::Timestamp;

const POLL_EVERY: Duration = Duration::from_millis(3);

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
