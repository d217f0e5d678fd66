//! Any program, run with no shell and given the alert on its stdin.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::registry::Backend;
use crate::render::record::Record;
use crate::setting::{Id, expand_home, secrets_in};
use crate::template::{self, Template};
use crate::text::hide;
use crate::{
    Alert, Channel, Checked, Failure, Http, Invalid, Receipt, Secret, Spec, parse_duration, program,
};

pub(super) static SPEC: Spec = Spec {
    user_only: true,
    ..Spec::of::<Command>(
        "command",
        "A program of your own, given the alert on its stdin.",
        r#"{"run": ["~/bin/on-alert", "--loud"]}"#,
    )
    .for_programs()
};

/// `EX_TEMPFAIL` in sysexits.h.
const TRY_AGAIN_LATER: i32 = 75;
const LONGEST_TIMEOUT: Duration = Duration::from_secs(10 * 60);
const CHECK_PROGRAM: &str = "Install it, or give its whole path in `run`";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Command {
    /// The program and its arguments, as a list. No shell reads them. Keep secrets in `env` instead.
    run: Vec<String>,
    /// Text with `{name}` fields, to give the program in place of the alert's JSON.
    stdin: Option<String>,
    /// Variables to set for the program. Their values count as secrets.
    #[serde(default)]
    env: BTreeMap<String, Secret>,
    /// How long the program may run, such as "30s". Left out, it is 10 seconds.
    #[serde(default)]
    timeout: TimeLimit,
    /// `stdin`, parsed.
    #[serde(skip)]
    template: Option<Template>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Id")]
#[schemars(inline)]
struct TimeLimit(Duration);

impl Default for TimeLimit {
    fn default() -> Self {
        Self(Duration::from_secs(10))
    }
}

impl TryFrom<Id> for TimeLimit {
    type Error = &'static str;

    fn try_from(given: Id) -> Result<Self, Self::Error> {
        let text = given.as_str();
        // A bare number is seconds.
        let limit = text.parse().map(Duration::from_secs).ok().or_else(|| parse_duration(text));
        match limit {
            Some(limit) if !limit.is_zero() && limit <= LONGEST_TIMEOUT => Ok(Self(limit)),
            _ => Err("must be a time such as \"30s\", of 10 minutes at most"),
        }
    }
}

impl Backend for Command {
    fn validated(mut self) -> Result<Self, Invalid> {
        if self.run.first().is_none_or(|program| program.trim().is_empty()) {
            return Err(Invalid::new("run", "must name a program"));
        }
        // A relative path would be a different program in each project.
        if self.program().is_relative() && self.program().components().count() > 1 {
            return Err(Invalid::new("run", "must start with a name on PATH, an absolute path, or ~/"));
        }
        if !self.env.keys().all(|name| Id::is_made_of(name, |c| c.is_ascii_alphanumeric() || c == '_')) {
            return Err(Invalid::new("env", "has a name that is not only letters, digits and underscores"));
        }
        if let Some(stdin) = &self.stdin {
            self.template = Some(template::payload("stdin", stdin)?);
        }
        Ok(self)
    }
}

impl Command {
    fn program(&self) -> PathBuf {
        expand_home(Path::new(&self.run[0]))
    }

    fn failure(&self, error: &program::Error) -> Failure {
        let cause = error.describe(&self.address(), |said| hide(said, self.secrets()));
        match error {
            program::Error::NotStarted(_) => Failure::rejected(cause, CHECK_PROGRAM),
            program::Error::TimedOut => Failure::temporary(cause, "Raise `timeout` if it needs longer"),
            program::Error::Failed(status, _) if status.code() == Some(TRY_AGAIN_LATER) => {
                Failure::temporary(cause, "Run it by hand if this lasts")
            }
            program::Error::Failed(..) => Failure::rejected(cause, "Run it by hand to see why"),
        }
    }
}

#[async_trait]
impl Channel for Command {
    fn address(&self) -> String {
        self.run[0].clone()
    }

    fn secrets(&self) -> Vec<&str> {
        secrets_in(self.env.values()).collect()
    }

    async fn send(&self, alert: &Alert, _: &Http) -> Result<Receipt, Failure> {
        let input = match &self.template {
            Some(template) => template.render(alert, str::to_owned),
            None => Record::of(alert).line(),
        };
        let mut command = program::command(self.program());
        command.args(&self.run[1..]).envs(self.env.iter().map(|(name, value)| (name, value.expose())));
        // A relative argument must never name a file of whichever project raised the alert.
        command.current_dir(std::env::home_dir().filter(|home| home.is_dir()).unwrap_or_else(|| "/".into()));
        let ran = program::feed(command, input.as_bytes(), self.timeout.0).await;
        ran.map(|()| Receipt::default()).map_err(|error| self.failure(&error))
    }

    async fn check(&self, _: &Http) -> Result<Checked, Failure> {
        let path = self.env.get("PATH").map(|path| path.expose().into()).or_else(|| std::env::var_os("PATH"));
        which::which_in(self.program(), path, "/").map(|_| Checked::Reachable).map_err(|_| {
            Failure::rejected(format!("{} is not a program that can be run", self.address()), CHECK_PROGRAM)
        })
    }
}
