//! Goes to a session from the inside out: the multiplexer's pane, the terminal's tab, then the window.

use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};

use super::program::Deadline;
use super::terminal_process::TerminalProcess;
use super::terminals::{Control, Selection};
use super::{MAX_NESTING, desktops};
use crate::model::Session;
use crate::platform;

/// Long enough to answer macOS when it asks whether the terminal may be controlled.
const TIMEOUT: Duration = Duration::from_secs(10);

/// What was done, and what stood in the way of the rest. Each error says its cure.
#[derive(Default)]
pub struct Report {
    pub steps: Vec<String>,
    pub errors: Vec<anyhow::Error>,
}

/// Brings the session's pane, and then its window, to the front. It may block for a moment.
pub fn go_to(session: &Session) -> Result<()> {
    match switch_to(session).errors.into_iter().next() {
        Some(error) => Err(error),
        None => Ok(()),
    }
}

/// `go_to`, with a report of each step.
pub fn switch_to(session: &Session) -> Report {
    let mut report = Report::default();
    if let Err(error) = report.switch(session) {
        report.errors.push(error);
    }
    report
}

impl Report {
    fn switch(&mut self, session: &Session) -> Result<()> {
        let host = &session.origin.host;
        ensure!(*host == platform::host_name(), "the session runs on {host}. Run `hookhail focus` there");
        if let Some(command) = &session.runtime.attach_command {
            bail!("the session runs in the background. Run `{command}` to open it");
        }
        let process = self.leave_multiplexers(TerminalProcess::of(session, Deadline::after(TIMEOUT)))?;
        let project = &session.origin.project;
        let is_in_front = match process.control() {
            Some(Control::Panes(panes)) => self.record(panes.select(&process)) && panes.raises_its_window(),
            // Asking the editor opens a new window if none has just that folder, so it comes second.
            Some(Control::Editor(open)) => {
                desktops::find(&process, project).is_err() && self.record(open(&process))
            }
            _ => false,
        };
        // Raise it even if the terminal says that it did: a window manager may ignore the terminal's own
        // request, and still obey one that comes as if from a task switcher.
        let raised = desktops::raise(&process, project);
        if !is_in_front {
            self.record(raised);
        }
        Ok(())
    }

    /// Adds a step to the report, and says whether it succeeded.
    fn record(&mut self, step: Result<String>) -> bool {
        let is_done = step.is_ok();
        match step {
            Ok(words) => self.steps.push(words),
            Err(error) => self.errors.push(error),
        }
        is_done
    }

    /// Selects the pane in each multiplexer, and returns the outermost client.
    fn leave_multiplexers(&mut self, mut process: TerminalProcess) -> Result<TerminalProcess> {
        for _ in 0..=MAX_NESTING {
            let Some(Control::Multiplexer(multiplexer)) = process.control() else { return Ok(process) };
            let Selection { step, client } = multiplexer.select(&process)?;
            self.record(step);
            process = client;
        }
        Err(anyhow!("the multiplexers are nested too deeply. Attach from a plain terminal"))
    }
}
