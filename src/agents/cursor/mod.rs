//! Cursor, as its documentation describes it: this has never run against the real program. It has no event
//! for a dialog. It runs the hooks in Claude Code's settings too, with its own payloads.

use std::path::PathBuf;

use hookhail_config::{Environment, MCP_PREFIX};
use serde_json::json;

use super::json::{Object, peek};
use super::launch::Launch;
use super::report::{self, Report};
use super::settings::{Hooks, Layout, Method, Registration};
use super::{Agent, tools};
use crate::model::{Abridged, Call, Decision, Event, EventKind, Reply, Role};

const NAME: &str = "cursor";

const REGISTRATION: Registration = Registration {
    programs: &["cursor", "cursor-agent"],
    file: "hooks.json",
    next_step: "Start Cursor anew. hookhail follows its documentation, and is untried with it",
    method: Method::Hooks(Hooks {
        layout: Layout::Flat,
        events: &["sessionStart", "beforeSubmitPrompt", "preToolUse", "stop", "sessionEnd"],
        handler: |_, launcher| json!({ "command": launcher.command() }),
        allows_comments: false,
        off_switch: None,
    }),
};

const TOOLS: &[(&str, &str)] = &[("Shell", tools::NATIVE_SHELL), ("Delete", "Edit"), ("Task", "Agent")];

pub struct Cursor;

impl Agent for Cursor {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "Cursor"
    }

    fn registration(&self) -> Option<&'static Registration> {
        Some(&REGISTRATION)
    }

    fn parse<'a>(&self, payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
        let fields = Object::of_payload(payload)?;
        let mut call = call(&fields);
        let kind = match fields.text("hook_event_name").as_str() {
            "sessionStart" => EventKind::SessionStarted,
            "beforeSubmitPrompt" => report::prompt(&fields.text("prompt")),
            "preToolUse" => EventKind::BeforeCall,
            "beforeShellExecution" => {
                call = tools::call("Shell", TOOLS, Some(fields.filtered(|key| key == "command")));
                EventKind::BeforeCall
            }
            "stop" => match fields.text("status").as_str() {
                "aborted" => EventKind::Interrupted { by_user: true },
                "error" => report::turn_failed("", String::new()),
                _ => report::turn_ended(Abridged::default()),
            },
            "sessionEnd" => EventKind::SessionEnded { by_user: fields.text("reason") != "error" },
            _ => return Ok(None),
        };
        let role = if env.has("CURSOR_PROJECT_DIR") { Role::Attended } else { Role::ByHand };
        let report = Report {
            kind,
            call,
            subagent: String::new(),
            session_id: fields.first_text(&["conversation_id", "session_id"]),
            working_dir: working_dir(&fields),
            // Nothing says which of the editor's processes lives as long as the session.
            runtime: Launch::default().runtime(NAME, role, String::new(), env),
            shows_message: false,
        };
        Ok(Some(report.into_event(payload)))
    }

    fn may_precede_call(&self, payload: &str) -> bool {
        peek(payload, "hook_event_name")
            .is_none_or(|name| name == "preToolUse" || name == "beforeShellExecution")
    }

    /// Cursor shows a hook's message only with a refusal.
    fn render(&self, reply: &Reply, _: Option<&Event>) -> Option<String> {
        let Some(Decision::Refuse { reason }) = &reply.decision else { return None };
        Some(json!({ "permission": "deny", "user_message": reason, "agent_message": reason }).to_string())
    }

    fn config_dir(&self, env: &Environment) -> PathBuf {
        env.home().join(".cursor")
    }

    fn recognises(&self, fields: &Object, _: &Environment) -> bool {
        fields.has("cursor_version")
    }
}

fn call<'a>(fields: &Object<'a>) -> Option<Call<'a>> {
    let tool = fields.text("tool_name").replace("MCP:", MCP_PREFIX);
    tools::call(&tool, TOOLS, fields.get("tool_input"))
}

fn working_dir(fields: &Object) -> PathBuf {
    let roots: Vec<PathBuf> = fields.get("workspace_roots").unwrap_or_default();
    let root = roots.into_iter().next().unwrap_or_default();
    root.join(fields.text("cwd")).join(fields.object("tool_input").text("working_directory"))
}
