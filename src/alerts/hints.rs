//! What the user is told about approvals, routes and couriers, in a session and by commands alike.

use std::collections::HashSet;

use hookhail_config::{Channels, Subject, TrustItem};

use crate::model::{Delivery, Hold, Stage, Timestamp};
use crate::store::Store;

/// Says that something waits for `hookhail trust`, and what that means until then.
pub fn approval_hint(item: &TrustItem, channels: &Channels) -> String {
    let name = &item.name;
    let hidden = if hides_content(item, channels) {
        format!(" Until you answer, your `{name}` gets this project's alerts with no content.")
    } else {
        String::new()
    };
    match &item.subject {
        Subject::Destination { defined, .. } => format!(
            "channel `{name}` ({}, from {}) is not approved, so it gets no alerts. \
             Run `hookhail trust` in this project to say Yes or No.{hidden}",
            defined.address(),
            defined.source(),
        ),
        Subject::Change(change) => format!(
            "{} would change your channel `{name}`, and has no effect until you approve it. \
             Run `hookhail trust` in this project to say Yes or No.{hidden}",
            change.effects[0].location,
        ),
    }
}

/// Whether the user's channel gets no content while this item waits for an answer.
pub fn hides_content(item: &TrustItem, channels: &Channels) -> bool {
    channels.slot(&item.name).is_some_and(|slot| slot.hides_content)
}

/// If routes have left a blocked session with no remote channel: the cause, and the cure.
pub fn unreachable_warning(channels: &Channels) -> Option<(String, String)> {
    let closed = channels.closed_to_blocked_sessions();
    let name = &closed.first()?.name;
    Some((
        format!(
            "a blocked session reaches no remote channel: `{name}` is shared, so it gets only what routes give it"
        ),
        format!(
            "If only you read it, set `shared = false` under [channels.{name}]. \
             Otherwise add a route with `on = [\"permission\"]` that says where those go"
        ),
    ))
}

/// The cause and cure, if an urgent alert waits for a courier that is dead or frozen. A courier that
/// runs tells of late alerts itself.
pub fn stalled_warning(store: &Store, now: Timestamp) -> Option<(String, &'static str)> {
    let is_late = |delivery: &Delivery| {
        let is_kept = matches!(delivery.hold, Some(Hold::Muted | Hold::Quiet | Hold::After));
        delivery.is_urgent() && delivery.stage == Stage::Unsent && !is_kept
    };
    let mut healthy = HashSet::new();
    for name in store.job_names() {
        if healthy.contains(&name.context) {
            continue;
        }
        if store.has_heartbeat(&name.context, now) {
            healthy.insert(name.context);
        } else if store.is_stalled(&name, now)
            && let Some(late) = store.job(&name).ok().and_then(|job| job.deliveries.into_iter().find(is_late))
        {
            let cause =
                format!("{}: an urgent alert is late, as its courier has stopped", late.target.channel);
            return Some((
                cause,
                "A new one starts by itself. If this lasts, end any `hookhail courier` process",
            ));
        }
    }
    None
}
