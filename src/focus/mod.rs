//! Finds the way back to a session's terminal, and tells whether the user is looking at it.

mod desktops;
mod pane;
mod presence;
mod processes;
mod program;
mod seat;
mod terminals;
mod visit;

pub use pane::Pane;
pub use presence::is_watched;
pub use visit::{Visit, go_to, visit};

/// How many multiplexers deep a session is followed. It also ends a loop of clients in their own panes.
const MAX_NESTING: usize = 3;
