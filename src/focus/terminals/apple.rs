//! iTerm2 and Apple's Terminal, through `osascript`. A script is fixed, and gets its target as an argument.

use anyhow::{Context, Result, anyhow};

use super::{Control, Marker, Pane, Panes, Terminal, TerminalProcess};

/// `w0t2p0:` and then the id by which scripts know the pane.
const ITERM_SESSION: &str = "ITERM_SESSION_ID";

pub const ITERM: Terminal = Terminal {
    place: iterm_place,
    ..Terminal::new("iTerm2", Marker::Set(ITERM_SESSION), &["iterm"], Control::Panes(&ITerm))
};

pub const TERMINAL: Terminal = Terminal::new(
    "Terminal",
    Marker::StartsWith("TERM_PROGRAM", "Apple_Terminal"),
    &["terminal"],
    Control::Panes(&AppleTerminal),
);

const ITERM_SCRIPT: &str = "function run([wanted]) {
  const app = Application('com.googlecode.iterm2');
  for (const window of app.windows()) for (const tab of window.tabs()) for (const pane of tab.sessions())
    if (pane.id() === wanted) { window.select(); tab.select(); pane.select(); app.activate(); return; }
  throw 'the pane is gone';
}";

const TERMINAL_SCRIPT: &str = "function run([wanted]) {
  const app = Application('com.apple.Terminal');
  for (const window of app.windows()) for (const tab of window.tabs() || [])
    if (tab.tty() === wanted) { tab.selected = true; window.index = 1; app.activate(); return; }
  throw 'the tab is gone';
}";

struct ITerm;

impl Panes for ITerm {
    fn select(&self, process: &TerminalProcess) -> Result<String> {
        let id = process.pane.get(ITERM_SESSION).and_then(|session| session.rsplit(':').next());
        script(process, ITERM_SCRIPT, id.unwrap_or_default())?;
        Ok("focused its iTerm2 pane".into())
    }
}

struct AppleTerminal;

impl Panes for AppleTerminal {
    fn select(&self, process: &TerminalProcess) -> Result<String> {
        let tty = process.ancestry.first().and_then(|info| info.tty.as_ref());
        let tty =
            tty.context("its Terminal tab is not known. Run Claude Code in tmux to be led to the pane")?;
        script(process, TERMINAL_SCRIPT, &format!("/dev/{tty}"))?;
        Ok("focused its Terminal tab".into())
    }
}

fn script(process: &TerminalProcess, script: &str, target: &str) -> Result<String> {
    process.run("osascript", &["-l", "JavaScript", "-e", script, "--", target], &[]).map_err(|error| {
        anyhow!("{error}. Allow it under Privacy & Security, Automation, in System Settings")
    })
}

fn iterm_place(pane: &Pane) -> Option<String> {
    let mut numbers = pane.get(ITERM_SESSION)?.strip_prefix('w')?.split(['t', 'p']);
    let mut next = || numbers.next()?.parse::<u32>().ok()?.checked_add(1);
    Some(format!("window {}, tab {}", next()?, next()?))
}
