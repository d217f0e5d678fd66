//! Google's Gemini CLI.

mod payload;

use std::path::PathBuf;

use hookhail_config::Environment;
use serde_json::{Map, Value, json};

use super::json::peek;
use super::settings::{Hooks, Layout, Method, Registration};
use super::transcript::{Tail, time_of};
use super::{Agent, title};
use crate::model::{Decision, Event, Reply, Session, Sign};

const NAME: &str = "gemini";

const REGISTRATION: Registration = Registration {
    programs: &["gemini"],
    file: "settings.json",
    next_step: "Start Gemini CLI anew. It runs hooks only in folders that you have trusted",
    method: Method::Hooks(Hooks {
        layout: Layout::Nested,
        events: &[
            "SessionStart",
            "BeforeAgent",
            "BeforeTool",
            "Notification",
            "AfterTool",
            "AfterAgent",
            "SessionEnd",
        ],
        // Without a name, Gemini shows the whole command beside each message.
        handler: |_, launcher| json!({ "type": "command", "name": "hookhail", "command": launcher.command() }),
        allows_comments: true,
        off_switch: Some(("/hooksConfig/enabled", false)),
    }),
};

pub struct Gemini;

impl Agent for Gemini {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Gemini"
    }

    fn registration(&self) -> Option<&'static Registration> {
        Some(&REGISTRATION)
    }

    fn parse<'a>(&self, payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
        payload::parse(payload, env)
    }

    fn may_precede_call(&self, payload: &str) -> bool {
        peek(payload, "hook_event_name").is_none_or(|name| name == "BeforeTool")
    }

    fn render(&self, reply: &Reply, _: Option<&Event>) -> Option<String> {
        let mut object = Map::new();
        if !reply.messages.is_empty() {
            object.insert("systemMessage".into(), reply.message_text().into());
        }
        if let Some(Decision::Refuse { reason }) = &reply.decision {
            object.insert("decision".into(), "deny".into());
            object.insert("reason".into(), reason.as_str().into());
        }
        (!object.is_empty()).then(|| Value::Object(object).to_string())
    }

    fn config_dir(&self, env: &Environment) -> PathBuf {
        env.folder("GEMINI_CLI_HOME").unwrap_or_else(|| env.home()).join(".gemini")
    }

    /// Neither a Yes nor Esc has an event.
    fn signs(&self, session: &Session) -> Vec<Sign> {
        let mut signs = Vec::from_iter(title::sign(session, "Action Required"));
        if let Some(transcript) = &session.runtime.status_file
            && session.turn.is_running
        {
            for entry in Tail::of(transcript).entries() {
                if entry.text("type") == "info" && entry.text("content") == "Request cancelled." {
                    signs.extend(time_of(&entry).map(Sign::TurnStopped));
                }
            }
        }
        signs
    }
}
