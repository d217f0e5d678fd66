//! Gives the desktop's alert to the terminal, where the terminal's own notification is the better one.

use hookhail_channels::Reach;
use hookhail_config::{Channels, Skip, Slot};

use super::route::silences_terminal;
use super::{Plan, Planned, Share, Situation};
use crate::model::{Delivery, Reason, Target, Timing};

/// The desktop keeps whatever the terminal cannot do: an alert that must be held, repeated or silent, and
/// one for which the agent writes to no terminal.
pub fn prefer_terminal<'a>(plan: &mut Plan<'a>, situation: &Situation, channels: &'a Channels) {
    let Some(terminal) = channels.slot("terminal").and_then(Slot::ready) else { return };
    let target = Target::of(terminal);
    let stands_by = plan.shares.iter().all(|share| {
        share.channel != terminal.name || matches!(share.outcome, Err(Reason::Config(Skip::StandsBy)))
    });
    if !stands_by {
        return;
    }
    let can_write = silences_terminal(situation, plan.awaits_answer()).is_none();
    let is_desktop =
        |share: &&mut Share| share.outcome.as_ref().is_ok_and(|one| one.reach() == Reach::Desktop);
    let Some(desktop) = plan.shares.iter_mut().find(is_desktop) else { return };
    let Ok(Planned { delivery: Delivery { alert, timing, .. }, .. }) = &desktop.outcome else { return };
    if situation.wait.is_some_and(|wait| wait.alerted.contains(&target.id)) {
        desktop.outcome = Err(Reason::AlreadyAlerted);
        return;
    }
    if !can_write || !timing.after.is_zero() || timing.remind.is_some() || timing.quiet_hours.is_some() {
        return;
    }
    let delivery = Delivery::new(target, alert.clone(), Timing::default());
    desktop.outcome = Err(Reason::Config(Skip::SameAs(terminal.name.clone())));
    plan.shares.retain(|share| share.channel != terminal.name);
    plan.shares.push(Share { channel: &terminal.name, outcome: Ok(Planned { channel: terminal, delivery }) });
}
