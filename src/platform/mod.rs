//! All that differs between operating systems, and all `unsafe` code.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use os::{
    Waker, create_private_dir, parent_of, private_file, replace, spawn_detached, spawn_in_background,
    terminal_input_at, wake,
};
use serde::{Deserialize, Serialize};
#[cfg(unix)]
use unix as os;
#[cfg(windows)]
use windows as os;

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

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn parent_of_a_child_is_this_process() {
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/cat" });
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        assert_eq!(parent_of(child.id()), Some(std::process::id()));
        child.wait().unwrap();
        assert_eq!(parent_of(u32::MAX), None);
    }

    #[test]
    fn detached_program_that_cannot_start_is_an_error() {
        let error = spawn_detached(Command::new("/no/such/program"), None).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::NotFound);
    }
}
