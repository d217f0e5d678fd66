//! Time as milliseconds since the Unix epoch, which every process and file can share.

use std::time::{SystemTime, UNIX_EPOCH};

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

pub type Millis = u64;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;
pub const DAY: Millis = 24 * HOUR;

pub fn now() -> Millis {
    millis(SystemTime::now())
}

pub fn millis(time: SystemTime) -> Millis {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis
}

/// Whether `span` has passed since `since`. A start well in the future means that the clock was set
/// back. That counts as passed, so that nothing waits for the clock to catch up.
pub fn passed(since: Millis, span: Millis, now: Millis) -> bool {
    now.saturating_sub(since) >= span || since > now + 2 * SECOND
}

pub fn local(time: Millis, zone: &TimeZone) -> DateTime {
    zone.to_datetime(Timestamp::from_millisecond(time as i64).unwrap_or_default())
}

pub fn minute_of_day(time: Millis, zone: &TimeZone) -> u16 {
    let time = local(time, zone);
    time.hour() as u16 * 60 + time.minute() as u16
}

/// `14:02`, with the date if that is not today's.
pub fn time_of_day(time: Millis, now: Millis, zone: &TimeZone) -> String {
    let time = local(time, zone);
    time.strftime(if time.date() == local(now, zone).date() { "%H:%M" } else { "%b %-d %H:%M" }).to_string()
}

/// `45s`, `2m 10s`, `3h 5m`
pub fn length(span: Millis) -> String {
    let (large, small) = match span {
        ..MINUTE => return format!("{}s", span / SECOND),
        MINUTE..HOUR => ((MINUTE, 'm'), (SECOND, 's')),
        HOUR..DAY => ((HOUR, 'h'), (MINUTE, 'm')),
        _ => ((DAY, 'd'), (HOUR, 'h')),
    };
    match span % large.0 / small.0 {
        0 => format!("{}{}", span / large.0, large.1),
        rest => format!("{}{} {rest}{}", span / large.0, large.1, small.1),
    }
}
