//! Finds the terminal of a session that runs in Codex's shared server. No event names it, and going to a
//! wrong one is worse than going to none.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use hookhail_config::Environment;

use super::payload::UNATTENDED;
use crate::agents::launch::Launch;
use crate::agents::{Client, transcript};
use crate::model::{Event, Timestamp};
use crate::{clock, platform};

/// A session starts with its first prompt, so its terminal has had input within this time.
const TYPED_WITHIN: Duration = Duration::from_secs(30);
/// With any of these, a session can work in another folder than its client.
const LEAVES_FOLDER: &[&str] = &["-C", "--cd", "--worktree", "resume", "fork", "agents"];
const HAS_NO_SESSION_HERE: &[&str] = &["app-server", "queue", "mcp", "sandbox", "--no-daemon", "--cloud"];

pub fn find(event: &Event) -> Option<Client> {
    // The desktop app and editors can use the same server.
    if transcript::first_word(event.runtime.status_file.as_deref()?, "originator")? != "codex-tui" {
        return None;
    }
    let folder = event.working_dir.as_deref()?;
    let mut candidates = platform::find_by_arguments(is_client);
    candidates.retain(|pid| may_work_in(*pid, folder) && has_just_had_input(*pid));
    let [pid] = candidates[..] else { return None };
    let variables = platform::variables_of(pid);
    let variables: Vec<_> = variables.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    Some(Client { pid, env: Environment::fixed(folder, &variables) })
}

fn is_client(command: &[OsString]) -> bool {
    let launch = Launch::of(0, command);
    launch.program == super::NAME && !launch.has_command(UNATTENDED) && !launch.has(HAS_NO_SESSION_HERE)
}

fn may_work_in(pid: u32, folder: &Path) -> bool {
    let is_there = |dir| same_file::is_same_file(dir, folder).unwrap_or(false);
    platform::working_dir_of(pid).is_some_and(is_there)
        || Launch::of(pid, &platform::arguments_of(pid)).has(LEAVES_FOLDER)
}

/// True also where the system does not tell.
fn has_just_had_input(pid: u32) -> bool {
    match platform::terminal_input_at(pid) {
        Some(at) => !Timestamp::from(at).is_older_than(TYPED_WITHIN, clock::now()),
        None => !platform::has_no_terminal(pid),
    }
}
