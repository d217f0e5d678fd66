//! Reads one of Copilot's hook payloads into an `Event`. They come in two spellings: camel case for its own
//! hooks, and mostly snake case for those in Claude Code's settings.

use std::time::Duration;

use hookhail_config::Environment;

use super::{Copilot, transcript};
use crate::agents::Agent;
use crate::agents::json::Object;
use crate::agents::launch::Launch;
use crate::agents::report::{self, PERMISSION, QUESTION, Report};
use crate::agents::tools::{self, NATIVE_SHELL};
use crate::model::{Abridged, Call, CallKind, Event, EventKind, Question, QuestionOption, Role};

const SPELLINGS: &[(&str, &str)] = &[
    ("sessionId", "session_id"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
    ("agentId", "agent_id"),
    ("agentName", "agent_name"),
    ("parentAgentId", "parent_agent_id"),
    ("transcriptPath", "transcript_path"),
    ("response", "last_assistant_message"),
];

const TOOLS: &[(&str, &str)] = &[
    ("bash", "Bash"),
    ("powershell", "PowerShell"),
    ("create", "Write"),
    ("edit", "Edit"),
    ("view", "Read"),
    ("web_fetch", "WebFetch"),
    ("web_search", "WebSearch"),
    ("ask_user", "AskUserQuestion"),
    ("exit_plan_mode", "ExitPlanMode"),
    ("task", "Agent"),
];

/// A payload in camel case does not name its event. The first of these fields that it has does.
const TELLING_FIELDS: &[(&str, &str)] = &[
    ("hookName", "PermissionRequest"),
    ("errorContext", "ErrorOccurred"),
    ("toolResult", "PostToolUse"),
    ("error", "PostToolUseFailure"),
    ("tool_name", "PreToolUse"),
    ("last_assistant_message", "SubagentStop"),
    ("stopReason", "Stop"),
    ("prompt", "UserPromptSubmit"),
    ("source", "SessionStart"),
    ("reason", "SessionEnd"),
];

pub fn parse<'a>(payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
    let fields = Object::of_payload(payload)?.renamed(SPELLINGS);
    let subagent = fields.text("agent_id");
    let session_id = session_id(&fields);
    let transcript = match fields.text("transcript_path") {
        given if !given.is_empty() => given.into(),
        _ => Copilot.config_dir(env).join("session-state").join(&session_id).join(transcript::FILE_NAME),
    };
    let launch = Launch::find();
    let role = if env.has("COPILOT_PROJECT_DIR") { launch.usual_role() } else { Role::ByHand };
    let mut call = call(&fields);
    let is_dialog =
        call.as_ref().is_some_and(|call| matches!(call.kind, CallKind::Question(_) | CallKind::Plan { .. }));
    let kind = match event_name(&fields).as_str() {
        "SessionStart" => EventKind::SessionStarted,
        // A subagent's task and its end come as a prompt and a stop too.
        "UserPromptSubmit" | "Stop" | "ErrorOccurred" if !subagent.is_empty() => return Ok(None),
        "UserPromptSubmit" => report::prompt(&fields.text("prompt")),
        // Only this event has a question's text, and a plan has no other.
        "PreToolUse" if is_dialog => EventKind::Asks(report::request(QUESTION, call.as_ref(), String::new())),
        "PreToolUse" => EventKind::BeforeCall,
        "Notification" => match fields.text("notification_type").as_str() {
            PERMISSION => {
                let message = fields.whole_text("message").unwrap_or_default();
                call = call_in_dialog(&message);
                EventKind::Asks(report::request(PERMISSION, call.as_ref(), message))
            }
            "elicitation_dialog" if role != Role::Unattended => {
                EventKind::StillAsks(report::request(QUESTION, None, fields.text("message")))
            }
            _ => return Ok(None),
        },
        "PostToolUse" | "PostToolUseFailure" => EventKind::CallEnded { ran_for: Duration::ZERO },
        // The reply is in no event, and not yet in the transcript.
        "Stop" => report::turn_ended(Abridged::default()),
        "SubagentStop" => EventKind::SubagentEnded {
            name: fields.text("agent_name"),
            task: String::new(),
            reply: fields.abridged("last_assistant_message"),
        },
        // It comes for each try, and calls even the last one recoverable.
        "ErrorOccurred" if fields.text("errorContext") == "model_call" => {
            EventKind::TurnFailed { cause: String::new(), message: error_message(&fields), may_retry: true }
        }
        "SessionEnd" => EventKind::SessionEnded { by_user: fields.text("reason") == "user_exit" },
        _ => return Ok(None),
    };
    let report = Report {
        shows_message: matches!(kind, EventKind::Prompt(_) | EventKind::TurnEnded(_)),
        kind,
        call,
        subagent,
        session_id,
        working_dir: fields.text("cwd").into(),
        runtime: launch.runtime(super::NAME, role, transcript.to_string_lossy().into(), env),
    };
    Ok(Some(report.into_event(payload)))
}

fn event_name(fields: &Object) -> String {
    if fields.has("hook_event_name") {
        return fields.text("hook_event_name");
    }
    let telling = TELLING_FIELDS.iter().find(|(field, _)| fields.has(field));
    telling.map_or("", |(_, name)| name).into()
}

/// Some of a subagent's events give its own id as the session's.
fn session_id(fields: &Object) -> String {
    match fields.text("session_id") {
        id if id == fields.text("agent_id") => fields.text("parent_agent_id"),
        id => id,
    }
}

fn call<'a>(fields: &Object<'a>) -> Option<Call<'a>> {
    let tool = fields.text("tool_name");
    let Some(input) = fields.get::<Object>("tool_input") else {
        // A patch is the whole input, and comes under either name.
        return match fields.whole_text("tool_input") {
            Some(text) if tool == "apply_patch" || tool == "Edit" => tools::patch(&text, None),
            _ => tools::call(&tool, TOOLS, None),
        };
    };
    if tool == "apply_patch" {
        let text = input.whole_text("input").or_else(|| input.whole_text("patch")).unwrap_or_default();
        return tools::patch(&text, Some(input));
    }
    let mut call = tools::call(&tool, TOOLS, Some(input.clone()))?;
    match &mut call.kind {
        CallKind::Question(questions) => *questions = vec![question(&input)],
        CallKind::Plan { text } => *text = input.text("summary"),
        _ => {}
    }
    Some(call)
}

fn question(input: &Object) -> Question {
    let mut labels: Vec<String> = input.get("choices").unwrap_or_default();
    let form = input.object("requestedSchema").object("properties");
    if let [(name, _)] = form.fields().collect::<Vec<_>>()[..] {
        labels = form.object(name).get("enum").unwrap_or_default();
    }
    let options = labels.into_iter().map(|label| QuestionOption { label, description: String::new() });
    Question {
        text: input.first_text(&["message", "question"]),
        options: options.collect(),
        allows_several: false,
    }
}

fn call_in_dialog<'a>(message: &str) -> Option<Call<'a>> {
    let (what, subject) = message.split_once(": ")?;
    match what {
        "Run command" => tools::described(NATIVE_SHELL, subject.into()),
        "Edit file" => tools::described("Edit", subject.into()),
        // With a call, the dialog of an unattended run counts as refused.
        _ => tools::described(what, subject.into()),
    }
}

/// The message is often the provider's JSON.
fn error_message(fields: &Object) -> String {
    let message = fields.object("error").text("message");
    let inner = Object::parse(&message).map(|inner| inner.text("message")).unwrap_or_default();
    if inner.is_empty() { message } else { inner }
}
