//! kitty, through its remote control socket. What others call a pane, it calls a window.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Control, Marker, Panes, Terminal, TerminalProcess};

const WINDOW: &str = "KITTY_WINDOW_ID";
const SOCKET: &str = "KITTY_LISTEN_ON";

pub const TERMINAL: Terminal = Terminal {
    extra_variables: &[SOCKET],
    place: |pane| Some(format!("window {}", pane.id(WINDOW).ok()?)),
    ..Terminal::new("kitty", Marker::Set(WINDOW), &["kitty"], Control::Panes(&Kitty))
};

struct Kitty;

/// A desktop window, a tab in it, or a window in that.
#[derive(Deserialize)]
struct Part {
    id: u64,
    is_focused: bool,
    #[serde(default, alias = "tabs", alias = "windows")]
    parts: Vec<Part>,
}

impl Panes for Kitty {
    fn select(&self, process: &TerminalProcess) -> Result<String> {
        let window = process.pane.id(WINDOW)?;
        remote(process, &["focus-window", "--match", &format!("id:{window}")])?;
        Ok(format!("focused kitty window {window}"))
    }

    fn is_current(&self, process: &TerminalProcess) -> Option<bool> {
        fn focused(parts: &[Part]) -> Option<&Part> {
            parts.iter().find(|part| part.is_focused)
        }
        let all: Vec<Part> = serde_json::from_str(&remote(process, &["ls"]).ok()?).ok()?;
        let window = focused(&all).and_then(|top| focused(&top.parts)).and_then(|tab| focused(&tab.parts));
        Some(window.map(|window| window.id) == Some(process.pane.id(WINDOW).ok()?))
    }

    fn knows_window_focus(&self) -> bool {
        true
    }
}

fn remote(process: &TerminalProcess, args: &[&str]) -> Result<String> {
    let socket = process.pane.get(SOCKET).context(
        "kitty's remote control is off, so its tab cannot be chosen. \
         Set `allow_remote_control socket-only` and `listen_on` in kitty.conf",
    )?;
    process.run("kitty", &[&["@", &format!("--to={socket}")], args].concat(), &[])
}
