//! Gives another agent's tool call the form of Claude Code's, whose names routes and guards use.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::claude;
use super::json::Object;
use crate::model::{Call, CallId, CallKind, Dialect};

/// The shell of an agent that takes the system's own.
pub const NATIVE_SHELL: &str = if cfg!(windows) { "PowerShell" } else { "Bash" };

/// How a line of a patch starts if it names a file.
const PATCH_HEADINGS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// `names` pairs the agent's names for its tools with Claude Code's. A tool that it lacks keeps its name.
pub fn call<'a>(tool: &str, names: &[(&str, &str)], input: Option<Object<'a>>) -> Option<Call<'a>> {
    if tool.is_empty() {
        return None;
    }
    let name = names.iter().find(|(own, _)| *own == tool).map_or(tool, |(_, common)| common);
    let mut call = claude::call::of(name.into(), input, &Object::default());
    call.id = id_of(&call.tool, &call.kind);
    Some(call)
}

/// A call that an event only describes, and whose input it does not give.
pub fn described<'a>(tool: &str, subject: String) -> Option<Call<'a>> {
    let mut call = call(tool, &[], Some(Object::default()))?;
    match &mut call.kind {
        CallKind::Edit { path, .. } => *path = subject,
        CallKind::Fetch { url } => *url = subject,
        CallKind::Plan { text } => *text = subject,
        kind if tool == "Bash" => *kind = CallKind::Shell { dialect: Dialect::Posix, command: subject },
        kind if tool == "PowerShell" => {
            *kind = CallKind::Shell { dialect: Dialect::PowerShell, command: subject }
        }
        CallKind::Mcp { subject: own, .. } | CallKind::Other { subject: own, .. } => *own = subject,
        CallKind::Shell { .. } | CallKind::Question(_) => {}
    }
    call.is_readable = true;
    call.id = id_of(&call.tool, &call.kind);
    Some(call)
}

/// An edit in the `*** Begin Patch` format, which can change several files.
pub fn patch<'a>(text: &str, input: Option<Object<'a>>) -> Option<Call<'a>> {
    let mut paths = Vec::new();
    for line in text.lines().map(str::trim) {
        let path = PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading));
        paths.extend(path.map(|path| path.trim().to_owned()));
    }
    let mut call = call("Edit", &[], input)?;
    call.is_readable = !paths.is_empty();
    if let CallKind::Edit { path, .. } = &mut call.kind
        && !paths.is_empty()
    {
        *path = paths.remove(0);
    }
    call.more_paths = paths;
    call.id = id_of(&call.tool, &call.kind);
    Some(call)
}

pub fn id_from(parts: impl Hash) -> CallId {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    CallId(hasher.finish())
}

/// These agents describe a call in other words when they ask about it than when it has run. So only what
/// both have in common counts: the command, the file's name, or the tool.
fn id_of(tool: &str, kind: &CallKind) -> CallId {
    match kind {
        CallKind::Shell { command, .. } => id_from(("command", command.trim())),
        CallKind::Edit { path, .. } => id_from(("file", path.rsplit(['/', '\\']).next())),
        _ => id_from(tool),
    }
}
