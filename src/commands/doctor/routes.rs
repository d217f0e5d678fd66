//! The table of events against channels, from the routing that the hook itself uses.

use hookhail_config::events::BLOCKED;
use hookhail_config::{AlertWord, Channels, Circumstances, Environment, Matcher, Occurrence, On, Sessions};
use serde::Serialize;

use crate::claude::has_desktop;
use crate::commands::test_send::sample;
use crate::ui;

/// The route name of each alert that needs no route, and the event that raises it first.
const USUAL: &[(&str, &str)] = &[
    ("permission_prompt", "PermissionRequest"),
    ("elicitation_dialog", "Elicitation"),
    ("agent_needs_input", "agent_needs_input"),
    ("StopFailure", "StopFailure"),
    ("Stop", "Stop"),
    ("idle_prompt", "idle_prompt"),
    ("SubagentStop", "SubagentStop"),
];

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

pub fn table(channels: &Channels, env: &Environment) -> Vec<Row> {
    let sampled = |name: &str| sample(name, "", channels).ok().map(|(_, occurrence)| occurrence);
    let blocked = channels.config.guards().next().map(|_| (BLOCKED, BLOCKED));
    let usual = USUAL.iter().copied().chain(blocked).map(|(label, name)| (label.to_owned(), sampled(name)));
    let entries = channels.config.routes().flat_map(|(_, route)| &route.value.entries);
    let routed = entries.flat_map(|on| match on {
        On::Word(word @ (AlertWord::Danger | AlertWord::Question | AlertWord::Plan)) => {
            vec![(word.as_str().to_owned(), sampled(word.as_str()))]
        }
        On::Alerts | On::Word(_) => Vec::new(),
        On::Event { event, matcher: Matcher::Any } => vec![(event.to_string(), sampled(event))],
        On::Event { event, matcher: Matcher::Exact(words) } => {
            let label = |word: &String| {
                if *event == "Notification" { word.clone() } else { format!("{event}:{word}") }
            };
            words.iter().map(|word| (label(word), sampled(&format!("{event}:{word}")))).collect()
        }
        // Most patterns match their own text, once the anchors are off. The others get no row.
        On::Event { event, matcher } => {
            let source = matcher.source();
            let subject = source.replace(['^', '$', '\\', '(', ')'], "");
            let subject = subject.split('|').next().unwrap_or_default().to_owned();
            let occurrence = Occurrence { names: vec![(event, subject)], word: None, by_default: false };
            vec![(format!("{event}:{source}"), on.matches(&occurrence).then_some(occurrence))]
        }
    });
    let mut rows: Vec<Row> = Vec::new();
    for (event, occurrence) in usual.chain(routed) {
        if let Some(occurrence) = occurrence.filter(|_| !rows.iter().any(|row| row.event == event)) {
            rows.push(Row { event, channels: cells(channels, &occurrence, env) });
        }
    }
    rows
}

fn cells(channels: &Channels, occurrence: &Occurrence, env: &Environment) -> Vec<Cell> {
    let has_desktop = has_desktop(env);
    let route = |sessions| {
        channels.route(
            occurrence,
            Circumstances { sessions, turn_millis: None, has_desktop, desktop_failing: false },
        )
    };
    let pairs = route(Sessions::Interactive).into_iter().zip(route(Sessions::Unattended));
    let cells = pairs.map(|(interactive, unattended)| {
        let kinds = [("interactive", &interactive), ("unattended", &unattended)];
        let sessions =
            kinds.iter().filter(|(_, verdict)| verdict.outcome.is_ok()).map(|(kind, _)| *kind).collect();
        let remark = match interactive.outcome.or(unattended.outcome).map(|pick| pick.route) {
            Ok(Some(route)) => {
                let spans = [("min_turn", route.min_turn), ("after", route.after), ("remind", route.remind)];
                let spans = spans.into_iter().filter_map(|(name, span)| Some(format!("{name} {}", span?)));
                spans.collect::<Vec<_>>().join(", ")
            }
            Ok(None) => String::new(),
            Err(skip) => skip.to_string(),
        };
        Cell { channel: interactive.slot.name.clone(), sessions, remark }
    });
    cells.collect()
}

/// Whether any of the table's events goes to this channel.
pub fn reaches(table: &[Row], channel: &str) -> bool {
    table
        .iter()
        .flat_map(|row| &row.channels)
        .any(|cell| cell.channel == channel && !cell.sessions.is_empty())
}

pub fn lines(table: &[Row]) -> Vec<String> {
    let names = table.iter().take(1).flat_map(|row| &row.channels).map(|cell| ui::strong(&cell.channel));
    let word = |cell: &Cell| {
        let when = if let [only] = cell.sessions[..] { only } else { "yes" };
        match (cell.sessions.len(), cell.remark.as_str()) {
            (0, _) => ui::faint("-"),
            (_, "") => ui::good(when),
            (_, remark) => format!("{} ({remark})", ui::good(when)),
        }
    };
    let rows = table
        .iter()
        .map(|row| [row.event.clone()].into_iter().chain(row.channels.iter().map(word)).collect());
    let heading = [String::new()].into_iter().chain(names).collect();
    ui::columns(&[heading].into_iter().chain(rows).collect::<Vec<_>>())
}
