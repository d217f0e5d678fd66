//! Finds programs, this one among them, and asks others short questions.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use hookhail_channels::program;
use hookhail_config::{Environment, Places};

/// Whether `program` is the running binary, by whatever name or link.
pub fn is_this_program(program: &Path) -> bool {
    let this = std::env::current_exe().and_then(|this| this.canonicalize());
    this.is_ok_and(|this| program.canonicalize().is_ok_and(|other| this == other))
}

/// The running binary, by the path that is most likely to outlast an upgrade. uv, pipx and Homebrew keep
/// the file in a folder of their own, and keep a link to it in a usual place.
pub fn this_program(env: &Environment) -> std::io::Result<String> {
    let mut links = Vec::from_iter(search_path("hookhail", env, &[]));
    // uv and pipx put their links here, even where this folder is not on PATH.
    links.push(Places::find(env).home.join(".local/bin/hookhail"));
    links.retain(|link| is_this_program(link));
    links.push(std::env::current_exe()?);
    let Some(path) = links.into_iter().find(|link| !is_in_cached_environment(link)) else {
        return Err(std::io::Error::other(
            "there is only a temporary copy, in the cache of `uvx` or `pipx run`. \
             Install it with `uv tool install` or `pipx install`, and run this again",
        ));
    };
    let text = path.to_str().ok_or_else(|| std::io::Error::other("its path is not Unicode"))?;
    // Git Bash, which runs commands on Windows, takes a backslash for an escape.
    Ok(if cfg!(windows) { text.replace('\\', "/") } else { text.into() })
}

/// Whether `program` is in the `bin` of a Python environment that lies in a cache, which may be emptied any day.
fn is_in_cached_environment(program: &Path) -> bool {
    let Some(environment) = program.ancestors().nth(2) else { return false };
    // uv tags every environment itself as a cache, so only the folders above it count.
    let mut above = environment.ancestors().skip(1);
    environment.join("pyvenv.cfg").is_file() && above.any(|folder| folder.join("CACHEDIR.TAG").is_file())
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
