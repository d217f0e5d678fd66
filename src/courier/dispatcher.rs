//! Decides what to put on the network next. It does no sending itself and takes `now`, so that tests
//! can run it on a simulated clock.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use hookhail_channels::{Alert, Connection, Failure, Reach, Receipt};
use hookhail_config::Approvals;
use jiff::tz::TimeZone;

use super::schedule::{Situation, Step};
use super::watch::Watch;
use crate::clock;
use crate::model::time::MINUTE;
use crate::model::{
    ContextId, Delivery, DestinationId, Job, JobName, Outcome, Purpose, Retry, Session, Stage, Timestamp,
};
use crate::store::{Mute, Store};

const MAX_DELIVERIES: usize = 10_000;
const FOLD_AFTER_LIMIT_FOR: Duration = MINUTE;
const SETTLE_TICK: Duration = Duration::from_millis(25);
const TICK: Duration = Duration::from_millis(500);

/// A delivery's job, and its place in it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct DeliveryId {
    pub job: JobName,
    pub index: usize,
}

/// One request to one destination.
pub struct Request {
    pub channel: String,
    pub connection: Arc<Connection>,
    pub alert: Alert,
    pub action: Action,
    /// For the desktop: the session, whose pane may have the focus and which a click leads to.
    pub session: Option<Session>,
    pub(super) destination: DestinationId,
    pub(super) deliveries: Vec<DeliveryId>,
}

