//! WezTerm, through `wezterm cli`.

use anyhow::Result;
use serde::Deserialize;

use super::{Control, Marker, Panes, Terminal, TerminalProcess};

const PANE: &str = "WEZTERM_PANE";
const SOCKET: &str = "WEZTERM_UNIX_SOCKET";

pub const TERMINAL: Terminal = Terminal {
    extra_variables: &[SOCKET],
    place: |pane| Some(format!("pane {}", pane.id(PANE).ok()?)),
    ..Terminal::new("WezTerm", Marker::Set(PANE), &["wezterm"], Control::Panes(&WezTerm))
};

struct WezTerm;

#[derive(Deserialize)]
struct Client {
    focused_pane_id: Option<u64>,
}

impl Panes for WezTerm {
    fn select(&self, process: &TerminalProcess) -> Result<String> {
        let pane = process.pane.id(PANE)?.to_string();
        cli(process, &["activate-pane", "--pane-id", &pane])?;
        Ok(format!("selected WezTerm pane {pane}"))
    }

    fn is_current(&self, process: &TerminalProcess) -> Option<bool> {
        let clients: Vec<Client> =
            serde_json::from_str(&cli(process, &["list-clients", "--format", "json"]).ok()?).ok()?;
        let shown: Vec<_> = clients.iter().filter_map(|client| client.focused_pane_id).collect();
        Some(shown == [process.pane.id(PANE).ok()?])
    }

    fn raises_its_window(&self) -> bool {
        false
    }
}

fn cli(process: &TerminalProcess, args: &[&str]) -> Result<String> {
    process.run("wezterm", &[&["cli", "--no-auto-start"], args].concat(), &[SOCKET])
}
