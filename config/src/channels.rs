//! The channels in force in one project, and what waits for the user's approval there.

use std::rc::Rc;

use hookhail_channels::{REGISTRY, Reach};

use crate::problem::suggest;
use crate::{Config, Consent, Content, Defined, Location, Masker, Problem, TrustItem};

pub enum State {
    Ready(Rc<Defined>),
    Disabled(Location),
    /// Its definition is among `Channels::problems`.
    Broken,
    /// Its variable is among `Channels::placeholders`.
    Placeholder,
    Unapproved,
    Declined,
}

/// Whose channel it is. A project's config governs its own channels freely, and the user's only with approval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    /// From the user's config, or from a well-known name in any `.env` or the environment.
    User,
    /// From a table in a project's config.
    Project,
}

/// A channel's name, and what stands under it.
pub struct Slot {
    pub name: String,
    pub state: State,
    pub owner: Owner,
    /// The places in `Config::layers` of the configs that define it.
    pub(crate) defined_in: Vec<usize>,
    /// The value of `shared`, if a config sets it.
    pub(crate) shared: Option<bool>,
    /// A project's table has this name but is not in force, so the project's routes mean that one.
    pub(crate) has_namesake: bool,
    /// The user has approved what the project's config changes about it.
    pub(crate) follows_project: bool,
    /// The project's config would keep alerts off it, and the user has not yet said Yes or No.
    pub hides_content: bool,
    /// The strictest `content` that a table for it sets.
    pub(crate) content: Option<Content>,
}

impl Slot {
    pub(crate) fn new(name: &str, owner: Owner) -> Self {
        Self {
            name: name.into(),
            state: State::Broken,
            owner,
            defined_in: Vec::new(),
            shared: None,
            has_namesake: false,
            follows_project: false,
            hides_content: false,
            content: None,
        }
    }

    pub fn ready(&self) -> Option<&Defined> {
        if let State::Ready(defined) = &self.state { Some(defined) } else { None }
    }

    pub fn reach(&self) -> Option<Reach> {
        self.ready().map(|defined| defined.connection.spec.reach)
    }

    /// Whether others may read it. A personal channel must never miss an alert by accident, and a shared
    /// one must never get one by accident.
    pub fn is_shared(&self) -> bool {
        let by_type = || !self.ready().is_some_and(Defined::is_personal);
        self.shared.unwrap_or_else(|| self.owner == Owner::Project || by_type())
    }

    /// Whether the user has chosen not to use it, or never meant to.
    pub fn is_unwanted(&self) -> bool {
        matches!(self.state, State::Disabled(_) | State::Declined | State::Placeholder)
    }

    /// The built-in terminal, which stands in for the desktop and gets no alerts of its own by default.
    pub fn is_stand_in(&self) -> bool {
        self.name == "terminal"
    }

    pub(crate) fn is_user_only(&self) -> bool {
        self.ready().is_some_and(|defined| defined.connection.spec.user_only)
    }
}

pub struct Channels<'a> {
    pub config: &'a Config,
    pub slots: Vec<Slot>,
    /// All that needs approval here, whether it has been answered or not.
    pub trust_items: Vec<TrustItem>,
    pub problems: Vec<Problem>,
    /// Well-known names that an application has left unfilled. They are not the user's mistakes, so no
    /// session mentions them.
    pub placeholders: Vec<Problem>,
    pub masker: Masker,
}

impl Channels<'_> {
    pub fn slot(&self, name: &str) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.name.eq_ignore_ascii_case(name))
    }

    /// How much this channel's alerts say. The strictest setting wins.
    pub fn content_of(&self, slot: &Slot) -> Content {
        if slot.hides_content {
            return Content::None;
        }
        let own = slot.content.unwrap_or_default();
        self.config.content().map_or(own, |above| own.max(above.value))
    }

    /// What waits for a Yes or a No.
    pub fn pending(&self) -> impl Iterator<Item = &TrustItem> {
        self.trust_items.iter().filter(|item| item.consent == Consent::Pending)
    }

    /// The cure for a channel name that is not known.
    pub fn suggest(&self, name: &str) -> String {
        let by_variable = REGISTRY.iter().find(|spec| spec.kind == name).and_then(|spec| spec.env.first());
        match by_variable {
            Some(known) => format!("Set {} in .env", known.name),
            None => suggest(name, self.slots.iter().map(|slot| slot.name.as_str())),
        }
    }
}
