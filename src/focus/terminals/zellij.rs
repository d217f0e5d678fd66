//! Zellij, through `zellij action`.

use anyhow::{Context, Result, anyhow, ensure};

use super::{Control, Mark, Multiplexer, Seat, Selection, Terminal, Viewer};
use crate::focus::processes;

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
        let (pane, session, shown) = (pane(seat)?, session(seat)?, shown_panes(seat)?);
        ensure!(
            !shown.is_empty(),
            "no terminal is attached to Zellij. Run `zellij attach` and choose {session}"
        );
        let focused =
            if shown.contains(&pane) { Ok(()) } else { action(seat, &["focus-pane-id", &pane]).map(drop) };
        let step = match focused {
            Ok(()) => Ok(format!("selected {pane} in the Zellij session {session}")),
            Err(error) => Err(anyhow!("{error}. Choosing a pane needs a Zellij with `action focus-pane-id`")),
        };
        let started_from = || Seat { pane: seat.pane.without(&TERMINAL), lineage: Vec::new(), ..*seat };
        Ok(Selection { step, client: only_client(seat).unwrap_or_else(started_from) })
    }

    fn viewers(&self, seat: &Seat) -> Result<Vec<Viewer>> {
        let Some(client) = only_client(seat) else { return Ok(Vec::new()) };
        let viewer = Viewer { seat: client, focused: None, input_at: None };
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

/// Zellij does not name its clients' processes. They are those with a terminal, so one alone is known.
fn only_client(seat: &Seat) -> Option<Seat> {
    let all = processes::all(seat.deadline);
    let mut clients = all.iter().filter(|process| TERMINAL.is(process) && process.tty.is_some());
    clients.next().filter(|_| clients.next().is_none()).map(|client| seat.of_client(client.pid))
}
