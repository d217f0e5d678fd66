//! OpenAI's Codex CLI.

mod approval;
mod client;
mod payload;
mod queue;
mod signs;

use std::path::{Path, PathBuf};

use hookhail_config::Environment;
use serde_json::json;

use super::json::peek;
use super::settings::{Hooks, Layout, Method, Registration};
use super::{Agent, Approval, Client, FindFailure, Prompting, claude};
use crate::model::{Event, Reply, Session, Sign};

const NAME: &str = "codex";

const REGISTRATION: Registration = Registration {
    programs: &["codex"],
    file: "hooks.json",
    next_step: "Start Codex and approve the hooks there: it runs none until you have",
    method: Method::Hooks(Hooks {
        layout: Layout::Nested,
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PreToolUse",
            "PermissionRequest",
            "PostToolUse",
            "Stop",
            "SubagentStop",
            "Interrupt",
            "SessionEnd",
        ],
        handler: |event, launcher| match event {
            // These two get one second unless they ask for more, and three at most.
            "Interrupt" | "SessionEnd" => {
                json!({ "type": "command", "command": launcher.command(), "timeout": 3 })
            }
            _ => json!({ "type": "command", "command": launcher.command() }),
        },
        allows_comments: false,
        off_switch: None,
    }),
};

pub struct Codex;

impl Agent for Codex {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Codex"
    }

    fn registration(&self) -> Option<&'static Registration> {
        Some(&REGISTRATION)
    }

    fn parse<'a>(&self, payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
        payload::parse(payload, env)
    }

    fn may_precede_call(&self, payload: &str) -> bool {
        peek(payload, "hook_event_name").is_none_or(|name| name == "PreToolUse")
    }

    /// Codex takes a message and a refusal in Claude Code's format, and fails the hook on any other key.
    fn render(&self, reply: &Reply, _: Option<&Event>) -> Option<String> {
        claude::output::render(reply, None)
    }

    fn prompting(&self) -> Prompting {
        Prompting::Command(queue::command)
    }

    fn config_dir(&self, env: &Environment) -> PathBuf {
        env.folder("CODEX_HOME").unwrap_or_else(|| env.home().join(".codex"))
    }

    fn signs(&self, session: &Session) -> Vec<Sign> {
        signs::read(session)
    }

    fn silent_failure(&self) -> Option<FindFailure> {
        Some(signs::failure)
    }

    fn find_client(&self, event: &Event) -> Option<Client> {
        client::find(event)
    }

    fn approval(&self, program: &Path, env: &Environment) -> Approval {
        approval::ask(program, env).unwrap_or(Approval::Unknown)
    }
}
