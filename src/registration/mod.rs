//! Edits Claude Code's settings files, and knows which hooks hookhail needs in them.

mod edit;
mod handler;
mod memory;
mod needs;
mod programs;
mod registered;
mod replace;
mod reprint;
mod settings_file;
mod version;

pub use edit::{empty_places, register, unregister};
pub use handler::Form;
pub use memory::Memory;
pub use needs::{BASE_EVENTS, Need, base_needs, entries, needs};
pub use programs::{ask, is_this_program, search_path, shared_folders, this_program};
pub use registered::{Hook, Registered, Source};
pub use replace::{line_end, read_for_edit, replace_file, with_line};
pub use settings_file::{SettingsFile, settings_path};
pub use version::Version;
