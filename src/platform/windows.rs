//! Windows.

use std::fs::{File, OpenOptions};
use std::io::{Error, Result, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant, SystemTime};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, FILETIME, HANDLE_FLAG_INHERIT, STILL_ACTIVE,
    SetHandleInformation,
};
use windows_sys::Win32::System::RemoteDesktop::{
    WTS_CURRENT_SERVER_HANDLE, WTS_CURRENT_SESSION, WTS_SESSIONSTATE_LOCK, WTSFreeMemory, WTSINFOEXW,
    WTSQuerySessionInformationW, WTSSessionInfoEx,
};
use windows_sys::Win32::System::SystemInformation::GetTickCount;
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetExitCodeProcess,
    GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_TERMINATE, TerminateProcess,
};
use windows_sys::Win32::UI::Input::KeyboardAndMouse::{GetLastInputInfo, LASTINPUTINFO};

/// Files in the user's profile inherit an access list that admits only that user.
pub fn private_file() -> OpenOptions {
    File::options()
}

pub fn create_private_dir(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path)
}

/// Renames over a file. A reader, such as a waiting hook or a virus scanner, can prevent that for a moment.
pub fn replace(draft: &Path, path: &Path) -> Result<()> {
    const PATIENCE: Duration = Duration::from_secs(1);
    let is_in_use = |code| matches!(code as u32, ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION);
    let start = Instant::now();
    loop {
        match std::fs::rename(draft, path) {
            Err(error) if error.raw_os_error().is_some_and(is_in_use) && start.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(1))
            }
            result => return result,
        }
    }
}

fn open_process(pid: u32, rights: u32) -> Option<OwnedHandle> {
    // SAFETY: a handle that is not null is new, and so ours to close.
    unsafe {
        let process = OpenProcess(rights, 0, pid);
        if process.is_null() { None } else { Some(OwnedHandle::from_raw_handle(process)) }
    }
}

pub(super) fn start_time(pid: u32) -> Option<u64> {
    let process = open_process(pid, PROCESS_QUERY_LIMITED_INFORMATION)?;
    let [mut created, mut exited, mut kernel, mut user] = [FILETIME::default(); 4];
    let mut exit_code = 0;
    // SAFETY: the handle is open, and all pointers are to live locals.
    let answered = unsafe {
        GetExitCodeProcess(process.as_raw_handle(), &mut exit_code) != 0
            && GetProcessTimes(process.as_raw_handle(), &mut created, &mut exited, &mut kernel, &mut user)
                != 0
    };
    if !answered || exit_code != STILL_ACTIVE as u32 {
        return None;
    }
    Some(u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime))
}

pub fn terminate(pid: u32) {
    if let Some(process) = open_process(pid, PROCESS_TERMINATE) {
        // SAFETY: the handle is open.
        unsafe { TerminateProcess(process.as_raw_handle(), 1) };
    }
}

/// Windows does not tell when a console last had input.
pub fn terminal_input_at(_pid: u32) -> Option<SystemTime> {
    None
}

/// How long ago the keyboard or mouse was last used in this logon session.
pub fn input_idle_for() -> Option<Duration> {
    let mut input = LASTINPUTINFO { cbSize: size_of::<LASTINPUTINFO>() as u32, dwTime: 0 };
    // SAFETY: the pointer is to a live local that states its own size.
    if unsafe { GetLastInputInfo(&mut input) } == 0 {
        return None;
    }
    // SAFETY: this only reads a counter.
    let now = unsafe { GetTickCount() };
    // The counter wraps, and input that a program made up can bear a time in the future.
    let millis = u64::try_from(now.wrapping_sub(input.dwTime).cast_signed()).ok()?;
    Some(Duration::from_millis(millis))
}

/// Nothing in logon session 0, which has no screen. Services and SSH logins run there.
pub fn is_screen_locked() -> Option<bool> {
    let mut buffer = std::ptr::null_mut();
    let mut bytes = 0;
    // SAFETY: on success the buffer holds a WTSINFOEXW, whose union has one member, and is ours to free.
    let session = unsafe {
        let (server, session) = (WTS_CURRENT_SERVER_HANDLE, WTS_CURRENT_SESSION);
        if WTSQuerySessionInformationW(server, session, WTSSessionInfoEx, &mut buffer, &mut bytes) == 0 {
            return None;
        }
        let session = buffer.cast::<WTSINFOEXW>().read_unaligned().Data.WTSInfoExLevel1;
        WTSFreeMemory(buffer.cast());
        session
    };
    (session.SessionId != 0).then_some(session.SessionFlags.cast_unsigned() == WTS_SESSIONSTATE_LOCK)
}

/// Starts a program outside this process's console, group and, where that is allowed, job.
pub fn spawn_detached(mut command: Command, input: Option<&[u8]>) -> Result<()> {
    const DETACHED: u32 = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    keep_stdio_from_children();
    // The caller's working directory could keep a worktree from being removed.
    let program = Path::new(command.get_program()).to_owned();
    if let Some(folder) = program.parent().filter(|folder| folder.is_absolute()) {
        command.current_dir(folder);
    }
    command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    let outside_job = command.creation_flags(DETACHED | CREATE_BREAKAWAY_FROM_JOB).spawn();
    let child = outside_job.or_else(|_| command.creation_flags(DETACHED).spawn())?;
    match (child.stdin, input) {
        (Some(mut stdin), Some(input)) => stdin.write_all(input),
        _ => Ok(()),
    }
}

pub fn exit_at_once() -> ! {
    std::process::exit(0)
}

/// Windows has no such signal.
pub fn outlive_hangups() {}

/// Windows has no fork, so this waits as `spawn_detached` does.
pub fn spawn_in_background(
    prepare: impl FnOnce() -> Result<Command>,
    input: Option<&[u8]>,
    on_failure: impl FnOnce(Error),
) {
    if let Err(error) = prepare().and_then(|command| spawn_detached(command, input)) {
        on_failure(error);
    }
}

/// A child would otherwise inherit the standard streams, and their reader would wait for it.
fn keep_stdio_from_children() {
    for stream in [
        std::io::stdin().as_raw_handle(),
        std::io::stdout().as_raw_handle(),
        std::io::stderr().as_raw_handle(),
    ] {
        // SAFETY: this changes only a flag, and fails harmlessly on a missing handle.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}

/// There is nothing to do, as a `Waker` here wakes by itself.
pub fn wake(_path: &Path) {}

/// There are no named pipes in the file system, so a courier looks often instead.
pub struct Waker;

impl Waker {
    pub fn new(_path: &Path) -> Self {
        Self
    }

    pub async fn wait(&mut self) {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}
