//! A process in a terminal: the session itself, or the client of a multiplexer that shows it.

use anyhow::Result;

use super::Pane;
use super::processes::{self, Running};
use super::program::{self, Deadline};
use super::terminals::{Control, Terminal};
use crate::session::Session;

#[derive(Clone)]
pub struct Seat {
    pub pane: Pane,
    /// The process and its ancestors, nearest first. Empty where they are not known.
    pub lineage: Vec<Running>,
    pub deadline: Deadline,
}

impl Seat {
    pub fn of(session: &Session, deadline: Deadline) -> Self {
        let lineage =
            session.process.map(|process| processes::lineage(&processes::all(deadline), process.pid));
        Self { pane: session.pane.clone(), lineage: lineage.unwrap_or_default(), deadline }
    }

    /// A client has its own variables. The session's are those of wherever the server was first started.
    pub fn of_client(&self, pid: u32) -> Self {
        let pane = processes::pane_of(pid, self.deadline).unwrap_or_default();
        Self { pane, lineage: processes::lineage(&processes::all(self.deadline), pid), ..*self }
    }

    /// The terminal that it runs in. Where several have left their mark, the nearest ancestor decides.
    pub fn terminal(&self) -> Option<&'static Terminal> {
        let mut ancestors = self.lineage.iter().skip(1);
        let nearest =
            ancestors.find_map(|process| self.pane.terminals().find(|terminal| terminal.is(process)));
        nearest.or_else(|| self.pane.terminals().next())
    }

    pub fn control(&self) -> Option<&'static Control> {
        self.terminal().map(|terminal| &terminal.control)
    }

    /// The process that provides its terminal device: the first ancestor that does not share it.
    pub fn host(&self) -> Option<&Running> {
        let tty = self.lineage.first()?.tty.as_ref()?;
        self.lineage.iter().find(|process| process.tty.as_ref() != Some(tty))
    }

    /// Runs a control program, which finds its server by those of `variables` that the seat has.
    pub fn run(&self, name: &str, args: &[&str], variables: &[&str]) -> Result<String> {
        let variables = variables.iter().filter_map(|name| Some((*name, self.pane.get(name)?)));
        program::run(name, args, variables, self.deadline)
    }
}

#[cfg(test)]
impl Seat {
    /// With a lineage of these names and terminal devices, whose ids count up from 1.
    pub fn fixed(variables: &[(&str, &str)], lineage: &[(&str, &str)]) -> Self {
        let running = |(&(name, tty), pid): (&(&str, &str), u32)| Running {
            pid,
            parent: pid + 1,
            tty: Some(tty.to_owned()).filter(|tty| !tty.is_empty()),
            name: name.into(),
        };
        Self {
            pane: Pane::capture(&hookhail_config::Environment::fixed("/", variables)),
            lineage: lineage.iter().zip(1..).map(running).collect(),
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
        let seat = Seat::fixed(&BOTH, &[("claude", "b"), ("sh", "b"), ("xterm", "a"), ("tmux: server", "")]);
        assert_eq!(seat.terminal().unwrap().name, "xterm");
        assert_eq!(seat.host().unwrap().name, "xterm");
    }

    #[test]
    fn without_a_lineage_the_multiplexer_counts_as_innermost() {
        assert_eq!(Seat::fixed(&BOTH, &[]).terminal().unwrap().name, "tmux");
    }
}
