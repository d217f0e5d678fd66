//! Finds the way back to a session's terminal, and tells whether the user is looking at it.

mod desk;
mod desktops;
mod pane;
mod presence;
mod processes;
mod program;
mod switch;
mod terminal_process;
mod terminals;

use hookhail_channels::{TerminalApp, desktop_is_script_editor};
use hookhail_config::Environment;

pub use desk::{Desk, desk};
pub use pane::Pane;
pub use presence::is_watched;
pub use switch::{Report, go_to, switch_to};

/// Whether a desktop alert would be in front of the person who runs this session.
pub fn has_desktop(env: &Environment) -> bool {
    let any = |names: &[&str]| names.iter().any(|name| env.has(name));
    let has_display =
        cfg!(any(windows, target_os = "macos")) || any(&["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]);
    has_display && !any(&["SSH_CONNECTION", "SSH_TTY"])
}

/// Whether the terminal's own notification should take the desktop's place. Script Editor's shows only
/// with a permission that few have given, and a click on it leads nowhere. A multiplexer may swallow the terminal's.
pub fn prefers_terminal(env: &Environment) -> bool {
    desktop_is_script_editor()
        && has_desktop(env)
        && !["TMUX", "STY", "ZELLIJ"].iter().any(|name| env.has(name))
        && TerminalApp::in_use(|name| env.var(name)).is_some_and(TerminalApp::has_notifications)
}

/// How many multiplexers deep a session is followed. This also stops the search when a client runs in a
/// pane of its own server.
const MAX_NESTING: usize = 3;
