//! The table of terminals: how each is recognised, which of its variables are kept, and what it can do.

mod apple;
mod kitty;
mod tmux;
mod vscode;
mod wezterm;
mod zellij;

use anyhow::Result;

use super::Pane;
use super::processes::Running;
use super::seat::Seat;
use crate::clock::Millis;

/// Multiplexers come first: where nothing else tells, the first row that matches is the innermost.
pub static TERMINALS: &[Terminal] = &[
    tmux::TERMINAL,
    zellij::TERMINAL,
    vscode::TERMINAL,
    wezterm::TERMINAL,
    kitty::TERMINAL,
    apple::ITERM,
    apple::TERMINAL,
    Terminal::new("Alacritty", Mark::Set("ALACRITTY_WINDOW_ID"), &["alacritty"], Control::WholeWindow),
    Terminal::new("foot", Mark::StartsWith("TERM", "foot"), &["foot"], Control::WholeWindow),
    Terminal::new("xterm", Mark::Set("XTERM_VERSION"), &["xterm"], Control::WholeWindow),
    Terminal::new("Ghostty", Mark::StartsWith("TERM_PROGRAM", "ghostty"), &["ghostty"], Control::Tabs),
    Terminal::new("Konsole", Mark::Set("KONSOLE_VERSION"), &["konsole"], Control::Tabs),
    Terminal::new("VTE", Mark::Set("VTE_VERSION"), &["-terminal", "tilix", "terminator"], Control::Tabs),
];

pub struct Terminal {
    pub name: &'static str,
    pub mark: Mark,
    /// The variables that its control needs, beside the mark.
    keeps: &'static [&'static str],
    /// Parts of the names of its processes, in lower case.
    programs: &'static [&'static str],
    /// What tells a pane from its neighbours.
    pub place: fn(&Pane) -> Option<String>,
    pub control: Control,
}

/// The variable that a terminal gives to what runs in it.
#[derive(Clone, Copy)]
pub enum Mark {
    Set(&'static str),
    StartsWith(&'static str, &'static str),
}

pub enum Control {
    /// Its panes are seen through clients, which run in other terminals.
    Multiplexer(&'static dyn Multiplexer),
    /// It has windows of its own, and can be asked to show a pane in them.
    Panes(&'static dyn Panes),
    /// It can be asked for the window of a folder.
    Editor(fn(&Seat) -> Result<String>),
    /// One terminal fills each window.
    WholeWindow,
    /// It has tabs, and no way to ask for one.
    Tabs,
}

pub trait Multiplexer: Sync {
    /// Shows the seat's pane in a client. It is an error if there is no client to go on with.
    fn select(&self, seat: &Seat) -> Result<Selection>;

    /// The clients whose keys would go to the seat's pane.
    fn viewers(&self, seat: &Seat) -> Result<Vec<Viewer>>;
}

pub struct Selection {
    /// What was done, in words.
    pub step: Result<String>,
    pub client: Seat,
}

pub struct Viewer {
    pub seat: Seat,
    /// What the client's terminal has reported, if it reports its focus.
    pub focused: Option<bool>,
    pub input_at: Option<Millis>,
}

pub trait Panes: Sync {
    /// Returns what it did, in words.
    fn select(&self, seat: &Seat) -> Result<String>;

    /// Whether the terminal's keys would go to the seat's pane, if it can say so quickly.
    fn is_current(&self, _seat: &Seat) -> Option<bool> {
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
        mark: Mark,
        programs: &'static [&'static str],
        control: Control,
    ) -> Self {
        Self { name, mark, keeps: &[], programs, place: |_| None, control }
    }

    pub fn variables(&self) -> impl Iterator<Item = &'static str> + use<> {
        let (Mark::Set(mark) | Mark::StartsWith(mark, _)) = self.mark;
        self.keeps.iter().copied().chain([mark])
    }

    pub fn is(&self, process: &Running) -> bool {
        self.programs.iter().any(|program| process.name.contains(program))
    }
}

impl Mark {
    pub fn is_in(self, variable: impl Fn(&str) -> Option<String>) -> bool {
        match self {
            Self::Set(name) => variable(name).is_some(),
            Self::StartsWith(name, start) => variable(name).is_some_and(|value| value.starts_with(start)),
        }
    }
}
