//! Finds the way back to a session's terminal, and tells whether the user is looking at it.

mod desktops;
mod pane;
mod presence;
mod processes;
mod program;
mod switch;
mod terminal_process;
mod terminals;

pub use pane::Pane;
pub use presence::is_watched;
pub use switch::{Report, go_to, switch_to};

/// Whether a desktop alert would be in front of the person who runs this session.
pub fn has_desktop(env: &hookhail_config::Environment) -> bool {
    let any = |names: &[&str]| names.iter().any(|name| env.has(name));
    let has_display =
        cfg!(any(windows, target_os = "macos")) || any(&["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]);
    has_display && !any(&["SSH_CONNECTION", "SSH_TTY"])
}

/// How many multiplexers deep a session is followed. This also stops the search when a client runs in a
/// pane of its own server.
const MAX_NESTING: usize = 3;
