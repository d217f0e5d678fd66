//! Finds programs, this one among them, and asks others short questions.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use hookhail_channels::program;
use hookhail_config::Environment;

/// Whether `program` is the running binary, by whatever name or link.
pub fn is_this_program(program: &Path) -> bool {
    let this = std::env::current_exe().and_then(|this| this.canonicalize());
    this.is_ok_and(|this| program.canonicalize().is_ok_and(|other| this == other))
}

/// The running binary. A link to it on PATH is preferred, as a package manager keeps that through upgrades.
pub fn this_program(env: &Environment) -> std::io::Result<String> {
    let on_path = search_path("hookhail", env, &[]).filter(|found| is_this_program(found));
    let path = on_path.map_or_else(std::env::current_exe, Ok)?;
    let text = path.to_str().ok_or_else(|| std::io::Error::other("its path is not Unicode"))?;
    // Git Bash, which runs commands on Windows, takes a backslash for an escape.
    Ok(if cfg!(windows) { text.replace('\\', "/") } else { text.into() })
}

/// Looks on PATH, and then in `also`. A relative entry is passed over, as it would name the project's files.
pub fn search_path(name: &str, env: &Environment, also: &[PathBuf]) -> Option<PathBuf> {
    let path = env.var("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain(also.iter().cloned()).filter(|dir| dir.is_absolute());
    which::which_in(name, Some(std::env::join_paths(folders).ok()?), &env.working_dir).ok()
}

/// Returns the program's stdout. It gets all of the user's variables, so that it answers as it would in
/// their shell.
pub async fn ask(path: &Path, args: &[&str], folder: &Path) -> Result<String, program::Error> {
    let mut command = Command::new(path);
    command.args(args).current_dir(folder);
    program::read(command, Duration::from_secs(15)).await
}
