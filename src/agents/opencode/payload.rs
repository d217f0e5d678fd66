//! Reads what the plugin pipes in: an event's `type` and `properties` as OpenCode gave them, the `root`
//! session if the event is a subagent's, with a request its `call`, and with `session.idle` the `last`
//! message of the model.

use std::path::Path;
use std::time::Duration;

use hookhail_config::Environment;

use crate::agents::json::Object;
use crate::agents::launch::Launch;
use crate::agents::report::{self, Report};
use crate::agents::tools;
use crate::model::{Call, CallKind, Event, EventKind, Role, Runtime, Waiting};

const TOOLS: &[(&str, &str)] = &[
    ("bash", tools::NATIVE_SHELL),
    ("write", "Write"),
    ("edit", "Edit"),
    ("multiedit", "MultiEdit"),
    ("read", "Read"),
    ("webfetch", "WebFetch"),
    ("websearch", "WebSearch"),
    ("question", "AskUserQuestion"),
    ("task", "Agent"),
];
const FIELDS: &[(&str, &str)] = &[
    ("filePath", "file_path"),
    ("oldString", "old_string"),
    ("newString", "new_string"),
    ("replaceAll", "replace_all"),
];

pub fn parse<'a>(payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
    let fields = Object::of_payload(payload)?;
    let properties = fields.object("properties");
    let (own_id, root_id) = (properties.text("sessionID"), fields.text("root"));
    let is_subagent = !root_id.is_empty() && root_id != own_id;
    let runtime = runtime(env);
    let name = fields.text("type");
    let mut call = None;
    let kind = match name.as_str() {
        "session.created" if !is_subagent => EventKind::SessionStarted,
        "chat.message" if !is_subagent => report::prompt(&properties.text("text")),
        "tool.execute.before" => {
            call = tool_call(&properties);
            EventKind::BeforeCall
        }
        "tool.execute.after" => {
            call = tool_call(&properties);
            EventKind::CallEnded { ran_for: Duration::ZERO }
        }
        // A dialog's topic is its request's id, which its answer names too.
        "permission.asked" | "question.asked" => {
            call = if name == "question.asked" {
                question(&properties)
            } else {
                permission(&properties, &fields.object("call"))
            };
            if let Some(call) = &mut call {
                call.id = tools::id_from(properties.text("id"));
            }
            EventKind::Asks(report::request(&properties.text("id"), call.as_ref(), String::new()))
        }
        "permission.replied" if properties.text("reply") != "reject" => {
            call = tools::described("permission", String::new());
            if let Some(call) = &mut call {
                call.id = tools::id_from(properties.text("requestID"));
            }
            EventKind::CallEnded { ran_for: Duration::ZERO }
        }
        "permission.replied" | "question.replied" | "question.rejected" => {
            EventKind::Answered { topic: properties.text("requestID") }
        }
        "session.idle" if is_subagent => EventKind::SubagentEnded {
            name: fields.object("last").text("agent"),
            task: String::new(),
            reply: fields.object("last").abridged("text"),
        },
        "session.idle" => idle(&fields.object("last"), &runtime),
        "session.error" if !is_subagent && !own_id.is_empty() => error(&properties.object("error")),
        // OpenCode also lets go of a plugin when the terminal closes or its config changes.
        "dispose" | "session.deleted" if !is_subagent => {
            EventKind::SessionEnded { by_user: name == "session.deleted" }
        }
        _ => return Ok(None),
    };
    let with_call = if fields.has("call") { fields.object("call") } else { properties.clone() };
    let folder = with_call.object("args").text("workdir");
    let report = Report {
        shows_message: report::is_between_turns(&kind),
        kind,
        call,
        session_id: if is_subagent { root_id } else { own_id.clone() },
        subagent: if is_subagent { own_id } else { String::new() },
        working_dir: Path::new(&env.working_dir).join(folder),
        runtime,
    };
    let mut event = report.into_event(payload);
    if name.ends_with(".asked") {
        event.powers.waiting = Waiting::BesideDialog;
    }
    // The call has not run yet, so a route for its end must not take the Yes for that.
    if name == "permission.replied" {
        event.route_names.clear();
    }
    Ok(Some(event))
}

fn runtime(env: &Environment) -> Runtime {
    let launch = Launch::find();
    // Its shell tool's commands inherit the variable too, but only a plugin's are its own children.
    let is_own = launch.pid.is_some_and(|pid| env.var("OPENCODE_PID") == Some(pid.to_string()));
    let role = if !is_own {
        Role::ByHand
    } else if launch.has_command(&["run"]) {
        Role::Unattended
    } else {
        Role::Attended
    };
    let mut runtime = launch.runtime(super::NAME, role, String::new(), env);
    // A server's terminal does not show its sessions.
    if is_own && launch.has_command(&["serve", "web"]) {
        runtime.attach_command = Some("opencode attach URL".into());
    }
    runtime
}

/// OpenCode is also idle after an error, an interrupt and a rejected call. Only a last message that has
/// finished by itself ends the work, but nobody has seen the rejection in an unattended run.
fn idle(last: &Object, runtime: &Runtime) -> EventKind {
    let is_finished = match last.text("finish").as_str() {
        "" => false,
        "tool-calls" => !runtime.shows_dialogs,
        _ => true,
    };
    if is_finished && !last.has("error") {
        report::turn_ended(last.abridged("text"))
    } else {
        EventKind::TurnStopped
    }
}

fn error(error: &Object) -> EventKind {
    let message = error.object("data").text("message");
    match error.text("name").as_str() {
        // A stop from the phone looks the same as Esc, so this is no sign of anyone at the desk.
        "MessageAbortedError" => EventKind::Interrupted { by_user: false },
        // OpenCode may shorten the conversation and go on.
        name => {
            EventKind::TurnFailed { cause: String::new(), message, may_retry: name == "ContextOverflowError" }
        }
    }
}

fn tool_call<'a>(properties: &Object<'a>) -> Option<Call<'a>> {
    let input = properties.get::<Object>("args").map(|input| input.renamed(FIELDS));
    match properties.text("tool").as_str() {
        "apply_patch" | "patch" => {
            let text = input.as_ref().and_then(|input| input.whole_text("patchText")).unwrap_or_default();
            tools::patch(&text, input)
        }
        tool => tools::call(tool, TOOLS, input),
    }
}

fn permission<'a>(properties: &Object, known_call: &Object<'a>) -> Option<Call<'a>> {
    let permission = properties.text("permission");
    if let Some(call) = tool_call(known_call) {
        let is_edit = permission == "edit" && matches!(call.kind, CallKind::Edit { .. });
        if is_edit || permission == known_call.text("tool") {
            return Some(call);
        }
    }
    // The request is for something else than running its tool, such as leaving the project's folder.
    let patterns: Vec<String> = properties.get("patterns").unwrap_or_default();
    let mut call = tools::described(&permission, patterns.join("\n"))?;
    // An alert cannot show all that a Yes would lead to, and so must offer none.
    call.is_readable = false;
    Some(call)
}

fn question<'a>(properties: &Object<'a>) -> Option<Call<'a>> {
    let mut call = tools::call("question", TOOLS, Some(properties.filtered(|key| key == "questions")))?;
    if let CallKind::Question(questions) = &mut call.kind {
        for (question, written) in
            questions.iter_mut().zip(properties.objects("questions").unwrap_or_default())
        {
            question.allows_several = written.get("multiple") == Some(true);
        }
    }
    Some(call)
}
