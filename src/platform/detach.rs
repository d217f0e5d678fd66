//! Starts a program that outlives the hook, without making the hook wait. std's `spawn` waits until the
//! program has been loaded, and a fork copies the page tables: each costs about as much as the hook's work.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::io::{Error, PipeReader, Result};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};

/// In units of 16 bytes, which is also a stack's alignment.
const STACK_SIZE: usize = 2048;

type Step = extern "C" fn(*mut c_void) -> c_int;

/// All that the children use. It is never freed or changed, as they may share it with this process.
struct Launch {
    argv: Vec<*const c_char>,
    envp: Vec<*const c_char>,
    input: Option<RawFd>,
    second_stack: *mut c_void,
}

/// Starts `program` outside this process's tree, session and group, as Claude Code kills all of those
/// with a hook. It reads `input`, if any, and has no other file of ours.
pub fn spawn_detached(
    program: &Path,
    args: &[&OsStr],
    variables: &BTreeMap<String, String>,
    input: Option<PipeReader>,
) -> Result<()> {
    static EARLIER_CHILD: AtomicI32 = AtomicI32::new(0);
    let launch = Box::new(Launch {
        argv: c_list([program.as_os_str()].iter().chain(args).map(|arg| arg.as_bytes().into()))?,
        envp: c_list(variables.iter().map(|(name, value)| format!("{name}={value}").into()))?,
        input: input.as_ref().map(AsRawFd::as_raw_fd),
        second_stack: new_stack(),
    });
    // SAFETY: the launch and the stack are leaked, and `detach` makes only async-signal-safe calls.
    let child = unsafe { start(detach, new_stack(), Box::into_raw(launch).cast()) };
    if child == -1 {
        return Err(Error::last_os_error());
    }
    // The child is never waited for. A long-lived caller collects the one before it instead.
    if let earlier @ 1.. = EARLIER_CHILD.swap(child, Ordering::Relaxed) {
        // SAFETY: it is our own child, and no status is asked for.
        unsafe { libc::waitpid(earlier, std::ptr::null_mut(), libc::WNOHANG) };
    }
    Ok(())
}

fn c_list(texts: impl Iterator<Item = Vec<u8>>) -> Result<Vec<*const c_char>> {
    texts.map(|text| Ok(CString::new(text)?.into_raw().cast_const())).chain([Ok(std::ptr::null())]).collect()
}

/// The top of a new stack.
fn new_stack() -> *mut c_void {
    let stack: &mut [MaybeUninit<u128>] = Box::leak(Box::new_uninit_slice(STACK_SIZE));
    stack.as_mut_ptr_range().end.cast()
}

/// Runs `step` in a child process, and gives its id or -1.
///
/// # Safety
/// `launch` points to a `Launch` and `stack` to the top of an unused stack, and both stay for ever.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
unsafe fn start(step: Step, stack: *mut c_void, launch: *mut c_void) -> libc::pid_t {
    unsafe {
        // The child borrows our memory until it ends or loads the program. Emulators refuse this.
        #[cfg(target_os = "linux")]
        if let child @ 1.. = libc::clone(step, stack, libc::CLONE_VM | libc::SIGCHLD, launch) {
            return child;
        }
        match libc::fork() {
            0 => libc::_exit(step(launch)),
            child => child,
        }
    }
}

extern "C" fn detach(launch: *mut c_void) -> c_int {
    // SAFETY: only `start` calls this, in a child that has descriptors of its own.
    unsafe {
        let Launch { input, second_stack, .. } = *launch.cast::<Launch>();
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
        // This child's end leaves the next one an orphan, outside the hook's tree.
        if start(execute, second_stack, launch) == -1 { execute(launch) } else { 0 }
    }
}

extern "C" fn execute(launch: *mut c_void) -> c_int {
    // SAFETY: both lists end in a null pointer, and `argv` starts with the program.
    unsafe {
        let Launch { argv, envp, .. } = &*launch.cast::<Launch>();
        libc::execve(argv[0], argv.as_ptr(), envp.as_ptr())
    }
}
