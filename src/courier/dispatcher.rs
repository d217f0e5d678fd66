//! Decides what to put on the network next. It does no sending itself and takes `now`, so that tests
//! can run it on a simulated clock.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::sync::Arc;

use hookhail_channels::{Alert, Connection, Failure, Reach, Receipt, Urgency};
use hookhail_config::Approvals;
use jiff::tz::TimeZone;

use super::fold::{SHORTEST_LINE, fold};
use super::retry::Retry;
use super::schedule::{Situation, Step};
use super::watch::Watch;
use super::{Delivery, Hold, Job, Role, Stage};
use crate::clock::{self, MINUTE, Millis};
use crate::session::Session;
use crate::state::{JobName, Mute, Outcome, State};

const MAX_DELIVERIES: usize = 10_000;
/// A backlog longer than this is folded even if the service has not complained.
const FOLD_ABOVE: usize = 10;
const FOLD_AFTER_LIMIT_FOR: Millis = MINUTE;
const SETTLE_TICK: Millis = 25;
const TICK: Millis = 500;

/// A delivery's job, and its place in it.
pub type Place = (JobName, usize);

/// One request to one destination.
pub struct Errand {
    pub channel: String,
    pub connection: Arc<Connection>,
    pub alert: Alert,
    pub task: Task,
    /// For the desktop: the session, whose pane may have the focus and which a click leads to.
    pub session: Option<Session>,
    pub(super) lane: String,
    pub(super) members: Vec<Place>,
}

