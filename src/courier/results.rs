//! What the dispatcher does with each result: the delivery's next stage, the history, and the failures
//! that the user must hear of.

use std::time::Duration;

use hookhail_channels::{Alert, Failure, Kind, Receipt, Severity, Urgency};

use super::dispatcher::{Action, DeliveryId, Dispatcher, Request};
use crate::model::{
    Delivery, Entry, Hold, JobName, Outcome, Purpose, Reason, Record, Retry, Role, Stage, Target, Timestamp,
    Timing, title,
};

/// After a fault, a destination rests this long at most before it is given another session's alert.
const LONGEST_REST: Duration = Duration::from_secs(2);
const WITHDRAWAL_ATTEMPTS: u32 = 10;

pub enum RequestResult {
    Succeeded(Receipt),
    Failed(Failure),
    /// Not sent: the user is looking at the session's pane.
    Watched,
}

impl Dispatcher {
    pub fn finish(&mut self, request: &Request, result: &RequestResult, now: Timestamp) {
        self.lanes.entry(request.destination.clone()).or_default().is_busy = false;
        // One draw for all, so that what was folded together is due together.
        let jitter = fastrand::f64();
        for id in &request.deliveries {
            self.in_flight.remove(id);
            match (result, &request.action) {
                (RequestResult::Succeeded(receipt), Action::Send) => self.sent(id, request, receipt, now),
                (RequestResult::Succeeded(_), Action::Withdraw { outcome, .. }) => {
                    self.record(id, Outcome::Withdrawn, outcome.to_lowercase(), now);
                    self.withdrawn(id, now);
                }
                (RequestResult::Failed(failure), action) => self.failed(id, action, failure, jitter, now),
                // A dialog must not be missed, so it goes out once the user looks away.
                (RequestResult::Watched, _) if request.alert.kind.is_dialog() => {
                    self.edit(id).watched_at = Some(now)
                }
                (RequestResult::Watched, _) => self.cancel(id, Reason::LookingAtSession, now),
            }
        }
        if let RequestResult::Succeeded(_) = result {
            let key = self.failure_key(&request.deliveries[0]);
            let _ = self.store.edit_failures(|failures| failures.recover(&key));
        }
        self.store_changes();
    }

    /// No click can come any more on what this request sent.
    pub fn clicks_ended(&mut self, request: &Request) {
        let id = &request.deliveries[0];
        if let Some(job) = self.jobs.get_mut(&id.job) {
            job.deliveries[id.index].clickable = false;
        }
    }

    fn sent(&mut self, id: &DeliveryId, request: &Request, receipt: &Receipt, now: Timestamp) {
        let alert = &request.alert;
        let is_folded = alert.kind == Kind::Digest;
        let remark = match self.delivery(id).purpose {
            _ if is_folded => format!("folded into \"{}\"", alert.title),
            Purpose::Reminder => "as a reminder".into(),
            Purpose::Announcement => "word of another channel's failure".into(),
            _ if alert.quiet => "silently, for quiet hours".into(),
            _ => String::new(),
        };
        self.record(id, Outcome::Delivered, remark, now);
        if let Some(thread) = &receipt.thread
            && !is_folded
            && alert.thread.is_none()
        {
            self.store.edit_session(&id.job.session, |session| {
                session.threads.insert(request.destination.clone(), thread.clone())
            });
        }
        let has_wait = self.jobs[&id.job].wait.is_some();
        let delivery = self.edit(id);
        let mut follow_ups = Vec::new();
        if let (Some(remind), true) = (delivery.timing.remind, has_wait) {
            follow_ups.push(delivery.follow_up(Purpose::Reminder, now.since(delivery.raised_at()) + remind));
        }
        if alert.quiet && delivery.purpose == Purpose::First && delivery.alert.urgency > Urgency::Low {
            follow_ups.push(delivery.follow_up(Purpose::CatchUp, Duration::ZERO));
        }
        delivery.retry = None;
        if is_folded || delivery.purpose == Purpose::Announcement {
            // A folded message is left as it is, as it speaks of other waits too.
            delivery.stage = Stage::Finished { failed: false };
        } else {
            delivery.stage = Stage::Sent { at: now, receipt: receipt.clone() };
            delivery.alert = alert.clone();
            delivery.clickable = request.session.is_some();
        }
        self.add(&id.job, follow_ups);
    }

