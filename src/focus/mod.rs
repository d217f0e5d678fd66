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

/// How many multiplexers deep a session is followed. This also stops the search when a client runs in a
/// pane of its own server.
const MAX_NESTING: usize = 3;
