//! The entry that makes Claude Code run hookhail: how it is written, and how it is known again.

use std::path::PathBuf;

use hookhail_config::Places;
use serde_json::{Value, json};

use crate::programs::is_this_program;

/// The hook may wait on PermissionRequest for an answer from the phone.
const ANSWER_TIMEOUT_SECONDS: u32 = 24 * 3600;

const LAUNCH: &str = "command -v hookhail >/dev/null && exec hookhail hook";
/// The `shared_folders`, as an editor starts Claude Code without the login shell's PATH.
const WIDEN_PATH: &str =
    r#"PATH="$PATH:$HOME/.local/bin:$HOME/.cargo/bin:${XDG_STATE_HOME:-$HOME/.local/state}/hookhail/bin""#;
const HINT: &str = concat!(
    r#"grep -Eq '"source": ?"(clear|compact)"' || echo '{"systemMessage":"#,
    r#""hookhail is not installed, so no alerts are sent. Install it to get them; nothing else needs it."}'"#,
);
/// A teammate has not chosen hookhail, and so hears of it once. Only the first `mkdir` of a folder succeeds.
const TEAM_HINT: &str = concat!(
    r#"cat >/dev/null; D="${XDG_CACHE_HOME:-$HOME/.cache}"; mkdir -p "$D" 2>/dev/null; "#,
    r#"mkdir "$D/hookhail-hint-shown" 2>/dev/null && echo '{"systemMessage":"#,
    r#""This project is set up for hookhail, an optional program that alerts your desktop or phone when "#,
    r#"Claude Code needs you. hookhail is not installed, and nothing else needs it. This is shown only once."}'"#,
);

/// Without Git Bash, Windows gives a hook to PowerShell. There a backslash escapes nothing, so the quote
/// closes early and `<#` starts a comment that hides the text for `sh`.
const FOR_SH: &str = r#"echo "\" <#" >/dev/null; "#;
/// To `sh` this is a comment, and for PowerShell it ends one.
const FOR_POWERSHELL: &str =
    " #> >$null; if (Get-Command hookhail -ErrorAction Ignore) { hookhail hook }; exit 0";
/// The ends of the commands that have found a program for `H`.
const RUN: &str = r#"exec "$H" hook"#;
const RUN_IF_THERE: &str = r#"command -v "$H" >/dev/null && exec "$H" hook; cat >/dev/null"#;

/// Where a hook looks after PATH: the folders of uv, pipx and Cargo, and one for a link to any other place.
pub fn shared_folders(places: &Places) -> [PathBuf; 3] {
    [places.home.join(".local/bin"), places.home.join(".cargo/bin"), places.state_dir.join("bin")]
}

/// What follows `H=` and the program's path.
fn or_on_path(ending: &str) -> String {
    format!(r#"; [ -x "$H" ] || {{ H=hookhail; {WIDEN_PATH}; }}; {ending}"#)
}

#[derive(Clone, Debug)]
pub enum Form {
    /// This program, started without a shell.
    Exec(String),
    /// This program, through the shell.
    Shell(String),
    /// This program, or the `hookhail` on PATH where that path is missing: after a move, or in a container.
    ShellOrPath(String),
    /// The same, but with no program it does nothing. Copilot loads a project's settings too, and refuses
    /// each call whose hook fails.
    ShellOrNothing(String),
    /// Whichever `hookhail` the machine has, if any: for the plugin.
    Shared,
    /// The same, for the settings that a team shares.
    Team,
}

impl Form {
    pub(super) fn handler(&self, event: &str) -> Value {
        let mut handler = json!({ "type": "command", "command": self.command(event) });
        if let Self::Exec(_) = self {
            handler["args"] = json!(["hook"]);
        }
        if event == "PermissionRequest" {
            handler["timeout"] = ANSWER_TIMEOUT_SECONDS.into();
        }
        handler
    }

    fn command(&self, event: &str) -> String {
        // Quoting fails only on a NUL byte, which no path has.
        let quoted = |program| shlex::try_quote(program).unwrap_or_default();
        match self {
            Self::Exec(program) => program.clone(),
            Self::Shell(program) => format!("{} hook", quoted(program)),
            Self::ShellOrPath(program) => {
                format!("H={}{}", quoted(program), or_on_path(RUN))
            }
            Self::ShellOrNothing(program) => {
                format!("H={}{}", quoted(program), or_on_path(RUN_IF_THERE))
            }
            Self::Shared | Self::Team => {
                let hint = if matches!(self, Self::Team) { TEAM_HINT } else { HINT };
                // The event is read even so, or Claude Code would write a large one to a closed pipe.
                let otherwise = if event == "SessionStart" { hint } else { "cat >/dev/null" };
                format!("{FOR_SH}{WIDEN_PATH}; {LAUNCH}; {otherwise}; exit 0{FOR_POWERSHELL}")
            }
        }
    }
}

/// How a handler in a settings file runs hookhail.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Runs {
    /// Nothing but this program, which may be a bare name.
    Program(String),
    ProgramOrPath(String),
    Shared,
    /// Among other things, in a command that a person wrote. `install` leaves it alone.
    Within,
}

pub(super) fn recognise(handler: &Value) -> Option<Runs> {
    let command = handler["command"].as_str()?;
    if command.trim_start_matches(FOR_SH).starts_with("PATH=") && command.contains(LAUNCH) {
        return Some(Runs::Shared);
    }
    if let Some(rest) = command.strip_prefix("H=")
        && let Some(quoted) =
            rest.strip_suffix(&or_on_path(RUN)).or(rest.strip_suffix(&or_on_path(RUN_IF_THERE)))
    {
        return shlex::split(quoted)?.pop().map(Runs::ProgramOrPath);
    }
    let words: Vec<String> = match handler["args"].as_array() {
        Some(args) => {
            [command].into_iter().chain(args.iter().filter_map(Value::as_str)).map(String::from).collect()
        }
        None => shlex::split(&command.replace(":\\", ":/").replace("\\hookhail", "/hookhail"))?,
    };
    match &words[..] {
        [program] if is_hookhail(program) => Some(Runs::Program(program.clone())),
        [program, word] if word == "hook" && (is_hookhail(program) || is_this_program(program.as_ref())) => {
            Some(Runs::Program(program.clone()))
        }
        _ => {
            let is_call = |pair: &[String]| is_hookhail(&pair[0]) && pair[1].trim_end_matches(';') == "hook";
            words.windows(2).any(is_call).then_some(Runs::Within)
        }
    }
}

/// The program, if the handler runs hookhail and nothing else.
pub fn program_of(handler: &Value) -> Option<String> {
    match recognise(handler)? {
        Runs::Program(program) | Runs::ProgramOrPath(program) => Some(program),
        Runs::Shared => Some("hookhail".into()),
        Runs::Within => None,
    }
}

pub(super) fn is_quiet(handler: &Value) -> bool {
    handler["command"].as_str().is_some_and(|command| command.ends_with(RUN_IF_THERE))
}

fn is_hookhail(program: &str) -> bool {
    matches!(program.rsplit(['/', '\\']).next(), Some("hookhail" | "hookhail.exe"))
}