    fn withdrawn(&mut self, id: &DeliveryId, now: Timestamp) {
        let delivery = self.edit(id);
        let had_buttons = delivery.alert.offer.is_some();
        delivery.stage =
            if had_buttons { Stage::Lingering { since: now } } else { Stage::Finished { failed: false } };
    }

    fn failed(&mut self, id: &DeliveryId, action: &Action, failure: &Failure, jitter: f64, now: Timestamp) {
        let delivery = self.delivery(id);
        let retry = Retry::after(
            delivery.retry.as_ref(),
            failure.severity,
            delivery.target.explain(failure),
            jitter,
            now,
        );
        let is_permanent = failure.severity == Severity::Permanent;
        if !is_permanent {
            let lane = self.lanes.entry(delivery.target.id.clone()).or_default();
            let delay = if retry.asked { retry.delay } else { retry.delay.min(LONGEST_REST) };
            lane.pause = Some(Retry { delay, ..retry.clone() });
            if let Severity::RateLimited(_) = failure.severity {
                lane.limited_at = Some(now + delay);
            }
        }
        match action {
            Action::Withdraw { .. } if is_permanent || retry.attempts >= WITHDRAWAL_ATTEMPTS => {
                self.record(id, Outcome::Delivered, format!("but not withdrawn: {}", failure.cause), now);
                self.withdrawn(id, now);
            }
            Action::Withdraw { .. } => self.edit(id).retry = Some(retry),
            Action::Send if is_permanent => self.give_up(id, Outcome::Rejected, failure, now),
            Action::Send if retry.is_hopeless() && !self.situation(id, now).is_blocked() => {
                self.give_up(id, Outcome::Expired, failure, now);
            }
            Action::Send => {
                if self.delivery(id).retry.as_ref().is_none_or(|earlier| earlier.cause != retry.cause) {
                    self.record(id, Outcome::Retrying, &retry.cause, now);
                }
                if retry.is_lasting() {
                    self.report(id, &format!("{} It keeps trying.", retry.cause), false, now);
                }
                self.edit(id).retry = Some(retry);
            }
        }
    }

    /// Ends a delivery for good. The desktop gets the alert if no other channel is left, and another
    /// channel is told of the failure.
    pub(super) fn give_up(&mut self, id: &DeliveryId, outcome: Outcome, failure: &Failure, now: Timestamp) {
        let failed = self.delivery(id).clone();
        let text = failed.target.explain(failure);
        let is_news = self.report(id, &text, true, now);
        self.record(id, outcome, text, now);
        self.edit(id).stage = Stage::Finished { failed: true };

        let job = &self.jobs[&id.job];
        let works = |target: &&Target| {
            let has_failed = |other: &Delivery| {
                other.target.id == target.id && other.stage == Stage::Finished { failed: true }
            };
            !job.deliveries.iter().any(has_failed)
        };
        let other_channel = job.deliveries.iter().map(|other| &other.target).find(works);
        let desktop = job.fallback.as_ref().filter(works);
        let mut additions = Vec::new();
        if let (None, Some(desktop), Purpose::First) = (other_channel, desktop, failed.purpose) {
            let timing = Timing { grace: Duration::ZERO, ..failed.timing.clone() };
            additions.push(Delivery::new(
                desktop.clone(),
                Alert { offer: None, ..failed.alert.clone() },
                timing,
            ));
        }
        // Whoever runs a command by hand is told by that command.
        if let Some(target) = other_channel.or(desktop)
            && is_news
            && job.role != Role::ByHand
        {
            let alert = Alert {
                id: format!("{}-f{}", job.id, id.index),
                urgency: Urgency::Low,
                title: title(
                    &format!("hookhail cannot reach {}", failed.target.channel),
                    &failed.alert.origin,
                ),
                // This leaves out the path of the user's file, which a team's channel need not see.
                body: failure.to_string(),
                origin: failed.alert.origin.clone(),
                raised_at: now.as_millis(),
                ..Alert::default()
            };
            let timing = Timing { quiet_hours: failed.timing.quiet_hours, ..Timing::default() };
            additions.push(Delivery {
                purpose: Purpose::Announcement,
                ..Delivery::new(target.clone(), alert, timing)
            });
        }
        self.add(&id.job, additions);
    }

