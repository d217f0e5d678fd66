//! All that hookhail knows of Claude Code: its payloads, its variables, its status file and what it
//! accepts from a hook.

mod event;
mod json;
mod output;
mod run;
mod status;

pub use event::{Agent, Event, Signal, Tool};
pub use json::Object;
pub use output::{Decision, Output};
pub use run::{Mode, config_dir, has_desktop, process_id, status_file};
pub use status::{Activity, Status};
