//! `status`: which sessions wait for you, since when and for what, and what is held or failing.

use std::collections::HashMap;

use anyhow::Result;
use hookhail_channels::text::{join, one_line};
use hookhail_config::Environment;
use serde::Serialize;

use crate::alerts::overview::{LiveSession, Need, Pending, live_sessions, pending};
use crate::model::Timestamp;
use crate::model::time::format_length;
use crate::{actions, alerts, clock, ui};

const MAX_OUTBOX_ROWS: usize = 20;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hookhail status
  tmux set -g status-right '#(hookhail status --line)'")]
pub struct Args {
    /// Print a JSON object
    #[arg(long, conflicts_with = "line")]
    json: bool,
    /// Print one short line, or nothing, for a tmux or Claude Code status line
    #[arg(long)]
    line: bool,
}

#[derive(Serialize)]
struct Muted {
    project: Option<String>,
    until: Option<Timestamp>,
}

#[derive(Serialize)]
struct Overview {
    sessions: Vec<LiveSession>,
    outbox: Vec<Pending>,
    failing: Vec<String>,
    muted: Vec<Muted>,
    /// `hookhail away` is in force.
    away: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let (store, now) = (actions::open_store(env), clock::now());
    // A courier that was killed would otherwise wait for the next hook, and a blocked session runs none.
    alerts::resume_all(&store, None);
    let muted = |(project, until): (Option<&std::path::Path>, _)| Muted {
        project: project.map(|path| path.to_string_lossy().into()),
        until,
    };
    let overview = Overview {
        sessions: live_sessions(&store, now),
        outbox: if args.line { Vec::new() } else { pending(&store) },
        failing: store.failures().failing(now).map(|report| report.text.clone()).collect(),
        muted: store.mute(now).active(now).map(muted).collect(),
        away: store.away().is_declared(now),
    };
    if args.json {
        ui::json(&overview)?;
    } else if args.line {
        ui::say(overview.line(now));
    } else {
        overview.print(now);
    }
    Ok(true)
}

fn row(live: &LiveSession, now: Timestamp) -> Vec<String> {
    let state = match live.state {
        Need::Waiting => ui::notable("waiting"),
        Need::Failed => ui::bad("failed"),
        Need::Done if live.session.pressing_wait().is_some_and(|wait| wait.notice.asks) => {
            ui::notable("asks")
        }
        Need::Done => ui::good("done"),
        Need::Working => ui::faint("working"),
        Need::Idle => ui::faint("idle"),
    };
    let what = if live.state == Need::Done { "" } else { &live.what };
    let length = format_length(now.since(live.since));
    // A session with no name of its own is named after its pane.
    let pane = live.pane.as_deref().filter(|pane| *pane != live.name).unwrap_or_default();
    vec![
        state,
        length,
        ui::strong(&live.session.origin.place()),
        if live.session.origin.is_named { String::new() } else { live.name.clone() },
        ui::faint(pane),
        if live.task.is_empty() { String::new() } else { ui::faint(&format!("“{}”", live.task)) },
        join([what, &live.detail], ": "),
    ]
}

/// One row for each alert, however many channels it is on its way to.
fn print_outbox(outbox: &[Pending]) {
    let mut alerts: Vec<Vec<&Pending>> = Vec::new();
    let mut positions = HashMap::new();
    for delivery in outbox {
        let position = *positions.entry(&delivery.alert_id).or_insert(alerts.len());
        if position == alerts.len() {
            alerts.push(Vec::new());
        }
        alerts[position].push(delivery);
    }
    ui::say(format!("\n{}", ui::strong(&format!("Outbox: {}", ui::counting(alerts.len(), "alert")))));
    let mut rows = Vec::new();
    for deliveries in alerts.iter().take(MAX_OUTBOX_ROWS) {
        let Pending { title, session, .. } = deliveries[0];
        rows.push(vec![format!("  {}", one_line(title)), one_line(session), summary(deliveries)]);
    }
    ui::table(&rows);
    if alerts.len() > MAX_OUTBOX_ROWS {
        ui::say(format!("  and {} more", alerts.len() - MAX_OUTBOX_ROWS));
    }
}

/// `held for phone, slack (quiet hours); queued for team`
fn summary(deliveries: &[&Pending]) -> String {
    let mut groups: Vec<(&Pending, Vec<&str>)> = Vec::new();
    for delivery in deliveries {
        let is_alike = |first: &Pending| first.state == delivery.state && first.reason == delivery.reason;
        match groups.iter_mut().find(|(first, _)| is_alike(first)) {
            Some((_, channels)) => channels.push(&delivery.channel),
            None => groups.push((delivery, vec![&delivery.channel])),
        }
    }
    let mut parts = Vec::new();
    for (first, channels) in groups {
        let mut part = format!("{} for {}", ui::notable(&first.state.word()), one_line(&channels.join(", ")));
        if !first.reason.is_empty() {
            part += &format!(" ({})", one_line(&first.reason));
        }
        parts.push(part);
    }
    parts.join("; ")
}

impl Overview {
    fn line(&self, now: Timestamp) -> String {
        let count = |need, word| match self.sessions.iter().filter(|live| live.state == need).count() {
            0 => String::new(),
            count => format!("{count} {word}"),
        };
        let first = self.sessions.first().filter(|live| live.state == Need::Waiting);
        let first = first
            .map(|live| format!("{} {}", live.session.origin.place(), format_length(now.since(live.since))));
        // tmux reads `#[` and `#(` in a status line as its own, and a branch can be named so.
        let waiting = join(
            [count(Need::Waiting, "waiting").as_str(), &first.unwrap_or_default().replace('#', "＃")],
            ": ",
        );
        let failing = if self.failing.is_empty() { "" } else { "alerts failing" };
        let muted = if self.muted.is_empty() { "" } else { "muted" };
        join(
            [waiting.as_str(), &count(Need::Failed, "failed"), &count(Need::Done, "done"), failing, muted],
            " · ",
        )
    }

    fn print(&self, now: Timestamp) {
        if self.sessions.is_empty() {
            ui::say("No live sessions.");
        }
        ui::table(&self.sessions.iter().map(|live| row(live, now)).collect::<Vec<_>>());
        if !self.outbox.is_empty() {
            print_outbox(&self.outbox);
        }
        if !self.failing.is_empty() {
            ui::say(format!("\n{}", ui::bad("Failing")));
            self.failing.iter().for_each(|text| ui::say(format!("  {}", one_line(text))));
        }
        if self.away {
            ui::say(format!("\n{} alerts go out at once, until `hookhail back`", ui::notable("Away:")));
        }
        for Muted { project, until } in &self.muted {
            let until = until
                .map_or("`hookhail unmute`".into(), |until| clock::time_of_day(until, now, &clock::zone()));
            ui::say(format!(
                "\n{} {} until {until}",
                ui::notable("Muted:"),
                one_line(project.as_deref().unwrap_or("all projects"))
            ));
        }
    }
}
