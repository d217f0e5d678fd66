//! Decides what to put on the network next. It does no sending itself and takes `now`, so that tests
//! can run it on a simulated clock.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hookhail_channels::{Alert, Connection, Receipt};
use hookhail_config::Approvals;
use jiff::tz::TimeZone;

use super::intake::Leftovers;
use super::lane::Lane;
use super::schedule::{Situation, Step};
use super::watch::Watch;
use crate::clock;
use crate::model::{ContextId, Delivery, DestinationId, Hold, Job, JobName, Session, Stage, Timestamp};
use crate::store::Store;

const SETTLE_TICK: Duration = Duration::from_millis(25);
const TICK: Duration = Duration::from_millis(500);
const BEAT_EVERY: Duration = Duration::from_secs(30);
/// How long the courier waits for a lock on a file that it edits. All sessions' alerts wait with it.
const LOCK_PATIENCE: Duration = Duration::from_millis(250);
/// Up to this many jobs are all reviewed in each step. With more, that is done so much less often
/// that it takes the same share of the time.
const FEW_JOBS: usize = 25;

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
    Withdraw { receipt: Receipt, outcome: String },
}

/// A destination with an alert that can be answered.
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
    pub(super) lanes: BTreeMap<DestinationId, Lane>,
    pub(super) in_flight: HashSet<DeliveryId>,
    pub(super) changed: BTreeSet<JobName>,
    pub(super) leftovers: Leftovers,
    /// The jobs to review in the next step. The others wait in a lane, or for a mute or a time to end.
    pub(super) active: BTreeSet<JobName>,
    /// The jobs to review at a certain time.
    pub(super) timers: BTreeSet<(Timestamp, JobName)>,
    /// `None` if something has changed that concerns every job.
    pub(super) reviewed_all_at: Option<Timestamp>,
    pub(super) zone: LazyCell<TimeZone, Box<dyn FnOnce() -> TimeZone>>,
    pub(super) approvals: Approvals,
    pub(super) next_step_in: Duration,
    pub(super) watch: Watch,
    /// The muted projects. `None` stands for all.
    muted: Vec<Option<PathBuf>>,
    beat_at: Timestamp,
}

