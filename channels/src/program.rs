//! Runs another program, with no shell and with a time limit.

use std::ffi::OsStr;
use std::io;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;
use tokio::time::timeout;

use crate::ChildVariables;
use crate::text::{Limit, cut, join, one_line};

const MAX_STDOUT_BYTES: u64 = 16 * 1024 * 1024;
const MAX_STDERR_BYTES: u64 = 16 * 1024;
/// How long to go on reading after a program has ended. Something that it left running may hold its
/// pipes open for good.
const DRAIN_TIME: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub enum Error {
    NotStarted(io::Error),
    TimedOut,
    /// With the start of its stderr.
    Failed(ExitStatus, String),
}

impl Error {
    /// A `Failure`'s cause. `hide` masks secrets first, because a cut could leave half of one.
    pub(crate) fn describe(&self, program: &str, hide: impl Fn(&str) -> String) -> String {
        match self {
            Self::NotStarted(error) => format!("{program} cannot be started ({error})"),
            Self::TimedOut => format!("{program} did not end in time"),
            Self::Failed(status, stderr) => {
                let last_line = stderr.trim().lines().last().unwrap_or_default();
                let said = cut(&one_line(&hide(last_line)), Limit::Bytes(200));
                format!("{program} failed ({})", join([status.to_string().as_str(), &said], "; "))
            }
        }
    }
}

/// A command that gets only the `ChildVariables` of this process, and none of its streams.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(ChildVariables::of_this_process().all());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // A console program that a detached process starts would otherwise open a window of its own.
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command
}

/// Runs a program and returns its stdout. Any exit status but 0 is an error.
pub async fn read(mut command: Command, limit: Duration) -> Result<String, Error> {
    command.stdout(Stdio::piped());
    let output = run(command, None, limit).await?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// `read`, for a thread that runs no async code.
pub fn read_blocking(command: Command, limit: Duration) -> Result<String, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Error::NotStarted)?.block_on(read(command, limit))
}

/// Runs a program with `input` on its stdin. On Unix, a time-out also ends the program's own children.
pub(crate) async fn feed(command: Command, input: &[u8], limit: Duration) -> Result<(), Error> {
    #[cfg(unix)]
    let command = {
        let mut leader = command;
        std::os::unix::process::CommandExt::process_group(&mut leader, 0);
        leader
    };
    run(command, Some(input), limit).await.map(drop)
}

async fn run(command: Command, input: Option<&[u8]>, limit: Duration) -> Result<Output, Error> {
    let mut command = tokio::process::Command::from(command);
    command.stdin(if input.is_some() { Stdio::piped() } else { Stdio::null() });
    let mut child = command.stderr(Stdio::piped()).kill_on_drop(true).spawn().map_err(Error::NotStarted)?;
    let Ok(ended) = timeout(limit, communicate(&mut child, input.unwrap_or_default())).await else {
        kill(&mut child).await;
        return Err(Error::TimedOut);
    };
    let output = ended.map_err(Error::NotStarted)?;
    if !output.status.success() {
        return Err(Error::Failed(output.status, String::from_utf8_lossy(&output.stderr).into_owned()));
    }
    Ok(output)
}

/// Writes to the child and reads from it at the same time, so that no full pipe can block it.
async fn communicate(child: &mut Child, input: &[u8]) -> io::Result<Output> {
    let (stdin, stdout_pipe, stderr_pipe) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let mut stdout = Vec::new();
    let mut stderr = Vec::new();
    let write = async move {
        if let Some(mut stdin) = stdin {
            // A program need not read its input, so a broken pipe is no failure.
            let _ = stdin.write_all(input).await;
        }
    };
    let status = {
        let mut streams = std::pin::pin!(async {
            tokio::join!(
                write,
                collect(stdout_pipe, MAX_STDOUT_BYTES, &mut stdout),
                collect(stderr_pipe, MAX_STDERR_BYTES, &mut stderr),
            )
        });
        tokio::select! {
            _ = &mut streams => child.wait().await?,
            status = child.wait() => {
                let _ = timeout(DRAIN_TIME, streams).await;
                status?
            }
        }
    };
    Ok(Output { status, stdout, stderr })
}

/// Keeps the first `most` bytes, and discards the rest.
async fn collect(pipe: Option<impl AsyncRead + Unpin>, most: u64, kept: &mut Vec<u8>) {
    let Some(mut pipe) = pipe else { return };
    let _ = (&mut pipe).take(most).read_to_end(kept).await;
    let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
}

/// Ends the child, and with it the process group that it leads, if it leads one.
async fn kill(child: &mut Child) {
    #[cfg(unix)]
    if let Some(group) = child.id().and_then(|id| rustix::process::Pid::from_raw(id.cast_signed())) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
    let _ = child.kill().await;
}
