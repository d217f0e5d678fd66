//! Claude Code's version, and which hook events and forms each version knows.

use std::fmt;
use std::str::FromStr;

use hookhail_config::Environment;

use crate::programs;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(u32, u32, u32);

/// The events that arrived with each version. An event that is not listed counts as new in `NEWEST`.
const ARRIVALS: &[(Version, &[&str])] = &[
    (Version(1, 0, 38), &["Notification", "Stop", "PreToolUse", "PostToolUse"]),
    (Version(1, 0, 62), &["SubagentStop", "PreCompact", "UserPromptSubmit", "SessionStart"]),
    (Version(1, 0, 85), &["SessionEnd"]),
    (Version(2, 0, 45), &["SubagentStart", "PermissionRequest"]),
    (Version(2, 0, 60), &["PostToolUseFailure"]),
    (Version(2, 1, 50), &["Setup", "TeammateIdle", "TaskCompleted", "ConfigChange"]),
    (
        Version(2, 1, 78),
        &["InstructionsLoaded", "Elicitation", "ElicitationResult", "PostCompact", "StopFailure"],
    ),
    (Version(2, 1, 101), &["CwdChanged", "FileChanged", "TaskCreated", "PermissionDenied"]),
    (Version(2, 1, 139), &["PostToolBatch", "UserPromptExpansion"]),
];

impl Version {
    /// Assumed where the version cannot be known: a teammate's, or with no `claude` to ask.
    pub const LONG_KNOWN: Self = Self(2, 1, 78);
    /// It knows every event that hookhail does.
    pub const NEWEST: Self = Self(2, 1, 358);

    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self(major, minor, patch)
    }

    pub fn knows(self, event: &str) -> bool {
        let arrival = ARRIVALS.iter().find(|(_, events)| events.contains(&event));
        self >= arrival.map_or(Self::NEWEST, |(version, _)| *version)
    }

    /// Earlier versions ignore `args`, and give the bare `command` to a shell.
    pub fn has_exec_form(self) -> bool {
        self >= Self(2, 1, 139)
    }

    /// Asks the `claude` on PATH, or where Claude Code's installers put it.
    pub async fn installed(env: &Environment) -> Option<Self> {
        let usual = [env.home().join(".local/bin"), env.home().join(".claude/local")];
        let program = programs::search_path("claude", env, &usual)?;
        let text = programs::ask(&program, &["--version"], &env.working_dir).await.ok()?;
        // A wrapper script may print other things first.
        let line = text.lines().find(|line| line.contains("Claude Code")).or(text.lines().last())?;
        line.split_whitespace().find_map(|word| word.parse().ok())
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut numbers = text.trim_start_matches('v').split(['.', '-', '+']).map(str::parse);
        match (numbers.next(), numbers.next(), numbers.next()) {
            (Some(Ok(major)), Some(Ok(minor)), Some(Ok(patch))) => Ok(Self(major, minor, patch)),
            _ => Err("must be three numbers, such as 2.1.139"),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
