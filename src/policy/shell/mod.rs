//! Reads the text that a call would run, down to its single commands. It judges nothing.

mod arguments;
mod bash;
pub mod code;
mod command;
mod heredocs;
mod parser;
mod powershell;
mod script;
mod words;
mod wrappers;
mod writes;

use std::cell::OnceCell;
use std::time::{Duration, Instant};

pub use arguments::name_words;
pub use command::{Access, Command, OUTPUT, TEMPORARY, is_assignment, is_option};
use hookhail_config::Prefilter;
use hookhail_config::data::PROGRAMS;
pub use script::Script;
pub use writes::{Written, may_write};

use crate::model::{Call, CallKind, Dialect};

/// How long the check of one call may take. A hook that runs out of time refuses nothing, so it gives
/// up well before that.
const TIME_LIMIT: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Language {
    #[default]
    Posix,
    PowerShell,
    Cmd,
    /// Python, JavaScript and the like, of which only the calls are looked at.
    Code,
    Sql,
}

/// A text that would be run. It is parsed only if someone asks for its script, and then once.
pub struct Source {
    text: String,
    pub language: Language,
    pub prefilter: Prefilter,
    deadline: Instant,
    script: OnceCell<Script>,
}

impl Source {
    pub fn new(text: String, language: Language) -> Self {
        let deadline = Instant::now() + TIME_LIMIT;
        Self { prefilter: Prefilter::new(&text), text, language, deadline, script: OnceCell::new() }
    }

    /// All that the call would run. `None` if its input cannot be read.
    pub fn all_of(call: &Call) -> Option<Vec<Self>> {
        match &call.kind {
            _ if !call.is_readable => None,
            CallKind::Shell { dialect: Dialect::Posix, command } => {
                Some(vec![Self::new(command.clone(), Language::Posix)])
            }
            CallKind::Shell { dialect: Dialect::PowerShell, command } => {
                Some(vec![Self::new(command.clone(), Language::PowerShell)])
            }
            CallKind::Mcp { .. } => arguments::sources(call),
            _ => Some(Vec::new()),
        }
    }

    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| Script::of(&self.text, self.language, self.deadline))
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// False only if no command in the text is of this kind, which is a heading in `programs.txt`.
    pub fn may_run(&self, kind: &str) -> bool {
        PROGRAMS.section(kind).words().any(|program| self.prefilter.may_have_program(program))
    }
}

/// Whether all that the call would run was read, with no syntax error and within the limits.
pub fn is_understood(call: &Call) -> bool {
    let Some(sources) = Source::all_of(call) else { return false };
    sources.iter().map(Source::script).all(|script| script.is_whole && !script.has_syntax_error)
}