pub enum Task {
    Send,
    Withdraw { receipt: Receipt, outcome: &'static str },
}

/// A destination. It has one request under way at a time, and never waits for another.
#[derive(Default)]
pub(super) struct Lane {
    connection: Option<Arc<Connection>>,
    pub busy: bool,
    pub pause: Option<Retry>,
    pub limited_at: Option<Millis>,
}

#[derive(Default)]
struct Ready {
    sends: Vec<Place>,
    withdrawals: Vec<(Place, &'static str)>,
}

pub struct Dispatcher {
    pub(super) state: State,
    pub(super) context: String,
    pub(super) jobs: BTreeMap<JobName, Job>,
    pub(super) lanes: HashMap<String, Lane>,
    pub(super) in_flight: HashSet<Place>,
    pub(super) changed: BTreeSet<JobName>,
    /// Finished or unreadable jobs, whose files must not be taken in again. A removal can fail, and on
    /// Windows a removed file stays for as long as anyone reads it.
    pub(super) done_with: HashSet<JobName>,
    pub(super) watch: Watch,
    mute: Mute,
    approvals: Approvals,
    zone: LazyCell<TimeZone, Box<dyn FnOnce() -> TimeZone>>,
    next_step_in: Millis,
}

impl Dispatcher {
    /// `zone` is called only if local time is needed.
    pub fn new(state: State, context: &str, zone: impl FnOnce() -> TimeZone + 'static) -> Self {
        Self {
            state,
            context: context.into(),
            jobs: BTreeMap::new(),
            lanes: HashMap::new(),
            in_flight: HashSet::new(),
            changed: BTreeSet::new(),
            done_with: HashSet::new(),
            watch: Watch::default(),
            mute: Mute::default(),
            approvals: Approvals::default(),
            zone: LazyCell::new(Box::new(zone)),
            next_step_in: TICK,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn next_step_in(&self) -> Millis {
        self.next_step_in
    }

    pub(super) fn unseen_jobs(&self) -> impl Iterator<Item = JobName> {
        let is_unseen = |name: &JobName| !self.jobs.contains_key(name) && !self.done_with.contains(name);
        self.state.job_names().filter(move |name| name.context == self.context && is_unseen(name))
    }

    /// Takes in what hooks have put into the outbox, and what `trust --revoke` has taken back.
    pub fn collect(&mut self, now: Millis) {
        let names: Vec<_> = self.unseen_jobs().collect();
        self.approvals = self.state.approvals();
        for name in &names {
            match self.state.job(name) {
                Ok(job) => self.adopt(name.clone(), job),
                Err(error) if error.kind() == ErrorKind::InvalidData => self.discard_damaged(name, now),
                Err(_) => drop(self.done_with.insert(name.clone())),
            }
        }
        if !names.is_empty() {
            self.shed(now);
        }
    }

    /// Lets go of the jobs whose files are gone, so that removing the outbox empties it.
    pub(super) fn forget_removed(&mut self) {
        let stored: HashSet<_> = self.state.job_names().collect();
        self.done_with.retain(|name| stored.contains(name));
        let is_busy = |name: &JobName| self.in_flight.iter().any(|place| place.0 == *name);
        self.jobs.retain(|name, _| name.context != self.context || stored.contains(name) || is_busy(name));
    }

    pub(super) fn adopt(&mut self, name: JobName, job: Job) {
        for delivery in &job.deliveries {
            let lane = self.lanes.entry(delivery.target.id.clone()).or_default();
            // A delay that the service asked an earlier courier for still holds.
            if let Some(retry) = delivery.retry.as_ref().filter(|retry| retry.asked) {
                (lane.pause, lane.limited_at) = (Some(retry.clone()), Some(retry.failed_at));
            }
        }
        if job.is_finished() {
            self.changed.insert(name.clone());
        }
        self.jobs.insert(name, job);
    }

    fn places(&self) -> impl Iterator<Item = (Place, &Delivery)> {
        let deliveries = self
            .jobs
            .iter()
            .flat_map(|(name, job)| job.deliveries.iter().enumerate().map(move |found| (name, found)));
        deliveries
            .filter(|(_, (_, delivery))| !matches!(delivery.stage, Stage::Finished { .. }))
            .map(|(name, (index, delivery))| ((name.clone(), index), delivery))
            .filter(|(place, _)| !self.in_flight.contains(place))
    }

    /// Keeps the outbox within its limit, at the cost of the least urgent and then the oldest.
    fn shed(&mut self, now: Millis) {
        let mut pending: Vec<_> =
            self.places().map(|(place, delivery)| (delivery.alert.urgency, place)).collect();
        let excess = pending.len().saturating_sub(MAX_DELIVERIES);
        if excess > 0 {
            pending.sort();
            let failure = Failure::rejected(
                "the outbox is full, so its least urgent alerts were dropped",
                "Run `hookhail doctor`",
            );
            pending
                .iter()
                .take(excess)
                .for_each(|(_, place)| self.give_up(place, Outcome::Expired, &failure, now));
        }
    }

    pub(super) fn delivery(&self, (name, index): &Place) -> &Delivery {
        &self.jobs[name].deliveries[*index]
    }

    pub(super) fn situation(&self, place: &Place, now: Millis) -> Situation<'_> {
        let job = &self.jobs[&place.0];
        let (session, activity) = self.watch.session(&place.0.session);
        let Delivery { timing, target, alert, .. } = self.delivery(place);
        let quiet_hours = timing.quiet_hours;
        Situation {
            job,
            session,
            activity,
            sign_of_life: self.watch.sign_of_life,
            muted: self.mute.covers(&job.project_dir, now),
            revoked: self.approvals.was_revoked_since(&target.id, alert.raised_at),
            minute_of_day: quiet_hours.map_or(0, |_| clock::minute_of_day(now, &self.zone)),
            now,
        }
    }

    fn decide(&mut self, place: &Place, now: Millis) -> Step {
        let step = self.situation(place, now).step(self.delivery(place));
        // A later sign of life can only hold it back, so the search is needed only before sending.
        let may_hold = step == Step::Send && self.delivery(place).timing.grace > 0;
        if may_hold && self.watch.look_for_user(&self.state, now) {
            return self.situation(place, now).step(self.delivery(place));
        }
        step
    }

    /// Moves every delivery on, and gives the requests to start now.
    pub fn step(&mut self, now: Millis) -> Vec<Errand> {
        self.watch.refresh(&self.state, self.jobs.keys().map(|name| name.session.as_str()), now);
        let places: Vec<_> = self.places().map(|(place, _)| place).collect();
        if places.iter().any(|place| self.delivery(place).stage == Stage::Unsent) {
            self.mute = self.state.mute();
        }
        self.next_step_in = TICK;
        let mut ready: BTreeMap<String, Ready> = BTreeMap::new();
        for place in places {
            let lane = self.delivery(&place).target.id.clone();
            match self.decide(&place, now) {
                Step::Settle => self.next_step_in = SETTLE_TICK,
                Step::Hold(hold) => self.hold(&place, Some(hold), now),
                Step::Cancel(reason) => self.cancel(&place, reason, now),
                Step::Watch => {}
                Step::Finish => self.edit(&place).stage = Stage::Finished { failed: false },
                Step::Withdraw(outcome) => ready.entry(lane).or_default().withdrawals.push((place, outcome)),
                Step::Send => {
                    self.hold(&place, None, now);
                    ready.entry(lane).or_default().sends.push(place);
                }
            }
        }
        let errands = ready.into_iter().filter_map(|(lane, ready)| self.errand(lane, ready, now)).collect();
        self.store();
        errands
    }

    /// Whether `retry` is over. If not, the next step comes no later than its end.
    fn is_due(&mut self, retry: Option<Retry>, now: Millis) -> bool {
        let Some(retry) = retry.filter(|retry| !retry.is_due(now)) else { return true };
        self.next_step_in = self.next_step_in.min((retry.failed_at + retry.delay).saturating_sub(now).max(1));
        false
    }

    fn errand(&mut self, lane: String, ready: Ready, now: Millis) -> Option<Errand> {
        let Lane { busy, pause, limited_at, .. } = self.lanes.entry(lane.clone()).or_default();
        let (busy, pause) = (*busy, pause.clone());
        let is_limited = limited_at.is_some_and(|at| now.abs_diff(at) < FOLD_AFTER_LIMIT_FOR);
        if busy || !self.is_due(pause, now) {
            return None;
        }
        // Order holds within a session, so a delivery that must wait keeps that session's later ones back.
        let (mut stalled, mut sends) = (HashSet::new(), Vec::new());
        for place in ready.sends {
            if !stalled.contains(&place.0.session) && self.is_due(self.delivery(&place).retry.clone(), now) {
                sends.push(place);
            } else {
                stalled.insert(place.0.session);
            }
        }
        let (members, alert, task) = if sends.is_empty() {
            let mut withdrawals = ready.withdrawals.into_iter();
            let (place, outcome) =
                withdrawals.find(|(place, _)| self.is_due(self.delivery(place).retry.clone(), now))?;
            let Delivery { stage: Stage::Sent { receipt, .. }, alert, .. } = self.delivery(&place).clone()
            else {
                return None;
            };
            (vec![place], alert, Task::Withdraw { receipt, outcome })
        } else {
            let (members, alert) = self.message(sends, is_limited, now);
            (members, alert, Task::Send)
        };
        let channel = self.delivery(&members[0]).target.channel.clone();
        let connection = self
            .connection(&members[0])
            .map_err(|failure| self.give_up(&members[0], Outcome::Rejected, &failure, now))
            .ok()?;
        let is_own = connection.spec.reach == Reach::Desktop
            && members.len() == 1
            && self.delivery(&members[0]).role != Role::Announcement;
        let session = self.watch.session(&members[0].0.session).0.filter(|_| is_own).cloned();
        self.in_flight.extend(members.iter().cloned());
        self.lanes.entry(lane.clone()).or_default().busy = true;
        Some(Errand { channel, connection, alert, task, session, lane, members })
    }

    /// The next message for one destination: a catch-up, a folded backlog, or a single alert.
    fn message(&self, mut sends: Vec<Place>, is_limited: bool, now: Millis) -> (Vec<Place>, Alert) {
        let mut urgency_of: HashMap<String, Urgency> = HashMap::new();
        for place in &sends {
            let urgency = urgency_of.entry(place.0.session.clone()).or_insert(Urgency::Low);
            *urgency = self.delivery(place).alert.urgency.max(*urgency);
        }
        sends.sort_by_key(|place| Reverse(urgency_of[&place.0.session]));
        let current = |place: &Place| {
            self.situation(place, now)
                .current_alert(self.delivery(place), |time| clock::time_of_day(time, now, &self.zone))
        };
        let first = self.delivery(&sends[0]);
        let spec = first.target.spec().filter(|spec| spec.folds);
        // Buttons and a danger mark would be lost in a list.
        let stands_alone = |delivery: &Delivery| {
            delivery.role != Role::CatchUp
                && (delivery.alert.offer.is_some() || delivery.alert.urgency == Urgency::Critical)
        };
        let kept_by: Option<Hold> = first.kept_by;
        let belongs = |place: &&Place| {
            !stands_alone(self.delivery(place)) && self.delivery(place).kept_by.is_some() == kept_by.is_some()
        };
        let group: Vec<_> = sends
            .iter()
            .filter(belongs)
            .take(spec.map_or(0, |spec| spec.body_room / SHORTEST_LINE))
            .cloned()
            .collect();
        let is_crowd = group.len() > if kept_by.is_some() || is_limited { 1 } else { FOLD_ABOVE };
        match spec.filter(|_| !stands_alone(first) && (is_crowd || first.role == Role::CatchUp)) {
            Some(spec) => {
                let (digest, count) =
                    fold(&group.iter().map(current).collect::<Vec<_>>(), kept_by, spec.body_room);
                (group[..count].to_vec(), digest)
            }
            None => (sends[..1].to_vec(), current(&sends[0])),
        }
    }

    /// One for each destination, as it keeps streams and desktop handles open.
    fn connection(&mut self, place: &Place) -> Result<Arc<Connection>, Failure> {
        let target = self.delivery(place).target.clone();
        let lane = self.lanes.entry(target.id.clone()).or_default();
        if lane.connection.is_none() {
            let refuse =
                |_| Failure::rejected("this version cannot use the stored settings", "Run `hookhail doctor`");
            lane.connection = Some(Arc::new(target.connect().map_err(refuse)?));
        }
        Ok(lane.connection.clone().expect("it was set above"))
    }

    /// The destinations that show buttons now, each with the time from which a press counts.
    pub(super) fn offers(&mut self) -> Vec<(String, Arc<Connection>, Millis)> {
        let mut earliest: BTreeMap<String, Place> = BTreeMap::new();
        for (name, job) in &self.jobs {
            for (index, delivery) in job.deliveries.iter().enumerate() {
                if delivery.alert.offer.is_some()
                    && matches!(delivery.stage, Stage::Sent { .. } | Stage::Lingering { .. })
                {
                    earliest.entry(delivery.target.id.clone()).or_insert((name.clone(), index));
                }
            }
        }
        let offers = earliest.into_values().filter_map(|place| {
            let connection = self.connection(&place).ok()?;
            Some((
                self.delivery(&place).target.channel.clone(),
                connection,
                self.delivery(&place).alert.raised_at,
            ))
        });
        offers.collect()
    }
}
