//! Edits Claude Code's settings files, and knows which hooks hookhail needs in them.

mod edit;
mod handler;
mod hearing;
mod memory;
mod needs;
mod own_notifications;
mod registered;
mod reprint;
mod settings_file;
mod version;

pub use edit::{empty_places, register, unregister};
pub use handler::{Form, shared_folders};
pub use hearing::unheard_guards;
pub use memory::Memory;
pub use needs::{BASE_EVENTS, ESSENTIAL_EVENTS, Need, base_needs, entries, needs};
pub use own_notifications::own_notifications;
pub use registered::{Hook, Registered, Source};
pub use settings_file::{SettingsFile, settings_path};
pub use version::Version;
