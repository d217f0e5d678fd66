//! What the dispatcher does with each result: the delivery's next stage, and its line in the history.

use std::io::Write;
use std::time::Duration;

use hookhail_channels::{Alert, Failure, Kind, Receipt, Severity, Urgency};

use super::dispatcher::{Action, DeliveryId, Dispatcher, Request};
use crate::alerts::FROM_STDIN;
use crate::model::{
    Delivery, Entry, Hold, JobName, Outcome, Purpose, Reason, Record, Retry, Stage, Timestamp, Timing,
};

const WITHDRAWAL_ATTEMPTS: u32 = 10;
pub(super) const AS_REMINDER: &str = "as a reminder";
pub(super) const AS_ANNOUNCEMENT: &str = "word of another channel's failure";

pub enum RequestResult {
    Succeeded(Receipt),
    Failed(Failure),
    /// Not sent: the user is looking at the session's pane.
    Watched,
}

impl Dispatcher {
    pub fn finish(&mut self, request: &Request, result: &RequestResult, now: Timestamp) {
        let lane = self.lanes.entry(request.destination.clone()).or_default();
        lane.is_busy = false;
        if let RequestResult::Succeeded(_) = result {
            lane.failure = None;
            lane.pause = None;
        }
        if let (RequestResult::Succeeded(receipt), Action::Send) = (result, &request.action) {
            self.note_post(request, receipt, now);
        }
        // One draw for all, so that what was folded together is due together.
        let jitter = fastrand::f64();
        for id in &request.deliveries {
            self.in_flight.remove(id);
            self.active.insert(id.job.clone());
            match (result, &request.action) {
                (RequestResult::Succeeded(receipt), Action::Send) => self.sent(id, request, receipt, now),
                (RequestResult::Succeeded(_), Action::Withdraw { receipt, outcome }) => {
                    if self.delivery(id).purpose != Purpose::Part {
                        self.record(id, Outcome::Withdrawn, lower_first(outcome), now);
                    }
                    self.note_withdrawal(request, receipt);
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
            Purpose::Reminder => AS_REMINDER.into(),
            Purpose::Announcement => AS_ANNOUNCEMENT.into(),
            _ if alert.quiet => "silently, for quiet hours".into(),
            _ => String::new(),
        };
        if let Some(thread) = &receipt.thread
            && !is_folded
            && alert.thread.as_ref() != Some(thread)
        {
            self.store.edit_session(&id.job.session, |session| {
                session.threads.insert(request.destination.clone(), thread.clone())
            });
        }
        if !is_folded && !self.delivery(id).parts.is_empty() {
            return self.sent_part(id, alert, receipt, now);
        }
        self.record(id, Outcome::Delivered, remark, now);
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

    /// The delivery stays due, for its next message.
    fn sent_part(&mut self, id: &DeliveryId, alert: &Alert, receipt: &Receipt, now: Timestamp) {
        let delivery = self.edit(id);
        delivery.parts.remove(0);
        delivery.retry = None;
        // The user's return must not hold back the rest of what has begun to arrive.
        delivery.timing.grace = Duration::ZERO;
        let part = Delivery {
            purpose: Purpose::Part,
            stage: Stage::Sent { at: now, receipt: receipt.clone() },
            ..Delivery::new(delivery.target.clone(), alert.clone(), Timing::default())
        };
        self.add(&id.job, vec![part]);
    }

    fn withdrawn(&mut self, id: &DeliveryId, now: Timestamp) {
        let delivery = self.edit(id);
        let may_be_answered = delivery.alert.can_be_answered();
        delivery.stage =
            if may_be_answered { Stage::Lingering { since: now } } else { Stage::Finished { failed: false } };
    }

    fn failed(&mut self, id: &DeliveryId, action: &Action, failure: &Failure, jitter: f64, now: Timestamp) {
        let delivery = self.delivery(id);
        let retry =
            Retry::after(delivery.retry.as_ref(), failure, delivery.target.explain(failure), jitter, now);
        let is_permanent = failure.severity == Severity::Permanent;
        if !is_permanent {
            self.lane_of(id).note_failure(failure, &retry, now);
        }
        self.watch.refresh(&self.store, &id.job.session, now);
        match action {
            Action::Withdraw { .. } if is_permanent || retry.attempts >= WITHDRAWAL_ATTEMPTS => {
                self.record(id, Outcome::Delivered, format!("but not withdrawn: {}", failure.cause), now);
                self.withdrawn(id, now);
            }
            Action::Withdraw { .. } => self.edit(id).retry = Some(retry),
            Action::Send if is_permanent => self.give_up(id, Outcome::Rejected, failure, now),
            Action::Send if retry.may_have_repeated_enough() => {
                let cause = format!(
                    "{}, {} times, so it may or may not have arrived",
                    failure.cause, retry.unanswered
                );
                self.give_up(id, Outcome::Expired, &Failure { cause, ..failure.clone() }, now);
            }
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
        delivery.due_since = None;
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

    pub(super) fn record(&self, id: &DeliveryId, outcome: Outcome, reason: impl ToString, now: Timestamp) {
        let entry = Entry::new(&self.delivery(id).target.channel, outcome, reason);
        if self.is_piped() {
            let _ = writeln!(std::io::stdout(), "{}", serde_json::json!(entry));
        }
        self.store.record(&Record::step(&id.job.alert_id, entry, now));
    }

    pub(super) fn is_piped(&self) -> bool {
        self.context.0 == FROM_STDIN
    }

    pub(super) fn add(&mut self, name: &JobName, deliveries: Vec<Delivery>) {
        if let Some(job) = self.jobs.get_mut(name) {
            job.deliveries.extend(deliveries);
            self.active.insert(name.clone());
        }
    }
}

fn lower_first(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
