//! Qwen Code.

mod payload;

use std::path::PathBuf;

use hookhail_config::Environment;
use serde_json::json;

use super::json::peek;
use super::settings::{Hooks, Layout, Method, Registration};
use super::{Agent, claude};
use crate::model::{Event, Reply};

const NAME: &str = "qwen";

const REGISTRATION: Registration = Registration {
    programs: &["qwen"],
    file: "settings.json",
    next_step: "Start Qwen Code anew",
    method: Method::Hooks(Hooks {
        layout: Layout::Nested,
        events: &[
            "SessionStart",
            "UserPromptSubmit",
            "PermissionRequest",
            "Notification",
            "PreToolUse",
            "PostToolUse",
            "PostToolUseFailure",
            "PostToolBatch",
            "Stop",
            "StopFailure",
            "SubagentStop",
            "SessionEnd",
        ],
        handler: |_, launcher| json!({ "type": "command", "name": "hookhail", "command": launcher.command() }),
        allows_comments: true,
        off_switch: Some(("/disableAllHooks", true)),
    }),
};

pub struct Qwen;

impl Agent for Qwen {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Qwen"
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

    fn render(&self, reply: &Reply, _: Option<&Event>) -> Option<String> {
        claude::output::render(reply, None)
    }

    fn config_dir(&self, env: &Environment) -> PathBuf {
        env.folder("QWEN_HOME").unwrap_or_else(|| env.home().join(".qwen"))
    }
}
