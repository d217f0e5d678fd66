//! All that differs between operating systems, and all `unsafe` code but the entry point.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

#[cfg(unix)]
pub use os::prepare_process;
pub use os::{
    Bell, create_private_dir, exit_at_once, private_file, release_stdio, replace, ring, spawn_detached,
    terminal_input_at,
};
use serde::{Deserialize, Serialize};

/// A process, told apart from a later one with the same id.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    /// In the system's own unit, or 0 where it does not say.
    started: u64,
}

impl Process {
    pub fn find(pid: u32) -> Option<Self> {
        Some(Self { pid, started: os::start_time(pid)? })
    }

    pub fn is_alive(&self) -> bool {
        Self::find(self.pid) == Some(*self)
    }
}

pub fn host_name() -> String {
    let name = gethostname::gethostname();
    name.to_string_lossy().split('.').next().unwrap_or_default().into()
}
