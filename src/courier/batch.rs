//! Chooses one destination's next message from the deliveries that are due: a catch-up, a folded backlog,
//! or a single alert.

use hookhail_channels::{Alert, Urgency};

use super::dispatcher::{DeliveryId, Dispatcher};
use super::fold::{Due, SHORTEST_LINE, fold};
use crate::clock;
use crate::model::{Delivery, Purpose, Timestamp};

/// A backlog longer than this is folded even if the service has not complained.
const FOLD_ABOVE: usize = 10;

impl Dispatcher {
    /// How far into the queue to look for a message that begins with `first`.
    pub(super) fn most_for_one_message(&self, first: &DeliveryId) -> usize {
        let first = self.delivery(first);
        match first.target.spec() {
            // Twice what fits, as some of them may not belong in it.
            Some(spec) if spec.folds && !stands_alone(first) => {
                2 * (spec.body_room / SHORTEST_LINE).max(FOLD_ABOVE)
            }
            _ => 1,
        }
    }

    /// Also gives the deliveries that the message stands for. `due` must not be empty.
    pub(super) fn next_message(
        &self,
        due: &[DeliveryId],
        is_limited: bool,
        now: Timestamp,
    ) -> (Vec<DeliveryId>, Alert) {
        let first = self.delivery(&due[0]);
        if let Some(spec) = first.target.spec()
            && spec.folds
            && !stands_alone(first)
        {
            let belongs = |id: &&DeliveryId| {
                let delivery = self.delivery(id);
                !stands_alone(delivery) && delivery.kept_by.is_some() == first.kept_by.is_some()
            };
            let group: Vec<_> =
                due.iter().filter(belongs).take(spec.body_room / SHORTEST_LINE).cloned().collect();
            let most_unfolded = if first.kept_by.is_some() || is_limited { 1 } else { FOLD_ABOVE };
            if group.len() > most_unfolded || first.purpose == Purpose::CatchUp {
                let alerts: Vec<_> = group.iter().map(|id| self.due(id, now)).collect();
                let (digest, count) = fold(&alerts, first.kept_by, spec.body_room);
                return (group[..count].to_vec(), digest);
            }
        }
        (due[..1].to_vec(), self.due(&due[0], now).alone())
    }

    fn due(&self, id: &DeliveryId, now: Timestamp) -> Due {
        let situation = self.situation(id, now);
        let time_note =
            || format!("at {}", clock::time_of_day(situation.delivery.raised_at(), now, &self.zone));
        Due { alert: situation.current_alert(), time_note: situation.is_late().then(time_note) }
    }
}

/// Buttons and the highest urgency would be lost in a list.
fn stands_alone(delivery: &Delivery) -> bool {
    let alert = &delivery.alert;
    let awaits_answer = alert.kind.is_dialog() && alert.can_be_answered();
    // Once its first message has gone out, the others must follow.
    let has_begun = delivery.next_message().part > 0;
    delivery.purpose != Purpose::CatchUp && (awaits_answer || has_begun || alert.urgency == Urgency::Critical)
}
