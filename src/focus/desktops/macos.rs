//! macOS, where a whole application comes to the front.

use anyhow::Result;

use super::Seat;
use crate::clock::Millis;

/// macOS gives this to every application, and so to what runs in a terminal.
pub const APP: &str = "__CFBundleIdentifier";

pub fn activate(seat: &Seat, app: &str) -> Result<()> {
    seat.run("open", &["-b", app], &[]).map(drop)
}

pub fn idle_for(seat: &Seat) -> Option<Millis> {
    let registry = seat.run("ioreg", &["-r", "-d", "1", "-c", "IOHIDSystem"], &[]).ok()?;
    let nanoseconds = registry.split_once("\"HIDIdleTime\" = ")?.1.split_whitespace().next()?;
    Some(nanoseconds.parse::<u64>().ok()? / 1_000_000)
}
