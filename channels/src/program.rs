//! Runs another program with data on its stdin, a time limit, and none of this process's credentials.

use std::ffi::OsStr;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;
use tokio::time::timeout;

use crate::text::{Limit, cut, join, one_line};

/// What a program needs to find its files, the network and the desktop. Case does not count.
const KEPT_VARIABLES: &str = "PATH HOME USER LOGNAME LANG TZ TMPDIR \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE \
    DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS PULSE_SERVER WSL_INTEROP WSL_DISTRO_NAME \
    SYSTEMROOT WINDIR COMSPEC PATHEXT USERPROFILE APPDATA LOCALAPPDATA PROGRAMDATA TEMP TMP";
const KEPT_PREFIXES: [&str; 2] = ["LC_", "XDG_"];
const MAX_COMPLAINT_BYTES: usize = 16 * 1024;

pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let is_kept = |name: &str| {
        KEPT_VARIABLES.split(' ').any(|kept| kept.eq_ignore_ascii_case(name))
            || KEPT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    let mut command = Command::new(program);
    command.env_clear().envs(std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_kept)));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // CREATE_NO_WINDOW: a detached parent's console child would open a window of its own.
    #[cfg(windows)]
    command.creation_flags(0x0800_0000);
    command
}

pub(crate) enum Mishap {
    NotStarted(io::Error),
    TimedOut,
    /// With the start of its stderr.
    Failed(ExitStatus, String),
}

impl Mishap {
    /// A `Failure`'s cause. `hide` masks secrets, before a cut could leave half of one.
    pub fn describe(&self, program: &str, hide: impl Fn(&str) -> String) -> String {
        match self {
            Self::NotStarted(error) => format!("{program} cannot be started ({error})"),
            Self::TimedOut => format!("{program} did not end in time"),
            Self::Failed(status, complaint) => {
                let last_line = complaint.trim().lines().last().unwrap_or_default();
                let said = cut(&one_line(&hide(last_line)), Limit::Bytes(200));
                format!("{program} failed ({})", join([status.to_string().as_str(), &said], "; "))
            }
        }
    }
}

pub(crate) async fn run(command: &mut Command, input: &[u8], limit: Duration) -> Result<(), Mishap> {
    let command = command.stdin(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    #[cfg(unix)]
    command.process_group(0);
    let mut child = command.spawn().map_err(Mishap::NotStarted)?;
    let (mut stdin, mut stderr) = child.stdin.take().zip(child.stderr.take()).expect("both are piped");
    let mut complaint = Vec::new();
    // A program need not read its input, so a broken pipe is no failure.
    let feed = async move { stdin.write_all(input).await.ok() };
    let listen = async {
        let mut piece = [0; 4096];
        while let Ok(size @ 1..) = stderr.read(&mut piece).await {
            complaint.extend(piece[..size].iter().take(MAX_COMPLAINT_BYTES - complaint.len()));
        }
    };
    let ended = {
        let mut talk = std::pin::pin!(async { tokio::join!(feed, listen) });
        timeout(limit, async {
            tokio::select! {
                _ = &mut talk => child.wait().await,
                status = child.wait() => {
                    // Something that it left running may hold the pipes open for good.
                    timeout(Duration::from_millis(100), talk).await.ok();
                    status
                }
            }
        })
        .await
    };
    // A script's own children must not outlive its time-out. It has an id only until it is reaped.
    #[cfg(unix)]
    if let Some(group) = child.id().and_then(|id| rustix::process::Pid::from_raw(id.try_into().ok()?)) {
        rustix::process::kill_process_group(group, rustix::process::Signal::KILL).ok();
    }
    match ended.map_err(|_| Mishap::TimedOut)?.map_err(Mishap::NotStarted)? {
        status if status.success() => Ok(()),
        status => Err(Mishap::Failed(status, String::from_utf8_lossy(&complaint).into())),
    }
}
