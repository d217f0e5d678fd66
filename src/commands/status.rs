//! `status`: which sessions wait for you, since when and for what, and what is held or failing.

use std::cmp::Reverse;

use anyhow::Result;
use hookhail_channels::text::{Limit, cut, join, one_line};
use hookhail_channels::{Kind, Urgency};
use hookhail_config::Environment;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::claude::{Activity, Status};
use crate::clock::{self, Millis};
use crate::courier::{Role, Stage};
use crate::session::Session;
use crate::state::State;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON object
    #[arg(long, conflicts_with = "line")]
    json: bool,
    /// Print one short line, or nothing, for a tmux or Claude Code status line
    #[arg(long)]
    line: bool,
}

/// In the order in which sessions need the user.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Waiting,
    Failed,
    Done,
    Working,
    Idle,
}

#[derive(Serialize)]
pub struct Live {
    pub session_id: String,
    pub name: String,
    pub project: String,
    pub branch: String,
    pub state: Need,
    pub since: Millis,
    /// The kind of its wait, and that wait in words.
    pub kind: Option<Kind>,
    pub what: String,
    pub detail: String,
    #[serde(skip)]
    urgency: Urgency,
    #[serde(skip)]
    pub session: Session,
}

#[derive(Serialize)]
pub struct Pending {
    pub channel: String,
    title: String,
    pub since: Millis,
    /// `held`, `retrying` or `queued`.
    pub state: &'static str,
    pub reason: String,
}

#[derive(Serialize)]
struct Muted {
    project: Option<String>,
    until: Option<Millis>,
}

#[derive(Serialize)]
struct Overview {
    sessions: Vec<Live>,
    outbox: Vec<Pending>,
    failing: Vec<String>,
    muted: Vec<Muted>,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let (state, now) = (super::state(env), clock::now());
    let muted = |(project, until): (Option<&std::path::Path>, _)| Muted {
        project: project.map(|path| path.to_string_lossy().into()),
        until,
    };
    let overview = Overview {
        sessions: live_sessions(&state, now),
        outbox: if args.line { Vec::new() } else { pending(&state) },
        failing: state.failures().failing(now).map(|report| report.text.clone()).collect(),
        muted: state.mute().active(now).map(muted).collect(),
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

/// The session that needs the user most comes first.
pub fn live_sessions(state: &State, now: Millis) -> Vec<Live> {
    let live = state.sessions(now).filter(|(_, session, _)| session.is_live(now));
    let mut live: Vec<_> = live.map(|(_, session, status)| Live::of(session, status)).collect();
    live.sort_by_key(|live| (live.state, Reverse(live.urgency), live.since));
    live
}

impl Live {
    fn of(session: Session, status: Option<Status>) -> Self {
        let activity = status.as_ref().map(|status| status.activity);
        let wait =
            session.pressing_wait().filter(|wait| wait.is_dialog() || session.is_idle_after(wait, activity));
        let state = match (wait.map(|wait| wait.notice.kind), activity) {
            (Some(kind), _) if kind.is_dialog() => Need::Waiting,
            (_, Some(Activity::Waiting)) => Need::Waiting,
            (Some(Kind::Failed), _) => Need::Failed,
            (Some(_), _) => Need::Done,
            (None, Some(Activity::Busy)) => Need::Working,
            (None, None) if session.working || session.pressing_wait().is_some() => Need::Working,
            (None, _) => Need::Idle,
        };
        let began = session.turn_started.filter(|_| state == Need::Working).unwrap_or(session.updated_at);
        let notice = wait.map(|wait| wait.notice.clone()).unwrap_or_default();
        Self {
            session_id: session.origin.session_id.clone(),
            name: session.origin.session.clone(),
            project: session.origin.project.clone(),
            branch: session.origin.branch.clone(),
            state,
            since: wait.map_or(began, |wait| wait.opened_at),
            kind: wait.map(|wait| wait.notice.kind),
            detail: cut(
                &one_line(if notice.code.is_empty() { &notice.body } else { &notice.code }),
                Limit::Chars(60),
            ),
            what: notice.what,
            urgency: notice.urgency,
            session,
        }
    }

    fn row(&self, now: Millis) -> Vec<String> {
        let state = match self.state {
            Need::Waiting => ui::notable("waiting"),
            Need::Failed => ui::bad("failed"),
            Need::Done => ui::good("done"),
            Need::Working => ui::faint("working"),
            Need::Idle => ui::faint("idle"),
        };
        let what = if self.state == Need::Done { "" } else { &self.what };
        let length = clock::length(now.saturating_sub(self.since));
        vec![
            state,
            length,
            ui::strong(&self.session.origin.place()),
            self.name.clone(),
            join([what, &self.detail], ": "),
        ]
    }
}

pub fn pending(state: &State) -> Vec<Pending> {
    let deliveries =
        state.job_names().filter_map(|name| state.job(&name).ok()).flat_map(|job| job.deliveries);
    let unsent = deliveries.filter(|delivery| delivery.stage == Stage::Unsent);
    let mut pending: Vec<_> = unsent
        .map(|delivery| {
            let (state, reason) = match (delivery.hold, delivery.retry) {
                (Some(_), _) if delivery.role == Role::Reminder => ("held", "a reminder".into()),
                (Some(hold), _) => ("held", hold.to_string()),
                (None, Some(retry)) => ("retrying", retry.cause),
                (None, None) => ("queued", String::new()),
            };
            Pending {
                channel: delivery.target.channel,
                title: delivery.alert.title,
                since: delivery.alert.raised_at,
                state,
                reason,
            }
        })
        .collect();
    pending.sort_by_key(|pending| pending.since);
    pending
}

impl Overview {
    fn line(&self, now: Millis) -> String {
        let count = |need, word| match self.sessions.iter().filter(|live| live.state == need).count() {
            0 => String::new(),
            count => format!("{count} {word}"),
        };
        let first = self.sessions.first().filter(|live| live.state == Need::Waiting);
        let first = first.map(|live| {
            format!("{} {}", live.session.origin.place(), clock::length(now.saturating_sub(live.since)))
        });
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

    fn print(&self, now: Millis) {
        const MAX_PENDING_ROWS: usize = 20;
        if self.sessions.is_empty() {
            ui::say("No live sessions.");
        }
        ui::table(&self.sessions.iter().map(|live| live.row(now)).collect::<Vec<_>>());
        if !self.outbox.is_empty() {
            ui::say(format!("\n{}", ui::strong(&format!("Outbox: {}", self.outbox.len()))));
            let row = |one: &Pending| {
                vec![
                    format!("  {}", one.channel),
                    ui::notable(one.state),
                    one.title.clone(),
                    one.reason.clone(),
                ]
            };
            ui::table(&self.outbox.iter().take(MAX_PENDING_ROWS).map(row).collect::<Vec<_>>());
        }
        if !self.failing.is_empty() {
            ui::say(format!("\n{}", ui::bad("Failing")));
            self.failing.iter().for_each(|text| ui::say(format!("  {}", one_line(text))));
        }
        for Muted { project, until } in &self.muted {
            let until = until.map_or("`hookhail unmute`".into(), |until| {
                clock::time_of_day(until, now, &TimeZone::system())
            });
            ui::say(format!(
                "\n{} {} until {until}",
                ui::notable("Muted:"),
                one_line(project.as_deref().unwrap_or("all projects"))
            ));
        }
    }
}
