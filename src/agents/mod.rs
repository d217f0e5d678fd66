//! The coding agents. Each folder holds all that hookhail knows of one: its payloads, variables, status,
//! replies and settings. Only this layer reads raw JSON, or knows an agent's events and tools by name.

pub mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod json;
mod launch;
mod opencode;
mod prompting;
mod qwen;
mod report;
pub mod settings;
mod title;
mod tools;
mod transcript;

use std::path::PathBuf;

use hookhail_config::{Config, Environment, On};
use json::Object;
pub use prompting::{Prompting, pass_on, takes_prompts};
use settings::Registration;

use crate::model::time::DAY;
use crate::model::{Activity, Ending, Event, Reply, Session, Sign, Status, Timestamp, Wait};
use crate::platform;

pub const REGISTRY: &[&dyn Agent] = &[
    &claude::Claude,
    &codex::Codex,
    &gemini::Gemini,
    &copilot::Copilot,
    &qwen::Qwen,
    &opencode::OpenCode,
    &cursor::Cursor,
];

pub trait Agent: Sync {
    /// `Runtime::agent`, and what `--agent` takes.
    fn name(&self) -> &'static str;

    /// What people call it. Apart from the default agent's, it is `name` with capitals.
    fn title(&self) -> &'static str;

    /// Where and how `install` registers the hook. `None` for Claude Code, whose hooks depend on its
    /// version, on the config and on a choice of three files.
    fn registration(&self) -> Option<&'static Registration>;

    /// `None` for a payload that is no event of this agent's. The error says what is wrong, and quotes nothing.
    fn parse<'a>(&self, payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String>;

    /// Whether a payload that cannot be parsed may be of a call that a guard could still refuse.
    fn may_precede_call(&self, payload: &str) -> bool;

    /// What the hook prints, if anything. There is no event if the payload could not be read.
    fn render(&self, reply: &Reply, event: Option<&Event>) -> Option<String>;

    fn prompting(&self) -> Prompting {
        Prompting::Impossible
    }

    /// The folder of the agent's own settings.
    fn config_dir(&self, env: &Environment) -> PathBuf;

    /// Whether this agent has sent a payload that came through Claude Code's settings.
    fn recognises(&self, _fields: &Object, _env: &Environment) -> bool {
        false
    }

    /// What the session is doing now, if the agent tells.
    fn status(&self, _session: &Session) -> Option<Status> {
        None
    }

    /// What shows of the session where there is no `status`. This may be slow, so the hook never asks.
    fn signs(&self, _session: &Session) -> Vec<Sign> {
        Vec::new()
    }

    /// How to learn that a turn has failed, if the agent sends no event for that.
    fn silent_failure(&self) -> Option<FindFailure> {
        None
    }

    /// The program in a terminal that shows a session which runs in a server, if it is beyond doubt.
    fn find_client(&self, _event: &Event) -> Option<Client> {
        None
    }

    /// The processes of all of this agent's sessions that run beside this one.
    fn neighbours(&self, _session: &Session) -> Vec<u32> {
        Vec::new()
    }

    /// A warning for each guard that the agent would not run the hook for, wholly or in part.
    fn unheard_guards(&self, _config: &Config, _env: &Environment) -> Vec<String> {
        Vec::new()
    }

    /// Asks the agent's program whether it will run the hooks, where its user must approve them first.
    fn approval(&self, _program: &std::path::Path, _env: &Environment) -> Approval {
        Approval::NotNeeded
    }

    /// A made-up payload that `on` takes, with this text, for tests and dry runs.
    fn sample(&self, _on: &On, _text: &str) -> Option<String> {
        None
    }
}

/// Gives the event that the agent has left out, if the session's latest turn has failed.
pub type FindFailure = fn(&Session) -> Option<Event<'static>>;

pub struct Client {
    pub pid: u32,
    pub env: Environment,
}

#[derive(Debug, PartialEq)]
pub enum Approval {
    NotNeeded,
    Given,
    /// This many hooks do not run.
    Missing(usize),
    Unknown,
}

/// The agent that is meant where none is named.
pub fn default_agent() -> &'static dyn Agent {
    REGISTRY[0]
}

pub fn named(name: &str) -> Option<&'static dyn Agent> {
    REGISTRY.iter().copied().find(|agent| agent.name().eq_ignore_ascii_case(name))
}

pub fn of(session: &Session) -> &'static dyn Agent {
    named(&session.runtime.agent).unwrap_or_else(default_agent)
}

/// `Origin::agent`
pub fn title_in_alerts(agent: &dyn Agent) -> &'static str {
    if agent.name() == default_agent().name() { "" } else { agent.title() }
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
    let agent = of(session);
    if let Some(status) = agent.status(session) {
        session.observe(&status, now);
        return Some(status);
    }
    let signs = agent.signs(session);
    for sign in &signs {
        session.note_sign(sign, now);
    }
    // With a status, the courier gives a new dialog a moment in which the next sign may still close it.
    let waits = !signs.is_empty() && session.open_waits().any(Wait::is_dialog);
    waits.then(|| Status { activity: Activity::Waiting, ..Status::default() })
}
