//! Which channels get an alert, and why the others do not. Nothing here touches the outside.

use std::fmt;

use hookhail_channels::Reach;

use crate::layer::Layer;
use crate::{Channels, Defined, Location, Occurrence, Route, Scope, Sessions, Slot, Span, State};

/// What routes may ask of an event besides its name.
#[derive(Clone, Copy, Debug)]
pub struct Circumstances {
    pub sessions: Sessions,
    /// How long the turn took, where `min_turn` applies and it is known.
    pub turn_millis: Option<u64>,
    pub has_desktop: bool,
    /// The last desktop alert failed, so the terminal speaks as well.
    pub desktop_failing: bool,
}

pub struct Verdict<'a> {
    pub channel: &'a str,
    pub outcome: Result<Pick<'a>, Skip>,
}

#[derive(Clone, Copy)]
pub struct Pick<'a> {
    pub channel: &'a Defined,
    /// `None` where the channel follows no routes, or stands in for others.
    pub route: Option<&'a Route>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Skip {
    NoRoute,
    OtherSessions,
    ShortTurn(Span),
    Disabled(Location),
    Broken,
    Unapproved,
    NoDesktop,
    /// The terminal, where the desktop serves.
    StandsBy,
    SameAs(String),
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoRoute => f.write_str("no route sends this event here"),
            Self::OtherSessions => f.write_str("its route is for the other kind of session"),
            Self::ShortTurn(least) => write!(f, "the turn was shorter than min_turn ({least})"),
            Self::Disabled(location) => write!(f, "turned off in {location}"),
            Self::Broken => f.write_str("its settings are wrong: run `hookhail doctor`"),
            Self::Unapproved => f.write_str("not approved: run `hookhail trust`"),
            Self::NoDesktop => f.write_str("there is no desktop here"),
            Self::StandsBy => f.write_str("it only stands in for the desktop"),
            Self::SameAs(name) => write!(f, "same destination as `{name}`"),
        }
    }
}

impl Route {
    pub(crate) fn matches(&self, occurrence: &Occurrence) -> bool {
        self.entries.iter().any(|on| on.matches(occurrence))
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.to.as_ref().is_some_and(|to| to.0.iter().any(|listed| listed == name))
    }

    fn reaches(&self, slot: &Slot) -> bool {
        self.lists(&slot.name) || (self.to.is_none() && !is_stand_in(slot))
    }

    fn admits(&self, circumstances: Circumstances) -> Result<&Self, Skip> {
        if self.sessions.is_some_and(|wanted| wanted != circumstances.sessions) {
            return Err(Skip::OtherSessions);
        }
        match self.min_turn.zip(circumstances.turn_millis) {
            Some((least, turn)) if turn < least.millis() => Err(Skip::ShortTurn(least)),
            _ => Ok(self),
        }
    }
}

impl Slot {
    /// Why nothing can be sent to it, if that is so.
    pub fn unusable(&self) -> Option<Skip> {
        pick(self, None).err()
    }
}

fn is_stand_in(slot: &Slot) -> bool {
    slot.name == "terminal"
}