pub enum Action {
    Send,
    Withdraw { receipt: Receipt, outcome: &'static str },
}

/// A destination. It has one request under way at a time, and never waits for another.
#[derive(Default)]
pub(super) struct Lane {
    /// Kept, as it holds streams and desktop handles open.
    connection: Option<Arc<Connection>>,
    pub is_busy: bool,
    pub pause: Option<Retry>,
    pub limited_at: Option<Timestamp>,
}

/// What one destination could do now.
#[derive(Default)]
struct Ready {
    sends: Vec<DeliveryId>,
    withdrawals: Vec<(DeliveryId, &'static str)>,
}

/// A destination that shows buttons.
pub(super) struct OpenOffer {
    pub channel: String,
    pub connection: Arc<Connection>,
    /// The time from which a press counts.
    pub since: Timestamp,
}

pub struct Dispatcher {
    pub(super) store: Store,
    pub(super) context: ContextId,
    pub(super) jobs: BTreeMap<JobName, Job>,
    pub(super) lanes: HashMap<DestinationId, Lane>,
    pub(super) in_flight: HashSet<DeliveryId>,
    pub(super) changed: BTreeSet<JobName>,
    /// Finished or unreadable jobs, whose files must not be taken in again. A removal can fail, and on
    /// Windows a removed file stays for as long as anyone reads it.
    pub(super) done_with: HashSet<JobName>,
    pub(super) zone: LazyCell<TimeZone, Box<dyn FnOnce() -> TimeZone>>,
    watch: Watch,
    mute: Mute,
    approvals: Approvals,
    next_step_in: Duration,
}

impl Dispatcher {
    /// `zone` is called only if local time is needed.
    pub fn new(store: Store, context: ContextId, zone: impl FnOnce() -> TimeZone + 'static) -> Self {
        Self {
            store,
            context,
            jobs: BTreeMap::new(),
            lanes: HashMap::new(),
            in_flight: HashSet::new(),
            changed: BTreeSet::new(),
            done_with: HashSet::new(),
            zone: LazyCell::new(Box::new(zone)),
            watch: Watch::default(),
            mute: Mute::default(),
            approvals: Approvals::default(),
            next_step_in: TICK,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn next_step_in(&self) -> Duration {
        self.next_step_in
    }

    pub(super) fn has_new_jobs(&self) -> bool {
        self.store.job_names().any(|name| self.is_new(&name))
    }

    fn is_new(&self, name: &JobName) -> bool {
        name.context == self.context && !self.jobs.contains_key(name) && !self.done_with.contains(name)
    }

    /// Takes in what hooks have put into the outbox, and what `trust --revoke` has taken back.
    pub fn collect(&mut self, now: Timestamp) {
        let stored: HashSet<_> = self.store.job_names().collect();
        self.approvals = self.store.approvals();
        // Letting go of the jobs whose files are gone means that removing the outbox empties it.
        self.done_with.retain(|name| stored.contains(name));
        let is_busy = |name: &JobName| self.in_flight.iter().any(|id| id.job == *name);
        self.jobs.retain(|name, _| name.context != self.context || stored.contains(name) || is_busy(name));

        let new: Vec<_> = stored.into_iter().filter(|name| self.is_new(name)).collect();
        for name in &new {
            match self.store.job(name) {
                Ok(job) => self.adopt(name.clone(), job),
                Err(error) if error.kind() == ErrorKind::InvalidData => self.discard_damaged(name, now),
                Err(_) => drop(self.done_with.insert(name.clone())),
            }
        }
        if !new.is_empty() {
            self.enforce_limit(now);
        }
    }

    pub(super) fn adopt(&mut self, name: JobName, job: Job) {
        for delivery in &job.deliveries {
            // A delay that the service asked an earlier courier for still holds.
            if let Some(retry) = &delivery.retry
                && retry.asked
            {
                let lane = self.lanes.entry(delivery.target.id.clone()).or_default();
                lane.pause = Some(retry.clone());
                lane.limited_at = Some(retry.failed_at);
            }
        }
        if job.is_finished() {
            self.changed.insert(name.clone());
        }
        self.jobs.insert(name, job);
    }

    /// The deliveries that are neither finished nor on the network.
    fn waiting(&self) -> Vec<DeliveryId> {
        let mut waiting = Vec::new();
        for (name, job) in &self.jobs {
            for (index, delivery) in job.deliveries.iter().enumerate() {
                let id = DeliveryId { job: name.clone(), index };
                if !delivery.is_finished() && !self.in_flight.contains(&id) {
                    waiting.push(id);
                }
            }
        }
        waiting
    }

    /// Keeps the outbox within its limit, at the cost of the least urgent and then the oldest.
    fn enforce_limit(&mut self, now: Timestamp) {
        let mut waiting = self.waiting();
        let excess = waiting.len().saturating_sub(MAX_DELIVERIES);
        if excess == 0 {
            return;
        }
        waiting.sort_by_key(|id| self.delivery(id).alert.urgency);
        let failure = Failure::rejected(
            "the outbox is full, so its least urgent alerts were dropped",
            "Run `hookhail doctor`",
        );
        for id in &waiting[..excess] {
            self.give_up(id, Outcome::Expired, &failure, now);
        }
    }

    pub(super) fn delivery(&self, id: &DeliveryId) -> &Delivery {
        &self.jobs[&id.job].deliveries[id.index]
    }

    pub(super) fn situation(&self, id: &DeliveryId, now: Timestamp) -> Situation<'_> {
        let job = &self.jobs[&id.job];
        let delivery = &job.deliveries[id.index];
        let (session, activity) = self.watch.session(&id.job.session);
        let quiet_hours = delivery.timing.quiet_hours;
        Situation {
            delivery,
            job,
            session,
            activity,
            sign_of_life: self.watch.sign_of_life,
            is_muted: self.mute.covers(&job.project_dir, now),
            is_quiet_hours: quiet_hours
                .is_some_and(|hours| hours.contains(clock::minute_of_day(now, &self.zone))),
            is_revoked: self.approvals.was_revoked_since(&delivery.target.id.0, delivery.alert.raised_at),
            now,
        }
    }

    fn decide(&mut self, id: &DeliveryId, now: Timestamp) -> Step {
        let step = self.situation(id, now).step();
        // A later sign of life can only hold it back, so the search is needed only before sending.
        let may_hold = step == Step::Send && !self.delivery(id).timing.grace.is_zero();
        if may_hold && self.watch.look_for_user(&self.store, now) {
            return self.situation(id, now).step();
        }
        step
    }

    /// Moves every delivery on, and gives the requests to start now.
    pub fn step(&mut self, now: Timestamp) -> Vec<Request> {
        self.watch.refresh(&self.store, self.jobs.keys().map(|name| &name.session), now);
        let waiting = self.waiting();
        if waiting.iter().any(|id| self.delivery(id).stage == Stage::Unsent) {
            self.mute = self.store.mute();
        }
        self.next_step_in = TICK;
        let mut ready: BTreeMap<DestinationId, Ready> = BTreeMap::new();
        for id in waiting {
            let destination = self.delivery(&id).target.id.clone();
            match self.decide(&id, now) {
                Step::Settle => self.next_step_in = SETTLE_TICK,
                Step::Hold(hold) => self.hold(&id, Some(hold), now),
                Step::Cancel(reason) => self.cancel(&id, reason, now),
                Step::Watch => {}
                Step::Finish => self.edit(&id).stage = Stage::Finished { failed: false },
                Step::Withdraw(outcome) => {
                    ready.entry(destination).or_default().withdrawals.push((id, outcome))
                }
                Step::Send => {
                    self.hold(&id, None, now);
                    ready.entry(destination).or_default().sends.push(id);
                }
            }
        }
        let mut requests = Vec::new();
        for (destination, ready) in ready {
            requests.extend(self.next_request(destination, ready, now));
        }
        self.store_changes();
        requests
    }

    /// Whether `retry` is over. If not, the next step comes no later than its end.
    fn is_due(&mut self, retry: Option<Retry>, now: Timestamp) -> bool {
        match retry {
            Some(retry) if !retry.is_due(now) => {
                let left = (retry.failed_at + retry.delay).since(now);
                self.next_step_in = self.next_step_in.min(left.max(Duration::from_millis(1)));
                false
            }
            _ => true,
        }
    }

    fn next_request(&mut self, destination: DestinationId, ready: Ready, now: Timestamp) -> Option<Request> {
        let lane = self.lanes.entry(destination.clone()).or_default();
        let is_limited = lane.limited_at.is_some_and(|at| now.distance_to(at) < FOLD_AFTER_LIMIT_FOR);
        let pause = lane.pause.clone();
        if lane.is_busy || !self.is_due(pause, now) {
            return None;
        }
        // Order holds within a session, so a delivery that must wait keeps that session's later ones back.
        let mut stalled = HashSet::new();
        let mut due = Vec::new();
        for id in ready.sends {
            if !stalled.contains(&id.job.session) && self.is_due(self.delivery(&id).retry.clone(), now) {
                due.push(id);
            } else {
                stalled.insert(id.job.session);
            }
        }
        if !due.is_empty() {
            let (deliveries, alert) = self.next_message(due, is_limited, now);
            return self.start(deliveries, alert, Action::Send, now);
        }
        for (id, outcome) in ready.withdrawals {
            if let Delivery { stage: Stage::Sent { receipt, .. }, alert, retry, .. } =
                self.delivery(&id).clone()
                && self.is_due(retry, now)
            {
                return self.start(vec![id], alert, Action::Withdraw { receipt, outcome }, now);
            }
        }
        None
    }

    fn start(
        &mut self,
        deliveries: Vec<DeliveryId>,
        alert: Alert,
        action: Action,
        now: Timestamp,
    ) -> Option<Request> {
        let first = &deliveries[0];
        let connection = match self.connection(first) {
            Ok(connection) => connection,
            Err(failure) => {
                self.give_up(first, Outcome::Rejected, &failure, now);
                return None;
            }
        };
        let Delivery { target, purpose, .. } = self.delivery(first);
        let (channel, destination) = (target.channel.clone(), target.id.clone());
        let leads_to_session = connection.spec.reach == Reach::Desktop
            && deliveries.len() == 1
            && *purpose != Purpose::Announcement;
        let session = if leads_to_session { self.watch.session(&first.job.session).0.cloned() } else { None };
        self.in_flight.extend(deliveries.iter().cloned());
        self.lanes.entry(destination.clone()).or_default().is_busy = true;
        Some(Request { channel, connection, alert, action, session, destination, deliveries })
    }

    fn connection(&mut self, id: &DeliveryId) -> Result<Arc<Connection>, Failure> {
        let target = &self.jobs[&id.job].deliveries[id.index].target;
        let lane = self.lanes.entry(target.id.clone()).or_default();
        if let Some(connection) = &lane.connection {
            return Ok(connection.clone());
        }
        let refuse =
            |_| Failure::rejected("this version cannot use the stored settings", "Run `hookhail doctor`");
        let connection = Arc::new(target.destination.open().map_err(refuse)?);
        lane.connection = Some(connection.clone());
        Ok(connection)
    }

    pub(super) fn open_offers(&mut self) -> Vec<OpenOffer> {
        let mut earliest = BTreeMap::new();
        for (name, job) in &self.jobs {
            for (index, delivery) in job.deliveries.iter().enumerate() {
                let is_shown = matches!(delivery.stage, Stage::Sent { .. } | Stage::Lingering { .. });
                if is_shown && delivery.alert.offer.is_some() {
                    earliest
                        .entry(delivery.target.id.clone())
                        .or_insert(DeliveryId { job: name.clone(), index });
                }
            }
        }
        let mut offers = Vec::new();
        for id in earliest.into_values() {
            if let Ok(connection) = self.connection(&id) {
                let delivery = self.delivery(&id);
                offers.push(OpenOffer {
                    channel: delivery.target.channel.clone(),
                    connection,
                    since: delivery.raised_at(),
                });
            }
        }
        offers
    }
}
