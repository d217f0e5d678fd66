//! The config files as one. Reading it touches no `.env` and no approval, so that an event with
//! nothing to send stays cheap.

use std::path::{Path, PathBuf};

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

/// The top-level settings that say when and how loudly an alert arrives.
#[derive(Clone, Debug, Default)]
pub struct Preferences {
    pub quiet_hours: Option<Sourced<QuietHours>>,
    pub grace: Option<Sourced<Span>>,
    pub away_after: Option<Sourced<Span>>,
    pub sound: Option<Sourced<Sound>>,
}

impl Preferences {
    /// Each setting as the nearest of these layers has it.
    pub(crate) fn of(layers: &[Layer]) -> Self {
        Self {
            quiet_hours: each(layers, |settings| settings.quiet_hours).last(),
            grace: each(layers, |settings| settings.grace).last(),
            away_after: each(layers, |settings| settings.away_after).last(),
            sound: each(layers, |settings| settings.sound.clone()).last(),
        }
    }
}

fn each<T>(layers: &[Layer], pick: fn(&Settings) -> Option<T>) -> impl Iterator<Item = Sourced<T>> {
    let settings = layers.iter().flat_map(|layer| &layer.settings);
    settings.filter_map(move |one| Some(Sourced { value: pick(&one.value)?, location: one.location.clone() }))
}

pub struct Config {
    pub places: Places,
    /// The user's file, then the project's committed files, then its local ones.
    pub(crate) layers: Vec<Layer>,
    /// Whether the project's files and the environment's well-known names count.
    pub(crate) includes_project: bool,
}

impl Config {
    pub fn load(places: Places) -> Self {
        let mut config = Self::load_own(places);
        let project = &config.places.project;
        let mut files: Vec<(Scope, PathBuf)> = Vec::new();
        files.extend(project.config_files().into_iter().map(|path| (Scope::Project, path)));
        files.extend(project.local_files().into_iter().map(|path| (Scope::Local, path)));
        for (scope, path) in files {
            config.layers.push(Layer::read(scope, path, &config.places));
        }
        config.includes_project = true;
        config
    }

    /// Only the user's own config and `.env`.
    pub fn load_own(places: Places) -> Self {
        let layers = vec![Layer::read(Scope::User, places.user_config(), &places)];
        Self { places, layers, includes_project: false }
    }

    pub(crate) fn project_layers(&self) -> &[Layer] {
        &self.layers[1..]
    }

    /// The strictest of the layers.
    pub fn content(&self) -> Option<Sourced<Content>> {
        each(&self.layers, |settings| settings.content).max_by_key(|content| content.value)
    }

    pub fn hides_content(&self) -> bool {
        self.content().is_some_and(|content| content.value == Content::None)
    }

    /// As the user's own file has them.
    pub fn own_preferences(&self) -> Preferences {
        Preferences::of(&self.layers[..1])
    }

    /// With the project's on top. These reach the user's own channels only once they are approved.
    pub fn preferences(&self) -> Preferences {
        Preferences::of(&self.layers)
    }

    /// The config files, whether they exist or not.
    pub fn files(&self) -> impl Iterator<Item = (Scope, &Path)> {
        self.layers.iter().map(|layer| (layer.scope, layer.path.as_path()))
    }

    /// The routes that have no mistake.
    pub fn routes(&self) -> impl Iterator<Item = (Scope, &Sourced<Route>)> {
        let all = self.layers.iter().flat_map(|layer| layer.routes.iter().map(|route| (layer.scope, route)));
        all.filter(|(_, route)| !route.value.is_broken)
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
        occurrence.by_default || self.routes().any(|(_, route)| route.value.takes(occurrence))
    }
}
