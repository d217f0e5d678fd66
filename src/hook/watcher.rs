//! Stands in for the event that an agent leaves out when its turn fails. A prompt's hook starts a watcher,
//! which looks at that one turn until it ends, and handles a failure as the hook would have.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::time::Duration;

use hookhail_config::Environment;

use super::{Response, respond};
use crate::agents::{self, FindFailure};
use crate::model::{Event, EventKind, Role, SessionKey};
use crate::store::Store;
use crate::{clock, platform};

pub const WATCHER_COMMAND: &str = "watch-turn";
const LOOK_EVERY: Duration = Duration::from_secs(1);

impl Response<'_> {
    /// It keeps the hook's variables, as it will need the same config and secrets.
    pub(super) fn start_watcher(&self) {
        let EventKind::Prompt(prompt) = &self.event.kind else { return };
        if self.outcome.role != Role::Attended || self.agent.silent_failure().is_none() {
            return;
        }
        let prepare = || {
            let mut command = Command::new(platform::own_program()?);
            command.args([WATCHER_COMMAND, &self.event.session_key().0, &prompt.turn]);
            command.arg(std::env::current_dir()?).stdout(Stdio::null()).stderr(Stdio::null());
            Ok(command)
        };
        platform::spawn_in_background(prepare, None, drop);
    }
}

pub fn watch(args: &[OsString]) -> u8 {
    let [key, turn, working_dir] = args else { return 1 };
    let mut env = Environment::current();
    env.working_dir = working_dir.into();
    let store = Store::open(hookhail_config::Places::find(&env).state_dir);
    let key = SessionKey(key.to_string_lossy().into());
    let Some(agent) = store.session(&key).map(|session| agents::of(&session)) else { return 0 };
    let failure = agent.silent_failure().and_then(|find| wait_for_failure(find, &store, &key, turn));
    failure.map_or(0, |event| respond(agent, event, &env, clock::now()).finish())
}

/// `None` once the turn has ended in another way, or a later prompt has a watcher of its own.
fn wait_for_failure(
    find: FindFailure,
    store: &Store,
    key: &SessionKey,
    turn: &OsString,
) -> Option<Event<'static>> {
    let process = platform::find_process(store.session(key)?.runtime.pid?)?;
    loop {
        std::thread::sleep(LOOK_EVERY);
        let session = store.session(key).filter(|session| *turn == *session.turn.id)?;
        if let Some(failure) = find(&session) {
            return Some(failure);
        }
        if !session.turn.is_running || session.ended.is_some() || !platform::is_alive(&process) {
            return None;
        }
    }
}
