//! Reads one of Claude Code's hook payloads into an `Event`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use hookhail_channels::Kind;
use hookhail_config::events::{EVENTS, INFORMING_TYPES};
use hookhail_config::{Environment, read_text};

use super::{call, runtime};
use crate::agents::json::Object;
use crate::agents::settings::is_installed;
use crate::agents::{Agent, REGISTRY};
use crate::model::{
    Actor, Background, Call, CallKind, Event, EventKind, Prompt, PromptId, PromptOrigin, Request, RouteName,
    TurnEnded,
};

const PERMISSION: &str = "permission_prompt";
const ELICITATION: &str = "elicitation_dialog";
const URL_ELICITATION: &str = "elicitation_url_dialog";
/// A teammate's request, which its lead shows and reports.
const TEAMMATE_PERMISSION: &str = "worker_permission_prompt";

/// Two payloads count as equal if they have the same length, and this many equal bytes at each end.
const COMPARED_PAYLOAD_BYTES: usize = 32 * 1024;

pub fn parse<'a>(payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
    let payload = payload.trim_start_matches('\u{FEFF}').trim();
    let fields = Object::of_payload(payload)?;
    if let Some(guest) = guest_behind(&fields, env) {
        // Where it has hooks of its own as well, those tell of the same event, and of more.
        return if is_installed(guest, env) { Ok(None) } else { guest.parse(payload, env) };
    }
    let written_name = fields.text("hook_event_name");
    let Some(&(name, subject_field)) = EVENTS.iter().find(|(known, _)| *known == written_name) else {
        return Ok(None);
    };
    let subject = subject_of(name, fields.text(subject_field), &fields);
    let call = call::read(&fields);
    let kind = kind_of(name, &subject, &fields, call.as_ref());
    let actor = actor_of(name, &fields);
    let session_id = fields.text("session_id");
    let (runtime, powers) = runtime::identify(env, &session_id, name, &actor);
    let working_dir = fields.text("cwd");
    Ok(Some(Event {
        name,
        route_names: route_names(name, subject, &fields),
        kind,
        call,
        actor,
        session_id,
        runtime,
        powers,
        working_dir: (!working_dir.is_empty()).then(|| working_dir.into()),
        digest: digest(payload.as_bytes()),
    }))
}

/// The other agent that has sent this payload, having loaded Claude Code's settings.
fn guest_behind(fields: &Object, env: &Environment) -> Option<&'static dyn Agent> {
    // Claude Code sends neither field, so its own events cost no more than this.
    if !fields.has("timestamp") && !fields.has("cursor_version") {
        return None;
    }
    REGISTRY.iter().copied().find(|agent| agent.recognises(fields, env))
}

/// False only if a payload, which may be cut off or malformed, names another event than PreToolUse.
pub fn may_precede_call(payload: &str) -> bool {
    let Some((_, after)) = payload.split_once("\"hook_event_name\"") else { return true };
    let value = after.trim_start().trim_start_matches(':').trim_start().trim_start_matches('"');
    let is_named = |name: &str| value.strip_prefix(name).is_some_and(|rest| rest.starts_with('"'));
    !EVENTS.iter().any(|(name, _)| *name != "PreToolUse" && is_named(name))
}

/// What the event's matchers are compared with.
fn subject_of(name: &str, written: String, fields: &Object) -> String {
    match name {
        "Notification" if written.is_empty() => type_from_message(&fields.text("message")).into(),
        "FileChanged" => written.rsplit(['/', '\\']).next().unwrap_or_default().into(),
        _ => written,
    }
}

/// Older versions send no `notification_type`.
fn type_from_message(message: &str) -> &'static str {
    if message.contains("permission") || message.contains("approval") {
        PERMISSION
    } else if message.contains("waiting for your input") {
        "idle_prompt"
    } else {
        "agent_needs_input"
    }
}

/// A dialog is also known by the Notification that follows it.
fn route_names(name: &str, subject: String, fields: &Object) -> Vec<RouteName> {
    let notification_types: &[&str] = match (name, subject.as_str()) {
        ("PermissionRequest", _) | ("Notification", TEAMMATE_PERMISSION) => &[PERMISSION],
        ("Elicitation", _) if fields.text("mode") == "url" => &[URL_ELICITATION, ELICITATION],
        ("Elicitation", _) | ("Notification", URL_ELICITATION) => &[ELICITATION],
        _ => &[],
    };
    let mut names = vec![(name.to_owned(), subject)];
    for notification_type in notification_types {
        names.push(("Notification".into(), notification_type.to_string()));
    }
    names
}

fn actor_of(name: &str, fields: &Object) -> Actor {
    let id = fields.text("agent_id");
    match name {
        "Notification" | "Elicitation" => Actor::Unknown,
        "SubagentStop" => Actor::Sub(id),
        // `agent_type` does not tell, as `claude --agent NAME` gives the main agent one too.
        _ if id.is_empty() => Actor::Main,
        _ => Actor::Sub(id),
    }
}

