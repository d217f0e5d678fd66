//! Tells the user of an alert that is late or lost: on another channel, and at the next hook.

use std::time::Duration;

use hookhail_channels::{Alert, Failure, Urgency};

use super::dispatcher::{DeliveryId, Dispatcher};
use crate::model::time::minutes;
use crate::model::{Delivery, Hold, Outcome, Purpose, Role, Stage, Target, Timestamp, Timing, title};

const LATE_AFTER: Duration = minutes(2);

impl Dispatcher {
    /// Ends a delivery for good.
    pub(super) fn give_up(&mut self, id: &DeliveryId, outcome: Outcome, failure: &Failure, now: Timestamp) {
        let text = self.delivery(id).target.explain(failure);
        self.report(id, &text, true, now);
        self.record(id, outcome, text, now);
        self.edit(id).stage = Stage::Finished { failed: true };
        self.make_up_for(id, failure, now);
    }

    /// For a delivery that is due. If it is urgent and has been due for too long, the user is told once.
    pub(super) fn announce_if_late(&mut self, id: &DeliveryId, now: Timestamp) {
        let delivery = self.delivery(id);
        if !delivery.is_urgent() || delivery.stage != Stage::Unsent || delivery.is_known_late {
            return;
        }
        let due_since = delivery.due_since.map_or(now, |since| since.min(now));
        // One that is about to go out needs no clock, and is spared a write.
        if delivery.due_since != Some(due_since) && !self.lane_of(id).is_clear() {
            self.edit(id).due_since = Some(due_since);
        }
        if now < due_since + LATE_AFTER {
            self.timers.insert((due_since + LATE_AFTER, id.job.clone()));
            return;
        }
        let failure = self.lane_of(id).failure.clone().unwrap_or_else(|| {
            Failure::temporary(
                "an urgent alert is late, as the service is slow or asks for a pause",
                "It keeps trying",
            )
        });
        self.report(id, &self.delivery(id).target.explain(&failure), false, now);
        self.edit(id).is_known_late = true;
        if !self.make_up_for(id, &failure, now) {
            // The destination's next success clears its failure, and this must be told even then.
            let (key, channel) =
                (format!("{}.late", self.failure_key(id)), &self.delivery(id).target.channel);
            let text =
                format!("{channel}: an urgent alert did not go out within 2 minutes. See `hookhail log`.");
            let _ =
                self.store.edit_failures(|failures| failures.report_loss(&key, &text, &id.job.session, now));
        }
    }

    /// Gives the alert to the desktop if no channel that works has it, and tells one that works of the
    /// failure. Says whether there was one.
    fn make_up_for(&mut self, id: &DeliveryId, failure: &Failure, now: Timestamp) -> bool {
        let (job, failed) = (&self.jobs[&id.job], self.delivery(id));
        let works = |target: &Target| {
            let has_failed = |other: &Delivery| {
                other.target.id == target.id && other.stage == Stage::Finished { failed: true }
            };
            target.id != failed.target.id
                && !job.deliveries.iter().any(has_failed)
                && self.lanes.get(&target.id).is_none_or(|lane| lane.failure.is_none())
        };
        let others: Vec<_> = job.deliveries.iter().filter(|other| works(&other.target)).collect();
        let stand_in = others.iter().find(|other| other.hold != Some(Hold::After)).map(|other| &other.target);
        let desktop = job.fallback.as_ref().filter(|desktop| works(desktop));
        let Some(target) = stand_in.or(desktop).or(others.first().map(|other| &other.target)) else {
            return false;
        };
        let mut additions = Vec::new();
        if failed.purpose == Purpose::First && !others.iter().any(|other| other.target.id == target.id) {
            let timing = Timing { grace: Duration::ZERO, ..failed.timing.clone() };
            additions.push(Delivery::new(
                target.clone(),
                Alert { is_whole: false, is_silent_part: false, ..failed.next_message().unanswerable() },
                timing,
            ));
        }
        // Whoever runs a command by hand is told by that command.
        let key = self.failure_key(id);
        if job.role != Role::ByHand
            && self.store.edit_failures(|failures| failures.announce(&key)).unwrap_or(false)
        {
            let alert_id = format!("{}-f{}", job.id, job.deliveries.len());
            additions.push(announcement(alert_id, failed, failure, target, now));
        }
        self.add(&id.job, additions);
        true
    }

    pub(super) fn failure_key(&self, id: &DeliveryId) -> String {
        self.jobs[&id.job].context.failure_key(&self.delivery(id).target.id)
    }

    /// Stores a failure for the next hook that can show it.
    pub(super) fn report(&self, id: &DeliveryId, text: &str, lost: bool, now: Timestamp) {
        let key = self.failure_key(id);
        let text = format!("{}: {text}", self.delivery(id).target.channel);
        let _ = self.store.edit_failures(|failures| failures.report(&key, &text, &id.job.session, lost, now));
    }
}

fn announcement(
    id: String,
    failed: &Delivery,
    failure: &Failure,
    target: &Target,
    now: Timestamp,
) -> Delivery {
    let alert = Alert {
        id,
        urgency: Urgency::Low,
        title: title(&format!("hookhail cannot reach {}", failed.target.channel), &failed.alert.origin),
        // This leaves out the path of the user's file, which a team's channel need not see.
        body: failure.to_string(),
        origin: failed.alert.origin.clone(),
        raised_at: now.as_millis(),
        ..Alert::default()
    };
    let timing = Timing { quiet_hours: failed.timing.quiet_hours, ..Timing::default() };
    Delivery { purpose: Purpose::Announcement, ..Delivery::new(target.clone(), alert, timing) }
}
