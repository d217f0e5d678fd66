//! What the dispatcher does with each result: the delivery's next stage, the history, and the failures
//! that the user must hear of.

use hookhail_channels::{Alert, Failure, Kind, Receipt, Severity, Urgency};

use super::dispatcher::{Dispatcher, Errand, Place, Task};
use super::retry::Retry;
use super::{Delivery, Hold, Role, Stage, Timing};
use crate::alerts::title;
use crate::claude::Mode;
use crate::clock::{Millis, SECOND};
use crate::state::{Entry, JobName, Outcome, Record};

/// After a fault, a destination rests this long at most before it is given another session's alert.
const LONGEST_REST: Millis = 2 * SECOND;
const WITHDRAWAL_ATTEMPTS: u32 = 10;

/// How an errand ended.
pub enum Done {
    Succeeded(Receipt),
    Failed(Failure),
    /// Not sent: the user is looking at the session's pane.
    Watched,
}

impl Dispatcher {
    pub fn finish(&mut self, errand: &Errand, done: &Done, now: Millis) {
        self.lanes.entry(errand.lane.clone()).or_default().busy = false;
        // One draw for all, so that what was folded together is due together.
        let jitter = fastrand::f64();
        for place in &errand.members {
            self.in_flight.remove(place);
            match (done, &errand.task) {
                (Done::Succeeded(receipt), Task::Send) => self.sent(place, errand, receipt, now),
                (Done::Succeeded(_), Task::Withdraw { outcome, .. }) => {
                    self.note(place, Outcome::Withdrawn, outcome.to_lowercase(), now);
                    self.withdrawn(place, now);
                }
                (Done::Failed(failure), task) => self.failed(place, task, failure, jitter, now),
                // A dialog must not be missed, so it goes out once the user looks away.
                (Done::Watched, _) if errand.alert.kind.is_dialog() => {
                    self.edit(place).watched_at = Some(now)
                }
                (Done::Watched, _) => self.cancel(place, "you were looking at the session", now),
            }
        }
        if let Done::Succeeded(_) = done {
            let key = self.failure_key(&errand.members[0]);
            let _ = self.state.edit_failures(|failures| failures.recover(&key));
        }
        self.store();
    }

    /// No click can come any more on what this errand sent.
    pub fn clicks_ended(&mut self, errand: &Errand) {
        let (name, index) = &errand.members[0];
        if let Some(job) = self.jobs.get_mut(name) {
            job.deliveries[*index].clickable = false;
        }
    }

    fn sent(&mut self, place: &Place, errand: &Errand, receipt: &Receipt, now: Millis) {
        let is_folded = errand.alert.kind == Kind::Digest;
        let reason = match self.delivery(place).role {
            _ if is_folded => format!("folded into \"{}\"", errand.alert.title),
            Role::Reminder => "as a reminder".into(),
            Role::Announcement => "word of another channel's failure".into(),
            _ if errand.alert.quiet => "silently, for quiet hours".into(),
            _ => String::new(),
        };
        self.note(place, Outcome::Delivered, reason, now);
        if let Some(thread) = receipt.thread.as_ref().filter(|_| !is_folded && errand.alert.thread.is_none())
        {
            self.state.edit_session(&place.0.session, |session| {
                session.threads.insert(errand.lane.clone(), thread.clone())
            });
        }
        let has_wait = self.jobs[&place.0].wait.is_some();
        let delivery = self.edit(place);
        let mut follow_ups = Vec::new();
        if let Some(remind) = delivery.timing.remind.filter(|_| has_wait) {
            follow_ups.push(
                delivery.follow_up(Role::Reminder, now.saturating_sub(delivery.alert.raised_at) + remind),
            );
        }
        if errand.alert.quiet && delivery.role == Role::First && delivery.alert.urgency > Urgency::Low {
            follow_ups.push(delivery.follow_up(Role::CatchUp, 0));
        }
        delivery.retry = None;
        if is_folded || delivery.role == Role::Announcement {
            // A folded message is left as it is, as it speaks of other waits too.
            delivery.stage = Stage::Finished { failed: false };
        } else {
            delivery.stage = Stage::Sent { at: now, receipt: receipt.clone() };
            delivery.alert = errand.alert.clone();
            delivery.clickable = errand.session.is_some();
        }
        self.add(&place.0, follow_ups);
    }

    fn withdrawn(&mut self, place: &Place, now: Millis) {
        let delivery = self.edit(place);
        let had_buttons = delivery.alert.offer.is_some();
        delivery.stage =
            if had_buttons { Stage::Lingering { since: now } } else { Stage::Finished { failed: false } };
    }

    fn failed(&mut self, place: &Place, task: &Task, failure: &Failure, jitter: f64, now: Millis) {
        let delivery = self.delivery(place);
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
        match task {
            Task::Withdraw { .. } if is_permanent || retry.attempts >= WITHDRAWAL_ATTEMPTS => {
                self.note(place, Outcome::Delivered, format!("but not withdrawn: {}", failure.cause), now);
                self.withdrawn(place, now);
            }
            Task::Withdraw { .. } => self.edit(place).retry = Some(retry),
            Task::Send if is_permanent => self.give_up(place, Outcome::Rejected, failure, now),
            Task::Send if retry.is_hopeless() && !self.situation(place, now).is_blocked() => {
                self.give_up(place, Outcome::Expired, failure, now);
            }
            Task::Send => {
                if self.delivery(place).retry.as_ref().is_none_or(|earlier| earlier.cause != retry.cause) {
                    self.note(place, Outcome::Retrying, retry.cause.clone(), now);
                }
                if retry.is_lasting() {
                    self.report(place, format!("{} It keeps trying.", retry.cause), false, now);
                }
                self.edit(place).retry = Some(retry);
            }
        }
    }

