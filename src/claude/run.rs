//! What the variables that Claude Code gives a hook say about the run.

use std::path::PathBuf;

use hookhail_config::Environment;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Interactive,
    /// `claude -p`, where the machine may be gone a moment later.
    Unattended,
    /// Typed by a person, or run by Claude's own Bash tool.
    #[default]
    ByHand,
}

impl Mode {
    pub fn of(env: &Environment, session_id: &str) -> Self {
        let is_this_session = env.var("CLAUDE_CODE_SESSION_ID").is_none_or(|id| id == session_id);
        match env.var("CLAUDE_CODE_ENTRYPOINT").filter(|_| is_this_session && env.has("CLAUDE_PROJECT_DIR")) {
            None => Self::ByHand,
            Some(entry) if entry == "sdk-cli" => Self::Unattended,
            Some(_) if env.var("CLAUDE_CODE_SESSION_ATTENDED").as_deref() == Some("0") => Self::Unattended,
            Some(_) => Self::Interactive,
        }
    }
}

pub fn config_dir(env: &Environment) -> PathBuf {
    env.var("CLAUDE_CONFIG_DIR").map_or_else(|| env.home().join(".claude"), |dir| env.working_dir.join(dir))
}

pub fn process_id(env: &Environment) -> Option<u32> {
    env.var("CLAUDE_PID")?.parse().ok()
}

pub fn status_file(env: &Environment, pid: u32) -> PathBuf {
    config_dir(env).join("sessions").join(format!("{pid}.json"))
}

/// Whether a desktop alert would be in front of the person who runs this session.
pub fn has_desktop(env: &Environment) -> bool {
    let any = |names: &[&str]| names.iter().any(|name| env.has(name));
    let has_display =
        cfg!(any(windows, target_os = "macos")) || any(&["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]);
    has_display && !any(&["SSH_CONNECTION", "SSH_TTY"])
}
