//! Which host this is, and how long it has been up.

use std::sync::LazyLock;
use std::time::Duration;

use crate::model::{ClockReading, HostId, Timestamp};

pub fn host_name() -> String {
    let name = gethostname::gethostname();
    name.to_string_lossy().split('.').next().unwrap_or_default().into()
}

/// The same after a restart of the machine.
pub fn host_id() -> HostId {
    static ID: LazyLock<HostId> = LazyLock::new(|| HostId::of(&describe_host()));
    *ID
}

/// Copies of an image share a machine id, and a container may have its host's name, so neither is enough.
#[cfg(target_os = "linux")]
fn describe_host() -> String {
    let machine = std::fs::read_to_string("/etc/machine-id").unwrap_or_default();
    let pid_namespace = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    format!("{} {machine} {}", host_name(), pid_namespace.display())
}

/// A Mac takes its name from each network that it joins.
#[cfg(target_os = "macos")]
fn describe_host() -> String {
    let mut uuid = [0u8; 16];
    // SAFETY: the call writes 16 bytes, and both pointers are to live values.
    unsafe { libc::gethostuuid(uuid.as_mut_ptr(), &libc::timespec { tv_sec: 1, tv_nsec: 0 }) };
    format!("{uuid:?}")
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn describe_host() -> String {
    host_name()
}

pub fn read_clocks(now: Timestamp) -> ClockReading {
    ClockReading { wall: now, uptime: uptime(), host: host_id() }
}

/// It goes on during sleep.
#[cfg(target_os = "linux")]
fn uptime() -> Duration {
    use procfs::{Current, Uptime};

    Uptime::current().map(|uptime| uptime.uptime_duration()).unwrap_or_default()
}

#[cfg(not(target_os = "linux"))]
fn uptime() -> Duration {
    Duration::from_secs(sysinfo::System::uptime())
}
