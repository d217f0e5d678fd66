//! macOS, where a whole application comes to the front.

use std::time::Duration;

use anyhow::Result;

use super::TerminalProcess;

/// macOS gives this to every application, and so to what runs in a terminal.
pub const APP: &str = "__CFBundleIdentifier";

pub fn activate(process: &TerminalProcess, app: &str) -> Result<()> {
    process.run("open", &["-b", app], &[]).map(drop)
}

/// `ioreg` runs that program with the arguments, and returns what it printed.
pub fn idle_for(ioreg: impl Fn(&[&str]) -> Option<String>) -> Option<Duration> {
    let registry = ioreg(&["-r", "-d", "1", "-c", "IOHIDSystem"])?;
    let nanoseconds = registry.split_once("\"HIDIdleTime\" = ")?.1.split_whitespace().next()?;
    nanoseconds.parse().ok().map(Duration::from_nanos)
}

pub fn is_locked(ioreg: impl Fn(&[&str]) -> Option<String>) -> bool {
    ioreg(&["-n", "Root", "-d", "1"]).is_some_and(|root| root.contains("\"IOConsoleLocked\" = Yes"))
}
