//! VS Code and its forks. Opening a folder that a window has open brings that window to the front.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Control, Marker, Terminal, TerminalProcess};
use crate::focus::pane::PROJECT_DIR;

/// The path of the editor's own program: the forks all call themselves `vscode` otherwise.
const PROGRAM: &str = "VSCODE_GIT_ASKPASS_NODE";
/// How the command reaches the editor from SSH, WSL or a container.
const SOCKET: &str = "VSCODE_IPC_HOOK_CLI";
/// A part of that path, and the fork's command.
const FORKS: [(&str, &str); 4] =
    [("cursor", "cursor"), ("windsurf", "windsurf"), ("codium", "codium"), ("insiders", "code-insiders")];

pub const TERMINAL: Terminal = Terminal {
    extra_variables: &[PROJECT_DIR, PROGRAM, SOCKET],
    ..Terminal::new(
        "VS Code",
        Marker::StartsWith("TERM_PROGRAM", "vscode"),
        &["code", "cursor", "windsurf", "codium"],
        Control::Editor(open),
    )
};

fn open(process: &TerminalProcess) -> Result<String> {
    let folder = process.pane.get(PROJECT_DIR).filter(|folder| Path::new(folder).is_absolute());
    let folder =
        folder.context("its editor window is not known. Start Claude Code in the editor's terminal")?;
    let program = process.pane.get(PROGRAM).unwrap_or_default().to_lowercase();
    let command =
        FORKS.iter().find(|(part, _)| program.contains(part)).map_or("code", |(_, command)| command);
    process.run(command, &[folder], &[SOCKET])?;
    Ok(format!("asked {command} for the window of {folder}"))
}
