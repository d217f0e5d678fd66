//! Starts a program that outlives its caller. Claude Code kills a hook's whole process tree and group, so
//! the program gets a session of its own, and a parent that exits at once.

use std::fs::File;
use std::io::{Error, Result, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// Starts a detached program, and returns once it is loaded and has taken `input`.
pub fn spawn_detached(mut command: Command, input: Option<&[u8]>) -> Result<()> {
    let leave_process_tree = || {
        // SAFETY: these calls are async-signal-safe, which is all that `pre_exec` asks.
        unsafe {
            libc::setsid();
            match libc::fork() {
                -1 => Err(Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            }
        }
    };
    // SAFETY: see the closure.
    unsafe { command.pre_exec(leave_process_tree) };
    let mut child = spawn(command, input.is_some())?;
    let written = write_input(&mut child, input);
    // This is the process in the middle, which has exited already.
    child.wait()?;
    written
}

/// Starts a detached program without waiting for it to load, which would add a third to a hook's time.
///
/// A fork does the work, from `prepare` on. It calls `on_failure` if the program cannot be started, and exits.
/// What `on_failure` or the caller prints from now on is lost. The caller must have only one thread and
/// hold no file lock, and should exit soon, because it never collects the fork.
pub fn spawn_in_background(
    prepare: impl FnOnce() -> Result<Command>,
    input: Option<&[u8]>,
    on_failure: impl FnOnce(Error),
) {
    #[cfg(target_os = "linux")]
    debug_assert!(std::fs::read_dir("/proc/self/task").map_or(1, Iterator::count) == 1);
    // Before the fork, so that the caller's reader need not wait until the fork has had its turn.
    if let Err(error) = release_stdio() {
        return on_failure(error);
    }
    // SAFETY: with only one thread, no lock in memory can be held, so the fork may run any code.
    match unsafe { libc::fork() } {
        -1 => on_failure(Error::last_os_error()),
        0 => {
            // SAFETY: it takes no arguments, and cannot fail in a new process.
            unsafe { libc::setsid() };
            let child = prepare().and_then(|command| spawn(command, input.is_some()));
            if let Err(error) = child.and_then(|mut child| write_input(&mut child, input)) {
                on_failure(error);
            }
            exit_at_once()
        }
        _ => {}
    }
}

/// Ends the process with no clean-up. After a fork each page that is written to must be copied, and freeing
/// memory and the libraries' exit handlers write to many. Output must have been flushed.
pub fn exit_at_once() -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(0) }
}

/// Makes SIGHUP do nothing, which a logout sends to all of the user's processes.
pub fn outlive_hangups() {
    // Children would inherit an ignored signal, but they do not inherit a handler.
    extern "C" fn do_nothing(_signal: libc::c_int) {}
    // SAFETY: the handler does nothing, so it may run at any moment.
    unsafe { libc::signal(libc::SIGHUP, do_nothing as *const () as libc::sighandler_t) };
}

fn spawn(mut command: Command, has_input: bool) -> Result<Child> {
    close_inherited_files_on_exec();
    command.stdin(if has_input { Stdio::piped() } else { Stdio::null() });
    // Any other working directory could keep a worktree or a disk from being removed.
    command.current_dir("/").spawn()
}

fn write_input(child: &mut Child, input: Option<&[u8]>) -> Result<()> {
    match (child.stdin.take(), input) {
        (Some(mut stdin), Some(input)) => stdin.write_all(input),
        _ => Ok(()),
    }
}

/// Points stdin, stdout and stderr at nothing, because Claude Code waits until a hook's streams are closed.
fn release_stdio() -> Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    for stream in [libc::STDIN_FILENO, libc::STDOUT_FILENO, libc::STDERR_FILENO] {
        // SAFETY: both descriptors are open, and the standard streams stay valid throughout.
        unsafe { libc::dup2(null.as_raw_fd(), stream) };
    }
    Ok(())
}

/// Rust opens its own files so that children do not get them. Whoever started this process may have left
/// others open, such as a pipe whose reader would then wait for as long as the program lives.
fn close_inherited_files_on_exec() {
    let Ok(entries) = std::fs::read_dir("/dev/fd") else { return };
    for entry in entries.flatten() {
        if let Ok(descriptor) = entry.file_name().to_string_lossy().parse::<RawFd>()
            && descriptor > libc::STDERR_FILENO
        {
            // SAFETY: it changes only a flag, and fails harmlessly if the descriptor has been closed.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
}
