//! Puts hookhail's hooks into an agent's settings, takes them out again, and tells what is there.

pub mod edit;
mod installation;
mod launcher;
mod memory;
mod reprint;
mod settings_file;
mod spacing;

pub use installation::{Change, Installed, inspect, is_installed, plan_install, plan_uninstall};
pub use launcher::Launcher;
pub use memory::Memory;
use serde_json::Value;
pub use settings_file::SettingsFile;
pub(super) use settings_file::parse;

/// What an agent states of its hooks, from which `install`, `uninstall` and `doctor` do the rest.
pub struct Registration {
    /// Its commands on PATH.
    pub programs: &'static [&'static str],
    /// The file that `install` writes, below `Agent::config_dir`.
    pub file: &'static str,
    /// What the user must do before the hooks run.
    pub next_step: &'static str,
    pub method: Method,
}

pub enum Method {
    Hooks(Hooks),
    /// A script that is written whole, with this program's path in its line `const PROGRAM = "hookhail";`.
    Plugin(&'static str),
}

/// Every event is registered for every tool. So a new guard or route needs no new `install`, nor a new
/// approval where the agent asks for one.
pub struct Hooks {
    pub layout: Layout,
    pub events: &'static [&'static str],
    /// The entry that runs the hook on an event.
    pub handler: fn(event: &str, &Launcher) -> Value,
    pub allows_comments: bool,
    /// A JSON pointer into the file, and the value there that stops every hook.
    pub off_switch: Option<(&'static str, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// `{"hooks": {"EVENT": [{"hooks": [HANDLER]}]}}`, as in Claude Code.
    Nested,
    /// `{"version": 1, "hooks": {"EVENT": [HANDLER]}}`
    Flat,
}
