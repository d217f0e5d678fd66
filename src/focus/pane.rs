//! The variables that say where a terminal is. Only listed names are kept, and none holds a secret.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use hookhail_channels::text::one_line;
use hookhail_config::Environment;

use super::desktops;
use super::terminals::{TERMINALS, Terminal};

use crate::model::Session;

/// No real variable: it is kept with them, for an editor to find the project's window.
pub(super) const PROJECT_DIR: &str = "PROJECT_DIR";
const MAX_VALUE_BYTES: usize = 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pane(BTreeMap<String, String>);

impl From<Pane> for BTreeMap<String, String> {
    fn from(pane: Pane) -> Self {
        pane.0
    }
}

impl Pane {
    /// Runs in the hook, so it only reads variables.
    pub fn capture(env: &Environment, project_dir: &Path) -> Self {
        Self::read(
            |name| if name == PROJECT_DIR { project_dir.to_str().map(String::from) } else { env.var(name) },
        )
    }

    pub fn of(session: &Session) -> Self {
        Self(session.terminal.clone())
    }

    pub(super) fn read(variable: impl Fn(&str) -> Option<String>) -> Self {
        let terminals = TERMINALS.iter().filter(|terminal| terminal.marker.is_in(&variable));
        let names = terminals.flat_map(Terminal::variables).chain(desktops::VARIABLES);
        let mut values = BTreeMap::new();
        for name in names {
            if let Some(value) = variable(name)
                && value.len() <= MAX_VALUE_BYTES
            {
                values.insert(name.to_owned(), value);
            }
        }
        Self(values)
    }

    /// A short name for the pane, such as `tmux %3`, for a session that has no name of its own.
    pub fn label(&self) -> Option<String> {
        let terminal = self.terminals().next()?;
        Some(one_line(&format!("{} {}", terminal.name, (terminal.place)(self)?)))
    }

    /// Every terminal whose marker is set. Variables are inherited, so all but one are outer terminals.
    pub(super) fn terminals(&self) -> impl Iterator<Item = &'static Terminal> {
        TERMINALS.iter().filter(|terminal| terminal.marker.is_in(|name| self.get(name).map(String::from)))
    }

    pub(super) fn without(&self, terminal: &Terminal) -> Self {
        let mut outer = self.clone();
        outer.0.retain(|name, _| !terminal.variables().any(|own| own == name));
        outer
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// An id as a number, so that no program can take it for an option or a pattern.
    pub(super) fn id(&self, name: &str) -> Result<u64> {
        let id = self.get(name).and_then(|id| id.trim_start_matches('%').parse().ok());
        id.with_context(|| format!("{name} holds no id. Start the session from the terminal's own shell"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn capture(variables: &[(&str, &str)]) -> Pane {
        Pane::capture(&Environment::fixed("/", variables), Path::new("/"))
    }

    #[test]
    fn label_names_the_innermost_terminal_as_it_numbers_itself() {
        let label = |variables: &[_]| capture(variables).label();
        let tmux = [("TMUX", "/s,1,0"), ("TMUX_PANE", "%3"), ("WEZTERM_PANE", "7")];
        assert_eq!(label(&tmux).unwrap(), "tmux %3");
        assert_eq!(label(&tmux[2..]).unwrap(), "WezTerm pane 7");
        let zellij = [("ZELLIJ_PANE_ID", "2"), ("ZELLIJ_SESSION_NAME", "api\nwork")];
        assert_eq!(label(&zellij).unwrap(), "Zellij api work, pane 2");
        assert_eq!(label(&[("ITERM_SESSION_ID", "w0t2p0:AB")]).unwrap(), "iTerm2 window 1, tab 3");
    }

    #[test]
    fn terminal_that_does_not_tell_its_panes_apart_gives_no_label() {
        assert_eq!(capture(&[("XTERM_VERSION", "XTerm(379)")]).label(), None);
    }

    #[test]
    fn only_listed_variables_of_terminals_in_use_are_kept() {
        let long = "x".repeat(MAX_VALUE_BYTES + 1);
        let others = [("KITTY_RC_PASSWORD", "p"), ("WEZTERM_UNIX_SOCKET", "/w"), ("DISPLAY", &long)];
        let pane = capture(&[&others[..], &[("KITTY_WINDOW_ID", "1")]].concat());
        assert_eq!(pane.0.keys().collect::<Vec<_>>(), ["KITTY_WINDOW_ID"]);
    }
}
