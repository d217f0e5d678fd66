//! Every command that a shell text would run, through nesting and wrappers, within fixed limits.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use hookhail_config::Prefilter;

use super::command::{Command, Inner, OUTPUT, is_assignment};
use super::syntax;
use crate::model::{Call, CallKind, Dialect};

const MAX_TEXT_BYTES: usize = 256 * 1024;
/// Nesting reads the same bytes again, and this keeps the total linear.
const MAX_READ_BYTES: usize = 8 * MAX_TEXT_BYTES;
const MAX_COMMANDS: usize = 5000;
/// Of wrappers and quoted scripts, the only recursion here.
const MAX_DEPTH: usize = 16;

const KEYWORDS: &[&str] = &["if", "then", "elif", "else", "while", "until", "do", "!", "{", "("];

/// A POSIX shell's text. It is parsed only if someone asks for its script, and then once.
pub struct Shell {
    pub(super) text: String,
    pub prefilter: Prefilter,
    script: OnceCell<Script>,
}

impl Shell {
    pub fn new(text: String) -> Self {
        Self { prefilter: Prefilter::new(&text), text, script: OnceCell::new() }
    }

    pub fn of(call: &Call) -> Option<Self> {
        match &call.kind {
            CallKind::Shell { dialect: Dialect::Posix, command } => Some(Self::new(command.clone())),
            _ => None,
        }
    }

    pub fn script(&self) -> &Script {
        self.script.get_or_init(|| {
            let mut script = Script { is_whole: true, ..Script::default() };
            script.read(&self.text, Path::new("").into());
            script
        })
    }
}

#[derive(Debug, Default)]
pub struct Script {
    /// A wrapper comes before the command that it runs.
    pub commands: Vec<Command>,
    /// What heredocs and `echo` put into each stream.
    pub(super) inputs: BTreeMap<usize, Vec<String>>,
    /// False if a limit was reached, so that commands may be missing.
    pub is_whole: bool,
    pub(super) parsing_since: Option<Instant>,
    streams: usize,
    bytes_read: usize,
    depth: usize,
}

impl Script {
    fn read(&mut self, text: &str, dir: Rc<Path>) {
        if text.len() > MAX_TEXT_BYTES || !self.can_read(text.len()) {
            self.is_whole = false;
            return;
        }
        let is_plain = text.bytes().all(|b| b.is_ascii_alphanumeric() || b" &-_./=:@%+,~*".contains(&b));
        // After a syntax error the tree may hide commands, so the lines are read as well.
        if is_plain || !syntax::read(self, text, dir.clone()) {
            self.read_words(text, dir);
        }
    }

    /// Exact for plain words joined by `&&`, which saves most calls the parser's cost.
    fn read_words(&mut self, text: &str, mut dir: Rc<Path>) {
        for line in text.split(['\n', ';', '&', '|']) {
            let words =
                line.split_whitespace().skip_while(|word| KEYWORDS.contains(word) || is_assignment(word));
            let words: Vec<_> = words.map(|word| word.replace(['"', '\''], "")).collect();
            if !words.is_empty() && self.is_whole {
                let command = Command::new(words, self.new_stream(), dir.clone());
                self.add(command, &mut dir);
            }
        }
    }

    pub(super) fn new_stream(&mut self) -> usize {
        self.streams += 1;
        self.streams
    }

    pub(super) fn can_read(&mut self, bytes: usize) -> bool {
        self.bytes_read += bytes;
        self.is_whole &= self.bytes_read <= MAX_READ_BYTES;
        self.is_whole
    }

    /// Adds a command and all that it runs, and moves `dir` if it is a `cd`.
    pub(super) fn add(&mut self, command: Command, dir: &mut Rc<Path>) {
        self.is_whole &= self.commands.len() < MAX_COMMANDS && self.depth < MAX_DEPTH;
        let size =
            command.arguments.iter().chain(&command.redirects).map(|word| word.len() + 1).sum::<usize>();
        if !self.can_read(size + command.program.len() + dir.as_os_str().len()) {
            return;
        }
        let stream = command.stream;
        if command.is_one_of("printers") {
            let printed = command.operands().collect::<Vec<_>>().join(" ").replace("\\n", "\n");
            self.inputs.entry(stream).or_default().push(printed);
        } else if matches!(command.program.as_str(), "cd" | "pushd") {
            *dir = moved(dir, command.operands().next().unwrap_or("~"));
        }
        let (inner, has_literal_input) = (command.inner(), command.has_literal_input);
        self.commands.push(Command { depth: self.depth, ..command });
        self.depth += 1;
        for inner in inner {
            match inner {
                Inner::Words(words) => {
                    self.add(Command { has_literal_input, ..Command::new(words, stream, dir.clone()) }, dir);
                }
                Inner::Text(text) => self.read(&text, dir.clone()),
                Inner::Input => {
                    for text in self.inputs.remove(&stream).unwrap_or_default() {
                        self.read(&text, dir.clone());
                    }
                }
            }
        }
        self.depth -= 1;
    }
}

/// Where `cd -` or `cd "$(…)"` leads is not known, and the starting folder is the best guess.
fn moved(dir: &Path, to: &str) -> Rc<Path> {
    match to {
        _ if to == "-" || to.contains(OUTPUT) => Path::new("").into(),
        _ if to.starts_with(['~', '$']) => Path::new(to).into(),
        _ => dir.join(to).into(),
    }
}
