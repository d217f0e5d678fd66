//! The table of alerts against channels, from the routing that the hook itself uses.

use hookhail_config::events::BLOCKED;
use hookhail_config::{
    AlertWord, Channels, Circumstances, Environment, Matcher, Occurrence, On, Route, Sessions,
};
use serde::Serialize;

use super::sample::sample;
use crate::agents::claude::USUAL_ALERTS;
use crate::{focus, ui};

#[derive(Serialize)]
pub struct Row {
    pub event: String,
    pub channels: Vec<Cell>,
}

#[derive(Serialize)]
pub struct Cell {
    pub channel: String,
    /// The kinds of session from which the event goes there.
    pub sessions: Vec<&'static str>,
    /// The route's condition, or why nothing goes there.
    pub remark: String,
}

/// A row for each alert that needs no route, and for each further thing that a route names.
pub fn table(channels: &Channels, env: &Environment) -> Vec<Row> {
    let mut entries: Vec<(String, On)> = Vec::new();
    let blocked = channels.config.guards().next().map(|_| (BLOCKED, BLOCKED));
    for (label, text) in USUAL_ALERTS.iter().copied().chain(blocked) {
        entries.extend(On::parse(text).into_iter().flatten().map(|on| (label.to_owned(), on)));
    }
    for (_, route) in channels.config.routes() {
        for on in route.value.entries.iter().flat_map(one_by_one) {
            entries.push((on.to_string(), on));
        }
    }
    let mut rows: Vec<Row> = Vec::new();
    for (label, on) in entries {
        if let Some((_, occurrence)) = sample(&on, "", &channels.masker)
            && !rows.iter().any(|row| row.event == label)
        {
            rows.push(Row { event: label, channels: cells(channels, &occurrence, env) });
        }
    }
    rows
}

/// An entry for each name in a list, and none for what the usual rows cover.
fn one_by_one(on: &On) -> Vec<On> {
    match on {
        On::Event { event, matcher: Matcher::Exact(words) } => words
            .iter()
            .map(|word| On::Event { event, matcher: Matcher::Exact(vec![word.clone()]) })
            .collect(),
        On::Event { .. }
        | On::Word(AlertWord::Danger | AlertWord::Question | AlertWord::Plan | AlertWord::Asks) => {
            vec![on.clone()]
        }
        On::Alerts | On::Word(_) => Vec::new(),
    }
}

fn cells(channels: &Channels, occurrence: &Occurrence, env: &Environment) -> Vec<Cell> {
    let has_desktop = focus::has_desktop(env);
    let route = |sessions| {
        let circumstances = Circumstances {
            agent: crate::agents::default_agent().name(),
            sessions,
            needs_sessions_route: false,
            turn_length: None,
            has_desktop,
            desktop_failing: false,
        };
        channels.route(occurrence, circumstances)
    };
    let mut cells = Vec::new();
    for (interactive, unattended) in route(Sessions::Interactive).into_iter().zip(route(Sessions::Unattended))
    {
        let mut sessions = Vec::new();
        if interactive.outcome.is_ok() {
            sessions.push("interactive");
        }
        if unattended.outcome.is_ok() {
            sessions.push("unattended");
        }
        let remark = match interactive.outcome.or(unattended.outcome) {
            Ok(pick) => pick.route.as_ref().map(conditions).unwrap_or_default(),
            Err(skip) => skip.to_string(),
        };
        cells.push(Cell { channel: interactive.slot.name.clone(), sessions, remark });
    }
    cells
}

fn conditions(route: &Route) -> String {
    let spans = [("min_turn", route.min_turn), ("after", route.after), ("remind", route.remind)];
    let set: Vec<_> =
        spans.into_iter().filter_map(|(name, span)| Some(format!("{name} {}", span?))).collect();
    set.join(", ")
}

/// Whether any of the table's events goes to this channel.
pub fn reaches(table: &[Row], channel: &str) -> bool {
    table
        .iter()
        .flat_map(|row| &row.channels)
        .any(|cell| cell.channel == channel && !cell.sessions.is_empty())
}

pub fn lines(table: &[Row]) -> Vec<String> {
    let mut heading = vec![String::new()];
    heading.extend(table.iter().take(1).flat_map(|row| &row.channels).map(|cell| ui::strong(&cell.channel)));
    let mut rows = vec![heading];
    for row in table {
        let mut words = vec![row.event.clone()];
        words.extend(row.channels.iter().map(word));
        rows.push(words);
    }
    ui::columns(&rows)
}

fn word(cell: &Cell) -> String {
    let when = match cell.sessions[..] {
        [] => return ui::faint("-"),
        [only] => only,
        _ => "yes",
    };
    if cell.remark.is_empty() { ui::good(when) } else { format!("{} ({})", ui::good(when), cell.remark) }
}
