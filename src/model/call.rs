//! A tool call, by what it does rather than by what its agent calls it.

use serde_json::{Map, Value};

use super::CallId;

pub struct Call<'a> {
    /// The agent's own name for the tool, to be shown.
    pub tool: String,
    pub id: CallId,
    pub kind: CallKind,
    /// The files that it changes besides the one that `kind` names, as a patch can.
    pub more_paths: Vec<String>,
    /// The model's own account of the call. May be empty.
    pub description: String,
    pub input: Box<dyn Input + 'a>,
    /// False if the input has no form that we know, so that `kind` may lack what the call would do.
    pub is_readable: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CallKind {
    /// The whole command, however long it is.
    Shell {
        dialect: Dialect,
        command: String,
    },
    Edit {
        path: String,
    },
    Fetch {
        url: String,
    },
    Question(Vec<Question>),
    Plan {
        text: String,
    },
    /// `subject` is what the call seems to be about, and `path` the file that it names. Either may be empty.
    Mcp {
        subject: String,
        path: String,
    },
    Other {
        subject: String,
        path: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Posix,
    PowerShell,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub text: String,
    pub options: Vec<QuestionOption>,
    pub allows_several: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct QuestionOption {
    pub label: String,
    pub description: String,
}

/// A call's input. It can be huge and is seldom needed, so it is decoded only on request.
pub trait Input {
    /// All of it, for the audit record.
    fn whole(&self) -> Value;

    /// What a person must see besides a shell's command, a plan's text, or an edit's path and changes.
    fn arguments(&self) -> Arguments;

    /// What an edit replaces. `None` if that is not known, or is too large to compare.
    fn changes(&self) -> Option<Vec<Change>>;

    /// The arguments with wanted names, at any depth. `None` if the input is too large or deep to search.
    fn texts(&self, is_wanted: &dyn Fn(&str) -> bool) -> Option<Vec<TextArgument>>;
}

pub struct Change {
    /// `None` for all that the file holds now.
    pub old: Option<String>,
    pub new: String,
}

/// An argument that is a text or a list of texts.
pub struct TextArgument {
    pub name: String,
    pub texts: Vec<String>,
}

pub struct Arguments {
    pub values: Map<String, Value>,
    /// False if the input is so large that `values` holds only its start.
    pub is_complete: bool,
}

impl Call<'_> {
    /// The command, path or address that the call is about. May be empty.
    pub fn subject(&self) -> &str {
        match &self.kind {
            CallKind::Shell { command, .. } => command,
            CallKind::Edit { path } => path,
            CallKind::Fetch { url } => url,
            CallKind::Mcp { subject, .. } | CallKind::Other { subject, .. } => subject,
            CallKind::Question(_) | CallKind::Plan { .. } => "",
        }
    }

    /// The file that the call names outright, if any.
    pub fn path(&self) -> Option<&str> {
        match &self.kind {
            CallKind::Edit { path } | CallKind::Mcp { path, .. } | CallKind::Other { path, .. } => {
                (!path.is_empty()).then_some(path)
            }
            _ => None,
        }
    }
}
