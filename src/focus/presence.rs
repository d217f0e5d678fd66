//! Tells whether the user is looking at a session. Every layer from the pane to the window must say so,
//! as a needless alert costs less than a lost one.

use std::time::Duration;

use super::program::Deadline;
use super::seat::Seat;
use super::terminals::Control;
use super::{MAX_NESTING, desktops};
use crate::clock::{self, Millis, SECOND};
use crate::platform;
use crate::session::Session;

const ACTIVE_FOR: Millis = 15 * SECOND;
/// A desktop alert waits for the answer, and is due within a second.
const PATIENCE: Duration = Duration::from_millis(800);

/// What is known of a seat's focus.
#[derive(Clone, Copy, Default)]
struct Sight {
    focused: Option<bool>,
    /// The last input that a multiplexer had from the client.
    input_at: Option<Millis>,
}

/// Whether that very pane is known to have the focus, and the user is active. It may block for a moment.
pub fn is_watched(session: &Session, now: Millis) -> bool {
    session.pane.terminals().next().is_some()
        && session.origin.host == platform::host_name()
        && watching(&Seat::of(session, Deadline::after(PATIENCE)), Sight::default(), MAX_NESTING, now)
}

/// `inner` is what the multiplexer, whose client this seat is, knows of it.
fn watching(seat: &Seat, inner: Sight, depth: usize, now: Millis) -> bool {
    // An editor's built-in terminal has the variables of the pane around it, and may be hidden there.
    let terminal = seat.terminal().filter(|terminal| seat.host().is_none_or(|host| terminal.is(host)));
    let window_has_focus = || desktops::has_focus(seat);
    let focused = match terminal.map(|terminal| &terminal.control) {
        Some(Control::Multiplexer(multiplexer)) => {
            return depth > 0
                && multiplexer.viewers(seat).unwrap_or_default().iter().any(|viewer| {
                    let sight = Sight { focused: viewer.focused, input_at: viewer.input_at };
                    sight.focused != Some(false) && watching(&viewer.seat, sight, depth - 1, now)
                });
        }
        Some(Control::Panes(panes)) => match panes.is_current(seat) {
            Some(true) if panes.knows_window_focus() => Some(true),
            Some(true) => window_has_focus(),
            other => other,
        },
        Some(Control::WholeWindow) if seat.host().is_some() => window_has_focus(),
        // The window may show another tab, so it can only speak against the focus.
        _ => inner.focused.and_then(|_| window_has_focus()).filter(|focused| !focused),
    };
    let typed_at = || platform::terminal_input_at(seat.lineage.first()?.pid).map(clock::millis);
    let touched_at = || Some(now.saturating_sub(desktops::idle_for(seat)?));
    focused.or(inner.focused) == Some(true)
        && (is_recent(inner.input_at, now) || is_recent(typed_at(), now) || is_recent(touched_at(), now))
}

fn is_recent(input_at: Option<Millis>, now: Millis) -> bool {
    input_at.is_some_and(|at| !clock::passed(at, ACTIVE_FOR, now))
}
