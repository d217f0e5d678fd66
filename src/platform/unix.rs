//! Linux and macOS.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, c_char};
use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{Error, Result, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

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

/// Only Windows opens a window for a child.
pub fn hide_console(_command: &mut std::process::Command) {}

/// Starts `program` outside this process's tree, session and group, as Claude Code kills all of those
/// with a hook. It reads `input`, if any, and has no other file of ours.
pub fn spawn_detached(
    program: &Path,
    args: &[&OsStr],
    variables: &BTreeMap<String, String>,
    input: Option<std::io::PipeReader>,
) -> Result<()> {
    let args =
        [program.as_os_str()].into_iter().chain(args.iter().copied()).map(|arg| CString::new(arg.as_bytes()));
    let args = args.collect::<std::result::Result<Vec<_>, _>>()?;
    let variables = variables.iter().filter_map(|(name, value)| CString::new(format!("{name}={value}")).ok());
    let variables: Vec<_> = variables.collect();
    let (argv, envp) = (pointers(&args), pointers(&variables));
    let input = input.as_ref().map(AsRawFd::as_raw_fd);
    // std's `spawn` waits until the program has been loaded, which takes as long as the rest of the hook.
    // SAFETY: the child makes only async-signal-safe calls, on memory that was prepared before the fork.
    match unsafe { libc::fork() } {
        -1 => Err(Error::last_os_error()),
        0 => unsafe { become_detached(&argv, &envp, input) },
        child => {
            // The child is never waited for. A long-lived caller collects the one before it instead.
            static EARLIER: AtomicI32 = AtomicI32::new(0);
            if let earlier @ 1.. = EARLIER.swap(child, Ordering::Relaxed) {
                // SAFETY: it is our own child, and no status is asked for.
                unsafe { libc::waitpid(earlier, std::ptr::null_mut(), libc::WNOHANG) };
            }
            Ok(())
        }
    }
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

/// # Safety
/// Only for the child of a fork. Both lists end in a null pointer, and `argv` starts with the program.
unsafe fn become_detached(argv: &[*const c_char], envp: &[*const c_char], input: Option<RawFd>) -> ! {
    unsafe {
        libc::setsid();
        let null = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        for (from, stream) in [(input.unwrap_or(null), 0), (null, 1), (null, 2)] {
            libc::dup2(from, stream);
        }
        #[cfg(target_os = "linux")]
        let all_closed = libc::syscall(libc::SYS_close_range, 3, libc::c_uint::MAX, 0) == 0;
        #[cfg(not(target_os = "linux"))]
        let all_closed = false;
        for descriptor in (3..256).filter(|_| !all_closed) {
            libc::close(descriptor);
        }
        // A working directory would keep a worktree or a disk from being removed.
        libc::chdir(c"/".as_ptr());
        if libc::fork() <= 0 {
            libc::execve(argv[0], argv.as_ptr(), envp.as_ptr());
        }
        libc::_exit(0)
    }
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
