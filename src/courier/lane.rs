//! Each destination's queue, and the choice of its next request.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use hookhail_channels::{Alert, Connection, Failure, Reach, Severity, Urgency};

use super::dispatcher::{Action, DeliveryId, Dispatcher, Request};
use super::schedule::Step;
use crate::model::time::MINUTE;
use crate::model::{Delivery, DestinationId, GIVE_UP_AFTER, Outcome, Purpose, Retry, Stage, Timestamp};

const FOLD_AFTER_LIMIT_FOR: Duration = MINUTE;
/// After a fault, a destination rests this long at most before it is given another session's alert.
const LONGEST_REST: Duration = Duration::from_secs(2);

/// A destination. It has one request under way at a time, and never waits for another.
#[derive(Default)]
pub(super) struct Lane {
    /// Kept, as it holds streams and desktop handles open.
    connection: Option<Arc<Connection>>,
    pub is_busy: bool,
    pub pause: Option<Retry>,
    pub limited_at: Option<Timestamp>,
    /// Its latest failure, until something succeeds.
    pub failure: Option<Failure>,
    /// All the time that it has spent failing. Sleep and jumps of the clock do not count.
    failed_for: Duration,
    /// The deliveries that were found due. Each is decided again when its turn comes.
    queue: VecDeque<DeliveryId>,
    is_sorted: bool,
    /// What `failed_for` was when each of them joined.
    joined: HashMap<DeliveryId, Duration>,
    /// Those of this step.
    pub withdrawals: Vec<(DeliveryId, String)>,
}

impl Lane {
    /// Whether nothing keeps the first in its queue from going out.
    pub fn is_clear(&self) -> bool {
        !self.is_busy && self.pause.is_none() && self.queue.len() <= 1
    }

    pub fn note_failure(&mut self, failure: &Failure, retry: &Retry, now: Timestamp) {
        if let (Some(_), Some(earlier)) = (&self.failure, &self.pause) {
            self.failed_for += now.since(earlier.failed_at).min(earlier.delay + 2 * MINUTE);
        }
        let delay = if retry.asked { retry.delay } else { retry.delay.min(LONGEST_REST) };
        self.pause = Some(Retry { delay, ..retry.clone() });
        self.failure = Some(failure.clone());
        if let Severity::RateLimited(_) = failure.severity {
            self.limited_at = Some(now + delay);
        }
    }
}

impl Dispatcher {
    pub(super) fn lane_of(&mut self, id: &DeliveryId) -> &mut Lane {
        self.lanes.entry(self.delivery(id).target.id.clone()).or_default()
    }

    /// Puts a due delivery in its destination's queue, or sees how it fares there.
    pub(super) fn enqueue(&mut self, id: &DeliveryId, now: Timestamp) {
        let lane = self.lane_of(id);
        let joined = *lane.joined.entry(id.clone()).or_insert_with(|| {
            lane.queue.push_back(id.clone());
            lane.is_sorted = false;
            lane.failed_for
        });
        // The time that it waits behind a failing alert counts as its own.
        if lane.failed_for - joined >= GIVE_UP_AFTER
            && let Some(failure) = lane.failure.clone()
            && !self.situation(id, now).is_blocked()
        {
            return self.give_up(id, Outcome::Expired, &failure, now);
        }
        self.announce_if_late(id, now);
    }

    pub(super) fn next_request(&mut self, destination: &DestinationId, now: Timestamp) -> Option<Request> {
        let lane = self.lanes.get_mut(destination)?;
        let withdrawals = std::mem::take(&mut lane.withdrawals);
        let is_limited = lane.limited_at.is_some_and(|at| now.distance_to(at) < FOLD_AFTER_LIMIT_FOR);
        let pause = lane.pause.clone();
        if lane.is_busy || !self.is_due(pause, now) {
            return None;
        }
        let due = self.front_of_queue(destination, now);
        if !due.is_empty() {
            let (deliveries, alert) = self.next_message(&due, is_limited, now);
            return self.start(deliveries, alert, Action::Send, now);
        }
        for (id, outcome) in withdrawals {
            if let Delivery { stage: Stage::Sent { receipt, .. }, alert, retry, .. } =
                self.delivery(&id).clone()
                && self.is_due(retry, now)
            {
                return self.start(vec![id], alert, Action::Withdraw { receipt, outcome }, now);
            }
        }
        None
    }

    /// The first deliveries that can go now, as many as one message may need. It drops those that it
    /// finds no longer due.
    fn front_of_queue(&mut self, destination: &DestinationId, now: Timestamp) -> Vec<DeliveryId> {
        let Some(lane) = self.lanes.get_mut(destination) else { return Vec::new() };
        let mut queue = std::mem::take(&mut lane.queue);
        if !std::mem::replace(&mut lane.is_sorted, true) {
            queue = self.sorted(queue);
        }
        let (mut due, mut dropped, mut stalled) = (Vec::new(), Vec::new(), HashSet::new());
        let mut place = 0;
        while let Some(id) = queue.get(place) {
            // Order holds within a session, so a delivery that must wait keeps that session's later ones back.
            if stalled.contains(&id.job.session) {
                place += 1;
                continue;
            }
            match self.turn_of(id, now) {
                Turn::Gone => {
                    dropped.extend(queue.remove(place));
                    continue;
                }
                Turn::NotYet => drop(stalled.insert(id.job.session.clone())),
                Turn::Now => due.push(id.clone()),
            }
            place += 1;
            if due.first().is_some_and(|first| due.len() >= self.most_for_one_message(first)) {
                break;
            }
        }
        let lane = self.lanes.entry(destination.clone()).or_default();
        lane.queue = queue;
        for id in &dropped {
            lane.joined.remove(id);
        }
        due
    }

    fn turn_of(&mut self, id: &DeliveryId, now: Timestamp) -> Turn {
        let Some(delivery) = self.unsent(id) else { return Turn::Gone };
        if !self.is_due(delivery.retry.clone(), now) {
            return Turn::NotYet;
        }
        match self.decide(id, now) {
            Step::Send => Turn::Now,
            step => {
                self.follow(id, step, now);
                Turn::Gone
            }
        }
    }

    fn unsent(&self, id: &DeliveryId) -> Option<&Delivery> {
        self.jobs.get(&id.job)?.deliveries.get(id.index).filter(|delivery| delivery.stage == Stage::Unsent)
    }

    /// The most urgent go first, and take their session's earlier alerts along, to keep that order.
    fn sorted(&self, mut queue: VecDeque<DeliveryId>) -> VecDeque<DeliveryId> {
        queue.make_contiguous().sort();
        let mut urgency_of = HashMap::new();
        let mut ranked = Vec::new();
        for id in queue.into_iter().rev() {
            let urgency = urgency_of.entry(id.job.session.clone()).or_insert(Urgency::Low);
            if let Some(delivery) = self.unsent(&id) {
                *urgency = delivery.alert.urgency.max(*urgency);
            }
            ranked.push((Reverse(*urgency), id));
        }
        ranked.sort();
        ranked.into_iter().map(|(_, id)| id).collect()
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

    pub(super) fn connection(&mut self, id: &DeliveryId) -> Result<Arc<Connection>, Failure> {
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
}

enum Turn {
    Now,
    NotYet,
    /// It has been sent, held or ended since it joined the queue.
    Gone,
}
