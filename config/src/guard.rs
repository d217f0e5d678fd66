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

/// Claude Code's tools that run a shell.
const SHELL_TOOLS: [&str; 3] = ["Bash", "Monitor", "PowerShell"];
/// How the name of each MCP tool starts.
pub const MCP_PREFIX: &str = "mcp__";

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
    /// `PreToolUse:matcher` or `SessionStart`. Left out: the tools that run a shell, for a `path` also those
    /// that edit, and for the preset `destructive` also MCP tools.
    on: Option<Words>,
    /// Globs as in `.gitignore`. One that starts with `!` is an exception.
    path: Option<Words>,
    /// Commands, such as "git push -f|--force".
    command: Option<Words>,
    /// What is let through: globs for a guard on files, and commands for a guard on commands.
    except: Option<Words>,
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
        guard.check_keys().map_err(refuse)?;
        guard.check_patterns().map_err(refuse)?;
        guard.check_exceptions().map_err(refuse)?;
        Ok(guard.with_targets())
    }

    /// Whether `on` names this event and its subject.
    pub fn is_on(&self, name: &str, subject: &str) -> bool {
        let names = |entry: &On| matches!(entry, On::Event { event, matcher } if *event == name && matcher.matches(subject));
        self.entries.iter().any(names)
    }

    pub fn is_on_calls(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry, On::Event { event: "PreToolUse", .. }))
    }

    /// The command patterns that it lets through. A guard on files has its exceptions in its `target`.
    pub fn excepted_commands(&self) -> Vec<CommandPattern<'_>> {
        self.except.iter().flat_map(|Words(texts)| texts).map(|text| CommandPattern(text)).collect()
    }

    /// Whether a missing file may be made from its template, as in `cp .env.example .env`.
    pub fn allows_first_copy(&self) -> bool {
        matches!(self.preset, Some(Preset::ProtectedFiles))
    }

    fn is_for_files(&self) -> bool {
        self.path.is_some() || matches!(self.preset, Some(Preset::ProtectedFiles))
    }

    fn usual_entries(&self) -> Vec<On> {
        let mut tools = Vec::from(SHELL_TOOLS.map(String::from));
        if self.is_for_files() {
            tools.extend(EDIT_TOOLS.map(String::from));
        }
        let mut matchers = vec![Matcher::Exact(tools)];
        if matches!(self.preset, Some(Preset::Destructive)) {
            matchers.push(Matcher::Containing(MCP_PREFIX.into()));
        }
        matchers.into_iter().map(|matcher| On::Event { event: "PreToolUse", matcher }).collect()
    }

    fn sees_commands(&self) -> bool {
        SHELL_TOOLS.iter().any(|tool| self.is_on("PreToolUse", tool))
            || self.entries.iter().any(|entry| entry.to_string().contains(MCP_PREFIX))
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
        } else if is_for_commands && !self.sees_commands() {
            ("on", "must include `PreToolUse:Bash`, another shell or an MCP tool to see commands")
        } else if targets.is_empty() && self.except.is_some() {
            ("except", "needs `preset`, `path` or `command`")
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

    fn check_exceptions(&self) -> Result<(), Invalid> {
        for text in self.except.iter().flat_map(|Words(texts)| texts) {
            let fault = if text.starts_with('!') {
                Some("takes no `!` at the start: it lists what is let through".into())
            } else if self.is_for_files() {
                PathPattern::fault(text)
            } else {
                CommandPattern(text).fault().map(String::from)
            };
            if let Some(reason) = fault {
                return Err(Invalid::new("except", reason));
            }
        }
        Ok(())
    }

    fn with_targets(mut self) -> Vec<Self> {
        let mut excepted_paths = Vec::new();
        if self.is_for_files()
            && let Some(Words(globs)) = self.except.take()
        {
            excepted_paths.extend(globs.iter().map(|glob| PathPattern::new(&format!("!{glob}"))));
        }
        let paths = |globs: &mut dyn Iterator<Item = &str>| {
            Target::Paths(globs.map(PathPattern::new).chain(excepted_paths.iter().cloned()).collect())
        };
        let (path, command) = (self.path.take(), self.command.take());
        let aimed = |target, usual_reason: &str| {
            let reason = if self.reason.trim().is_empty() { usual_reason } else { self.reason.trim() };
            Self { target, reason: reason.into(), ..self.clone() }
        };
        match (self.preset, path, command) {
            (Some(Preset::Destructive), ..) => vec![aimed(Target::Dangerous, DESTRUCTIVE_REASON)],
            (Some(Preset::ProtectedFiles), ..) => PROTECTED_FILES
                .sections()
                .map(|files| aimed(paths(&mut files.words()), files.heading))
                .collect(),
            (_, Some(Words(globs)), _) => vec![aimed(paths(&mut globs.iter().map(String::as_str)), "")],
            (_, _, Some(Words(patterns))) => vec![aimed(Target::Commands(patterns), "")],
            _ => vec![aimed(Target::Every, "")],
        }
    }
}
