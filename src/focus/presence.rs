//! Tells whether the user is looking at a session. Every layer from the pane to the window must say so,
//! as a needless alert costs less than a lost one.

use std::time::Duration;

use super::program::Deadline;
use super::terminal_process::TerminalProcess;
use super::terminals::Control;
use super::{MAX_NESTING, Pane, desktops};
use crate::model::Session;
use crate::model::Timestamp;
use crate::platform;

const ACTIVE_FOR: Duration = Duration::from_secs(15);
/// A desktop alert waits for the answer, and is due within a second.
const TIMEOUT: Duration = Duration::from_millis(800);

/// What a multiplexer knows about one of its clients.
#[derive(Clone, Copy, Default)]
struct ClientState {
    focused: Option<bool>,
    input_at: Option<Timestamp>,
}

/// Whether that very pane is known to have the focus, and the user is active. It may block for a moment.
pub fn is_watched(session: &Session, now: Timestamp) -> bool {
    if Pane::of(session).terminals().next().is_none() || session.origin.host != platform::host_name() {
        return false;
    }
    let process = TerminalProcess::of(session, Deadline::after(TIMEOUT));
    is_in_view(&process, ClientState::default(), MAX_NESTING, now)
}

/// If `process` is a multiplexer's client, `client` is what that multiplexer knows about it.
fn is_in_view(process: &TerminalProcess, client: ClientState, depth: usize, now: Timestamp) -> bool {
    // An editor's built-in terminal inherits the variables of the pane around it, but may be hidden there.
    // So a terminal counts only if it is also the program that provides the terminal device.
    let terminal = process.terminal().filter(|terminal| process.host().is_none_or(|host| terminal.is(host)));
    let focused = match terminal.map(|terminal| &terminal.control) {
        Some(Control::Multiplexer(multiplexer)) => {
            if depth == 0 {
                return false;
            }
            return multiplexer.viewers(process).unwrap_or_default().iter().any(|viewer| {
                let state = ClientState { focused: viewer.focused, input_at: viewer.input_at };
                state.focused != Some(false) && is_in_view(&viewer.process, state, depth - 1, now)
            });
        }
        Some(Control::Panes(panes)) => match panes.is_current(process) {
            Some(true) if !panes.knows_window_focus() => desktops::has_focus(process),
            known => known,
        },
        Some(Control::WholeWindow) if process.host().is_some() => desktops::has_focus(process),
        // A window that has the focus may show another tab, so only a window without it proves anything.
        _ if client.focused.is_some() && desktops::has_focus(process) == Some(false) => Some(false),
        _ => None,
    };
    focused.or(client.focused) == Some(true) && is_user_active(process, client, now)
}

/// Asks the cheapest sources first.
fn is_user_active(process: &TerminalProcess, client: ClientState, now: Timestamp) -> bool {
    let typed_at = || platform::terminal_input_at(process.ancestry.first()?.pid).map(Timestamp::from);
    let touched_at = || Some(now - desktops::idle_for(process)?);
    is_recent(client.input_at, now) || is_recent(typed_at(), now) || is_recent(touched_at(), now)
}

fn is_recent(input_at: Option<Timestamp>, now: Timestamp) -> bool {
    input_at.is_some_and(|at| !at.is_older_than(ACTIVE_FOR, now))
}
