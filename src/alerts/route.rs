//! Gives each channel its share of an alert, in its own wording and timing, or the reason why it has none.
//! Nothing here touches the outside, so a dry run can ask it too.

use std::time::Duration;

use hookhail_channels::{Alert, Kind, Offer, Reach, Urgency};
use hookhail_config::{Channels, Circumstances, Defined, Occurrence, Pick, Sessions, Skip, Slot, Verdict};

use super::Draft;
use super::fit_offer::{TOO_LONG, fit_offer};
use crate::model::time::{MINUTE, minutes};
use crate::model::{Delivery, DestinationId, Reason, Role, Target, Timing, Wait};

const AWAY_AFTER: Duration = minutes(3);
const URGENT_GRACE: Duration = Duration::from_secs(20);
const CALM_GRACE: Duration = MINUTE;

pub enum Audience<'a> {
    /// The channels that the routes give this to.
    Routed(Occurrence),
    /// These channels, whatever the routes say.
    Chosen(Vec<&'a Slot>),
}

/// All that the decision depends on, besides the alert and the config.
#[derive(Default)]
pub struct Situation<'a> {
    pub role: Role,
    pub has_desktop: bool,
    /// The last desktop alert failed, so the terminal speaks as well.
    pub desktop_failing: bool,
    /// The agent will not write to a terminal for this event.
    pub lacks_terminal: bool,
    pub is_muted: bool,
    /// The wait that the alert is for.
    pub wait: Option<&'a Wait>,
    pub has_reported_subagent: bool,
    /// The buttons, for the channels that take answers.
    pub offer: Option<Offer>,
    /// Which of the offer's choices says No.
    pub refusal: Option<usize>,
}

pub struct Plan<'a> {
    /// The alert as no route has changed it, for the history.
    pub alert: Alert,
    pub shares: Vec<Share<'a>>,
    /// The desktop, for when every delivery fails.
    pub fallback: Option<Target>,
}

pub struct Share<'a> {
    pub channel: &'a str,
    pub outcome: Result<Planned<'a>, Reason>,
}

pub struct Planned<'a> {
    pub channel: &'a Defined,
    pub delivery: Delivery,
}

impl Planned<'_> {
    pub fn reach(&self) -> Reach {
        self.channel.connection.spec.reach
    }
}

impl Plan<'_> {
    pub fn planned(&self) -> impl Iterator<Item = &Planned<'_>> {
        self.shares.iter().filter_map(|share| share.outcome.as_ref().ok())
    }

    pub fn has_buttons(&self) -> bool {
        self.planned().any(|planned| planned.delivery.alert.offer.is_some())
    }

    /// Whether the terminal was the only way to the user, and there is none.
    pub fn has_no_channel(&self) -> bool {
        let lacks_terminal = |share: &Share| matches!(share.outcome, Err(Reason::NoTerminal));
        let is_served = |share: &Share| matches!(share.outcome, Ok(_) | Err(Reason::AlreadyAlerted));
        self.shares.iter().any(lacks_terminal) && !self.shares.iter().any(is_served)
    }
}

pub fn route<'a>(
    draft: &Draft,
    audience: Audience<'a>,
    situation: &Situation,
    channels: &'a Channels,
) -> Plan<'a> {
    let verdicts = match audience {
        Audience::Routed(occurrence) => channels.route(&occurrence, circumstances(draft, situation)),
        Audience::Chosen(slots) => {
            slots.into_iter().map(|slot| Verdict { slot, outcome: channels.pick(slot) }).collect()
        }
    };
    let desktop = channels.slot("desktop").and_then(Slot::ready);
    let mut plan = Plan {
        alert: draft.alert(None, channels.config.hides_content()),
        shares: Vec::new(),
        fallback: if situation.has_desktop { desktop.map(Target::of) } else { None },
    };
    for Verdict { slot, outcome } in verdicts {
        // Buttons show the request, so a channel that alone gets no content gets none.
        let offer = if slot.hides_content { None } else { situation.offer.as_ref() };
        plan.shares.push(Share { channel: &slot.name, outcome: share(draft, outcome, offer, situation) });
    }
    if let Some(reason) = silences_terminal(situation, plan.has_buttons()) {
        for share in &mut plan.shares {
            if share.outcome.as_ref().is_ok_and(|planned| planned.reach() == Reach::Terminal) {
                share.outcome = Err(reason.clone());
            }
        }
    }
    plan
}

