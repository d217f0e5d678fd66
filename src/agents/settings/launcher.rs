//! The command that makes an agent run the hook. If the program is gone it does nothing and succeeds,
//! because Copilot and Gemini refuse a call whose hook fails.

use serde_json::Value;

use crate::agents::claude;

pub struct Launcher<'a> {
    pub program: &'a str,
    pub agent: &'a str,
}

impl Launcher<'_> {
    /// For the shell that the agent takes on this system.
    pub fn command(&self) -> String {
        if cfg!(unix) {
            return self.for_posix();
        }
        // It may be cmd or PowerShell, which have no way to quote a program in common.
        let is_plain = self.program.chars().all(|c| c.is_alphanumeric() || "/:._-".contains(c));
        format!("{} hook --agent {}", if is_plain { self.program } else { "hookhail" }, self.agent)
    }

    /// It sets no variable, so fish runs it too, and Gemini finds none to fill in. The event is read in any
    /// case, or the agent would write a large one to a closed pipe.
    pub fn for_posix(&self) -> String {
        // Quoting fails only on a NUL byte, which no path has.
        let program = shlex::try_quote(self.program).unwrap_or_default();
        format!("[ -x {program} ] && exec {program} hook --agent {}; {}", self.agent, on_path(self.agent))
    }

    pub fn for_powershell(&self) -> String {
        let program = self.program.replace('\'', "''");
        format!(
            "if (Test-Path -LiteralPath '{program}') {{ & '{program}' hook --agent {} }}; exit 0",
            self.agent
        )
    }
}

/// A container that shares the settings may have hookhail in another place.
fn on_path(agent: &str) -> String {
    format!("command -v hookhail >/dev/null && exec hookhail hook --agent {agent}; cat >/dev/null")
}

/// The program, if the handler runs hookhail and nothing else. One that was copied from Claude Code's
/// settings counts too, so that `install` replaces it.
pub fn program_of(handler: &Value, agent: &str) -> Option<String> {
    let command = handler["command"].as_str().or(handler["bash"].as_str())?;
    if command.starts_with("[ -x ") && command.ends_with(&on_path(agent)) {
        return shlex::split(command)?.into_iter().nth(2);
    }
    let plain = command.strip_suffix(&format!(" --agent {agent}")).unwrap_or(command);
    claude::settings::program_of(&serde_json::json!({ "command": plain, "args": handler["args"] }))
}
