//! Reads one of Qwen Code's hook payloads into an `Event`.

use std::path::Path;
use std::time::Duration;

use hookhail_config::Environment;

use crate::agents::json::Object;
use crate::agents::launch::Launch;
use crate::agents::report::{self, PERMISSION, Report};
use crate::agents::tools::{self, NATIVE_SHELL};
use crate::model::{Background, Event, EventKind, Role, TurnEnded};

const TOOLS: &[(&str, &str)] = &[
    ("run_shell_command", NATIVE_SHELL),
    ("monitor", "Monitor"),
    ("write_file", "Write"),
    ("edit", "Edit"),
    ("notebook_edit", "NotebookEdit"),
    ("read_file", "Read"),
    ("web_fetch", "WebFetch"),
    ("web_search", "WebSearch"),
    ("ask_user_question", "AskUserQuestion"),
    ("exit_plan_mode", "ExitPlanMode"),
    ("agent", "Agent"),
];

pub fn parse<'a>(payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
    let fields = Object::of_payload(payload)?;
    let launch = Launch::find();
    let role = if env.has("QWEN_PROJECT_DIR") { launch.usual_role() } else { Role::ByHand };
    let subagent = fields.text("agent_id");
    let call = tools::call(&fields.text("tool_name"), TOOLS, fields.get("tool_input"));
    let kind = match fields.text("hook_event_name").as_str() {
        "SessionStart" if fields.text("source") != "compact" => EventKind::SessionStarted,
        // It also comes with each tool's result and each subagent's, but without this field.
        "UserPromptSubmit" if fields.has("submitted_prompt") => {
            report::prompt(&fields.text("submitted_prompt"))
        }
        "PermissionRequest" => EventKind::Asks(report::request(PERMISSION, call.as_ref(), String::new())),
        "Notification" => match fields.text("notification_type").as_str() {
            PERMISSION => EventKind::StillAsks(report::request(PERMISSION, None, fields.text("message"))),
            // It comes right after each turn, and is the only sign of an interrupted one.
            "idle_prompt" => EventKind::TurnStopped,
            _ => return Ok(None),
        },
        "PreToolUse" => EventKind::BeforeCall,
        "PostToolUse" | "PostToolUseFailure" => {
            EventKind::CallEnded { ran_for: Duration::from_millis(fields.get("duration_ms").unwrap_or(0)) }
        }
        "PostToolBatch" => EventKind::CallsEnded,
        "Stop" => EventKind::TurnEnded(TurnEnded {
            reply: fields.abridged("last_assistant_message"),
            background: fields.objects("background_tasks").map(|tasks| background(&tasks)),
            scheduled: None,
        }),
        "StopFailure" => report::turn_failed(
            &fields.text("error").replace('_', " "),
            fields.first_text(&["error_details", "last_assistant_message"]),
        ),
        "SubagentStop" => EventKind::SubagentEnded {
            name: fields.text("agent_type"),
            task: String::new(),
            reply: fields.abridged("last_assistant_message"),
        },
        "SessionEnd" => EventKind::SessionEnded { by_user: fields.text("reason") != "other" },
        _ => return Ok(None),
    };
    let is_by_subagent = !subagent.is_empty();
    let report = Report {
        shows_message: matches!(kind, EventKind::TurnEnded(_)),
        kind,
        call,
        subagent,
        session_id: fields.text("session_id"),
        working_dir: Path::new(&fields.text("cwd")).join(fields.object("tool_input").text("directory")),
        runtime: launch.runtime(super::NAME, role, String::new(), env),
    };
    let mut event = report.into_event(payload);
    event.powers.follows_approval = true;
    // A background subagent's request is refused with no dialog, and nothing tells it from another subagent's.
    event.powers.shows_request = !is_by_subagent;
    Ok(Some(event))
}

fn background(tasks: &[Object]) -> Background {
    let works = |task: &Object| task.text("status") == "running" && task.has("agent_type");
    Background { has_agents: tasks.iter().any(works), ..Background::default() }
}