fn kind_of(name: &str, subject: &str, fields: &Object, call: Option<&Call>) -> EventKind {
    match name {
        "PermissionRequest" => {
            let kind = match call.map(|call| &call.kind) {
                Some(CallKind::Question(_)) => Kind::Question,
                Some(CallKind::Plan { .. }) => Kind::Plan,
                _ => Kind::Permission,
            };
            EventKind::Asks(request(PERMISSION, kind, String::new()))
        }
        "Elicitation" => {
            let asker = Some(if subject.is_empty() { "An MCP server" } else { subject }.into());
            EventKind::Asks(Request { asker, ..request(ELICITATION, Kind::Input, fields.text("message")) })
        }
        "ElicitationResult" => EventKind::Answered { topic: ELICITATION.into() },
        "Notification" if !INFORMING_TYPES.contains(&subject) => {
            notification(subject, fields.text("message"))
        }
        "UserPromptSubmit" => EventKind::Prompt(prompt(fields)),
        "PreToolUse" => EventKind::BeforeCall,
        "PostToolUse" | "PostToolUseFailure" => {
            EventKind::CallEnded { ran_for: Duration::from_millis(fields.get("duration_ms").unwrap_or(0)) }
        }
        "PostToolBatch" => EventKind::CallsEnded,
        "Stop" => EventKind::TurnEnded(turn_ended(fields)),
        "StopFailure" => EventKind::TurnFailed {
            cause: if subject == "unknown" { String::new() } else { subject.replace('_', " ") },
            message: fields.first_text(&["last_assistant_message", "error_details"]),
            may_retry: false,
        },
        // Claude Code's own helpers, such as prompt suggestions, stop with an empty agent type.
        "SubagentStop" if fields.get::<String>("agent_type").is_some_and(|kind| kind.is_empty()) => {
            EventKind::HelperEnded
        }
        "SubagentStop" => EventKind::SubagentEnded {
            name: subject.into(),
            task: task_of_subagent(fields),
            reply: fields.abridged("last_assistant_message"),
        },
        "Interrupt" => EventKind::Interrupted { by_user: fields.text("source") != "system" },
        "SessionStart" if subject != "compact" => EventKind::SessionStarted,
        "SessionEnd" => EventKind::SessionEnded { by_user: subject != "other" },
        _ => EventKind::Other {
            path: fields.text("file_path"),
            message: fields.first_text(&["message", "task_subject", "teammate_name"]),
        },
    }
}

fn request(topic: &str, kind: Kind, message: String) -> Request {
    Request { topic: topic.into(), kind, asker: None, message }
}

/// A type that is not known may be new, and is taken to need a person.
fn notification(notification_type: &str, message: String) -> EventKind {
    match notification_type {
        "idle_prompt" => EventKind::Idle { message },
        "agent_completed" => EventKind::OtherSessionEnded { message },
        TEAMMATE_PERMISSION => EventKind::Asks(request(PERMISSION, Kind::Permission, message)),
        PERMISSION if message.contains("for the plan") => {
            EventKind::StillAsks(request(PERMISSION, Kind::Plan, message))
        }
        PERMISSION => EventKind::StillAsks(request(PERMISSION, Kind::Permission, message)),
        URL_ELICITATION => EventKind::StillAsks(request(ELICITATION, Kind::Input, message)),
        topic => {
            // `claude agents` says "NAME needs your input" of each background session that it shows.
            let session_name = message.split_once(" needs your input").map(|(name, _)| name.to_owned());
            let request = request(topic, Kind::Input, message);
            match session_name {
                Some(session_name) if topic == "agent_needs_input" => {
                    EventKind::OtherSessionAsks { session_name, request }
                }
                _ => EventKind::StillAsks(request),
            }
        }
    }
}

fn prompt(fields: &Object) -> Prompt {
    let text = fields.text("prompt");
    let origin = match fields.text("source").as_str() {
        _ if text.trim_start().starts_with("<task-notification>") => Some(PromptOrigin::Machine),
        "user" | "sdk" => Some(PromptOrigin::Desk),
        "loop_wakeup" | "schedule_wakeup" => Some(PromptOrigin::Schedule),
        "system" | "poll_event" => Some(PromptOrigin::Machine),
        _ => None,
    };
    Prompt {
        origin,
        id: PromptId::of(&text),
        text,
        turn: fields.text("prompt_id").chars().take(64).collect(),
    }
}

/// The payload describes a subagent only while it runs in the background. For any other, Claude Code
/// keeps a small file beside the transcript.
fn task_of_subagent(fields: &Object) -> String {
    let id = fields.text("agent_id");
    let tasks = fields.objects("background_tasks").unwrap_or_default();
    if let Some(task) = tasks.iter().find(|task| task.text("id") == id) {
        return task.text("description");
    }
    let path = Path::new(&fields.text("agent_transcript_path")).with_extension("meta.json");
    let text = read_text(&path).ok().flatten().unwrap_or_default();
    Object::parse(&text).map(|meta| meta.text("description")).unwrap_or_default()
}

fn turn_ended(fields: &Object) -> TurnEnded {
    const MAX_SCHEDULES: usize = 100;
    let prompts = |crons: Vec<Object>| {
        crons.iter().take(MAX_SCHEDULES).map(|cron| PromptId::of(&cron.text("prompt"))).collect()
    };
    TurnEnded {
        reply: fields.abridged("last_assistant_message"),
        background: fields.objects("background_tasks").map(|tasks| background(&tasks)),
        scheduled: fields.objects("session_crons").map(prompts),
    }
}

fn background(tasks: &[Object]) -> Background {
    let mut background = Background::default();
    for task in tasks.iter().filter(|task| matches!(task.text("status").as_str(), "running" | "pending" | ""))
    {
        match task.text("type").as_str() {
            "subagent" | "workflow" => background.has_agents = true,
            "teammate" => background.has_team = true,
            "shell" => background.shells += 1,
            _ => {}
        }
    }
    background
}

pub fn digest(payload: &[u8]) -> u64 {
    let (start, rest) = payload.split_at(payload.len().min(COMPARED_PAYLOAD_BYTES));
    let end = &rest[rest.len().saturating_sub(COMPARED_PAYLOAD_BYTES)..];
    let mut hasher = DefaultHasher::new();
    (payload.len(), start, end).hash(&mut hasher);
    hasher.finish()
}
