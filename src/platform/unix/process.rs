//! Facts about one process, cheap enough for the hook.

use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::SystemTime;

#[cfg(target_os = "linux")]
pub fn start_time(pid: u32) -> Option<u64> {
    use std::io::Read;

    let mut stat = [0; 1024];
    let size = std::fs::File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
    let stat = String::from_utf8_lossy(&stat[..size]);
    // The second field is the program's name, which may have spaces and brackets in it.
    let (_, from_third) = stat.rsplit_once(") ")?;
    let has_exited = from_third.starts_with(['Z', 'X']);
    if has_exited {
        return None;
    }
    // The start time is the 22nd field.
    from_third.split(' ').nth(22 - 3)?.parse().ok()
}

#[cfg(not(target_os = "linux"))]
pub fn start_time(pid: u32) -> Option<u64> {
    let pid = libc::pid_t::try_from(pid).ok().filter(|pid| *pid > 0)?;
    // SAFETY: signal 0 only asks whether the process exists.
    (unsafe { libc::kill(pid, 0) } == 0).then_some(0)
}

pub fn terminate(pid: u32) {
    if let Ok(pid @ 1..) = libc::pid_t::try_from(pid) {
        // SAFETY: it only sends a signal, and a positive id names a single process.
        unsafe { libc::kill(pid, libc::SIGKILL) };
    }
}

/// When the terminal of this process last had input. Linux alone tells, in steps of 8 seconds.
pub fn terminal_input_at(pid: u32) -> Option<SystemTime> {
    let stdin = std::fs::metadata(format!("/proc/{pid}/fd/0")).ok()?;
    // Consoles have the major device number 4, and pseudo-terminals 136 to 143.
    let major = (stdin.rdev() >> 8) & 0xfff;
    if !stdin.file_type().is_char_device() || !matches!(major, 4 | 136..=143) {
        return None;
    }
    stdin.accessed().ok()
}
