//! The times when a hook does wait: for delivery when no session will stay around, and for an answer.

use std::thread::sleep;
use std::time::{Duration, Instant};

use hookhail_config::{Environment, Places};

use crate::claude::Decision;
use crate::clock;
use crate::courier::{Handover, Stage, resume_all};
use crate::state::{Entry, JobName, Outcome, Record, State, session_key};

pub const BY_HAND_PATIENCE: Duration = Duration::from_secs(5);
const DELIVERY_POLL: Duration = Duration::from_millis(3);
const ANSWER_POLL: Duration = Duration::from_millis(200);
const STILL_TRYING: &str = "the server has not answered yet. It keeps trying; `hookhail log` will tell.";

/// A request that went out with buttons.
pub struct Asked {
    pub wait: u64,
    pub alert_id: String,
    /// What each button tells Claude Code.
    pub decisions: Vec<Decision>,
}

pub fn wait_until(patience: Duration, mut is_over: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_over() && start.elapsed() < patience {
        sleep(DELIVERY_POLL);
    }
}

/// Returns once these jobs' alerts are out, held or given up, or when `patience` ends.
pub fn until_delivered(
    state: &State,
    handover: &Handover,
    is_awaited: impl Fn(&JobName) -> bool,
    patience: Duration,
) {
    if let Handover::Unstored(_) = handover {
        // With no state there is no telling, so the courier gets the time that most deliveries need.
        return sleep(patience.min(Duration::from_secs(1)));
    }
    wait_until(patience, || {
        !state
            .job_names()
            .filter(&is_awaited)
            .any(|name| state.job(&name).is_ok_and(|job| job.is_under_way()))
    });
}

/// `claude -p` does not wait for its StopFailure hook, which says more than "ended unexpectedly".
pub(super) fn for_a_last_failure(env: &Environment, session_id: &str) {
    let (state, key) = (State::at(Places::find(env).state_dir), session_key(session_id));
    wait_until(Duration::from_millis(100), || state.session(&key).is_none_or(|session| !session.working));
}

/// Each channel's latest word on this alert.
pub fn outcomes_of(state: &State, record: &Record) -> Vec<Entry> {
    let since = state.history().take_while(|step| step.at + clock::SECOND >= record.at);
    let steps: Vec<_> = since.filter(|step| step.id == record.id).flat_map(|step| step.channels).collect();
    let latest = record
        .channels
        .iter()
        .map(|first| steps.iter().find(|step| step.channel == first.channel).unwrap_or(first));
    let settle = |entry: &Entry| match entry.outcome {
        // Steps that were never recorded mean a state folder that cannot be written, which is told apart.
        Outcome::Queued if !steps.is_empty() => Entry::new(&entry.channel, Outcome::Retrying, STILL_TRYING),
        _ => entry.clone(),
    };
    latest.map(settle).collect()
}

/// What failed in this session, and what is still not out.
pub(super) fn troubles_of_session(state: &State, key: &str) -> Vec<String> {
    // Taken from a copy: only an interactive session counts as having shown a failure.
    let mut troubles = state.failures().take_unshown(key, false, clock::now());
    let jobs = state.job_names().filter(|name| name.session == key).filter_map(|name| state.job(&name).ok());
    for delivery in jobs
        .flat_map(|job| job.deliveries)
        .filter(|delivery| delivery.stage == Stage::Unsent && delivery.hold.is_none())
    {
        let channel = format!("{}: ", delivery.target.channel);
        if !troubles.iter().any(|trouble| trouble.starts_with(&channel)) {
            troubles.push(channel + delivery.retry.as_ref().map_or(STILL_TRYING, |retry| &retry.cause));
        }
    }
    troubles
}

/// The decision from the phone. Anything else, from the terminal's own answer to an error, gives none.
pub(super) fn for_answer(state: &State, key: &str, asked: Asked) -> Option<Decision> {
    let path = state.session_path(key);
    let mut last_size = 0;
    for round in 0u64.. {
        sleep(ANSWER_POLL);
        let (size, looks_around) = (path.metadata().ok()?.len(), round % 10 == 9);
        if std::mem::replace(&mut last_size, size) == size && !looks_around {
            continue;
        }
        // Before the session is read: the job ends only after its answer has been stored.
        let has_courier_work = !looks_around || state.job_names().any(|name| name.alert_id == asked.alert_id);
        let session = state.session(key)?;
        let wait = session.waits.iter().find(|wait| wait.id == asked.wait)?;
        if let Some(choice) = wait.offering.as_ref()?.chosen {
            return asked.decisions.into_iter().nth(choice);
        }
        if wait.closed.is_some() || session.ended.is_some() || !has_courier_work {
            break;
        }
        if looks_around {
            resume_all(state, "");
        }
    }
    None
}
