//! Runs a terminal's or a desktop's control program: with no shell, no credentials and a deadline.

use std::ffi::OsStr;
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, bail};
use hookhail_channels::text::{Limit, cut, one_line};
use hookhail_config::Environment;

use crate::courier::Context;
use crate::platform;

const MAX_OUTPUT_BYTES: u64 = 16 * 1024 * 1024;
/// How long the output of a program that has ended may take. What it left running may hold its pipes.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// When all the work of one visit or one look must be over.
#[derive(Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn after(patience: Duration) -> Self {
        Self(Instant::now() + patience)
    }

    pub fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }
}

/// Does work that may never end on a thread of its own.
pub fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, result) = channel();
    std::thread::spawn(move || drop(sender.send(work())));
    result
}

/// Its stdout. It gets the same variables from `focus` as from the courier, and `variables` on top.
pub fn run<'a>(
    name: &str,
    args: &[impl AsRef<OsStr>],
    variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    deadline: Deadline,
) -> Result<String> {
    let path =
        which::which(name).ok().with_context(|| format!("{name} is not on the PATH. Add its folder"))?;
    let mut command = Command::new(path);
    command.args(args).env_clear().envs(Context::of(&Environment::current()).variables).envs(variables);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    platform::hide_console(&mut command);
    let mut child = command.spawn().with_context(|| format!("{name} cannot be started"))?;
    let (stdout, stderr) = (collect(child.stdout.take()), collect(child.stderr.take()));
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if deadline.left().is_zero() {
            let _ = child.kill().and_then(|()| child.wait());
            bail!("{name} did not answer in time. See whether it hangs");
        }
        std::thread::sleep(Duration::from_millis(1));
    };
    let text = |output: Receiver<String>| output.recv_timeout(LAST_WORDS).unwrap_or_default();
    if !status.success() {
        let complaint = text(stderr);
        let said = complaint.trim().lines().next().map_or_else(|| status.to_string(), one_line);
        bail!("{name} failed ({})", cut(&said, Limit::Chars(200)));
    }
    Ok(text(stdout))
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    in_background(|| {
        let mut bytes = Vec::new();
        let _ = pipe.map(|pipe| pipe.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes));
        String::from_utf8_lossy(&bytes).into_owned()
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn program_that_outlasts_the_deadline_is_ended() {
        let error = run("sleep", &["600"], [], Deadline::after(Duration::ZERO)).unwrap_err();
        assert!(error.to_string().starts_with("sleep did not answer in time"), "{error}");
    }
}
