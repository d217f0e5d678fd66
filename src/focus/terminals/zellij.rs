//! Zellij, through `zellij action`.

use anyhow::{Context, Result, anyhow, ensure};

use super::{Control, Marker, Multiplexer, Selection, Terminal, TerminalProcess, Viewer};
use crate::focus::processes::{self, ProcessInfo};

const PANE: &str = "ZELLIJ_PANE_ID";
const SESSION: &str = "ZELLIJ_SESSION_NAME";
const SOCKETS: &str = "ZELLIJ_SOCKET_DIR";

pub const TERMINAL: Terminal = Terminal {
    extra_variables: &[SESSION, SOCKETS],
    place: |pane| Some(format!("{}, pane {}", pane.get(SESSION)?, pane.id(PANE).ok()?)),
    ..Terminal::new("Zellij", Marker::Set(PANE), &["zellij"], Control::Multiplexer(&Zellij))
};

struct Zellij;

impl Multiplexer for Zellij {
    fn select(&self, process: &TerminalProcess) -> Result<Selection> {
        let pane = pane(process)?;
        let session = session(process)?;
        let running = running(process);
        let is_detached = !process.ancestry.is_empty() && !running.iter().any(is_client);
        ensure!(!is_detached, "no terminal is attached to Zellij. Run `zellij attach` and choose {session}");
        let shown = shown_panes(process)?;
        let focused =
            if shown.contains(&pane) { Ok(()) } else { action(process, &["focus-pane-id", &pane]).map(drop) };
        let step = match focused {
            Ok(()) => Ok(format!("selected {pane} in the Zellij session {session}")),
            Err(error) => Err(anyhow!("{error}. Choosing a pane needs a Zellij with `action focus-pane-id`")),
        };
        let client = match only_client(&running) {
            Some(client) => process.of_client(client.pid),
            // With several clients, the best guess is the terminal in which the session began.
            None => {
                TerminalProcess { pane: process.pane.without(&TERMINAL), ancestry: Vec::new(), ..*process }
            }
        };
        Ok(Selection { step, client })
    }

    fn viewers(&self, process: &TerminalProcess) -> Result<Vec<Viewer>> {
        // Zellij lists the program that asks as a client of a detached session. So the answer is trusted only
        // when there is exactly one server and one client, which must then belong together.
        let running = running(process);
        if running.len() != 2 {
            return Ok(Vec::new());
        }
        let Some(client) = only_client(&running) else { return Ok(Vec::new()) };
        let viewer = Viewer { process: process.of_client(client.pid), focused: None, input_at: None };
        Ok(if shown_panes(process)? == [pane(process)?] { vec![viewer] } else { Vec::new() })
    }
}

fn pane(process: &TerminalProcess) -> Result<String> {
    Ok(format!("terminal_{}", process.pane.id(PANE)?))
}

fn session(process: &TerminalProcess) -> Result<&str> {
    process
        .pane
        .get(SESSION)
        .context("ZELLIJ_SESSION_NAME is not set. Start the session without unsetting it")
}

fn action(process: &TerminalProcess, args: &[&str]) -> Result<String> {
    process.run(
        "zellij",
        &[&[&format!("--session={}", session(process)?), "action"], args].concat(),
        &[SOCKETS],
    )
}

/// For each client, the pane that gets its keys.
fn shown_panes(process: &TerminalProcess) -> Result<Vec<String>> {
    let table = action(process, &["list-clients"])?;
    Ok(table.lines().skip(1).filter_map(|row| Some(row.split_whitespace().nth(1)?.into())).collect())
}

/// Every server and client, as Zellij does not say which processes a session's clients are.
fn running(process: &TerminalProcess) -> Vec<ProcessInfo> {
    processes::all(process.deadline).into_iter().filter(|process| TERMINAL.is(process)).collect()
}

fn is_client(process: &ProcessInfo) -> bool {
    process.tty.is_some()
}

fn only_client(running: &[ProcessInfo]) -> Option<&ProcessInfo> {
    let mut clients = running.iter().filter(|process| is_client(process));
    match (clients.next(), clients.next()) {
        (Some(client), None) => Some(client),
        _ => None,
    }
}
