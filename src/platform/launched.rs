//! What other processes were started with. Arguments and variables can hold secrets, so callers keep none.

use std::ffi::OsString;

pub use os::{arguments_of, find_by_arguments, parent_id, variable_of};

/// Linux tells this of one process quickly enough for the hook, which sysinfo's survey would not be.
#[cfg(target_os = "linux")]
mod os {
    use procfs::process::{Process, all_processes};

    use super::OsString;

    pub fn arguments_of(pid: u32) -> Vec<OsString> {
        use std::os::unix::ffi::OsStringExt;

        // procfs refuses arguments that are not UTF-8, and a prompt or a path may be such.
        let bytes = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let arguments = bytes.split(|byte| *byte == 0).filter(|argument| !argument.is_empty());
        arguments.map(|argument| OsString::from_vec(argument.into())).collect()
    }

    pub fn parent_id() -> Option<u32> {
        Some(std::os::unix::process::parent_id())
    }

    pub fn variable_of(pid: u32, name: &str) -> Option<String> {
        let mut variables = Process::new(pid.cast_signed()).ok()?.environ().ok()?;
        variables.remove(&OsString::from(name))?.into_string().ok()
    }

    pub fn find_by_arguments(is_wanted: impl Fn(&[OsString]) -> bool) -> Vec<u32> {
        let pids = all_processes().into_iter().flatten().flatten().map(|process| process.pid.cast_unsigned());
        pids.filter(|pid| is_wanted(&arguments_of(*pid))).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod os {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    use super::OsString;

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

    pub fn parent_id() -> Option<u32> {
        let pid = Pid::from_u32(std::process::id());
        Some(survey(ProcessesToUpdate::Some(&[pid])).process(pid)?.parent()?.as_u32())
    }

    pub fn variable_of(pid: u32, name: &str) -> Option<String> {
        let pid = Pid::from_u32(pid);
        let system = survey(ProcessesToUpdate::Some(&[pid]));
        let mut variables = system.process(pid)?.environ().iter();
        variables.find_map(|pair| Some(pair.to_str()?.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    }

    pub fn find_by_arguments(is_wanted: impl Fn(&[OsString]) -> bool) -> Vec<u32> {
        let system = survey(ProcessesToUpdate::All);
        let wanted = system.processes().values().filter(|process| is_wanted(process.cmd()));
        wanted.map(|process| process.pid().as_u32()).collect()
    }
}
