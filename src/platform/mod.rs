//! All that differs between operating systems, and all `unsafe` code.

mod host;
mod launched;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub use host::{host_id, host_name, read_clocks};
pub use launched::{arguments_of, find_by_arguments, parent_of, variable_of, variables_of, working_dir_of};
pub use os::{
    Waker, create_private_dir, exit_at_once, outlive_hangups, private_file, replace, spawn_detached,
    spawn_in_background, terminal_input_at, terminate, wake,
};
#[cfg(unix)]
use unix as os;
#[cfg(windows)]
use windows as os;
#[cfg(windows)]
pub use windows::{input_idle_for, is_screen_locked};

use std::path::PathBuf;

use crate::model::Process;

pub fn find_process(pid: u32) -> Option<Process> {
    Some(Process { pid, started: os::start_time(pid)?, host: host_id() })
}

/// A process of another host cannot be seen from here, and counts as alive.
pub fn is_alive(process: &Process) -> bool {
    process.host.is_other_than(host_id()) || os::start_time(process.pid) == Some(process.started)
}

/// Whether the process is known to read from a pipe or a file. Only Linux tells.
pub fn has_no_terminal(pid: u32) -> bool {
    cfg!(target_os = "linux") && terminal_input_at(pid).is_none()
}

/// Where to start this program again. If its file was replaced, this is the new one.
pub fn own_program() -> std::io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    // Linux adds this to the name of a file that was removed or replaced, and can still run the old one.
    match path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from) {
        Some(new) if new.exists() => Ok(new),
        Some(_) => Ok("/proc/self/exe".into()),
        None => Ok(path),
    }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[cfg(unix)]
    #[test]
    fn a_process_is_found_by_what_it_was_started_with_and_can_be_ended() {
        let mark = format!("mark-{}", std::process::id());
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "read line", &mark]).env("MARK", &mark).stdin(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let find = || find_by_arguments(|arguments| arguments.last().is_some_and(|last| *last == *mark));
        while find().is_empty() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        assert_eq!((find(), variable_of(child.id(), "MARK")), (vec![child.id()], Some(mark)));
        terminate(child.id());
        assert_eq!(child.wait().unwrap().code(), None);
    }

    #[test]
    fn detached_program_that_cannot_start_is_an_error() {
        let mut command = Command::new("/no/such/program");
        command.stdin(Stdio::null());
        assert_eq!(spawn_detached(command, None).unwrap_err().kind(), std::io::ErrorKind::NotFound);
    }
}
