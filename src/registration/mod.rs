//! Edits Claude Code's settings files, and knows which hooks hookhail needs in them.

mod edit;
mod handler;
mod memory;
mod needs;
mod registered;
mod reprint;
mod settings_file;
mod version;

pub use edit::{empty_places, register, unregister};
pub use handler::{Form, link_dir, search_path, this_program};
pub use memory::Memory;
pub use needs::{BASE_EVENTS, Need, base_needs, entries, needs};
pub use registered::{Hook, Registered, Source};
pub use settings_file::{SettingsFile, replace_file, settings_path};
pub use version::Version;