impl Dispatcher {
    /// `zone` is called only if local time is needed.
    pub fn new(store: Store, context: ContextId, zone: impl FnOnce() -> TimeZone + 'static) -> Self {
        Self {
            store: store.with_patience(LOCK_PATIENCE),
            context,
            jobs: BTreeMap::new(),
            lanes: BTreeMap::new(),
            in_flight: HashSet::new(),
            changed: BTreeSet::new(),
            leftovers: Leftovers::default(),
            active: BTreeSet::new(),
            timers: BTreeSet::new(),
            reviewed_all_at: None,
            zone: LazyCell::new(Box::new(zone)),
            approvals: Approvals::default(),
            next_step_in: TICK,
            watch: Watch::default(),
            muted: Vec::new(),
            beat_at: Timestamp::default(),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty() && !self.leftovers.need_courier
    }

    pub fn next_step_in(&self) -> Duration {
        self.next_step_in
    }

    /// Moves the deliveries on, and gives the requests to start now.
    pub fn step(&mut self, now: Timestamp) -> Vec<Request> {
        self.next_step_in = TICK;
        self.watch.begin_step(now);
        self.read_mute(now);
        for name in self.take_jobs_to_review(now) {
            self.review(&name, now);
        }
        let mut requests = Vec::new();
        for destination in self.lanes.keys().cloned().collect::<Vec<_>>() {
            requests.extend(self.next_request(&destination, now));
        }
        for request in &requests {
            self.note_sending(request, now);
        }
        self.store_changes();
        if !self.is_piped() && !self.jobs.is_empty() && self.beat_at.is_older_than(BEAT_EVERY, now) {
            self.store.beat(&self.context, now);
            self.beat_at = now;
        }
        requests
    }

    fn read_mute(&mut self, now: Timestamp) {
        let muted: Vec<_> =
            self.store.mute(now).active(now).map(|(project, _)| project.map(PathBuf::from)).collect();
        if muted != self.muted {
            self.muted = muted;
            self.reviewed_all_at = None;
        }
    }

    fn take_jobs_to_review(&mut self, now: Timestamp) -> BTreeSet<JobName> {
        let mut names = std::mem::take(&mut self.active);
        while self.timers.first().is_some_and(|(at, _)| *at <= now) {
            names.extend(self.timers.pop_first().map(|(_, name)| name));
        }
        let interval = TICK.mul_f64(self.jobs.len() as f64 / FEW_JOBS as f64);
        if interval <= TICK || self.reviewed_all_at.is_none_or(|at| at.is_older_than(interval, now)) {
            self.reviewed_all_at = Some(now);
            return self.jobs.keys().cloned().collect();
        }
        names
    }

    fn review(&mut self, name: &JobName, now: Timestamp) {
        for index in 0..self.jobs.get(name).map_or(0, |job| job.deliveries.len()) {
            let id = DeliveryId { job: name.clone(), index };
            if self.in_flight.contains(&id) {
                self.announce_if_late(&id, now);
            } else if !self.delivery(&id).is_finished() {
                let step = self.decide(&id, now);
                self.follow(&id, step, now);
            }
        }
    }

    pub(super) fn decide(&mut self, id: &DeliveryId, now: Timestamp) -> Step {
        self.watch.refresh(&self.store, &id.job.session, now);
        if self.watch.is_being_changed(&id.job.session, now) {
            return Step::Settle;
        }
        let step = self.situation(id, now).step();
        // Where the user is matters only to an alert that is otherwise ready to go.
        let is_ready = matches!(step, Step::Send | Step::Hold(Hold::Grace));
        let context = &self.jobs[&id.job].context;
        if is_ready
            && !self.delivery(id).timing.grace.is_zero()
            && self.watch.look_for_user(&self.store, context, now)
        {
            return self.situation(id, now).step();
        }
        step
    }

    pub(super) fn follow(&mut self, id: &DeliveryId, step: Step, now: Timestamp) {
        let mut is_active = true;
        match step {
            Step::Settle => self.next_step_in = self.next_step_in.min(SETTLE_TICK),
            Step::Hold(hold) => {
                self.hold(id, Some(hold), now);
                is_active = !matches!(hold, Hold::Muted | Hold::Quiet | Hold::After);
                if hold == Hold::After {
                    let delivery = self.delivery(id);
                    self.timers.insert((delivery.raised_at() + delivery.timing.after, id.job.clone()));
                }
            }
            Step::Cancel(reason) => self.cancel(id, reason, now),
            Step::Watch => {}
            Step::Finish => self.edit(id).stage = Stage::Finished { failed: false },
            Step::Withdraw(outcome) => self.lane_of(id).withdrawals.push((id.clone(), outcome)),
            Step::Send => {
                self.hold(id, None, now);
                self.enqueue(id, now);
                is_active = false;
            }
        }
        if is_active {
            self.active.insert(id.job.clone());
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
            presence: self.watch.presence,
            is_muted: self
                .muted
                .iter()
                .any(|muted| muted.as_ref().is_none_or(|muted| *muted == job.project_dir)),
            is_quiet_hours: quiet_hours
                .is_some_and(|hours| hours.contains(clock::minute_of_day(now, &self.zone))),
            is_revoked: self.approvals.was_revoked_since(&delivery.target.id.0, delivery.alert.raised_at),
            now,
        }
    }

    pub(super) fn open_offers(&mut self) -> Vec<OpenOffer> {
        let mut earliest = BTreeMap::new();
        for (name, job) in self.active.iter().filter_map(|name| self.jobs.get_key_value(name)) {
            for (index, delivery) in job.deliveries.iter().enumerate() {
                let is_shown = matches!(delivery.stage, Stage::Sent { .. } | Stage::Lingering { .. });
                if is_shown && delivery.alert.can_be_answered() {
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