impl Channels<'_> {
    /// One verdict for each channel, in the order of `slots`.
    pub fn route(&self, occurrence: &Occurrence, circumstances: Circumstances) -> Vec<Verdict<'_>> {
        let wanted: Vec<_> =
            self.slots.iter().map(|slot| self.wanted(slot, occurrence, circumstances)).collect();
        let mut verdicts: Vec<Verdict> = Vec::new();
        for (slot, wanted) in self.slots.iter().zip(&wanted) {
            let outcome = wanted.clone().and_then(|route| pick(slot, route)).and_then(|pick| {
                let is_same = |earlier: &&Verdict| {
                    earlier
                        .outcome
                        .as_ref()
                        .is_ok_and(|other| other.channel.destination == pick.channel.destination)
                };
                verdicts.iter().find(is_same).map_or(Ok(pick), |same| Err(Skip::SameAs(same.channel.into())))
            });
            verdicts.push(Verdict { channel: &slot.name, outcome });
        }
        if self.is_stranded(&verdicts, occurrence) {
            self.force("desktop", None, &mut verdicts);
        }
        self.stand_in_for_desktop(&mut verdicts, circumstances);
        verdicts
    }

    /// The channel's own routes' say: the first route that takes the event, or `None` with no routes.
    fn wanted(
        &self,
        slot: &Slot,
        occurrence: &Occurrence,
        circumstances: Circumstances,
    ) -> Result<Option<&Route>, Skip> {
        let unrouted = if is_stand_in(slot) { Skip::StandsBy } else { Skip::NoRoute };
        let Some(layer) = self.governing(slot) else {
            return if occurrence.by_default && !is_stand_in(slot) { Ok(None) } else { Err(unrouted) };
        };
        let routes = layer.routes.iter().map(|route| &route.value);
        let mut tried = routes
            .filter(|route| route.reaches(slot) && route.matches(occurrence))
            .map(|route| route.admits(circumstances));
        let first = tried.clone().next().unwrap_or(Err(unrouted));
        tried.find(Result::is_ok).unwrap_or(first).map(Some)
    }

    /// The nearest layer that has routes and names or defines the channel.
    fn governing(&self, slot: &Slot) -> Option<&Layer> {
        let allowed = |layer: &&Layer| layer.scope == Scope::User || !slot.is_user_only();
        self.config.layers.iter().rev().filter(allowed).find(|layer| {
            let mut routes = layer.routes.iter().map(|route| &route.value);
            let defines = slot.scopes.contains(&layer.scope);
            routes.any(|route| route.reaches(slot) || (defines && !self.is_audit_route(route)))
        })
    }

    /// Adding an audit log must not take a layer's other channels off their defaults.
    fn is_audit_route(&self, route: &Route) -> bool {
        let is_audit = |name: &String| self.slot(name).and_then(Slot::reach) == Some(Reach::Audit);
        route.to.as_ref().is_some_and(|to| !to.0.is_empty() && to.0.iter().all(is_audit))
    }

    /// Whether the alert was meant for someone, and no usable channel is left to take it.
    fn is_stranded(&self, verdicts: &[Verdict], occurrence: &Occurrence) -> bool {
        let reaches_person = |pick: &Pick| pick.channel.connection.spec.reach != Reach::Audit;
        let lost_channel =
            verdicts.iter().any(|verdict| matches!(verdict.outcome, Err(Skip::Broken | Skip::Unapproved)));
        let lost_name = self.config.routes().any(|(_, route)| {
            let names = route.value.to.iter().flat_map(|to| &to.0);
            route.value.matches(occurrence) && names.into_iter().any(|name| self.slot(name).is_none())
        });
        let lost_route = self.config.layers.iter().any(|layer| layer.lost_route);
        !verdicts.iter().any(|verdict| verdict.outcome.as_ref().is_ok_and(reaches_person))
            && occurrence.by_default
            && (lost_channel || lost_name || lost_route)
    }

    fn stand_in_for_desktop<'a>(&'a self, verdicts: &mut [Verdict<'a>], circumstances: Circumstances) {
        let mut replaced = None;
        for verdict in verdicts.iter_mut() {
            if let Ok(pick) = verdict.outcome
                && pick.channel.connection.spec.reach == Reach::Desktop
                && (!circumstances.has_desktop || circumstances.desktop_failing)
            {
                replaced = Some(pick.route);
                if !circumstances.has_desktop {
                    verdict.outcome = Err(Skip::NoDesktop);
                }
            }
        }
        if let Some(route) = replaced {
            self.force("terminal", route, verdicts);
        }
    }

    /// Sends to `name` although no route does, if it is usable.
    fn force<'a>(&'a self, name: &str, route: Option<&'a Route>, verdicts: &mut [Verdict<'a>]) {
        let slots = self.slots.iter().zip(verdicts);
        for (slot, verdict) in slots.filter(|(slot, verdict)| slot.name == name && verdict.outcome.is_err()) {
            verdict.outcome = pick(slot, route);
        }
    }

    /// The user's own channels that the project's committed file turns off, routes or quietens.
    pub fn changed_by_committed_file(&self) -> Vec<&str> {
        let [_, committed, _] = &self.config.layers;
        let delays =
            committed.settings.iter().any(|one| one.value.quiet_hours.is_some() || one.value.grace.is_some());
        let is_changed = |slot: &&Slot| match &slot.state {
            State::Disabled(Location::File { path, .. }) => *path == committed.path,
            State::Ready(_) if is_stand_in(slot) || slot.is_user_only() => false,
            State::Ready(_) => {
                delays || self.governing(slot).is_some_and(|layer| layer.scope == Scope::Project)
            }
            _ => false,
        };
        let own = self.slots.iter().filter(|slot| slot.scopes.contains(&Scope::User));
        own.filter(is_changed).map(|slot| slot.name.as_str()).collect()
    }
}

fn pick<'a>(slot: &'a Slot, route: Option<&'a Route>) -> Result<Pick<'a>, Skip> {
    match &slot.state {
        State::Ready(channel) => Ok(Pick { channel, route }),
        State::Disabled(location) => Err(Skip::Disabled(location.clone())),
        State::Broken => Err(Skip::Broken),
        State::Unapproved => Err(Skip::Unapproved),
    }
}
