//! Reads a length of time as users write it, in config files and on the command line.

use std::time::Duration;

/// Takes a time with its unit, such as "90s" or "1h 30m".
pub fn parse_duration(text: &str) -> Option<Duration> {
    // In lower case, since nobody who writes "10M" means months.
    humantime::parse_duration(&text.trim().to_lowercase()).ok()
}
