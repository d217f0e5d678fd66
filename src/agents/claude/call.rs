//! What each of Claude Code's tools does.

use std::hash::{DefaultHasher, Hash, Hasher};

use hookhail_channels::Offer;
use hookhail_config::{EDIT_TOOLS, MCP_PREFIX};
use serde_json::Value;

use crate::agents::json::Object;
use crate::model::{
    Arguments, Call, CallId, CallKind, Change, Dialect, Input, Question, QuestionOption, TextArgument,
};

/// A larger input could not be shown whole even if JSON's escapes made up most of it.
const MAX_SHOWN_INPUT_BYTES: usize = 16 * Offer::MAX_REQUEST_BYTES;
const MAX_COMPARED_INPUT_BYTES: usize = 512 * 1024;
/// How much of each argument tells one call from another.
const COMPARED_ARGUMENT_BYTES: usize = 64 * 1024;
const MAX_QUESTIONS: usize = 10;
const MAX_OPTIONS: usize = 9;

const PATH_FIELDS: [&str; 3] = ["file_path", "notebook_path", "path"];
/// The fields that say what a call to an unknown tool is about, the most telling first.
const SUBJECT_FIELDS: [&str; 8] =
    ["command", "file_path", "notebook_path", "url", "query", "pattern", "path", "skill"];

pub fn read<'a>(fields: &Object<'a>) -> Option<Call<'a>> {
    let tool = fields.text("tool_name");
    if tool.is_empty() {
        return None;
    }
    Some(of(tool, fields.get("tool_input"), fields))
}

/// A call to `tool`. Routes and guards know tools by Claude Code's names, so other agents' calls end here too.
pub fn of<'a>(tool: String, input: Option<Object<'a>>, fields: &Object) -> Call<'a> {
    let is_object = input.is_some();
    let input = input.unwrap_or_default();
    let kind = kind_of(&tool, &input);
    let is_readable = match kind {
        // A Monitor may watch a socket in place of a command.
        CallKind::Other { .. } if dialect_of(&tool).is_some() => {
            is_object && tool == "Monitor" && !input.has("command")
        }
        CallKind::Edit { ref path } => !path.is_empty(),
        _ => is_object || !fields.has("tool_input"),
    };
    let shown_apart: &[&str] = match kind {
        CallKind::Shell { .. } => &["command"],
        CallKind::Plan { .. } => &["plan", "planFilePath"],
        CallKind::Edit { .. } if tool == "Edit" => &["file_path", "old_string", "new_string"],
        CallKind::Edit { .. } if tool == "Write" => &["file_path", "content"],
        _ => &[],
    };
    Call {
        more_paths: Vec::new(),
        id: id_of(&fields.text("agent_id"), &tool, &kind, &input),
        description: input.text("description"),
        input: Box::new(JsonInput { fields: input, shown_apart }),
        tool,
        kind,
        is_readable,
    }
}

fn dialect_of(tool: &str) -> Option<Dialect> {
    match tool {
        "Bash" | "Monitor" => Some(Dialect::Posix),
        "PowerShell" => Some(Dialect::PowerShell),
        _ => None,
    }
}

fn kind_of(tool: &str, input: &Object) -> CallKind {
    if let Some(dialect) = dialect_of(tool)
        && let Some(command) = input.whole_text("command")
    {
        return CallKind::Shell { dialect, command };
    }
    let path = input.first_text(&PATH_FIELDS);
    match tool {
        "AskUserQuestion" => CallKind::Question(questions(input)),
        "ExitPlanMode" => CallKind::Plan { text: input.whole_text("plan").unwrap_or_default() },
        "WebFetch" => CallKind::Fetch { url: input.text("url") },
        _ if EDIT_TOOLS.contains(&tool) => CallKind::Edit { path },
        _ if tool.starts_with(MCP_PREFIX) => {
            CallKind::Mcp { subject: input.first_text(&SUBJECT_FIELDS), path }
        }
        _ => CallKind::Other { subject: input.first_text(&SUBJECT_FIELDS), path },
    }
}

fn questions(input: &Object) -> Vec<Question> {
    let mut questions = Vec::new();
    for question in input.objects("questions").unwrap_or_default().iter().take(MAX_QUESTIONS) {
        let mut options = Vec::new();
        for option in question.objects("options").unwrap_or_default().iter().take(MAX_OPTIONS) {
            options.push(QuestionOption {
                label: option.text("label"),
                description: option.text("description"),
            });
        }
        let allows_several = question.get("multiSelect") == Some(true);
        questions.push(Question { text: question.text("question"), options, allows_several });
    }
    questions
}

/// A PermissionRequest has no `tool_use_id`, so its result is known by having the same input.
fn id_of(agent_id: &str, tool: &str, kind: &CallKind, input: &Object) -> CallId {
    let mut hasher = DefaultHasher::new();
    (agent_id, tool).hash(&mut hasher);
    // The inputs of these two change when they are answered, and only one is open at a time.
    if matches!(kind, CallKind::Question(_) | CallKind::Plan { .. }) {
        return CallId(hasher.finish());
    }
    let mut fields: Vec<_> = input.fields().collect();
    fields.sort_by_key(|(key, _)| *key);
    for (key, value) in fields {
        key.hash(&mut hasher);
        let json = value.get().as_bytes();
        for piece in json[..json.len().min(COMPARED_ARGUMENT_BYTES)].split(u8::is_ascii_whitespace) {
            hasher.write(piece);
        }
    }
    CallId(hasher.finish())
}

fn changes_in(input: &Object) -> Option<Vec<Change>> {
    if input.size() > MAX_COMPARED_INPUT_BYTES {
        return None;
    }
    let replacement = |edit: &Object| {
        Some(Change { old: Some(edit.whole_text("old_string")?), new: edit.whole_text("new_string")? })
    };
    match (input.has("content"), input.has("old_string"), input.objects("edits")) {
        (true, false, None) => Some(vec![Change { old: None, new: input.whole_text("content")? }]),
        (false, true, None) => Some(vec![replacement(input)?]),
        (false, false, Some(edits)) => edits.iter().map(replacement).collect(),
        _ => None,
    }
}

struct JsonInput<'a> {
    fields: Object<'a>,
    /// The fields that the call's kind holds, or that tell a person nothing.
    shown_apart: &'static [&'static str],
}

impl Input for JsonInput<'_> {
    fn whole(&self) -> Value {
        self.fields.to_map(usize::MAX).into()
    }

    fn changes(&self) -> Option<Vec<Change>> {
        changes_in(&self.fields)
    }

    fn texts(&self, is_wanted: &dyn Fn(&str) -> bool) -> Option<Vec<TextArgument>> {
        self.fields.texts(is_wanted)
    }

    fn arguments(&self) -> Arguments {
        let others = self.fields.filtered(|key| !self.shown_apart.contains(&key));
        let is_complete = self.fields.size() <= MAX_SHOWN_INPUT_BYTES;
        Arguments {
            values: others.to_map(if is_complete { usize::MAX } else { MAX_SHOWN_INPUT_BYTES }),
            is_complete,
        }
    }
}
