//! A `[[guard]]`: a tool call to refuse, or a warning to show when a session starts.

use hookhail_channels::{Invalid, read_settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::data::PROTECTED_FILES;
use crate::document::Table;
use crate::route::read_on;
use crate::settings::Words;
use crate::{CommandPattern, Matcher, On, PathPattern, Problem, Project};

/// Claude Code's tools that change a file.
pub const EDIT_TOOLS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];

const DESTRUCTIVE_REASON: &str = "Commands that destroy work are left to the user.";

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Preset {
    /// Every command that earns a danger mark.
    Destructive,
    /// Changes to `.env`, lock files, `.git/`, and Claude Code's and hookhail's settings.
    #[serde(alias = "protected_files")]
    ProtectedFiles,
}

/// Which of the calls that `on` names a guard refuses.
#[derive(Clone, Debug, Default)]
pub enum Target {
    #[default]
    Every,
    Paths(Vec<PathPattern>),
    /// Each is a `CommandPattern`.
    Commands(Vec<String>),
    Dangerous,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    /// A ready-made guard, in place of `path` or `command`.
    preset: Option<Preset>,
    /// `PreToolUse:matcher` or `SessionStart`. Left out: Bash, and for a `path` also the tools that edit.
    on: Option<Words>,
    /// Globs as in `.gitignore`. One that starts with `!` is an exception.
    path: Option<Words>,
    /// Commands, such as "git push -f|--force".
    command: Option<Words>,
    /// Lifts the guard when this file exists beside the target, or with no `path`, in the project.
    pub unless_file: Option<String>,
    /// Lifts the guard when this variable is set in Claude Code's environment.
    pub unless_env: Option<String>,
    /// What Claude, or you, are told.
    #[serde(default)]
    pub reason: String,
    /// `on`, parsed.
    #[serde(skip)]
    pub entries: Vec<On>,
    #[serde(skip)]
    pub target: Target,
    /// The folder from which its paths start.
    #[serde(skip)]
    pub project: Project,
}

impl Guard {
    /// A preset stands for several guards.
    pub(crate) fn read(table: &Table, project: &Project) -> Result<Vec<Self>, Problem> {
        let refuse = |invalid| table.problem("guard: ", &invalid);
        let mut guard: Self = read_settings(&Value::Object(table.settings.clone())).map_err(refuse)?;
        guard.project = project.clone();
        guard.entries = match &guard.on {
            Some(on) => read_on(on, table, "guard: ")?,
            None => guard.usual_entries(),
        };
        guard.check_keys().and_then(|()| guard.check_patterns()).map_err(refuse)?;
        Ok(guard.with_targets())
    }

    /// Whether `on` names this event and its subject.
    pub fn is_on(&self, name: &str, subject: &str) -> bool {
        let names = |entry: &On| matches!(entry, On::Event { event, matcher } if *event == name && matcher.matches(subject));
        self.entries.iter().any(names)
    }

    fn usual_entries(&self) -> Vec<On> {
        let is_for_files = self.path.is_some() || matches!(self.preset, Some(Preset::ProtectedFiles));
        let tools = ["Bash"].into_iter().chain(EDIT_TOOLS.into_iter().filter(|_| is_for_files));
        vec![On::Event { event: "PreToolUse", matcher: Matcher::Exact(tools.map(String::from).collect()) }]
    }

    /// Refuses a guard that could never do what it seems to say.
    fn check_keys(&self) -> Result<(), Invalid> {
        let keys = [
            ("preset", self.preset.is_some()),
            ("path", self.path.is_some()),
            ("command", self.command.is_some()),
        ];
        let targets: Vec<_> = keys.iter().filter(|(_, is_set)| *is_set).map(|(key, _)| *key).collect();
        let is = |name| move |entry: &On| matches!(entry, On::Event { event, .. } if *event == name);
        let is_for_commands = self.command.is_some() || matches!(self.preset, Some(Preset::Destructive));
        let is_blank = |text: &Option<String>| text.as_ref().is_some_and(|text| text.trim().is_empty());
        let is_no_name = |name: &String| !name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let (key, reason) = if let [first, second, ..] = targets[..] {
            return Err(Invalid::new(second, format!("cannot stand with `{first}`: make two guards")));
        } else if targets.is_empty() && self.on.is_none() {
            ("", "needs `preset`, `path`, `command` or `on`")
        } else if !self.entries.iter().all(|entry| is("PreToolUse")(entry) || is("SessionStart")(entry)) {
            ("on", "must be `PreToolUse`, with or without a matcher, or `SessionStart`")
        } else if !targets.is_empty() && !self.entries.iter().any(is("PreToolUse")) {
            (targets[0], "works only on `PreToolUse`")
        } else if is_for_commands && !self.is_on("PreToolUse", "Bash") {
            ("on", "must include `PreToolUse:Bash` to see commands")
        } else if self.preset.is_none() && self.reason.trim().is_empty() {
            ("reason", "is missing")
        } else if is_blank(&self.unless_file) {
            ("unless_file", "is empty")
        } else if is_blank(&self.unless_env) || self.unless_env.as_ref().is_some_and(is_no_name) {
            ("unless_env", "must be a variable's name alone, such as \"DATABASE_URL\"")
        } else {
            return Ok(());
        };
        Err(Invalid::new(key, reason))
    }

    fn check_patterns(&self) -> Result<(), Invalid> {
        let (key, fault) = match (&self.path, &self.command) {
            (Some(Words(globs)), _) if globs.iter().all(|glob| glob.starts_with('!')) => {
                ("path", Some("names nothing to refuse".into()))
            }
            (Some(Words(globs)), _) => ("path", globs.iter().find_map(|glob| PathPattern::fault(glob))),
            (_, Some(Words(texts))) if texts.is_empty() => ("command", Some("is empty".into())),
            (_, Some(Words(texts))) => {
                ("command", texts.iter().find_map(|text| CommandPattern(text).fault()).map(String::from))
            }
            (None, None) => return Ok(()),
        };
        fault.map_or(Ok(()), |reason| Err(Invalid::new(key, reason)))
    }

    fn with_targets(mut self) -> Vec<Self> {
        let (path, command) = (self.path.take(), self.command.take());
        let aimed = |target, usual_reason: &str| {
            let reason = if self.reason.trim().is_empty() { usual_reason } else { self.reason.trim() };
            Self { target, reason: reason.into(), ..self.clone() }
        };
        match (self.preset, path, command) {
            (Some(Preset::Destructive), ..) => vec![aimed(Target::Dangerous, DESTRUCTIVE_REASON)],
            (Some(Preset::ProtectedFiles), ..) => PROTECTED_FILES
                .sections()
                .map(|files| {
                    aimed(Target::Paths(files.words().map(PathPattern::new).collect()), files.heading)
                })
                .collect(),
            (_, Some(Words(globs)), _) => {
                vec![aimed(Target::Paths(globs.iter().map(|glob| PathPattern::new(glob)).collect()), "")]
            }
            (_, _, Some(Words(patterns))) => vec![aimed(Target::Commands(patterns), "")],
            _ => vec![aimed(Target::Every, "")],
        }
    }
}
