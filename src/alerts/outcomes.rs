//! For a caller that stays to see its alert go out: waiting for that, and what came of it.

use std::time::Duration;

use super::Handover;
use crate::clock;
use crate::model::time::SECOND;
use crate::model::{Delivery, Entry, JobName, Outcome, Record};
use crate::store::Store;

pub const DELIVERY_PATIENCE: Duration = Duration::from_secs(5);
pub const STILL_TRYING: &str = "the server has not answered yet. It keeps trying; `hookhail log` will tell.";

/// Returns once none of these jobs has a delivery that `is_pending`, or when `patience` ends.
pub fn wait_for_deliveries(
    store: &Store,
    handover: &Handover,
    is_awaited: impl Fn(&JobName) -> bool,
    is_pending: impl Fn(&Delivery) -> bool,
    patience: Duration,
) {
    if let Handover::Unstored(_) = handover {
        // With no state there is no telling, so the courier gets the time that most deliveries need.
        return std::thread::sleep(patience.min(SECOND));
    }
    clock::wait_until(patience, || {
        !store.jobs(&is_awaited).any(|job| job.deliveries.iter().any(&is_pending))
    });
}

/// Each channel's latest word on this alert.
pub fn outcomes_of(store: &Store, record: &Record) -> Vec<Entry> {
    let recent = store.history().take_while(|step| step.at + SECOND >= record.at);
    let steps: Vec<_> = recent.filter(|step| step.id == record.id).flat_map(|step| step.channels).collect();
    let mut outcomes = Vec::new();
    for first in &record.channels {
        let latest = steps.iter().find(|step| step.channel == first.channel).unwrap_or(first);
        // With no steps at all, the state folder cannot be written, and the user is told of that instead.
        if latest.outcome == Outcome::Queued && !steps.is_empty() {
            outcomes.push(Entry::new(&latest.channel, Outcome::Retrying, STILL_TRYING));
        } else {
            outcomes.push(latest.clone());
        }
    }
    outcomes
}
