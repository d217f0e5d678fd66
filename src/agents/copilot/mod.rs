//! GitHub Copilot CLI. It runs the hooks in a project's Claude Code settings too.

mod payload;
mod transcript;

use std::path::PathBuf;

use hookhail_config::Environment;
use serde_json::json;

use super::Agent;
use super::json::{Object, peek};
use super::settings::{Hooks, Layout, Method, Registration};
use crate::model::{Decision, Event, Reply, Session, Sign};

const NAME: &str = "copilot";

const REGISTRATION: Registration = Registration {
    programs: &["copilot"],
    file: "hooks/hookhail.json",
    next_step: "Start Copilot anew",
    method: Method::Hooks(Hooks {
        layout: Layout::Flat,
        // Not `permissionRequest`, which also comes for calls that are allowed anyway.
        events: &[
            "sessionStart",
            "userPromptSubmitted",
            "preToolUse",
            "notification",
            "postToolUse",
            "postToolUseFailure",
            "agentStop",
            "subagentStop",
            "errorOccurred",
            "sessionEnd",
        ],
        handler: |_, launcher| json!({ "type": "command", "bash": launcher.for_posix(), "powershell": launcher.for_powershell() }),
        allows_comments: false,
        off_switch: Some(("/disableAllHooks", true)),
    }),
};

pub struct Copilot;

impl Agent for Copilot {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Copilot"
    }

    fn registration(&self) -> Option<&'static Registration> {
        Some(&REGISTRATION)
    }

    fn parse<'a>(&self, payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
        payload::parse(payload, env)
    }

    /// Most of its payloads do not name their event.
    fn may_precede_call(&self, payload: &str) -> bool {
        peek(payload, "hook_event_name").is_none_or(|name| name == "PreToolUse")
    }

    fn render(&self, reply: &Reply, _: Option<&Event>) -> Option<String> {
        let object = match &reply.decision {
            Some(Decision::Refuse { reason }) => {
                json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
            }
            _ if reply.messages.is_empty() => return None,
            _ => json!({ "type": "progress", "message": reply.message_text() }),
        };
        Some(object.to_string())
    }

    fn config_dir(&self, env: &Environment) -> PathBuf {
        env.folder("COPILOT_HOME").unwrap_or_else(|| env.home().join(".copilot"))
    }

    /// Its variables alone do not tell, as a Claude Code that it has started inherits them.
    fn recognises(&self, fields: &Object, env: &Environment) -> bool {
        let is_own = match fields.text("transcript_path") {
            path if path.is_empty() => {
                fields.has("sessionId") || fields.has("tool_result") || env.has("COPILOT_PROJECT_DIR")
            }
            path => path.ends_with(transcript::FILE_NAME),
        };
        is_own && fields.has("timestamp")
    }

    fn signs(&self, session: &Session) -> Vec<Sign> {
        transcript::signs(session)
    }
}