    pub(super) fn give_up(&mut self, place: &Place, outcome: Outcome, failure: &Failure, now: Millis) {
        let failed = self.delivery(place).clone();
        let text = failed.target.explain(failure);
        let is_news = self.report(place, text.clone(), true, now);
        self.note(place, outcome, text.clone(), now);
        self.edit(place).stage = Stage::Finished { failed: true };

        let job = &self.jobs[&place.0];
        let has_failed = |id: &str| {
            job.deliveries
                .iter()
                .any(|other| other.target.id == id && other.stage == Stage::Finished { failed: true })
        };
        let working = job.deliveries.iter().map(|other| &other.target).find(|target| !has_failed(&target.id));
        let fallback = job.fallback.as_ref().filter(|target| !has_failed(&target.id));
        let mut additions = Vec::new();
        if let Some(target) = fallback.filter(|_| working.is_none() && failed.role == Role::First) {
            let timing = Timing { grace: 0, ..failed.timing.clone() };
            additions.push(Delivery::new(
                target.clone(),
                Alert { offer: None, ..failed.alert.clone() },
                timing,
            ));
        }
        if let Some(target) = working.or(fallback).filter(|_| is_news && job.mode != Mode::ByHand) {
            let alert = Alert {
                id: format!("{}-f{}", job.id, place.1),
                urgency: Urgency::Low,
                title: title(
                    &format!("hookhail cannot reach {}", failed.target.channel),
                    &failed.alert.origin,
                ),
                // Without the path of the user's file, which a team's channel need not see.
                body: failure.to_string(),
                origin: failed.alert.origin.clone(),
                raised_at: now,
                ..Alert::default()
            };
            let timing = Timing { quiet_hours: failed.timing.quiet_hours, ..Timing::default() };
            additions
                .push(Delivery { role: Role::Announcement, ..Delivery::new(target.clone(), alert, timing) });
        }
        self.add(&place.0, additions);
    }

    pub(super) fn hold(&mut self, place: &Place, hold: Option<Hold>, now: Millis) {
        let delivery = self.delivery(place);
        // Going back to look whether the user still watches is no news.
        if delivery.hold == hold || (hold.is_none() && delivery.hold == Some(Hold::Watching)) {
            return;
        }
        if let Some(hold) = hold.filter(|_| delivery.role == Role::First) {
            self.note(place, Outcome::Held, hold.to_string(), now);
        }
        let delivery = self.edit(place);
        delivery.hold = hold;
        delivery.kept_by = hold.filter(|hold| matches!(hold, Hold::Muted | Hold::Quiet)).or(delivery.kept_by);
    }

    pub(super) fn cancel(&mut self, place: &Place, reason: &str, now: Millis) {
        if self.delivery(place).role == Role::First {
            self.note(place, Outcome::Cancelled, reason.into(), now);
        }
        self.edit(place).stage = Stage::Finished { failed: false };
    }

    /// A power cut can leave a file empty or cut off, since nothing is synced.
    pub(super) fn discard_damaged(&mut self, name: &JobName, now: Millis) {
        let text = "an alert in the outbox was damaged and is lost. `hookhail status` shows who waits.";
        self.state.record(&Record::step(&name.alert_id, Entry::new("outbox", Outcome::Expired, text), now));
        let _ = self.state.edit_failures(|failures| {
            failures.report("outbox", text.into(), &name.session, true, now);
            failures.recover("outbox");
        });
        self.remove(name);
    }

    fn failure_key(&self, place: &Place) -> String {
        self.jobs[&place.0].context.failure_key(&self.delivery(place).target.id)
    }

    fn report(&self, place: &Place, text: String, lost: bool, now: Millis) -> bool {
        let (key, text) =
            (self.failure_key(place), format!("{}: {text}", self.delivery(place).target.channel));
        self.state
            .edit_failures(|failures| failures.report(&key, text.clone(), &place.0.session, lost, now))
            .unwrap_or(false)
    }

    fn note(&self, place: &Place, outcome: Outcome, reason: String, now: Millis) {
        let entry = Entry::new(&self.delivery(place).target.channel, outcome, reason);
        self.state.record(&Record::step(&place.0.alert_id, entry, now));
    }

    fn add(&mut self, name: &JobName, deliveries: Vec<Delivery>) {
        self.jobs.entry(name.clone()).and_modify(|job| job.deliveries.extend(deliveries));
    }

    pub(super) fn edit(&mut self, (name, index): &Place) -> &mut Delivery {
        self.changed.insert(name.clone());
        &mut self.jobs.get_mut(name).expect("a job stays until its deliveries have finished").deliveries
            [*index]
    }

    /// A job that cannot be rewritten goes on in memory. At worst a later courier sends it again.
    pub(super) fn store(&mut self) {
        for name in std::mem::take(&mut self.changed) {
            match self.jobs.get(&name) {
                Some(job) if job.is_finished() => self.remove(&name),
                Some(job) if name.context == self.context => drop(self.state.write_job(&name, job)),
                _ => {}
            }
        }
    }

    fn remove(&mut self, name: &JobName) {
        self.jobs.remove(name);
        self.done_with.insert(name.clone());
        let _ = self.state.remove_job(name);
    }
}
