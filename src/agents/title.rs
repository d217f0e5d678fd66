//! A terminal's title, which for some agents is the only sign that a dialog was answered. Only tmux is asked.

use std::time::Duration;

use hookhail_channels::program;

use crate::model::{Session, Sign, Wait};
use crate::platform;

/// The session is locked meanwhile.
const TIMEOUT: Duration = Duration::from_millis(500);

/// `mark` stands in the title while a dialog is open.
pub fn sign(session: &Session, mark: &str) -> Option<Sign> {
    if !session.open_waits().any(Wait::is_dialog) || session.origin.host != platform::host_name() {
        return None;
    }
    // `socket,pid,session`, where the socket's path may have commas of its own.
    let socket = session.terminal.get("TMUX")?.rsplitn(3, ',').nth(2)?;
    let pane: u64 = session.terminal.get("TMUX_PANE")?.strip_prefix('%')?.parse().ok()?;
    let mut tmux = program::command("tmux");
    tmux.args(["-S", socket, "display-message", "-p", "-t", &format!("%{pane}"), "#{pane_title}"]);
    // The courier's own thread runs async code, and so may not block on more of it.
    let title = std::thread::spawn(|| program::read_blocking(tmux, TIMEOUT)).join().ok()?.ok()?;
    Some(Sign::ShowsDialog(title.contains(mark)))
}
