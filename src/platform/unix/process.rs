//! Facts about one process, cheap enough for the hook.

use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::SystemTime;

/// A number in a live process's `/proc/PID/stat`, by its position in proc(5).
#[cfg(target_os = "linux")]
fn stat_field(pid: u32, position: usize) -> Option<u64> {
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
    from_third.split(' ').nth(position - 3)?.parse().ok()
}

#[cfg(target_os = "linux")]
pub fn start_time(pid: u32) -> Option<u64> {
    stat_field(pid, 22)
}

#[cfg(not(target_os = "linux"))]
pub fn start_time(pid: u32) -> Option<u64> {
    let pid = libc::pid_t::try_from(pid).ok().filter(|pid| *pid > 0)?;
    // SAFETY: signal 0 only asks whether the process exists.
    (unsafe { libc::kill(pid, 0) } == 0).then_some(0)
}

/// `None` if the process has ended or has no parent.
#[cfg(target_os = "linux")]
pub fn parent_of(pid: u32) -> Option<u32> {
    u32::try_from(stat_field(pid, 4)?).ok().filter(|parent| *parent != 0)
}

/// `None` if the process has ended, has no parent or is another user's.
#[cfg(target_os = "macos")]
pub fn parent_of(pid: u32) -> Option<u32> {
    let pid = libc::pid_t::try_from(pid).ok()?;
    let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
    // SAFETY: the struct holds only numbers, so zeros are valid, and `size` is its size.
    let info = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        if libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size) != size {
            return None;
        }
        info
    };
    (info.pbi_ppid != 0).then_some(info.pbi_ppid)
}

/// Other Unix systems tell only this process's parent.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn parent_of(pid: u32) -> Option<u32> {
    (pid == std::process::id()).then(std::os::unix::process::parent_id)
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
