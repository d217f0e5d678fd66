//! tmux, through its socket.

use anyhow::{Context, Result};

use super::{Control, Marker, Multiplexer, Selection, Terminal, TerminalProcess, Viewer};
use crate::model::Timestamp;

const PANE: &str = "TMUX_PANE";
const CLIENT_FORMAT: &str = "#{client_pid}|#{client_activity}|#{client_flags}|#{client_termfeatures}|\
    #{focus-events}|#{pane_id}|#{pane_in_mode}|#{client_name}";
const PLACE_FORMAT: &str = "#{session_name}:#{window_index}.#{pane_index} (#{window_name})";

pub const TERMINAL: Terminal = Terminal {
    extra_variables: &["TMUX"],
    place: |pane| Some(format!("%{}", pane.id(PANE).ok()?)),
    ..Terminal::new("tmux", Marker::Set(PANE), &["tmux"], Control::Multiplexer(&Tmux))
};

struct Tmux;

struct Client {
    pid: u32,
    name: String,
    /// The pane that gets its keys.
    pane: String,
    input_at: Timestamp,
    focused: Option<bool>,
    /// It shows the pane's present output, and not its history or a menu.
    is_live: bool,
}

impl Multiplexer for Tmux {
    fn select(&self, process: &TerminalProcess) -> Result<Selection> {
        let pane = &pane(process)?;
        let select = ["select-window", "-t", pane, ";", "select-pane", "-t", pane, ";"];
        let place =
            tmux(process, &[&select[..], &["display-message", "-p", "-t", pane, PLACE_FORMAT]].concat())?;
        let place = place.trim();
        let client =
            clients(process)?.into_iter().max_by_key(|client| (client.pane == *pane, client.input_at));
        let client = client.with_context(|| {
            format!("no terminal is attached to tmux, where it is in {place}. Run `tmux attach -t {pane}`")
        })?;
        if client.pane != *pane {
            tmux(process, &["switch-client", "-c", &client.name, "-t", pane])?;
        }
        Ok(Selection {
            step: Ok(format!("selected tmux pane {place}")),
            client: process.of_client(client.pid),
        })
    }

    fn viewers(&self, process: &TerminalProcess) -> Result<Vec<Viewer>> {
        let pane = pane(process)?;
        let mut viewers = Vec::new();
        for client in clients(process)? {
            if client.pane == pane && client.is_live {
                let Client { pid, focused, input_at, .. } = client;
                viewers.push(Viewer { process: process.of_client(pid), focused, input_at: Some(input_at) });
            }
        }
        Ok(viewers)
    }
}

fn pane(process: &TerminalProcess) -> Result<String> {
    Ok(format!("%{}", process.pane.id(PANE)?))
}

fn tmux(process: &TerminalProcess, args: &[&str]) -> Result<String> {
    // `socket,pid,session`, where the socket's path may have commas of its own.
    let socket = process.pane.get("TMUX").and_then(|server| server.rsplitn(3, ',').nth(2));
    let socket = socket.context("TMUX names no server. Start the session without unsetting it")?;
    process.run("tmux", &[&["-u", "-S", socket], args].concat(), &[])
}

fn clients(process: &TerminalProcess) -> Result<Vec<Client>> {
    Ok(tmux(process, &["list-clients", "-F", CLIENT_FORMAT])?.lines().filter_map(Client::parse).collect())
}

impl Client {
    fn parse(line: &str) -> Option<Self> {
        let [pid, activity, flags, features, focus_events, pane, modes, name] =
            line.splitn(8, '|').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let has = |list: &str, word| list.split(',').any(|listed| listed == word);
        // Without reports from its terminal, a client is flagged as focused for ever.
        let reports_focus = focus_events == "1" && has(features, "focus");
        Some(Self {
            pid: pid.parse().ok()?,
            name: name.into(),
            pane: pane.into(),
            input_at: Timestamp::from_millis(activity.parse::<u64>().ok()?.checked_mul(1000)?),
            focused: reports_focus.then(|| has(flags, "focused")),
            is_live: modes == "0" && !has(flags, "control-mode"),
        })
    }
}
