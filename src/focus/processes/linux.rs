//! Linux's processes, from `/proc`.

use std::collections::HashMap;

use procfs::process::{Process, all_processes};

use super::{Deadline, ProcessInfo};

pub fn all(_: Deadline) -> Vec<ProcessInfo> {
    let Ok(processes) = all_processes() else { return Vec::new() };
    let mut all = Vec::new();
    for process in processes {
        // It may have ended since it was listed.
        let Ok(stat) = process.and_then(|process| process.stat()) else { continue };
        all.push(ProcessInfo {
            pid: stat.pid.cast_unsigned(),
            parent: stat.ppid.cast_unsigned(),
            tty: (stat.tty_nr != 0).then(|| stat.tty_nr.to_string()),
            name: stat.comm.to_lowercase(),
        });
    }
    all
}

pub fn variables_of(pid: u32, _: Deadline) -> Option<HashMap<String, String>> {
    let variables = Process::new(pid.cast_signed()).and_then(|process| process.environ()).ok()?;
    let text = |bytes: std::ffi::OsString| bytes.to_string_lossy().into_owned();
    Some(variables.into_iter().map(|(name, value)| (text(name), text(value))).collect())
}
