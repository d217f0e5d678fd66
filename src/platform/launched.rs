//! What other processes were started with. Arguments and variables can hold secrets, so callers keep none.

use std::ffi::OsString;
use std::path::PathBuf;

pub use os::{arguments_of, find_by_arguments, parent_of, variable_of, variables_of, working_dir_of};

/// Linux tells this of one process quickly enough for the hook, which sysinfo's survey would not be.
#[cfg(target_os = "linux")]
mod os {
    use std::fs::File;
    use std::io::{BufRead, BufReader};
    use std::os::unix::ffi::OsStringExt;

    use procfs::process::{Process, all_processes};

    use super::{OsString, PathBuf};

    pub fn arguments_of(pid: u32) -> Vec<OsString> {
        // procfs refuses arguments that are not UTF-8, and a prompt or a path may be such.
        let Ok(file) = File::open(format!("/proc/{pid}/cmdline")) else { return Vec::new() };
        let arguments = BufReader::new(file).split(0).map_while(Result::ok);
        arguments.filter(|argument| !argument.is_empty()).map(OsString::from_vec).collect()
    }

    pub fn variable_of(pid: u32, name: &str) -> Option<String> {
        let mut variables = Process::new(pid.cast_signed()).ok()?.environ().ok()?;
        variables.remove(&OsString::from(name))?.into_string().ok()
    }

    pub fn variables_of(pid: u32) -> Vec<(String, String)> {
        let variables = Process::new(pid.cast_signed()).and_then(|process| process.environ());
        let text = |text: OsString| text.to_string_lossy().into_owned();
        variables.into_iter().flatten().map(|(name, value)| (text(name), text(value))).collect()
    }

    pub fn working_dir_of(pid: u32) -> Option<PathBuf> {
        std::fs::read_link(format!("/proc/{pid}/cwd")).ok()
    }

    pub fn parent_of(pid: u32) -> Option<u32> {
        if pid == std::process::id() {
            return Some(std::os::unix::process::parent_id());
        }
        Some(Process::new(pid.cast_signed()).ok()?.stat().ok()?.ppid.cast_unsigned())
    }

    pub fn find_by_arguments(is_wanted: impl Fn(&[OsString]) -> bool) -> Vec<u32> {
        let pids = all_processes().into_iter().flatten().flatten().map(|process| process.pid.cast_unsigned());
        pids.filter(|pid| is_wanted(&arguments_of(*pid))).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod os {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    use super::{OsString, PathBuf};

    fn survey(processes: ProcessesToUpdate) -> System {
        let wanted =
            ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_environ(UpdateKind::Always);
        let mut system = System::new();
        system.refresh_processes_specifics(processes, true, wanted);
        system
    }

    pub fn arguments_of(pid: u32) -> Vec<OsString> {
        let pid = Pid::from_u32(pid);
        let system = survey(ProcessesToUpdate::Some(&[pid]));
        system.process(pid).map(|process| process.cmd().to_vec()).unwrap_or_default()
    }

    pub fn variable_of(pid: u32, name: &str) -> Option<String> {
        let pid = Pid::from_u32(pid);
        let system = survey(ProcessesToUpdate::Some(&[pid]));
        let mut variables = system.process(pid)?.environ().iter();
        variables.find_map(|pair| Some(pair.to_str()?.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    }

    pub fn variables_of(pid: u32) -> Vec<(String, String)> {
        let pid = Pid::from_u32(pid);
        let system = survey(ProcessesToUpdate::Some(&[pid]));
        let pairs = system.process(pid).into_iter().flat_map(|process| process.environ());
        let pairs = pairs.filter_map(|pair| pair.to_str()?.split_once('='));
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }

    pub fn working_dir_of(pid: u32) -> Option<PathBuf> {
        let pid = Pid::from_u32(pid);
        let wanted = ProcessRefreshKind::nothing().with_cwd(UpdateKind::Always);
        let mut system = System::new();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, wanted);
        Some(system.process(pid)?.cwd()?.to_owned())
    }

    pub fn parent_of(pid: u32) -> Option<u32> {
        let pid = Pid::from_u32(pid);
        Some(survey(ProcessesToUpdate::Some(&[pid])).process(pid)?.parent()?.as_u32())
    }

    pub fn find_by_arguments(is_wanted: impl Fn(&[OsString]) -> bool) -> Vec<u32> {
        let system = survey(ProcessesToUpdate::All);
        let wanted = system.processes().values().filter(|process| is_wanted(process.cmd()));
        wanted.map(|process| process.pid().as_u32()).collect()
    }
}
