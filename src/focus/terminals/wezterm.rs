//! WezTerm, through `wezterm cli`.

use anyhow::Result;
use serde::Deserialize;

use super::{Control, Mark, Panes, Seat, Terminal};

const PANE: &str = "WEZTERM_PANE";
const SOCKET: &str = "WEZTERM_UNIX_SOCKET";

pub const TERMINAL: Terminal = Terminal {
    keeps: &[SOCKET],
    place: |pane| Some(format!("pane {}", pane.id(PANE).ok()?)),
    ..Terminal::new("WezTerm", Mark::Set(PANE), &["wezterm"], Control::Panes(&WezTerm))
};

struct WezTerm;

#[derive(Deserialize)]
struct Client {
    focused_pane_id: Option<u64>,
}

impl Panes for WezTerm {
    fn select(&self, seat: &Seat) -> Result<String> {
        let pane = seat.pane.id(PANE)?.to_string();
        cli(seat, &["activate-pane", "--pane-id", &pane])?;
        Ok(format!("selected WezTerm pane {pane}"))
    }

    fn is_current(&self, seat: &Seat) -> Option<bool> {
        let clients: Vec<Client> =
            serde_json::from_str(&cli(seat, &["list-clients", "--format", "json"]).ok()?).ok()?;
        let shown: Vec<_> = clients.iter().filter_map(|client| client.focused_pane_id).collect();
        Some(shown == [seat.pane.id(PANE).ok()?])
    }

    fn raises_its_window(&self) -> bool {
        false
    }
}

fn cli(seat: &Seat, args: &[&str]) -> Result<String> {
    seat.run("wezterm", &[&["cli", "--no-auto-start"], args].concat(), &[SOCKET])
}
