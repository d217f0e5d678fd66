//! Goes to a session from the inside out: the multiplexer's pane, the terminal's tab, then the window.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};

use super::program::Deadline;
use super::seat::Seat;
use super::terminals::{Control, Selection};
use super::{MAX_NESTING, desktops};
use crate::platform;
use crate::session::Session;

/// Long enough to answer macOS when it asks whether the terminal may be controlled.
const PATIENCE: Duration = Duration::from_secs(10);

/// What was done, and what stood in the way of the rest. Each obstacle says its cure.
#[derive(Default)]
pub struct Visit {
    pub steps: Vec<String>,
    pub obstacles: Vec<anyhow::Error>,
}

/// Brings the session's pane, and then its window, to the front. It may block for a moment.
pub fn go_to(session: &Session) -> Result<()> {
    visit(session).obstacles.into_iter().next().map_or(Ok(()), Err)
}

/// The same, with an account of it.
pub fn visit(session: &Session) -> Visit {
    let mut visit = Visit::default();
    let outcome = visit.make(session);
    visit.obstacles.extend(outcome.err());
    visit
}

impl Visit {
    fn make(&mut self, session: &Session) -> Result<()> {
        let host = &session.origin.host;
        ensure!(*host == platform::host_name(), "the session runs on {host}. Run `hookhail focus` there");
        let seat = self.leave_multiplexers(Seat::of(session, Deadline::after(PATIENCE)))?;
        let project = &session.origin.project;
        let is_in_front = match seat.control() {
            Some(Control::Panes(panes)) => self.note(panes.select(&seat)) && panes.raises_its_window(),
            // Asking the editor opens a new window if none has just that folder, so it comes second.
            Some(Control::Editor(open)) => desktops::find(&seat, project).is_err() && self.note(open(&seat)),
            _ => false,
        };
        // Even then, as a window manager may refuse the terminal what it grants to a task switcher.
        let raised = desktops::raise(&seat, project);
        if !is_in_front {
            self.note(raised);
        }
        Ok(())
    }

    /// Says whether the step was taken.
    fn note(&mut self, step: Result<String>) -> bool {
        step.map(|step| self.steps.push(step)).map_err(|obstacle| self.obstacles.push(obstacle)).is_ok()
    }

    /// Selects the pane in each multiplexer, and returns the outermost client.
    fn leave_multiplexers(&mut self, mut seat: Seat) -> Result<Seat> {
        for _ in 0..=MAX_NESTING {
            let Some(Control::Multiplexer(multiplexer)) = seat.control() else { return Ok(seat) };
            let Selection { step, client } = multiplexer.select(&seat)?;
            self.note(step);
            seat = client;
        }
        Err(anyhow!("the multiplexers are nested too deeply. Attach from a plain terminal"))
    }
}
