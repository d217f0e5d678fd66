//! Which channels get an alert, and why the others do not. Nothing here touches the outside.
//!
//! A personal channel keeps every alert unless a route picks others in its place. A shared channel gets
//! alerts by default only until its config starts to route them.

use std::time::Duration;

use hookhail_channels::{REGISTRY, Reach};

use crate::{
    AlertWord, Channels, Content, Defined, Occurrence, Owner, Preferences, Route, Scope, Sessions, Skip,
    Slot, State, nearest,
};

/// What routes may ask of an event besides its name.
#[derive(Clone, Copy, Debug)]
pub struct Circumstances {
    /// One of `AGENTS`.
    pub agent: &'static str,
    pub sessions: Sessions,
    /// The alert goes only where a route asks for it by its `sessions`.
    pub needs_sessions_route: bool,
    /// How long the turn took, where `min_turn` applies and it is known.
    pub turn_length: Option<Duration>,
    pub has_desktop: bool,
    /// The last desktop alert failed, so the terminal speaks as well.
    pub desktop_failing: bool,
}

pub struct Verdict<'a> {
    pub slot: &'a Slot,
    pub outcome: Result<Pick<'a>, Skip>,
}

/// A channel that gets the alert, and on what terms.
#[derive(Clone)]
pub struct Pick<'a> {
    pub channel: &'a Defined,
    /// `None` where the channel gets the alert by default.
    pub route: Option<Route>,
    pub preferences: Preferences,
    pub content: Content,
}

/// The route that a channel follows, if any, or why the alert does not go there.
type Decision = Result<Option<Route>, Skip>;

