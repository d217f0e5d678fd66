//! macOS, where a whole application comes to the front.

use std::time::Duration;

use anyhow::Result;

use super::TerminalProcess;

/// macOS gives this to every application, and so to what runs in a terminal.
pub const APP: &str = "__CFBundleIdentifier";

pub fn activate(process: &TerminalProcess, app: &str) -> Result<()> {
    process.run("open", &["-b", app], &[]).map(drop)
}

pub fn idle_for(process: &TerminalProcess) -> Option<Duration> {
    let registry = process.run("ioreg", &["-r", "-d", "1", "-c", "IOHIDSystem"], &[]).ok()?;
    let nanoseconds = registry.split_once("\"HIDIdleTime\" = ")?.1.split_whitespace().next()?;
    nanoseconds.parse().ok().map(Duration::from_nanos)
}