    pub(super) fn hold(&mut self, id: &DeliveryId, hold: Option<Hold>, now: Timestamp) {
        let delivery = self.delivery(id);
        // Going back to look whether the user still watches is no news.
        if delivery.hold == hold || (hold.is_none() && delivery.hold == Some(Hold::Watching)) {
            return;
        }
        if let (Some(hold), Purpose::First) = (hold, delivery.purpose) {
            self.record(id, Outcome::Held, hold, now);
        }
        let delivery = self.edit(id);
        delivery.hold = hold;
        if matches!(hold, Some(Hold::Muted | Hold::Quiet)) {
            delivery.kept_by = hold;
        }
    }

    pub(super) fn cancel(&mut self, id: &DeliveryId, reason: Reason, now: Timestamp) {
        if self.delivery(id).purpose == Purpose::First {
            self.record(id, Outcome::Cancelled, reason, now);
        }
        self.edit(id).stage = Stage::Finished { failed: false };
    }

    /// A power cut can leave a file empty or cut off, since nothing is synced.
    pub(super) fn discard_damaged(&mut self, name: &JobName, now: Timestamp) {
        let text = "an alert in the outbox was damaged and is lost. `hookhail status` shows who waits.";
        self.store.record(&Record::step(&name.alert_id, Entry::new("outbox", Outcome::Expired, text), now));
        let _ = self.store.edit_failures(|failures| failures.report_loss("outbox", text, &name.session, now));
        self.remove(name);
    }

    fn failure_key(&self, id: &DeliveryId) -> String {
        self.jobs[&id.job].context.failure_key(&self.delivery(id).target.id)
    }

    fn report(&self, id: &DeliveryId, text: &str, lost: bool, now: Timestamp) -> bool {
        let key = self.failure_key(id);
        let text = format!("{}: {text}", self.delivery(id).target.channel);
        self.store
            .edit_failures(|failures| failures.report(&key, &text, &id.job.session, lost, now))
            .unwrap_or(false)
    }

    fn record(&self, id: &DeliveryId, outcome: Outcome, reason: impl ToString, now: Timestamp) {
        let entry = Entry::new(&self.delivery(id).target.channel, outcome, reason);
        self.store.record(&Record::step(&id.job.alert_id, entry, now));
    }

    fn add(&mut self, name: &JobName, deliveries: Vec<Delivery>) {
        if let Some(job) = self.jobs.get_mut(name) {
            job.deliveries.extend(deliveries);
        }
    }

    pub(super) fn edit(&mut self, id: &DeliveryId) -> &mut Delivery {
        self.changed.insert(id.job.clone());
        let job = self.jobs.get_mut(&id.job).expect("a job stays until its deliveries have finished");
        &mut job.deliveries[id.index]
    }

    /// A job that cannot be rewritten goes on in memory. At worst a later courier sends it again.
    pub(super) fn store_changes(&mut self) {
        for name in std::mem::take(&mut self.changed) {
            match self.jobs.get(&name) {
                Some(job) if job.is_finished() => self.remove(&name),
                Some(job) if name.context == self.context => drop(self.store.write_job(&name, job)),
                _ => {}
            }
        }
    }

    fn remove(&mut self, name: &JobName) {
        self.jobs.remove(name);
        self.done_with.insert(name.clone());
        let _ = self.store.remove_job(name);
    }
}
