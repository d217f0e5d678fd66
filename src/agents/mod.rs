//! The coding agents. Each folder holds all that hookhail knows of one: its payloads, variables, status,
//! replies and settings. Only this layer reads raw JSON, or knows an agent's events and tools by name.

pub mod claude;
mod json;

use std::path::PathBuf;

use hookhail_config::{Config, Environment, On};

use crate::model::time::DAY;
use crate::model::{Ending, Event, Reply, Session, Status, Timestamp};
use crate::platform;
use crate::store::Store;

pub const REGISTRY: &[&dyn Agent] = &[&claude::Claude];

pub trait Agent: Sync {
    /// `Runtime::agent`
    fn name(&self) -> &'static str;

    /// `None` for a payload that is no event of this agent's. The error says what is wrong, and quotes nothing.
    fn parse<'a>(&self, payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String>;

    /// Whether a payload that cannot be parsed may be of a call that a guard could still refuse.
    fn may_precede_call(&self, payload: &str) -> bool;

    /// What the hook prints, if anything. There is no event if the payload could not be read.
    fn render(&self, reply: &Reply, event: Option<&Event>) -> Option<String>;

    /// What the session is doing now, if the agent tells.
    fn status(&self, session: &Session) -> Option<Status>;

    /// The processes of all of this agent's sessions that run beside this one.
    fn neighbours(&self, session: &Session) -> Vec<u32>;

    fn prompting(&self) -> Prompting;

    /// The folder of the agent's own settings.
    fn config_dir(&self, env: &Environment) -> PathBuf;

    /// A warning for each guard that the agent would not run the hook for, wholly or in part.
    fn unheard_guards(&self, config: &Config, env: &Environment) -> Vec<String>;

    /// A made-up payload that `on` takes, with this text, for tests and dry runs.
    fn sample(&self, on: &On, text: &str) -> Option<String>;
}

/// How a reply becomes a session's next prompt.
#[derive(Clone, Copy, PartialEq)]
pub enum Prompting {
    Impossible,
    /// A plugin within the agent runs `hookhail listen`, and submits what that prints.
    Listener,
}

/// The agent that is meant where none is named.
pub fn default_agent() -> &'static dyn Agent {
    REGISTRY[0]
}

pub fn of(session: &Session) -> &'static dyn Agent {
    REGISTRY.iter().copied().find(|agent| agent.name() == session.runtime.agent).unwrap_or_else(default_agent)
}

/// Whether a reply could reach this session now.
pub fn takes_prompts(session: &Session, store: &Store) -> bool {
    match of(session).prompting() {
        Prompting::Impossible => false,
        Prompting::Listener => session.process.is_some_and(|process| store.has_listener(&process)),
    }
}

/// Sees that the agent is given the session's waiting instructions.
pub fn pass_on(session: &Session, store: &Store, now: Timestamp) {
    if let (Prompting::Listener, Some(process)) = (of(session).prompting(), session.process) {
        store.wake_listener(&process, now);
    }
}

/// Takes in what has happened without an event: an answer, the real end of a turn, a killed process.
pub fn catch_up(session: &mut Session, now: Timestamp) -> Option<Status> {
    if session.ended.is_some() {
        return None;
    }
    if let Some(process) = session.process {
        // Another host may have gone for good, and its sessions with it.
        let is_given_up =
            process.host.is_other_than(platform::host_id()) && now.since(session.updated_at) > DAY;
        if is_given_up || !platform::is_alive(&process) {
            session.ended = Some(Ending::Vanished);
            return None;
        }
    }
    let status = of(session).status(session)?;
    session.observe(&status, now);
    Some(status)
}
