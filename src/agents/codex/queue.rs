//! `codex queue`, which gives a session its next prompt.

use std::process::Command;

use hookhail_channels::program;

use crate::model::Session;
use crate::platform;

/// A courier has none of the agent's variables, so the session tells which Codex is meant, and its folder.
pub fn command(session: &Session, text: &str) -> Option<Command> {
    let codex = platform::arguments_of(session.runtime.pid?).into_iter().next()?;
    let transcript = session.runtime.status_file.as_deref()?;
    let config_dir = transcript.ancestors().find(|folder| folder.ends_with("sessions"))?.parent()?;
    let is_codex = std::path::Path::new(&codex).file_stem()?.to_str()?.starts_with(super::NAME);
    // The id of a process that has ended may be another program's by now.
    if !is_codex {
        return None;
    }
    let mut command = program::command(codex);
    command.env("CODEX_HOME", config_dir).arg("queue");
    command.arg(format!("--thread={}", session.origin.session_id)).arg(format!("--message={text}"));
    Some(command)
}
