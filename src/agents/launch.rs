//! Who a session is for, from how the program that runs the hook was started.

use std::path::{Path, PathBuf};

use hookhail_config::Environment;

use super::claude;
use crate::model::{Role, Runtime};
use crate::platform;

/// Those that may stand between an agent and its hook, if they do not replace themselves with it.
const SHELLS: [&str; 8] = ["sh", "bash", "dash", "zsh", "fish", "cmd", "powershell", "pwsh"];
const MAX_SHELLS: usize = 3;
const TAKE_A_NAME: [&str; 8] =
    ["-p", "--profile", "-C", "--cd", "--add-dir", "--agent", "--prompt", "--session"];

/// The process that has started this hook.
#[derive(Default)]
pub struct Launch {
    pub pid: Option<u32>,
    /// Its file's name, in lower case and without an extension.
    pub program: String,
    pub arguments: Vec<String>,
}

impl Launch {
    pub fn find() -> Self {
        let mut child = std::process::id();
        for _ in 0..=MAX_SHELLS {
            let Some(pid) = platform::parent_of(child) else { break };
            let launch = Self::of(pid, &platform::arguments_of(pid));
            if !SHELLS.contains(&launch.program.as_str()) {
                return launch;
            }
            child = pid;
        }
        Self::default()
    }

    pub fn of(pid: u32, command: &[std::ffi::OsString]) -> Self {
        let program = command.first().and_then(|program| Path::new(program).file_stem()).unwrap_or_default();
        Self {
            pid: Some(pid),
            program: program.to_string_lossy().to_lowercase(),
            arguments: command.iter().skip(1).map(|argument| argument.to_string_lossy().into()).collect(),
        }
    }

    /// Whether it was given any of these words or options.
    pub fn has(&self, names: &[&str]) -> bool {
        self.arguments.iter().any(|argument| names.contains(&argument.split('=').next().unwrap_or_default()))
    }

    /// Whether it was given any of these subcommands. A profile or a folder may have such a name too.
    pub fn has_command(&self, names: &[&str]) -> bool {
        let is_value = |index: usize| index > 0 && TAKE_A_NAME.contains(&self.arguments[index - 1].as_str());
        self.arguments
            .iter()
            .enumerate()
            .any(|(index, word)| names.contains(&word.as_str()) && !is_value(index))
    }

    /// Whether it is known to read from a pipe or a file.
    pub fn has_no_terminal(&self) -> bool {
        self.pid.is_some_and(platform::has_no_terminal)
    }

    /// The role in an agent that takes a single prompt after `-p` or from a pipe. An editor that talks to it
    /// over the Agent Client Protocol uses a pipe too, but shows its dialogs.
    pub fn usual_role(&self) -> Role {
        if self.has(&["--acp", "--experimental-acp"]) {
            Role::Attended
        } else if self.has(&["-p", "--prompt"]) || self.has_no_terminal() {
            Role::Unattended
        } else {
            Role::Attended
        }
    }

    /// `transcript` is the file whose changes may be a sign. It may be empty.
    pub fn runtime(&self, agent: &str, role: Role, transcript: String, env: &Environment) -> Runtime {
        let is_nested = role == Role::Unattended && claude::runtime::runs_above(env);
        Runtime {
            agent: agent.into(),
            role: if is_nested { Role::Child } else { role },
            shows_dialogs: role != Role::Unattended,
            pid: if role == Role::ByHand { None } else { self.pid },
            status_file: (!transcript.is_empty()).then(|| PathBuf::from(transcript)),
            ..Runtime::default()
        }
    }
}
