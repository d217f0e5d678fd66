//! Reads one of Gemini CLI's hook payloads into an `Event`.

use std::path::Path;
use std::time::Duration;

use hookhail_config::{Environment, MCP_PREFIX};

use crate::agents::json::Object;
use crate::agents::launch::Launch;
use crate::agents::report::{self, PERMISSION, QUESTION, Report};
use crate::agents::tools::{self, NATIVE_SHELL};
use crate::agents::transcript::Tail;
use crate::model::{Abridged, Call, Event, EventKind, Role};

const TOOLS: &[(&str, &str)] = &[
    ("run_shell_command", NATIVE_SHELL),
    ("write_file", "Write"),
    ("replace", "Edit"),
    ("read_file", "Read"),
    ("web_fetch", "WebFetch"),
    ("google_web_search", "WebSearch"),
    ("ask_user", "AskUserQuestion"),
    ("exit_plan_mode", "ExitPlanMode"),
    ("invoke_agent", "Agent"),
];
/// What stands for the reply after an error, and after a turn with no text.
const NO_REPLY: &str = "[no response text]";

pub fn parse<'a>(payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
    let fields = Object::of_payload(payload)?;
    let transcript = fields.text("transcript_path");
    let launch = Launch::find();
    let role = if env.has("GEMINI_PROJECT_DIR") { launch.usual_role() } else { Role::ByHand };
    let details = fields.object("details");
    let mut call = call(&fields);
    let kind = match fields.text("hook_event_name").as_str() {
        "SessionStart" => EventKind::SessionStarted,
        "BeforeAgent" => report::prompt(&fields.text("prompt")),
        // Only this event has the question's text.
        "BeforeTool" if fields.text("tool_name") == "ask_user" => {
            EventKind::Asks(report::request(QUESTION, call.as_ref(), String::new()))
        }
        "BeforeTool" => EventKind::BeforeCall,
        "Notification" if details.text("type") == "ask_user" => {
            EventKind::StillAsks(report::request(QUESTION, None, "Gemini has a question".into()))
        }
        "Notification" => {
            call = call_in_dialog(&details);
            EventKind::Asks(report::request(PERMISSION, call.as_ref(), fields.text("message")))
        }
        "AfterTool" => EventKind::CallEnded { ran_for: Duration::ZERO },
        "AfterAgent" => match fields.abridged("prompt_response") {
            reply if reply.start != NO_REPLY => report::turn_ended(reply),
            _ => match last_error(transcript.as_ref()) {
                Some(error) => report::turn_failed("", error),
                None => report::turn_ended(Abridged::default()),
            },
        },
        // An unattended run that fails has no other event.
        "SessionEnd" => EventKind::SessionEnded { by_user: role != Role::Unattended },
        _ => return Ok(None),
    };
    let report = Report {
        shows_message: report::is_between_turns(&kind),
        kind,
        call,
        subagent: String::new(),
        session_id: fields.text("session_id"),
        working_dir: Path::new(&fields.text("cwd")).join(shell_folder(&fields)),
        runtime: launch.runtime(super::NAME, role, transcript, env),
    };
    Ok(Some(report.into_event(payload)))
}

fn shell_folder(fields: &Object) -> String {
    if fields.text("tool_name") == "run_shell_command" {
        fields.object("tool_input").text("dir_path")
    } else {
        String::new()
    }
}

fn call<'a>(fields: &Object<'a>) -> Option<Call<'a>> {
    let server = fields.object("mcp_context");
    let tool = match server.text("server_name") {
        name if name.is_empty() => fields.text("tool_name"),
        name => format!("{MCP_PREFIX}{name}__{}", server.text("tool_name")),
    };
    tools::call(&tool, TOOLS, fields.get("tool_input"))
}

fn call_in_dialog<'a>(details: &Object) -> Option<Call<'a>> {
    match details.text("type").as_str() {
        "exec" => tools::described(NATIVE_SHELL, details.whole_text("command")?),
        "edit" => tools::described("Edit", details.text("filePath")),
        "exit_plan_mode" => tools::described("ExitPlanMode", String::new()),
        "mcp" => {
            let tool = format!("{MCP_PREFIX}{}__{}", details.text("serverName"), details.text("toolName"));
            tools::described(&tool, String::new())
        }
        "info" if details.has("urls") => {
            tools::described("WebFetch", details.get::<Vec<String>>("urls")?.join("\n"))
        }
        _ => None,
    }
}

/// The error that has ended the last turn, if one has.
fn last_error(transcript: &Path) -> Option<String> {
    let tail = Tail::of(transcript);
    let last =
        tail.entries().rfind(|entry| matches!(entry.text("type").as_str(), "user" | "gemini" | "error"));
    match last {
        Some(entry) if entry.text("type") == "error" => Some(entry.text("content")),
        Some(entry) if entry.text("type") == "gemini" => None,
        _ => Some("The model gave no reply.".into()),
    }
}
