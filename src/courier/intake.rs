//! Keeps the dispatcher's jobs and the outbox's files in step.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::time::Duration;

use hookhail_channels::{Alert, Failure};

use super::dispatcher::{DeliveryId, Dispatcher};
use super::results::{AS_ANNOUNCEMENT, AS_REMINDER};
use crate::model::time::minutes;
use crate::model::{Delivery, Entry, Job, JobName, Outcome, Purpose, Record, Stage, Timestamp, Timing};
use crate::store::JobError;

const MAX_DELIVERIES: usize = 10_000;
const REPORT_UNREAD_AFTER: Duration = Duration::from_secs(4);
/// After that, a job that cannot be read is left to the next courier.
const STAY_FOR_UNREAD: Duration = minutes(10);

/// The files in the outbox that are not among the dispatcher's jobs.
#[derive(Default)]
pub(super) struct Leftovers {
    /// They must not be taken in again. A removal can fail, and on Windows a removed file stays for as
    /// long as anyone reads it.
    finished: HashSet<JobName>,
    /// Since when each could not be read or understood.
    pub unread: HashMap<JobName, Timestamp>,
    /// The courier must stay, to try one of them again.
    pub need_courier: bool,
}

impl Dispatcher {
    pub(super) fn has_new_jobs(&self) -> bool {
        self.store.job_names().any(|name| self.is_new(&name) && !self.leftovers.unread.contains_key(&name))
    }

    fn is_new(&self, name: &JobName) -> bool {
        name.context == self.context
            && !self.jobs.contains_key(name)
            && !self.leftovers.finished.contains(name)
    }

    /// Takes in what hooks have put into the outbox, and what `trust --revoke` has taken back.
    pub fn collect(&mut self, now: Timestamp) {
        let approvals = self.store.approvals();
        if approvals != self.approvals {
            self.approvals = approvals;
            self.reviewed_all_at = None;
        }
        let stored: HashSet<_> = self.store.job_names().collect();
        // Letting go of the jobs whose files are gone means that removing the outbox empties it.
        let is_busy = |name: &JobName| self.in_flight.iter().any(|id| id.job == *name);
        self.jobs.retain(|name, _| name.context != self.context || stored.contains(name) || is_busy(name));
        self.leftovers.unread.retain(|name, _| stored.contains(name));
        self.leftovers.need_courier = false;
        for name in std::mem::take(&mut self.leftovers.finished).intersection(&stored) {
            self.remove(name);
        }

        let mut taken = Vec::new();
        for name in stored {
            if self.is_new(&name) && self.take_in(&name, now) {
                taken.push(name);
            }
        }
        if !taken.is_empty() {
            self.skip_what_was_sent(&taken);
            self.enforce_limit(now);
        }
    }

    fn take_in(&mut self, name: &JobName, now: Timestamp) -> bool {
        match self.store.job(name) {
            Ok(job) => self.adopt(name.clone(), job),
            Err(JobError::Damaged) => self.discard_damaged(name, now),
            Err(JobError::Unreadable(error)) => {
                self.set_aside(name, &format!("cannot be read ({error}). Correct its permissions."), now)
            }
            Err(JobError::Unknown) => {
                self.set_aside(name, "is from a newer hookhail, and waits for that. Upgrade this one.", now)
            }
        }
        self.jobs.contains_key(name)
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
        self.leftovers.unread.remove(&name);
        self.active.insert(name.clone());
        self.jobs.insert(name, job);
    }

    fn set_aside(&mut self, name: &JobName, why: &str, now: Timestamp) {
        let since = *self.leftovers.unread.entry(name.clone()).or_insert(now);
        self.leftovers.need_courier |= !since.is_older_than(STAY_FOR_UNREAD, now);
        if since.is_older_than(REPORT_UNREAD_AFTER, now) {
            let text = format!("an alert in the outbox {why}");
            let _ = self.store.edit_failures(|failures| {
                if failures.say_once(&name.alert_id.0) {
                    failures.report_loss("outbox", &text, &name.session, now);
                }
            });
        }
    }

    fn discard_damaged(&mut self, name: &JobName, now: Timestamp) {
        let text = "an alert in the outbox was damaged and is lost. `hookhail status` shows who waits.";
        self.store.record(&Record::step(&name.alert_id, Entry::new("outbox", Outcome::Expired, text), now));
        let _ = self.store.edit_failures(|failures| failures.report_loss("outbox", text, &name.session, now));
        self.remove(name);
    }

    /// An earlier courier may have recorded a success in the history, and then failed to change the job.
    fn skip_what_was_sent(&mut self, names: &[JobName]) {
        let mut open: HashMap<_, _> = names.iter().map(|name| (&name.alert_id, name)).collect();
        for record in self.store.history() {
            let Some(&name) = open.get(&record.id) else { continue };
            for entry in record.channels.iter().filter(|entry| entry.outcome == Outcome::Delivered) {
                self.mark_as_sent(name, entry);
            }
            // An alert's own record comes before all of its steps.
            if !record.is_step() && open.remove(&record.id).is_some() && open.is_empty() {
                break;
            }
        }
    }

    fn mark_as_sent(&mut self, name: &JobName, success: &Entry) {
        let purpose = match success.reason.as_str() {
            AS_REMINDER => Purpose::Reminder,
            AS_ANNOUNCEMENT => Purpose::Announcement,
            _ => Purpose::First,
        };
        let Some(job) = self.jobs.get_mut(name) else { return };
        let is_it = |one: &&mut Delivery| one.target.channel == success.channel && one.purpose == purpose;
        let finished = Stage::Finished { failed: false };
        match (job.deliveries.iter_mut().find(is_it), &job.fallback) {
            (Some(delivery), _) if delivery.stage == Stage::Unsent => delivery.stage = finished,
            // The desktop has stood in for another channel, and must not do so again.
            (None, Some(desktop)) if desktop.channel == success.channel && purpose == Purpose::First => {
                let stand_in = Delivery::new(desktop.clone(), Alert::default(), Timing::default());
                job.deliveries.push(Delivery { stage: finished, ..stand_in });
            }
            _ => return,
        }
        self.changed.insert(name.clone());
    }

    /// Leaves a trace of the last courier's end in the history of each alert that it had not sent.
    pub(super) fn note_restart(&self, now: Timestamp) {
        for id in self.waiting().iter().filter(|id| self.delivery(id).stage == Stage::Unsent) {
            self.record(id, Outcome::Queued, "again, as its courier had been killed or had crashed", now);
        }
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

    pub(super) fn edit(&mut self, id: &DeliveryId) -> &mut Delivery {
        self.changed.insert(id.job.clone());
        let job = self.jobs.get_mut(&id.job).expect("a job stays until its deliveries have finished");
        &mut job.deliveries[id.index]
    }

    /// A job that cannot be rewritten goes on in memory.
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
        self.leftovers.finished.insert(name.clone());
        // Each later hook would start a courier for a file that stays.
        if let Err(error) = self.store.remove_job(name)
            && error.kind() != ErrorKind::NotFound
            && !self.is_piped()
        {
            self.leftovers.need_courier = true;
        }
    }
}
