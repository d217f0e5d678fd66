//! The three config files as one. Reading it touches no `.env` and no approval, so that an event with
//! nothing to send stays cheap.

use std::path::Path;

use hookhail_channels::Sound;

use crate::layer::Layer;
use crate::settings::Settings;
use crate::{Content, Guard, Location, Occurrence, Places, Problem, QuietHours, Route, Scope, Span};

/// A value, and where it was set.
#[derive(Clone, Debug)]
pub struct Sourced<T> {
    pub value: T,
    pub location: Location,
}

pub struct Config {
    pub places: Places,
    pub(crate) layers: [Layer; 3],
}

impl Config {
    pub fn load(places: Places) -> Self {
        let layers = [
            Layer::read(Scope::User, places.user_config()),
            Layer::read(Scope::Project, places.project.config_file()),
            Layer::read(Scope::Local, places.project.local_file()),
        ];
        Self { places, layers }
    }

    fn each<T>(&self, pick: fn(&Settings) -> Option<T>) -> impl Iterator<Item = Sourced<T>> {
        let settings = self.layers.iter().flat_map(|layer| &layer.settings);
        settings
            .filter_map(move |one| Some(Sourced { value: pick(&one.value)?, location: one.location.clone() }))
    }

    /// The strictest of the layers.
    pub fn content(&self) -> Option<Sourced<Content>> {
        self.each(|settings| settings.content).max_by_key(|content| content.value)
    }

    pub fn hides_content(&self) -> bool {
        self.content().is_some_and(|content| content.value == Content::None)
    }

    pub fn quiet_hours(&self) -> Option<Sourced<QuietHours>> {
        self.each(|settings| settings.quiet_hours).last()
    }

    pub fn grace(&self) -> Option<Sourced<Span>> {
        self.each(|settings| settings.grace).last()
    }

    pub fn away_after(&self) -> Option<Sourced<Span>> {
        self.each(|settings| settings.away_after).last()
    }

    pub fn sound(&self) -> Option<Sourced<Sound>> {
        self.each(|settings| settings.sound.clone()).last()
    }

    /// The config files, whether they exist or not.
    pub fn files(&self) -> impl Iterator<Item = (Scope, &Path)> {
        self.layers.iter().map(|layer| (layer.scope, layer.path.as_path()))
    }

    pub fn routes(&self) -> impl Iterator<Item = (Scope, &Sourced<Route>)> {
        self.layers.iter().flat_map(|layer| layer.routes.iter().map(|route| (layer.scope, route)))
    }

    /// The guards of all layers added up, as they can only refuse.
    pub fn guards(&self) -> impl Iterator<Item = (Scope, &Sourced<Guard>)> {
        self.layers.iter().flat_map(|layer| layer.guards.iter().map(|guard| (layer.scope, guard)))
    }

    /// Whether one of `problems` may have cost a guard.
    pub fn lost_guard(&self) -> bool {
        self.layers.iter().any(|layer| layer.lost_guard)
    }

    /// What is wrong in the files themselves. `Channels::problems` has these and the rest.
    pub fn problems(&self) -> impl Iterator<Item = &Problem> {
        self.layers.iter().flat_map(|layer| &layer.problems)
    }

    /// Whether any channel could get this.
    pub fn may_alert(&self, occurrence: &Occurrence) -> bool {
        occurrence.by_default || self.routes().any(|(_, route)| route.value.matches(occurrence))
    }
}
