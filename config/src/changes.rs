//! What a project's config would change about the user's own channels. None of it takes effect until the
//! user approves it, as a repository can commit any of its files.

use std::rc::Rc;

use hookhail_channels::Reach;

use crate::config::Preferences;
use crate::{
    Approvals, Channels, Consent, Location, Owner, Route, Slot, Sourced, State, Subject, TrustItem,
    definition, fingerprint,
};

/// All that the project's config says about one channel.
#[derive(Default)]
pub struct Change {
    /// Each setting or route, in the words of its file.
    pub effects: Vec<Sourced<String>>,
    /// The channel would get fewer alerts, or less of their text.
    restricts: bool,
}

impl Change {
    fn add(&mut self, text: String, location: &Location, restricts: bool) {
        self.effects.push(Sourced { value: text, location: location.clone() });
        self.restricts |= restricts;
    }
}

/// A table's `enabled` and `shared`.
pub(crate) struct Switch {
    pub name: String,
    pub location: Location,
    pub disables: bool,
    pub shared: Option<bool>,
}

impl Switch {
    /// A channel that does not exist gets a slot all the same, as a later source may define it.
    pub fn apply_in(&self, slots: &mut Vec<Slot>, owner: Owner) {
        if !self.disables && self.shared.is_none() {
            return;
        }
        if !slots.iter().any(|slot| slot.name == self.name) {
            slots.push(Slot { state: State::Placeholder, ..Slot::new(&self.name, owner) });
        }
        for slot in slots.iter_mut().filter(|slot| slot.name == self.name) {
            slot.shared = self.shared.or(slot.shared);
            if self.disables {
                slot.state = State::Disabled(self.location.clone());
            }
        }
    }
}

impl Channels<'_> {
    /// Makes a trust item of each change, and applies those that are approved.
    pub(crate) fn apply_approved_changes(&mut self, switches: &[Switch], approvals: &Approvals) {
        // All are worked out before any is applied, so that approving one does not alter another.
        let mut changes = Vec::new();
        for (index, slot) in self.slots.iter().enumerate() {
            let may_be_used = matches!(slot.state, State::Ready(_) | State::Unapproved);
            if slot.owner == Owner::User && may_be_used {
                changes.push((index, self.change_to(slot, switches)));
            }
        }
        for (index, change) in changes {
            if change.effects.is_empty() {
                continue;
            }
            let name = self.slots[index].name.clone();
            let key = self.key_of(&name, &change);
            let consent = approvals.consent(&key);
            let slot = &mut self.slots[index];
            slot.follows_project = consent == Consent::Approved;
            slot.hides_content |=
                consent == Consent::Pending && change.restricts && slot.reach() == Some(Reach::Remote);
            if consent == Consent::Approved {
                self.use_project_sound(index);
                for switch in switches.iter().filter(|switch| switch.name == name) {
                    switch.apply_in(&mut self.slots, Owner::User);
                }
            }
            self.trust_items.push(TrustItem { name, subject: Subject::Change(change), consent, key });
        }
    }

    /// The same in every worktree and subfolder of the repository, and whatever the files' layout.
    fn key_of(&self, name: &str, change: &Change) -> String {
        let effects: Vec<_> = change.effects.iter().map(|effect| &effect.value).collect();
        let repository = self.config.places.project.repository();
        fingerprint(&serde_json::json!(["change", repository.to_string_lossy(), name, effects]).to_string())
    }

    fn use_project_sound(&mut self, index: usize) {
        let sound = self.config.preferences().sound.map(|sound| sound.value);
        if is_built_in_desktop(&self.slots[index])
            && let Some(desktop) = definition::desktop(sound)
        {
            self.slots[index].state = State::Ready(Rc::new(desktop));
        }
    }

    fn change_to(&self, slot: &Slot, switches: &[Switch]) -> Change {
        let mut change = Change::default();
        for switch in switches.iter().filter(|switch| switch.name == slot.name) {
            if switch.disables {
                change.add("enabled = false".into(), &switch.location, true);
            }
            if let Some(shared) = switch.shared {
                change.add(format!("shared = {shared}"), &switch.location, shared);
            }
        }
        self.add_preferences(slot, &mut change);
        for (index, layer) in self.config.layers.iter().enumerate().skip(1) {
            if !self.is_about(index, slot) {
                continue;
            }
            for Sourced { value: route, location } in &layer.routes {
                if let Some(restricts) = self.effect_of(route, slot) {
                    change.add(route.summary(), location, restricts);
                }
            }
        }
        change
    }

    fn add_preferences(&self, slot: &Slot, change: &mut Change) {
        let Preferences { quiet_hours, grace, away_after, sound } =
            Preferences::of(self.config.project_layers());
        // A channel that waits for approval came from a well-known name, and all of those are remote.
        let reach = slot.reach().unwrap_or(Reach::Remote);
        if let (Some(hours), Reach::Remote | Reach::Desktop) = (quiet_hours, reach) {
            change.add(format!("quiet_hours = \"{}\"", hours.value), &hours.location, false);
        }
        for (key, span) in [("grace", grace), ("away_after", away_after)] {
            if let (Some(span), Reach::Remote) = (span, reach) {
                change.add(format!("{key} = \"{}\"", span.value), &span.location, false);
            }
        }
        if let (Some(sound), true) = (sound, is_built_in_desktop(slot)) {
            change.add(format!("sound = {}", serde_json::json!(sound.value)), &sound.location, false);
        }
    }

    /// `None` if the route does nothing to this channel, or else whether it restricts it. Which of
    /// the two it is does not depend on any channel's type, so it stays the same when one is approved.
    fn effect_of(&self, route: &Route, slot: &Slot) -> Option<bool> {
        let holds_back = route.is_broken || route.min_turn.is_some() || route.body.is_some();
        let is_shared = slot.is_shared();
        if self.names(route, slot) {
            return Some(holds_back || is_shared);
        }
        if slot.is_stand_in() {
            return None;
        }
        match &route.to {
            None => Some(holds_back),
            Some(to) if to.0.is_empty() => Some(true),
            // It may pick other personal channels in this one's place.
            Some(to) => {
                let may_be_personal =
                    |slot: &Slot| slot.shared.map_or(slot.owner == Owner::User, |shared| !shared);
                let mut listed = to.0.iter().filter_map(|name| self.slot(name));
                listed.any(may_be_personal).then_some(!is_shared)
            }
        }
    }
}

fn is_built_in_desktop(slot: &Slot) -> bool {
    slot.name == "desktop" && slot.ready().is_some_and(|defined| defined.location == Location::BuiltIn)
}
