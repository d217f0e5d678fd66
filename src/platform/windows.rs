//! Windows.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{File, OpenOptions};
use std::io::Result;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{
    CloseHandle, ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, FILETIME, HANDLE_FLAG_INHERIT, STILL_ACTIVE,
    SetHandleInformation,
};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetExitCodeProcess,
    GetProcessTimes, OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION,
};

use crate::clock::Millis;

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

pub(super) fn start_time(pid: u32) -> Option<u64> {
    let [mut created, mut exited, mut kernel, mut user] =
        [FILETIME { dwLowDateTime: 0, dwHighDateTime: 0 }; 4];
    let mut exit_code = 0;
    // SAFETY: the handle is checked before use and closed once, and all pointers are to live locals.
    let is_running = unsafe {
        let process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, pid);
        if process.is_null() {
            return None;
        }
        let answered = GetExitCodeProcess(process, &mut exit_code) != 0
            && GetProcessTimes(process, &mut created, &mut exited, &mut kernel, &mut user) != 0;
        CloseHandle(process);
        answered && exit_code == STILL_ACTIVE as u32
    };
    is_running.then(|| u64::from(created.dwHighDateTime) << 32 | u64::from(created.dwLowDateTime))
}

/// Windows does not tell when a console last had input.
pub fn terminal_input_at(_pid: u32) -> Option<Millis> {
    None
}

/// Keeps children from inheriting the standard streams, whose reader would wait for them.
pub fn release_stdio() {
    for stream in [
        std::io::stdin().as_raw_handle(),
        std::io::stdout().as_raw_handle(),
        std::io::stderr().as_raw_handle(),
    ] {
        // SAFETY: this changes only a flag, and fails harmlessly on a missing handle.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
}

pub fn exit_at_once() -> ! {
    std::process::exit(0)
}

/// Starts `program` outside this process's console, group and, where that is allowed, job.
pub fn spawn_detached(
    program: &Path,
    args: &[&OsStr],
    variables: &BTreeMap<String, String>,
    input: Option<std::io::PipeReader>,
) -> Result<()> {
    const DETACHED: u32 = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    release_stdio();
    let mut command = Command::new(program);
    command.args(args).env_clear().envs(variables).current_dir(program.parent().unwrap_or(program));
    command.stdin(input.map_or_else(Stdio::null, Stdio::from)).stdout(Stdio::null()).stderr(Stdio::null());
    let free_of_job = command.creation_flags(DETACHED | CREATE_BREAKAWAY_FROM_JOB).spawn();
    free_of_job.or_else(|_| command.creation_flags(DETACHED).spawn()).map(drop)
}

pub fn ring(_path: &Path) {}

/// There are no named pipes in the file system, so a courier looks often instead.
pub struct Bell;

impl Bell {
    pub fn hang(_path: &Path) -> Self {
        Self
    }

    pub async fn rung(&mut self) {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}
