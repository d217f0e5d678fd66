//! Edits Claude Code's settings files, and knows which hooks hookhail needs in them.

mod edit;
mod handler;
mod hearing;
mod needs;
mod own_notifications;
mod registered;
mod version;

use std::path::PathBuf;

pub use edit::{register, unregister};
pub use handler::{Form, program_of, shared_folders};
pub use hearing::unheard_guards;
use hookhail_config::{Environment, Places, Scope};
pub use needs::{BASE_EVENTS, ESSENTIAL_EVENTS, Need, base_needs, entries, needs};
pub use own_notifications::own_notifications;
pub use registered::{Hook, Registered, Source};
pub use version::Version;

use super::runtime;
pub use crate::agents::settings::edit::empty_places;
pub use crate::agents::settings::{Memory, SettingsFile};

pub fn settings_path(scope: Scope, places: &Places, env: &Environment) -> PathBuf {
    match scope {
        Scope::User => runtime::config_dir(env).join("settings.json"),
        Scope::Project => places.project.root.join(".claude").join("settings.json"),
        Scope::Local => places.project.root.join(".claude").join("settings.local.json"),
    }
}
