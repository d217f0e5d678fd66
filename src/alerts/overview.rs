//! What each live session needs, and what the outbox still holds.

use std::cmp::Reverse;

use hookhail_channels::text::{Limit, cut, one_line};
use hookhail_channels::{Kind, Urgency};
use serde::Serialize;

use crate::agents;
use crate::focus::Pane;
use crate::model::{Activity, Job, Outcome, Purpose, Role, Session, Stage, Timestamp};
use crate::store::Store;

const DETAIL_CHARS: usize = 60;

/// In the order in which sessions need the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    Waiting,
    Failed,
    Done,
    Working,
    Idle,
}

#[derive(Serialize)]
pub struct LiveSession {
    pub session_id: String,
    pub name: String,
    pub agent: String,
    /// The first words of its prompt.
    pub task: String,
    pub project: String,
    pub branch: String,
    /// Such as `tmux %3`, where its terminal tells panes apart.
    pub pane: Option<String>,
    pub state: Need,
    pub since: Timestamp,
    /// The kind of its wait, and that wait in words.
    pub kind: Option<Kind>,
    pub what: String,
    pub detail: String,
    #[serde(skip)]
    urgency: Urgency,
    #[serde(skip)]
    pub session: Session,
}

/// The session that needs the user most comes first.
pub fn live_sessions(store: &Store, now: Timestamp) -> Vec<LiveSession> {
    let mut sessions = Vec::new();
    for mut session in store.sessions() {
        let status = agents::catch_up(&mut session, now);
        if !session.is_live(now) || status.as_ref().is_some_and(|status| status.is_spare) {
            continue;
        }
        let live = LiveSession::of(session, status.map(|status| status.activity));
        // A child's parent stands for it, unless the child itself needs the user.
        if live.session.role() != Role::Child || live.state < Need::Done {
            sessions.push(live);
        }
    }
    sessions.sort_by_key(|live| (live.state, Reverse(live.urgency), live.since));
    sessions
}

impl LiveSession {
    fn of(session: Session, activity: Option<Activity>) -> Self {
        let wait =
            session.pressing_wait().filter(|wait| wait.is_dialog() || session.is_idle_after(wait, activity));
        let state = match (wait, activity) {
            (Some(wait), _) if wait.is_dialog() => Need::Waiting,
            (_, Some(Activity::Waiting)) => Need::Waiting,
            (Some(wait), _) if wait.notice.kind == Kind::Failed => Need::Failed,
            (Some(_), _) => Need::Done,
            (None, Some(Activity::Busy)) => Need::Working,
            (None, None) if session.turn.is_running || session.pressing_wait().is_some() => Need::Working,
            (None, _) => Need::Idle,
        };
        let since = match (wait, session.turn.started_at) {
            (Some(wait), _) => wait.opened_at,
            (None, Some(started_at)) if state == Need::Working => started_at,
            (None, _) => session.updated_at,
        };
        let notice = wait.map(|wait| wait.notice.clone()).unwrap_or_default();
        // A command says more than its description, in the little room that there is.
        let detail = match notice.passages.iter().find(|passage| passage.is_code()) {
            Some(command) if notice.kind == Kind::Permission => one_line(&command.text()),
            _ => notice.summary(10 * DETAIL_CHARS),
        };
        Self {
            session_id: session.origin.session_id.clone(),
            name: session.origin.session.clone(),
            agent: session.origin.agent_name().into(),
            task: session.origin.task.clone(),
            project: session.origin.project.clone(),
            branch: session.origin.branch.clone(),
            pane: Pane::of(&session).label(),
            state,
            since,
            kind: wait.map(|wait| wait.notice.kind),
            detail: cut(&detail, Limit::Chars(DETAIL_CHARS)),
            what: notice.what,
            urgency: notice.urgency,
            session,
        }
    }
}

/// A delivery that has not gone out.
#[derive(Serialize)]
pub struct Pending {
    /// The deliveries of one alert share it. It is the `id` in `log --json`.
    pub alert_id: String,
    pub channel: String,
    pub title: String,
    pub session: String,
    pub since: Timestamp,
    pub state: Outcome,
    pub reason: String,
}

/// The oldest comes first.
pub fn pending(store: &Store) -> Vec<Pending> {
    let mut pending = Vec::new();
    let deliveries_of = |job: Job| job.deliveries.into_iter().map(move |delivery| (job.id.clone(), delivery));
    for (job_id, delivery) in store.jobs(|_| true).flat_map(deliveries_of) {
        if delivery.stage != Stage::Unsent {
            continue;
        }
        let since = delivery.raised_at();
        let (state, reason) = match (delivery.hold, delivery.retry) {
            (Some(_), _) if delivery.purpose == Purpose::Reminder => (Outcome::Held, "a reminder".into()),
            (Some(hold), _) => (Outcome::Held, hold.to_string()),
            (None, Some(retry)) => (Outcome::Retrying, retry.cause),
            (None, None) => (Outcome::Queued, String::new()),
        };
        pending.push(Pending {
            alert_id: job_id.0,
            channel: delivery.target.channel,
            title: delivery.alert.title,
            session: delivery.alert.origin.session,
            since,
            state,
            reason,
        });
    }
    pending.sort_by_key(|pending| pending.since);
    pending
}
