//! Reads one of Codex's hook payloads into an `Event`.

use std::path::Path;
use std::time::Duration;

use hookhail_config::Environment;

use crate::agents::json::Object;
use crate::agents::launch::Launch;
use crate::agents::report::{self, PERMISSION, Report};
use crate::agents::tools;
use crate::agents::transcript::{self, Tail};
use crate::model::{Call, CallKind, Event, EventKind, Role, Runtime};

const TOOLS: &[(&str, &str)] =
    &[("Bash", tools::NATIVE_SHELL), ("request_user_input", "AskUserQuestion"), ("spawn_agent", "Agent")];

/// The subcommands that take one prompt and ask nobody.
pub const UNATTENDED: &[&str] = &["exec", "e", "review"];

pub fn parse<'a>(payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
    let fields = Object::of_payload(payload)?;
    let transcript = fields.text("transcript_path");
    let subagent = fields.text("agent_id");
    let runtime = runtime(&fields, env);
    let mut call = call(&fields);
    let is_question = call.as_ref().is_some_and(|call| matches!(call.kind, CallKind::Question(_)));
    let asks = |topic: &str, call: &Option<Call>| {
        EventKind::Asks(report::request(topic, call.as_ref(), String::new()))
    };
    let name = fields.text("hook_event_name");
    let kind = match name.as_str() {
        "SessionStart" if fields.text("source") != "compact" && subagent.is_empty() => {
            EventKind::SessionStarted
        }
        // A subagent's task comes as a prompt too.
        "UserPromptSubmit" if subagent.is_empty() => report::prompt(&fields.text("prompt")),
        // A question has no other event. Its topic is its call's id, which the transcript gives with the answer.
        "PreToolUse" if is_question && runtime.shows_dialogs => asks(&fields.text("tool_use_id"), &call),
        "PreToolUse" => EventKind::BeforeCall,
        "PermissionRequest" => asks(PERMISSION, &call),
        "PostToolUse" => EventKind::CallEnded { ran_for: Duration::ZERO },
        "Stop" => {
            let reply = fields.abridged("last_assistant_message");
            // A turn that ends in a plan has no message, and Codex then asks whether to carry the plan out.
            let plan = if reply.start.is_empty() {
                plan(transcript.as_ref(), &fields.text("turn_id"))
            } else {
                None
            };
            match plan {
                Some(plan) if runtime.shows_dialogs => {
                    call = tools::described("ExitPlanMode", plan);
                    asks(PERMISSION, &call)
                }
                plan => report::turn_ended(plan.map_or(reply, |plan| plan.as_str().into())),
            }
        }
        "SubagentStop" => EventKind::SubagentEnded {
            name: fields.text("agent_type"),
            task: String::new(),
            reply: fields.abridged("last_assistant_message"),
        },
        "Interrupt" => EventKind::Interrupted { by_user: subagent.is_empty() },
        // Its reason is always "other". The server ends a session a minute after its user has left it.
        "SessionEnd" => EventKind::SessionEnded { by_user: runtime.shows_dialogs },
        _ => return Ok(None),
    };
    // With `--approve-for-me`, a model answers each request.
    let is_reviewed = name == "PermissionRequest"
        && transcript::last_word(transcript.as_ref(), "approvals_reviewer").as_deref() == Some("auto_review");
    let report = Report {
        shows_message: report::is_between_turns(&kind),
        kind,
        call,
        subagent,
        session_id: fields.text("session_id"),
        working_dir: fields.text("cwd").into(),
        runtime,
    };
    let mut event = report.into_event(payload);
    event.powers.shows_request = !is_reviewed;
    Ok(Some(event))
}

/// Codex sets no variable for a hook, so only its process tells that the event is not piped in by hand.
fn runtime(fields: &Object, env: &Environment) -> Runtime {
    let launch = Launch::find();
    let role = if !launch.program.starts_with(super::NAME) {
        Role::ByHand
    } else if launch.has_command(UNATTENDED) {
        Role::Unattended
    } else {
        Role::Attended
    };
    let mut runtime = launch.runtime(super::NAME, role, fields.text("transcript_path"), env);
    // All terminals share one server, which has the variables of whichever started it.
    if role == Role::Attended && launch.has(&["--listen", "--managed-daemon"]) {
        let id: String =
            fields.text("session_id").chars().filter(|c| c.is_ascii_hexdigit() || *c == '-').collect();
        runtime.attach_command = Some(format!("codex resume {id}"));
    }
    runtime
}

fn call<'a>(fields: &Object<'a>) -> Option<Call<'a>> {
    let input: Option<Object> = fields.get("tool_input");
    match fields.text("tool_name").as_str() {
        "apply_patch" => {
            let text = input.as_ref().and_then(|input| input.whole_text("command")).unwrap_or_default();
            tools::patch(&text, input)
        }
        tool => tools::call(tool, TOOLS, input),
    }
}

fn plan(transcript: &Path, turn: &str) -> Option<String> {
    for entry in Tail::of(transcript).entries().rev() {
        let payload = entry.object("payload");
        let item = payload.object("item");
        if item.text("type") == "Plan" && payload.text("turn_id") == turn {
            return Some(item.text("text"));
        }
    }
    None
}
