//! Runs a terminal's or a desktop's control program: with no shell, no credentials and a deadline.

use std::ffi::OsStr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use hookhail_channels::program::{self, Error};
use hookhail_channels::text::{Limit, cut, one_line};

/// When all the work of one switch, or of one check of the focus, must be over.
#[derive(Clone, Copy)]
pub struct Deadline(Instant);

impl Deadline {
    pub fn after(timeout: Duration) -> Self {
        Self(Instant::now() + timeout)
    }

    pub fn left(self) -> Duration {
        self.0.saturating_duration_since(Instant::now())
    }
}

/// Returns the program's stdout. It gets the variables that every child gets, and `variables` on top.
pub fn run<'a>(
    name: &str,
    args: &[impl AsRef<OsStr>],
    variables: impl IntoIterator<Item = (&'a str, &'a str)>,
    deadline: Deadline,
) -> Result<String> {
    let path =
        which::which(name).ok().with_context(|| format!("{name} is not on the PATH. Add its folder"))?;
    let mut command = program::command(path);
    command.args(args).envs(variables);
    match program::read_blocking(command, deadline.left()) {
        Ok(stdout) => Ok(stdout),
        Err(Error::NotStarted(error)) => Err(error).context(format!("{name} cannot be started")),
        Err(Error::TimedOut) => bail!("{name} did not answer in time. See whether it hangs"),
        Err(Error::Failed(status, stderr)) => {
            let said = stderr.trim().lines().next().map_or_else(|| status.to_string(), one_line);
            bail!("{name} failed ({})", cut(&said, Limit::Chars(200)))
        }
    }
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
