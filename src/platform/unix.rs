//! Linux and macOS.

#[path = "detach.rs"]
mod detach;

use std::ffi::CString;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{Result, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

pub use detach::spawn_detached;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use crate::clock::{self, Millis};

pub fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.mode(0o600);
    options
}

pub fn create_private_dir(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn replace(draft: &Path, path: &Path) -> Result<()> {
    std::fs::rename(draft, path)
}

#[cfg(target_os = "linux")]
pub(super) fn start_time(pid: u32) -> Option<u64> {
    use std::io::Read;

    let mut stat = [0; 1024];
    let size = File::open(format!("/proc/{pid}/stat")).ok()?.read(&mut stat).ok()?;
    let stat = String::from_utf8_lossy(&stat[..size]);
    // The second field is the program's name, which may have spaces and brackets in it.
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    fields.nth(18)?.parse().ok()
}

#[cfg(not(target_os = "linux"))]
pub(super) fn start_time(pid: u32) -> Option<u64> {
    let pid = libc::pid_t::try_from(pid).ok().filter(|pid| *pid > 0)?;
    // SAFETY: signal 0 only asks whether the process exists.
    (unsafe { libc::kill(pid, 0) } == 0).then_some(0)
}

/// When the terminal of this process last had input. Linux alone tells, in steps of 8 seconds.
pub fn terminal_input_at(pid: u32) -> Option<Millis> {
    let input = std::fs::metadata(format!("/proc/{pid}/fd/0")).ok()?;
    let is_terminal =
        input.file_type().is_char_device() && matches!((input.rdev() >> 8) & 0xfff, 4 | 136..=143);
    input.accessed().ok().filter(|_| is_terminal).map(clock::millis)
}

/// Points stdin, stdout and stderr at nothing, so that whoever reads them sees their end now.
pub fn release_stdio() {
    if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
        for stream in 0..3 {
            // SAFETY: both descriptors are open, and the standard streams stay valid throughout.
            unsafe { libc::dup2(null.as_raw_fd(), stream) };
        }
    }
}

/// What Rust's own start-up does and the program relies on, for an entry point that skips it.
pub fn prepare_process() {
    // SAFETY: plain system calls, made before any file or thread exists.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        // A closed stream's number would go to the next file opened, and output with it.
        for _ in (0..3).filter(|stream| libc::fcntl(*stream, libc::F_GETFD) == -1) {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
    }
}

/// Ends the process with no clean-up, which would page in code only to free memory.
pub fn exit_at_once() -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(0) }
}

/// Wakes whoever waits on the `Bell` at `path`. It never blocks.
pub fn ring(path: &Path) {
    // Also opened for reading, so that the write cannot raise SIGPIPE.
    let bell = File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path);
    let _ = bell.and_then(|mut bell| bell.write(&[0]));
}

/// A named pipe, so that a courier can sleep between its checks and still react at once.
pub struct Bell(Option<pipe::Receiver>);

impl Bell {
    pub fn hang(path: &Path) -> Self {
        if let Ok(name) = CString::new(path.as_os_str().as_bytes()) {
            // SAFETY: `name` is a valid C string. If this fails, so does the open below.
            unsafe { libc::mkfifo(name.as_ptr(), 0o600) };
        }
        // Holding the writing end too keeps the pipe from reporting its end after each ring.
        let pipe = File::options().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(path);
        Self(pipe.and_then(pipe::Receiver::from_file).ok())
    }

    /// Resolves when rung. A file system without pipes is looked at often instead.
    pub async fn rung(&mut self) {
        match &mut self.0 {
            Some(pipe) => drop(pipe.read(&mut [0; 4096]).await),
            None => tokio::time::sleep(Duration::from_millis(200)).await,
        }
    }
}
