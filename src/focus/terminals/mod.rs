//! The table of terminals: how each is recognised, which of its variables are kept, and what it can do.

mod apple;
mod kitty;
mod tmux;
mod vscode;
mod wezterm;
mod zellij;

use anyhow::Result;

use super::Pane;
use super::processes::ProcessInfo;
use super::terminal_process::TerminalProcess;
use crate::model::Timestamp;

/// Multiplexers come first: where nothing else tells, the first row that matches is the innermost.
pub static TERMINALS: &[Terminal] = &[
    tmux::TERMINAL,
    zellij::TERMINAL,
    vscode::TERMINAL,
    wezterm::TERMINAL,
    kitty::TERMINAL,
    apple::ITERM,
    apple::TERMINAL,
    Terminal::new("Alacritty", Marker::Set("ALACRITTY_WINDOW_ID"), &["alacritty"], Control::WholeWindow),
    Terminal::new("foot", Marker::StartsWith("TERM", "foot"), &["foot"], Control::WholeWindow),
    Terminal::new("xterm", Marker::Set("XTERM_VERSION"), &["xterm"], Control::WholeWindow),
    Terminal::new("Ghostty", Marker::StartsWith("TERM_PROGRAM", "ghostty"), &["ghostty"], Control::Tabs),
    Terminal::new("Konsole", Marker::Set("KONSOLE_VERSION"), &["konsole"], Control::Tabs),
    Terminal::new("VTE", Marker::Set("VTE_VERSION"), &["-terminal", "tilix", "terminator"], Control::Tabs),
];

pub struct Terminal {
    pub name: &'static str,
    pub marker: Marker,
    /// The variables that its control needs, beside the marker.
    extra_variables: &'static [&'static str],
    /// Parts of the names of its processes, in lower case.
    programs: &'static [&'static str],
    /// What tells a pane from its neighbours.
    pub place: fn(&Pane) -> Option<String>,
    pub control: Control,
}

/// The variable that a terminal gives to what runs in it.
#[derive(Clone, Copy)]
pub enum Marker {
    Set(&'static str),
    StartsWith(&'static str, &'static str),
}

pub enum Control {
    /// Its panes are seen through clients, which run in other terminals.
    Multiplexer(&'static dyn Multiplexer),
    /// It has windows of its own, and can be asked to show a pane in them.
    Panes(&'static dyn Panes),
    /// It can be asked for the window of a folder.
    Editor(fn(&TerminalProcess) -> Result<String>),
    /// One terminal fills each window.
    WholeWindow,
    /// It has tabs, and no way to ask for one.
    Tabs,
}

pub trait Multiplexer: Sync {
    /// Shows the process's pane in a client. It is an error if there is no client to go on with.
    fn select(&self, process: &TerminalProcess) -> Result<Selection>;

    /// The clients whose keys would go to the process's pane.
    fn viewers(&self, process: &TerminalProcess) -> Result<Vec<Viewer>>;
}

pub struct Selection {
    /// What was done, in words.
    pub step: Result<String>,
    pub client: TerminalProcess,
}

pub struct Viewer {
    pub process: TerminalProcess,
    /// What the client's terminal has reported, if it reports its focus.
    pub focused: Option<bool>,
    pub input_at: Option<Timestamp>,
}

pub trait Panes: Sync {
    /// Returns what it did, in words.
    fn select(&self, process: &TerminalProcess) -> Result<String>;

    /// Whether the terminal's keys would go to the process's pane, if it can say so quickly.
    fn is_current(&self, _process: &TerminalProcess) -> Option<bool> {
        None
    }

    /// `select` also brings the right window to the front.
    fn raises_its_window(&self) -> bool {
        true
    }

    /// `is_current` is false while another program has the focus.
    fn knows_window_focus(&self) -> bool {
        false
    }
}

impl Terminal {
    const fn new(
        name: &'static str,
        marker: Marker,
        programs: &'static [&'static str],
        control: Control,
    ) -> Self {
        Self { name, marker, extra_variables: &[], programs, place: |_| None, control }
    }

    pub fn variables(&self) -> impl Iterator<Item = &'static str> + use<> {
        let (Marker::Set(marker) | Marker::StartsWith(marker, _)) = self.marker;
        self.extra_variables.iter().copied().chain([marker])
    }

    pub fn is(&self, process: &ProcessInfo) -> bool {
        self.programs.iter().any(|program| process.name.contains(program))
    }
}

impl Marker {
    pub fn is_in(self, variable: impl Fn(&str) -> Option<String>) -> bool {
        match self {
            Self::Set(name) => variable(name).is_some(),
            Self::StartsWith(name, start) => variable(name).is_some_and(|value| value.starts_with(start)),
        }
    }
}
