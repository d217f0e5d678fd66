//! A process in a terminal: the session itself, or the client of a multiplexer that shows it.

use anyhow::Result;

use super::Pane;
use super::processes::{self, ProcessInfo};
use super::program::{self, Deadline};
use super::terminals::{Control, Terminal};
use crate::model::Session;

#[derive(Clone)]
pub struct TerminalProcess {
    pub pane: Pane,
    /// The process and its ancestors, nearest first. Empty where they are not known.
    pub ancestry: Vec<ProcessInfo>,
    pub deadline: Deadline,
}

impl TerminalProcess {
    pub fn of(session: &Session, deadline: Deadline) -> Self {
        let ancestry = match session.process {
            Some(process) => processes::ancestry(&processes::all(deadline), process.pid),
            None => Vec::new(),
        };
        Self { pane: Pane::of(session), ancestry, deadline }
    }

    /// A multiplexer's client. Its own variables are read, because those in a pane describe the terminal in
    /// which the server was first started.
    pub fn of_client(&self, pid: u32) -> Self {
        let pane = processes::pane_of(pid, self.deadline).unwrap_or_default();
        Self { pane, ancestry: processes::ancestry(&processes::all(self.deadline), pid), ..*self }
    }

    /// The terminal that it runs in. Where several have set their marker, the nearest ancestor decides.
    pub fn terminal(&self) -> Option<&'static Terminal> {
        for ancestor in self.ancestry.iter().skip(1) {
            if let Some(terminal) = self.pane.terminals().find(|terminal| terminal.is(ancestor)) {
                return Some(terminal);
            }
        }
        self.pane.terminals().next()
    }

    pub fn control(&self) -> Option<&'static Control> {
        self.terminal().map(|terminal| &terminal.control)
    }

    /// The process that provides its terminal device: the first ancestor that does not share it.
    pub fn host(&self) -> Option<&ProcessInfo> {
        let tty = self.ancestry.first()?.tty.as_ref()?;
        self.ancestry.iter().find(|process| process.tty.as_ref() != Some(tty))
    }

    /// Runs a control program, which finds its server by those of `variables` that the process has.
    pub fn run(&self, name: &str, args: &[&str], variables: &[&str]) -> Result<String> {
        let variables = variables.iter().filter_map(|name| Some((*name, self.pane.get(name)?)));
        program::run(name, args, variables, self.deadline)
    }
}

#[cfg(test)]
impl TerminalProcess {
    /// With an ancestry of these names and terminal devices, whose ids count up from 1.
    pub fn fixed(variables: &[(&str, &str)], ancestry: &[(&str, &str)]) -> Self {
        let running = |(&(name, tty), pid): (&(&str, &str), u32)| ProcessInfo {
            pid,
            parent: pid + 1,
            tty: Some(tty.to_owned()).filter(|tty| !tty.is_empty()),
            name: name.into(),
        };
        Self {
            pane: Pane::capture(
                &hookhail_config::Environment::fixed("/", variables),
                std::path::Path::new("/"),
            ),
            ancestry: ancestry.iter().zip(1..).map(running).collect(),
            deadline: Deadline::after(std::time::Duration::ZERO),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOTH: [(&str, &str); 2] = [("TMUX_PANE", "%1"), ("XTERM_VERSION", "XTerm(379)")];

    #[test]
    fn terminal_started_from_a_tmux_pane_is_not_that_pane() {
        let process = TerminalProcess::fixed(
            &BOTH,
            &[("claude", "b"), ("sh", "b"), ("xterm", "a"), ("tmux: server", "")],
        );
        assert_eq!(process.terminal().unwrap().name, "xterm");
        assert_eq!(process.host().unwrap().name, "xterm");
    }

    #[test]
    fn without_an_ancestry_the_multiplexer_counts_as_innermost() {
        assert_eq!(TerminalProcess::fixed(&BOTH, &[]).terminal().unwrap().name, "tmux");
    }
}
