//! Who a session is for, from the variables that Claude Code gives a hook and from how it was started.

use std::path::{Path, PathBuf};

use hookhail_config::Environment;

use crate::model::{Actor, Messages, Powers, Role, Runtime, Waiting};
use crate::platform;

/// The ways in which Claude Code runs.
#[derive(Clone, Copy, PartialEq)]
enum Launch {
    Terminal,
    /// `claude --bg`, or a session started from `claude agents`.
    Background,
    /// An editor or the desktop app, which shows dialogs and messages but is no terminal.
    Editor,
    /// A program that uses the SDK and takes Claude Code's requests.
    Host,
    /// A teammate in a pane of its own, or the list that `claude agents` shows.
    Companion,
    /// `claude -p` under a live session's hook or shell.
    Nested,
    Print,
    ByHand,
}

pub fn identify(env: &Environment, session_id: &str, event: &str, actor: &Actor) -> (Runtime, Powers) {
    let pid = env.var("CLAUDE_PID").and_then(|pid| pid.parse().ok());
    let launch = launch(env, session_id, pid);
    let role = match launch {
        Launch::Terminal | Launch::Background | Launch::Editor | Launch::Host => Role::Attended,
        Launch::Companion | Launch::Nested => Role::Child,
        Launch::Print => Role::Unattended,
        Launch::ByHand => Role::ByHand,
    };
    let pid = pid.filter(|_| launch != Launch::ByHand);
    let runtime = Runtime {
        agent: super::NAME.into(),
        role,
        shows_dialogs: !matches!(launch, Launch::Nested | Launch::Print),
        is_hosted: launch == Launch::Host,
        pid,
        status_file: pid.map(|pid| config_dir(env).join("sessions").join(format!("{pid}.json"))),
        attach_command: if launch == Launch::Background { attach_command(env) } else { None },
    };
    (runtime, powers(launch, event, actor))
}

fn launch(env: &Environment, session_id: &str, pid: Option<u32>) -> Launch {
    // A command of the Bash tool inherits most of a hook's variables, but not these.
    let is_hook =
        env.has("CLAUDE_PROJECT_DIR") && !env.var("AI_AGENT").is_some_and(|name| name.ends_with("_agent"));
    let is_this_session = env.var("CLAUDE_CODE_SESSION_ID").is_none_or(|id| id == session_id);
    // This says whether the process has a screen of its own, and not whether a person answers it.
    let has_screen = env.var("CLAUDE_CODE_SESSION_ATTENDED").as_deref() != Some("0");
    match env.var("CLAUDE_CODE_ENTRYPOINT").as_deref() {
        _ if !is_hook || !is_this_session => Launch::ByHand,
        None if has_screen => Launch::ByHand,
        Some("cli") if env.has("CLAUDE_JOB_DIR") && !has_screen => Launch::Background,
        None | Some("cli") if !has_screen => Launch::Companion,
        Some(entry) if has_screen && (entry == "claude-vscode" || entry.starts_with("claude-desktop")) => {
            Launch::Editor
        }
        Some(entry) if has_screen && entry != "sdk-cli" => Launch::Terminal,
        _ if pid.is_some_and(is_under_live_session) => Launch::Nested,
        // In CI a host's own code answers the requests, and an alert that waits for a person would be lost.
        _ if pid.is_some_and(passes_requests_to_host) && !env.has("CI") => Launch::Host,
        _ => Launch::Print,
    }
}

/// A nested run sets every variable anew for its hooks, but was itself started with its parent's.
fn is_under_live_session(pid: u32) -> bool {
    let parent = platform::variable_of(pid, "CLAUDE_PID").and_then(|parent| parent.parse().ok());
    parent.is_some_and(|parent| parent != pid && platform::find_process(parent).is_some())
}

/// Whether a command of a live Claude Code session has started the program that runs this hook.
pub fn runs_above(env: &Environment) -> bool {
    env.var("CLAUDE_PID").and_then(|pid| platform::find_process(pid.parse().ok()?)).is_some()
}

fn passes_requests_to_host(pid: u32) -> bool {
    let arguments = platform::arguments_of(pid);
    arguments.windows(2).any(|pair| pair == ["--permission-prompt-tool", "stdio"])
        || arguments.iter().any(|argument| argument == "--permission-prompt-tool=stdio")
}

fn attach_command(env: &Environment) -> Option<String> {
    let job_dir = env.var("CLAUDE_JOB_DIR")?;
    Some(format!("claude attach {}", Path::new(&job_dir).file_name()?.to_str()?))
}

fn powers(launch: Launch, event: &str, actor: &Actor) -> Powers {
    let shows_messages = matches!(event, "Stop" | "UserPromptSubmit" | "SessionStart" | "PostToolUse");
    let messages = match launch {
        Launch::ByHand => Messages::Shown,
        Launch::Terminal | Launch::Background | Launch::Editor if shows_messages => Messages::Shown,
        Launch::Print | Launch::Host if event == "SessionEnd" => Messages::ShownAsError,
        _ => Messages::Dropped,
    };
    let has_terminal = matches!(launch, Launch::Terminal | Launch::Background | Launch::Companion);
    Powers {
        messages,
        writes_terminal: has_terminal && event != "SessionEnd",
        waiting: match actor {
            _ if event != "PermissionRequest" => Waiting::Impossible,
            Actor::Main => Waiting::BesideDialog,
            // A background subagent's dialog stays hidden for as long as its hook runs.
            _ => Waiting::HidesDialog,
        },
        shows_request: true,
        follows_approval: false,
    }
}

pub fn config_dir(env: &Environment) -> PathBuf {
    match env.var("CLAUDE_CONFIG_DIR") {
        Some(dir) => env.working_dir.join(dir),
        None => env.home().join(".claude"),
    }
}
