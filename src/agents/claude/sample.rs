//! Made-up payloads, so that a test or a dry run goes through the same reading as a real event.

use hookhail_config::{AlertWord, Matcher, On, events};
use serde_json::json;

/// The alerts that need no route: the name that Claude Code's users know each by, and an entry of `on` that
/// gives a sample of it.
pub const USUAL_ALERTS: &[(&str, &str)] = &[
    ("permission_prompt", "permission"),
    ("elicitation_dialog", "input"),
    ("agent_needs_input", "agent_needs_input"),
    ("StopFailure", "failed"),
    ("Stop", "done"),
    ("idle_prompt", "waiting"),
    ("SubagentStop", "subagent"),
];

pub fn payload(on: &On, text: &str) -> Option<String> {
    let (event, subject) = match on {
        On::Alerts => return None,
        On::Word(AlertWord::Permission | AlertWord::Danger) => ("PermissionRequest", String::new()),
        On::Word(AlertWord::Question) => ("PermissionRequest", "AskUserQuestion".into()),
        On::Word(AlertWord::Plan) => ("PermissionRequest", "ExitPlanMode".into()),
        On::Word(AlertWord::Input) => ("Elicitation", String::new()),
        On::Word(AlertWord::Failed) => ("StopFailure", String::new()),
        On::Word(AlertWord::Done | AlertWord::Asks) => ("Stop", String::new()),
        On::Word(AlertWord::Waiting) => ("Notification", "idle_prompt".into()),
        On::Word(AlertWord::Subagent) => ("SubagentStop", String::new()),
        On::Event { event: events::BLOCKED, matcher } => ("PreToolUse", subject_for(matcher)?),
        On::Event { event, matcher } => (*event, subject_for(matcher)?),
    };
    let (_, subject_field) = events::find(event)?;
    let usual_subject = match subject_field {
        "notification_type" => "permission_prompt",
        "tool_name" => "Bash",
        "agent_type" => "general-purpose",
        _ => "sample",
    };
    let subject = if subject.is_empty() { usual_subject } else { &subject };
    let command = if matches!(on, On::Word(AlertWord::Danger)) { "git push --force" } else { "echo sample" };
    let reply = if matches!(on, On::Word(AlertWord::Asks)) {
        format!("{text}\n\nShall I go on?")
    } else {
        text.into()
    };
    let input =
        json!({ "command": command, "description": text, "plan": text, "questions": [{ "question": text }] });
    let payload = json!({
        "hook_event_name": event, "message": text, "last_assistant_message": reply, "tool_input": input,
        subject_field: subject,
    });
    Some(payload.to_string())
}

/// A subject that the matcher takes. Most patterns match their own text, once the anchors are off.
fn subject_for(matcher: &Matcher) -> Option<String> {
    let source = matcher.source().replace(['^', '$', '\\', '(', ')'], "");
    let subject = source.split('|').next().unwrap_or_default();
    matcher.matches(subject).then(|| subject.into())
}
