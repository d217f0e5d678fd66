//! Zellij, through `zellij action`.

use anyhow::{Context, Result, anyhow, ensure};

use super::{Control, Mark, Multiplexer, Seat, Selection, Terminal, Viewer};
use crate::focus::processes::{self, Running};

const PANE: &str = "ZELLIJ_PANE_ID";
const SESSION: &str = "ZELLIJ_SESSION_NAME";
const SOCKETS: &str = "ZELLIJ_SOCKET_DIR";

pub const TERMINAL: Terminal = Terminal {
    keeps: &[SESSION, SOCKETS],
    place: |pane| Some(format!("{}, pane {}", pane.get(SESSION)?, pane.id(PANE).ok()?)),
    ..Terminal::new("Zellij", Mark::Set(PANE), &["zellij"], Control::Multiplexer(&Zellij))
};

struct Zellij;

impl Multiplexer for Zellij {
    fn select(&self, seat: &Seat) -> Result<Selection> {
        let (pane, session, running) = (pane(seat)?, session(seat)?, running(seat));
        let is_detached = !seat.lineage.is_empty() && !running.iter().any(is_client);
        ensure!(!is_detached, "no terminal is attached to Zellij. Run `zellij attach` and choose {session}");
        let shown = shown_panes(seat)?;
        let focused =
            if shown.contains(&pane) { Ok(()) } else { action(seat, &["focus-pane-id", &pane]).map(drop) };
        let step = match focused {
            Ok(()) => Ok(format!("selected {pane} in the Zellij session {session}")),
            Err(error) => Err(anyhow!("{error}. Choosing a pane needs a Zellij with `action focus-pane-id`")),
        };
        let started_from = || Seat { pane: seat.pane.without(&TERMINAL), lineage: Vec::new(), ..*seat };
        Ok(Selection {
            step,
            client: only_client(&running).map_or_else(started_from, |client| seat.of_client(client.pid)),
        })
    }

    fn viewers(&self, seat: &Seat) -> Result<Vec<Viewer>> {
        // A detached session lists the asker as its client, so the real one must have no other to belong to.
        let running = running(seat);
        let Some(client) = only_client(&running).filter(|_| running.len() == 2) else {
            return Ok(Vec::new());
        };
        let viewer = Viewer { seat: seat.of_client(client.pid), focused: None, input_at: None };
        Ok(if shown_panes(seat)? == [pane(seat)?] { vec![viewer] } else { Vec::new() })
    }
}

fn pane(seat: &Seat) -> Result<String> {
    Ok(format!("terminal_{}", seat.pane.id(PANE)?))
}

fn session(seat: &Seat) -> Result<&str> {
    seat.pane.get(SESSION).context("ZELLIJ_SESSION_NAME is not set. Start the session without unsetting it")
}

fn action(seat: &Seat, args: &[&str]) -> Result<String> {
    seat.run("zellij", &[&[&format!("--session={}", session(seat)?), "action"], args].concat(), &[SOCKETS])
}

/// For each client, the pane that gets its keys.
fn shown_panes(seat: &Seat) -> Result<Vec<String>> {
    let table = action(seat, &["list-clients"])?;
    Ok(table.lines().skip(1).filter_map(|row| Some(row.split_whitespace().nth(1)?.into())).collect())
}

/// Every server and client, as Zellij does not say which processes a session's clients are.
fn running(seat: &Seat) -> Vec<Running> {
    processes::all(seat.deadline).into_iter().filter(|process| TERMINAL.is(process)).collect()
}

fn is_client(process: &Running) -> bool {
    process.tty.is_some()
}

fn only_client(running: &[Running]) -> Option<&Running> {
    let mut clients = running.iter().filter(|process| is_client(process));
    clients.next().filter(|_| clients.next().is_none())
}