fn circumstances(draft: &Draft, situation: &Situation) -> Circumstances {
    // A child's parent will say when all is done, so only a route that asks for it gets the child's own word.
    let ends_turn = situation.wait.is_some() && matches!(draft.notice.kind, Kind::Done | Kind::Waiting);
    let is_childs_result =
        situation.role == Role::Child && (ends_turn || draft.notice.kind == Kind::Subagent);
    let is_unattended = situation.role == Role::Unattended || is_childs_result;
    Circumstances {
        agent: crate::agents::named(&draft.origin.agent).unwrap_or_else(crate::agents::default_agent).name(),
        sessions: if is_unattended { Sessions::Unattended } else { Sessions::Interactive },
        needs_sessions_route: is_childs_result,
        turn_length: draft.notice.turn_length,
        has_desktop: situation.has_desktop,
        desktop_failing: situation.desktop_failing,
    }
}

fn share<'a>(
    draft: &Draft,
    pick: Result<Pick<'a>, Skip>,
    offer: Option<&Offer>,
    situation: &Situation,
) -> Result<Planned<'a>, Reason> {
    let pick = pick.map_err(Reason::Config)?;
    let target = Target::of(pick.channel);
    if let Some(reason) = repetition(draft, &pick, &target.id, situation) {
        return Err(reason);
    }
    let mut alert = draft.alert(pick.route.as_ref(), pick.hides_content);
    if let (Some(listener), Some(offer)) = (pick.channel.connection.listener(), offer) {
        alert.offer = fit_offer(offer, situation.refusal, |offer| listener.shows_whole(&alert, offer));
        if alert.offer.is_none() {
            alert.notes.push(format!("no buttons, as {TOO_LONG}"));
        }
    }
    let timing = timing(&pick, &alert, situation.role);
    Ok(Planned { channel: pick.channel, delivery: Delivery::new(target, alert, timing) })
}

/// Why this destination has heard enough already, if it has.
fn repetition(
    draft: &Draft,
    pick: &Pick,
    destination: &DestinationId,
    situation: &Situation,
) -> Option<Reason> {
    let reach = pick.channel.connection.spec.reach;
    let is_routed = pick.route.is_some();
    // An audit log gets every event that its routes name.
    if situation.wait.is_some_and(|wait| wait.alerted.contains(destination))
        && !(reach == Reach::Audit && is_routed)
    {
        return Some(Reason::AlreadyAlerted);
    }
    if draft.notice.kind == Kind::Subagent
        && reach == Reach::Remote
        && !is_routed
        && situation.has_reported_subagent
    {
        return Some(Reason::SubagentReported);
    }
    None
}

/// The terminal cannot hold an alert. Where it must let one pass, the wait's next event gives it another turn.
pub(super) fn silences_terminal(situation: &Situation, has_buttons: bool) -> Option<Reason> {
    if situation.lacks_terminal {
        Some(Reason::NoTerminal)
    } else if has_buttons {
        Some(Reason::HookAwaitsAnswer)
    } else if situation.wait.is_some_and(Wait::goes_on) {
        Some(Reason::TurnGoesOn)
    } else if situation.is_muted {
        Some(Reason::Muted)
    } else {
        None
    }
}

fn timing(pick: &Pick, alert: &Alert, role: Role) -> Timing {
    let route = pick.route.as_ref();
    let preferences = &pick.preferences;
    // Holding gives the user time to answer, so it is of no use for what cannot be answered.
    let can_be_answered = !matches!(alert.kind, Kind::Event | Kind::Blocked | Kind::Message);
    let mut grace = Duration::ZERO;
    if can_be_answered && role.has_person_nearby() && pick.channel.connection.spec.reach == Reach::Remote {
        let usual = if alert.urgency >= Urgency::High { URGENT_GRACE } else { CALM_GRACE };
        let configured =
            route.and_then(|route| route.grace).or(preferences.grace.as_ref().map(|grace| grace.value));
        grace = configured.map_or(usual, |span| span.0);
    }
    let quiet_hours = preferences.quiet_hours.as_ref().map(|hours| hours.value);
    Timing {
        grace,
        away_after: preferences.away_after.as_ref().map_or(AWAY_AFTER, |span| span.value.0),
        after: route.and_then(|route| route.after).map_or(Duration::ZERO, |span| span.0),
        remind: if can_be_answered { route.and_then(|route| route.remind).map(|span| span.0) } else { None },
        quiet_hours: if role == Role::Unattended { None } else { quiet_hours },
    }
}