impl Channels<'_> {
    /// One verdict for each channel, in the order of `slots`.
    pub fn route(&self, occurrence: &Occurrence, circumstances: Circumstances) -> Vec<Verdict<'_>> {
        let mut verdicts: Vec<Verdict> = Vec::new();
        for slot in &self.slots {
            let mut outcome = self.pick(slot).and_then(|pick| {
                let route = self.decide(slot, occurrence, circumstances)?;
                Ok(Pick { route, ..pick })
            });
            if let Ok(pick) = &outcome
                && let Some(twin) = verdicts.iter().find(|earlier| earlier.goes_to(pick.channel))
            {
                outcome = Err(Skip::SameAs(twin.slot.name.clone()));
            }
            verdicts.push(Verdict { slot, outcome });
        }
        if occurrence.blocks_session()
            && is_stranded(&verdicts)
            && !self.force("desktop", None, &mut verdicts)
        {
            self.force("terminal", None, &mut verdicts);
        }
        self.stand_in_for_desktop(&mut verdicts, circumstances);
        verdicts
    }

    /// The channel with no route, as `send` uses it, unless nothing can be sent to it.
    pub fn pick<'a>(&self, slot: &'a Slot) -> Result<Pick<'a>, Skip> {
        let channel = match &slot.state {
            State::Ready(channel) => channel,
            State::Disabled(location) => return Err(Skip::Disabled(location.clone())),
            State::Broken => return Err(Skip::Broken),
            State::Placeholder => return Err(Skip::NotSetUp),
            State::Unapproved => return Err(Skip::Unapproved),
            State::Declined => return Err(Skip::Declined),
        };
        let preferences = if slot.owner == Owner::Project || slot.follows_project {
            self.config.preferences()
        } else {
            self.config.own_preferences()
        };
        Ok(Pick { channel, route: None, preferences, content: self.content_of(slot) })
    }

    /// The remote channels that would hear of a blocked session if they were not shared. Empty if another
    /// remote channel does hear of it, or if a route says where it should go.
    pub fn closed_to_blocked_sessions(&self) -> Vec<&Slot> {
        let blocked = Occurrence::of(AlertWord::Permission);
        let circumstances = Circumstances {
            agent: crate::AGENTS[0],
            sessions: Sessions::Interactive,
            needs_sessions_route: false,
            turn_length: None,
            has_desktop: true,
            desktop_failing: false,
        };
        let mut closed = Vec::new();
        for Verdict { slot, outcome } in self.route(&blocked, circumstances) {
            if slot.reach() != Some(Reach::Remote) {
                continue;
            }
            let mut routes = self.layers_for(slot).flat_map(|layer| self.routes_in(layer));
            let is_settled =
                routes.any(|route| !route.is_broken && route.to.is_some() && route.takes(&blocked));
            // A team's channel was never the way to reach this user.
            let is_teams =
                slot.defined_in.iter().any(|layer| self.config.layers[*layer].scope == Scope::Project);
            match outcome {
                Ok(_) => return Vec::new(),
                Err(Skip::NoRoute) if !is_settled && !is_teams => closed.push(slot),
                Err(_) => {}
            }
        }
        closed
    }

    fn decide(&self, slot: &Slot, occurrence: &Occurrence, mut circumstances: Circumstances) -> Decision {
        // However short the turn, the session now waits for an answer.
        if occurrence.word == Some(AlertWord::Asks) && !slot.is_shared() {
            circumstances.turn_length = None;
        }
        let done = Occurrence::of(AlertWord::Done);
        let occurrence = if self.follows_done(slot, occurrence, circumstances) { &done } else { occurrence };
        // The first route with no `to`, which gives wording and timing to whichever channels get the alert.
        let mut wording: Option<&Route> = None;
        for layer in self.layers_for(slot) {
            let mut withheld = None;
            for route in self.routes_in(layer) {
                if !route.takes(occurrence) || !route.applies(circumstances) {
                    continue;
                }
                let is_silence = route.to.is_some() && route.channels().is_empty();
                if circumstances.needs_sessions_route
                    && route.sessions.is_none()
                    && !is_silence
                    && !route.is_broken
                {
                    continue;
                }
                if self.is_mistaken_about(route, slot) {
                    return Err(Skip::BrokenRoute);
                } else if route.is_broken {
                    continue;
                } else if route.lists(&slot.name) {
                    match long_enough(route, circumstances) {
                        Ok(()) => {
                            return follow(Some(wording.unwrap_or(route).completed_by(route)), circumstances);
                        }
                        Err(skip) => withheld = Some(skip),
                    }
                } else if route.to.is_none() {
                    wording = wording.or(Some(route));
                } else if is_silence {
                    return Err(withheld.unwrap_or(Skip::Silenced));
                } else if !slot.is_shared() && !slot.is_stand_in() && self.picks(route, layer, circumstances)
                {
                    withheld = withheld.or(Some(Skip::RoutedElsewhere));
                }
            }
            if let Some(skip) = withheld {
                return Err(skip);
            }
            // The nearest config that names a shared channel says all that it gets.
            if slot.is_shared() && self.routes_in(layer).any(|route| self.may_name(route, slot)) {
                return Err(self.closed_by(layer));
            }
        }
        if slot.is_stand_in() {
            return Err(Skip::StandsBy);
        }
        if slot.is_shared()
            && let Some(layer) = slot.defined_in.iter().find(|layer| self.closes_shared_channels(**layer))
        {
            return Err(self.closed_by(*layer));
        }
        if circumstances.needs_sessions_route && wording.is_none() {
            return Err(Skip::ChildSession);
        }
        if !occurrence.by_default && wording.is_none() {
            return Err(Skip::NoRoute);
        }
        follow(wording.cloned(), circumstances)
    }

    /// "Waiting" repeats a "done", so it goes the same way unless a route names it.
    fn follows_done(&self, slot: &Slot, occurrence: &Occurrence, circumstances: Circumstances) -> bool {
        let counts = |route: &&Route| route.applies(circumstances) && (!route.is_broken || slot.is_shared());
        let mut routes = self.layers_for(slot).flat_map(|layer| self.routes_in(layer)).filter(counts);
        occurrence.word == Some(AlertWord::Waiting) && !routes.any(|route| route.takes_by_name(occurrence))
    }

    /// The configs whose routes apply to this channel, the nearest first.
    fn layers_for(&self, slot: &Slot) -> impl Iterator<Item = usize> {
        (0..self.config.layers.len()).rev().filter(move |layer| self.governs(*layer, slot))
    }

    fn governs(&self, layer: usize, slot: &Slot) -> bool {
        let is_allowed = slot.owner == Owner::Project || slot.follows_project;
        self.config.layers[layer].scope == Scope::User || (is_allowed && self.is_about(layer, slot))
    }

    /// A project's routes are about the channels that they name or that their file defines. In a file that
    /// defines none, a route that names none is about every channel.
    pub(crate) fn is_about(&self, layer: usize, slot: &Slot) -> bool {
        let is_for_all =
            |route: &Route| route.channels().is_empty() && !self.config.layers[layer].defines_channels();
        let concerns = |route: &Route| {
            if slot.is_shared() { self.may_name(route, slot) } else { self.names(route, slot) }
        };
        !slot.is_user_only()
            && !slot.has_namesake
            && (slot.defined_in.contains(&layer)
                || self.routes_in(layer).any(|route| concerns(route) || is_for_all(route)))
    }

    fn routes_in(&self, layer: usize) -> impl Iterator<Item = &Route> {
        self.config.layers[layer].routes.iter().map(|route| &route.value)
    }

    /// Whether `to` has this channel's name, or a slip for it.
    pub(crate) fn names(&self, route: &Route, slot: &Slot) -> bool {
        let names = || self.slots.iter().map(|slot| slot.name.as_str());
        route.lists(&slot.name)
            || self.unknown_names(route).any(|name| nearest(name, names()) == Some(&slot.name))
    }

    /// The same, but a route with a mistake and no `to` may have misspelt that very key.
    fn may_name(&self, route: &Route, slot: &Slot) -> bool {
        self.names(route, slot) || (route.is_broken && route.to.is_none())
    }

    /// The names in `to` that are no channel's. A well-known name that is not set up here is no slip.
    fn unknown_names<'r>(&self, route: &'r Route) -> impl Iterator<Item = &'r String> {
        let is_well_known =
            |name: &str| REGISTRY.iter().any(|spec| spec.kind == name && !spec.env.is_empty());
        route.channels().iter().filter(move |name| self.slot(name).is_none() && !is_well_known(name))
    }

    fn has_mistake(&self, route: &Route) -> bool {
        route.is_broken || (!route.is_for_other_projects && self.unknown_names(route).next().is_some())
    }

    /// Whether a mistake in this route may hide a limit that it was meant to put on a shared channel.
    fn is_mistaken_about(&self, route: &Route, slot: &Slot) -> bool {
        let is_concerned = self.names(route, slot) || route.channels().is_empty();
        let is_clear = !route.is_broken && (route.lists(&slot.name) || route.channels().is_empty());
        slot.is_shared() && is_concerned && !is_clear
    }

    /// Whether the route takes its alerts away from the personal channels that it does not list. It does so
    /// only if one that it lists can really be reached.
    fn picks(&self, route: &Route, layer: usize, circumstances: Circumstances) -> bool {
        let has_terminal = self.slot("terminal").is_some_and(|slot| slot.ready().is_some());
        let can_take = |slot: &Slot| match slot.reach() {
            // A project cannot take the user's alerts away by calling its own channel personal.
            _ if slot.owner == Owner::Project && self.config.layers[layer].scope == Scope::User => false,
            _ if slot.is_shared() || !self.governs(layer, slot) => false,
            Some(Reach::Desktop) => circumstances.has_desktop || has_terminal,
            Some(Reach::Remote | Reach::Terminal) => true,
            Some(Reach::Audit) | None => false,
        };
        !self.has_mistake(route) && route.channels().iter().filter_map(|name| self.slot(name)).any(can_take)
    }

    /// Whether this config sends a default alert to a named channel, or may have been meant to. Its filters
    /// are not asked, or a route for one project would open the channel to all the others.
    fn closes_shared_channels(&self, layer: usize) -> bool {
        let is_audit = |name: &String| self.slot(name).and_then(Slot::reach) == Some(Reach::Audit);
        self.routes_in(layer).any(|route| {
            let routes_defaults = route.entries.iter().any(|on| on.takes_default_alert());
            self.has_mistake(route) || (routes_defaults && !route.channels().iter().all(is_audit))
        })
    }

    fn closed_by(&self, layer: usize) -> Skip {
        if self.routes_in(layer).any(|route| self.has_mistake(route)) {
            Skip::BrokenRoute
        } else {
            Skip::NoRoute
        }
    }

    fn stand_in_for_desktop<'a>(&'a self, verdicts: &mut [Verdict<'a>], circumstances: Circumstances) {
        if circumstances.has_desktop && !circumstances.desktop_failing {
            return;
        }
        let mut replaced = None;
        for verdict in verdicts.iter_mut() {
            if let Ok(pick) = &verdict.outcome
                && pick.channel.connection.spec.reach == Reach::Desktop
            {
                replaced = replaced.or(Some(pick.route.clone()));
                if !circumstances.has_desktop {
                    verdict.outcome = Err(Skip::NoDesktop);
                }
            }
        }
        if let Some(route) = replaced {
            self.force("terminal", route, verdicts);
        }
    }

    /// Sends to `name` although no route does. Says whether that channel can be used.
    fn force<'a>(&'a self, name: &str, route: Option<Route>, verdicts: &mut [Verdict<'a>]) -> bool {
        let Some(verdict) = verdicts.iter_mut().find(|verdict| verdict.slot.name == name) else {
            return false;
        };
        if verdict.outcome.is_err() {
            verdict.outcome = self.pick(verdict.slot).map(|pick| Pick { route, ..pick });
        }
        verdict.outcome.is_ok()
    }
}

impl Verdict<'_> {
    fn goes_to(&self, channel: &Defined) -> bool {
        self.outcome.as_ref().is_ok_and(|pick| pick.channel.destination == channel.destination)
    }
}

fn follow(route: Option<Route>, circumstances: Circumstances) -> Decision {
    if let Some(route) = &route {
        long_enough(route, circumstances)?;
    }
    Ok(route)
}

fn long_enough(route: &Route, circumstances: Circumstances) -> Result<(), Skip> {
    match (route.min_turn, circumstances.turn_length) {
        (Some(least), Some(turn)) if turn < least.0 => Err(Skip::ShortTurn(least)),
        _ => Ok(()),
    }
}

/// Whether no person gets the alert, although the user has not asked for that.
fn is_stranded(verdicts: &[Verdict]) -> bool {
    let mut is_accident = false;
    for Verdict { slot, outcome } in verdicts {
        match outcome {
            _ if slot.reach() == Some(Reach::Audit) => {}
            Ok(_) => return false,
            Err(Skip::Silenced) if slot.owner == Owner::User => return false,
            Err(Skip::Disabled(_) | Skip::StandsBy | Skip::NotSetUp) => {}
            Err(_) => is_accident = true,
        }
    }
    is_accident
}
