//! Gives each channel its share of an alert, in its own wording and timing, or the reason why it has none.
//! Nothing here touches the outside, so a dry run can ask it too.

use std::time::Duration;

use hookhail_channels::passage::plain_text;
use hookhail_channels::{Alert, Kind, Passage, Reach, Urgency};
use hookhail_config::{
    AGENTS, Channels, Circumstances, Content, Defined, Occurrence, Pick, Sessions, Skip, Slot, Verdict,
};

use super::{Buttons, Draft, parts};
use crate::model::time::{MINUTE, minutes};
use crate::model::{Delivery, DestinationId, Reason, Role, Target, Timing, Wait, title};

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
    /// `None` for the default agent.
    pub agent: Option<&'static str>,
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
    /// The subagents that have finished in this turn, with the one that the alert is about.
    pub finished_subagents: &'a [String],
    /// A reply began this turn, so a channel that takes replies hears of its end however short it was.
    pub is_for_reply: bool,
    /// For the channels that take answers.
    pub buttons: Option<&'a Buttons>,
    /// For the channels with `content = "full"`.
    pub whole: Option<Vec<Passage>>,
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

    pub fn can_be_answered(&self) -> bool {
        self.planned().flat_map(|planned| planned.delivery.messages()).any(Alert::can_be_answered)
    }

    /// Whether the hook will wait for an answer from afar.
    pub fn awaits_answer(&self) -> bool {
        self.alert.kind.is_dialog() && self.can_be_answered()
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
        Audience::Routed(occurrence) => verdicts_on(&occurrence, draft, situation, channels),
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
        // What a project that is not yet approved would hide gets no buttons at all, not even to deny.
        let buttons = situation.buttons.filter(|_| !slot.hides_content);
        plan.shares.push(Share { channel: &slot.name, outcome: share(draft, outcome, buttons, situation) });
    }
    if let Some(reason) = silences_terminal(situation, plan.awaits_answer()) {
        for share in &mut plan.shares {
            if share.outcome.as_ref().is_ok_and(|planned| planned.reach() == Reach::Terminal) {
                share.outcome = Err(reason.clone());
            }
        }
    }
    plan
}

fn verdicts_on<'a>(
    occurrence: &Occurrence,
    draft: &Draft,
    situation: &Situation,
    channels: &'a Channels,
) -> Vec<Verdict<'a>> {
    // A child's parent will say when all is done, so only a route that asks for it gets the child's own word.
    let ends_turn = situation.wait.is_some() && matches!(draft.notice.kind, Kind::Done | Kind::Waiting);
    let mut circumstances =
        Circumstances { turn_length: draft.notice.turn_length, ..circumstances_of(situation) };
    if situation.role == Role::Child && (ends_turn || draft.notice.kind == Kind::Subagent) {
        circumstances.sessions = Sessions::Unattended;
        circumstances.needs_sessions_route = true;
    }
    let mut verdicts = channels.route(occurrence, circumstances);
    if situation.is_for_reply {
        let at_any_length = channels.route(occurrence, Circumstances { turn_length: None, ..circumstances });
        for (verdict, other) in verdicts.iter_mut().zip(at_any_length) {
            if verdict.slot.ready().is_some_and(|channel| channel.connection.listener().is_some()) {
                *verdict = other;
            }
        }
    }
    verdicts
}

/// What routes may ask of a session, whatever its alert is.
pub fn circumstances_of(situation: &Situation) -> Circumstances {
    Circumstances {
        agent: situation.agent.unwrap_or(AGENTS[0]),
        sessions: if situation.role == Role::Unattended {
            Sessions::Unattended
        } else {
            Sessions::Interactive
        },
        needs_sessions_route: false,
        turn_length: None,
        has_desktop: situation.has_desktop,
        desktop_failing: situation.desktop_failing,
    }
}

fn share<'a>(
    draft: &Draft,
    pick: Result<Pick<'a>, Skip>,
    buttons: Option<&Buttons>,
    situation: &Situation,
) -> Result<Planned<'a>, Reason> {
    let pick = pick.map_err(Reason::Config)?;
    let target = Target::of(pick.channel);
    if let Some(reason) = repetition(draft, &pick, &target.id, situation) {
        return Err(reason);
    }
    let mut parts = messages(draft, &pick, situation);
    if let Some(buttons) = buttons {
        parts = buttons.offer(parts, &pick.channel.connection, pick.content != Content::None);
    }
    parts::number(&mut parts);
    let alert = parts.pop().expect("an alert has at least one message");
    let timing = timing(&pick, &alert, situation.role);
    Ok(Planned {
        channel: pick.channel,
        delivery: Delivery { parts, ..Delivery::new(target, alert, timing) },
    })
}

/// The alert as this channel gets it: one message, or several for `content = "full"`.
fn messages(draft: &Draft, pick: &Pick, situation: &Situation) -> Vec<Alert> {
    let mut alert = draft.alert(pick.route.as_ref(), pick.content == Content::None);
    let spec = pick.channel.connection.spec;
    // With no passages, a route has given the alert its own text, or it has no content.
    if alert.passages.is_empty() {
        return vec![alert];
    }
    match (&situation.whole, spec.reach) {
        (_, Reach::Desktop) if alert.kind == Kind::Subagent && situation.finished_subagents.len() > 1 => {
            alert.title =
                title(&format!("{} subagents finished", situation.finished_subagents.len()), &alert.origin);
            alert.passages = situation.finished_subagents.iter().rev().map(Passage::item).collect();
            alert.notes.clear();
            vec![alert]
        }
        (Some(whole), Reach::Remote | Reach::Audit) if pick.content == Content::Full && !whole.is_empty() => {
            let message = |passages: Vec<Passage>| Alert {
                body: plain_text(&passages),
                passages,
                is_whole: true,
                ..alert.clone()
            };
            parts::split(whole.clone(), spec.body_room).parts.into_iter().map(message).collect()
        }
        _ => vec![alert],
    }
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
pub(super) fn silences_terminal(situation: &Situation, awaits_answer: bool) -> Option<Reason> {
    if situation.lacks_terminal {
        Some(Reason::NoTerminal)
    } else if awaits_answer {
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
