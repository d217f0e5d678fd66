//! Every command that a text would run, through nesting and wrappers, within fixed limits.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use super::code::Code;
use super::command::{Command, OUTPUT};
use super::wrappers::Inner;
use super::{Language, bash, powershell, words};

const MAX_TEXT_BYTES: usize = 256 * 1024;
/// Nesting reads the same bytes again, and this keeps the total linear.
const MAX_READ_BYTES: usize = 8 * MAX_TEXT_BYTES;
const MAX_COMMANDS: usize = 5000;
const MAX_ARGUMENTS: usize = 10_000;
/// Of wrappers and quoted scripts, the only recursion here.
const MAX_DEPTH: usize = 16;

#[derive(Debug)]
pub struct Script {
    /// A wrapper comes before the command that it runs.
    pub commands: Vec<Command>,
    /// What heredocs and `echo` put into each stream.
    pub inputs: BTreeMap<usize, Vec<String>>,
    /// Code in other languages, each with the position of the command that runs it.
    pub code: Vec<(Code, Option<usize>)>,
    /// SQL that is given to no client of its own, likewise.
    pub sql: Vec<(String, Option<usize>)>,
    /// False if a limit was reached or the text is malformed, so that commands may be missing.
    pub is_whole: bool,
    /// Some of the text was only split into words, as its grammar did not accept it.
    pub has_syntax_error: bool,
    /// The script goes on after a `cd` that fails.
    pub has_unchecked_cd: bool,
    /// Each value that a variable is given, with the position of the first command that can see it.
    variables: BTreeMap<String, Vec<(usize, String)>>,
    pub(super) deadline: Instant,
    streams: usize,
    bytes_read: usize,
    /// The command whose inner commands are being read, and whether those run remotely.
    parent: Option<(usize, bool)>,
}

impl Script {
    pub(super) fn of(text: &str, language: Language, deadline: Instant) -> Self {
        let mut script = Self {
            commands: Vec::new(),
            inputs: BTreeMap::new(),
            code: Vec::new(),
            sql: Vec::new(),
            is_whole: true,
            has_syntax_error: false,
            has_unchecked_cd: false,
            variables: BTreeMap::new(),
            deadline,
            streams: 0,
            bytes_read: 0,
            parent: None,
        };
        script.read(text, language, Path::new("").into());
        script
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// The wrappers and shells that run this command, from the nearest out.
    pub fn parents(&self, command: &Command) -> impl Iterator<Item = &Command> {
        let parent_of = |command: &Command| self.commands.get(command.parent?);
        std::iter::successors(parent_of(command), move |command| parent_of(command))
    }

    /// The commands before this one in its pipeline, from the nearest back.
    pub fn before(&self, command: &Command) -> impl Iterator<Item = &Command> {
        let stream = command.stream;
        self.commands[..command.position].iter().rev().filter(move |other| other.stream == stream)
    }

    /// The commands after this one in its pipeline, which include those of its substitutions.
    pub fn after(&self, command: &Command) -> impl Iterator<Item = &Command> {
        let stream = command.stream;
        self.commands[command.position + 1..].iter().filter(move |other| other.stream == stream)
    }

    /// Each value that the script may have given this variable before the command at `position`.
    pub fn values_of(&self, name: &str, position: usize) -> Vec<&str> {
        let values = self.variables.get(name).into_iter().flatten();
        values.filter(|(from, _)| *from <= position).map(|(_, value)| value.as_str()).collect()
    }

    pub(super) fn assign(&mut self, name: &str, value: String) {
        // What a variable held before is not known, as in `dir=${dir:-out}`.
        let uses_itself = value.contains(&format!("${name}")) || value.contains(&format!("${{{name}"));
        let value = if uses_itself { OUTPUT.into() } else { value };
        if self.can_read(name.len() + value.len()) {
            self.variables.entry(name.into()).or_default().push((self.commands.len(), value));
        }
    }

    pub(super) fn read(&mut self, text: &str, language: Language, dir: Rc<Path>) {
        if text.len() > MAX_TEXT_BYTES || !self.can_read(text.len()) {
            self.is_whole = false;
            return;
        }
        let is_outermost = self.bytes_read == text.len();
        let parent = self.parent.map(|(position, _)| position);
        let is_plain = || text.bytes().all(|b| b.is_ascii_alphanumeric() || b" &-_./=:@%+,~*".contains(&b));
        let is_parsed = match language {
            Language::Sql => return self.sql.push((text.into(), parent)),
            Language::Code => return self.read_code(Code::new(text), dir),
            Language::Cmd => return words::read(self, text, language, dir),
            // Splitting is exact for plain words joined by `&&`, and saves most calls the parser's cost.
            _ if is_plain() => return words::read(self, text, language, dir),
            Language::Posix => bash::read(self, text, dir.clone()),
            Language::PowerShell => powershell::read(self, text, dir.clone()),
        };
        // After a syntax error the tree may hide commands, so the lines are read as well.
        if !is_parsed {
            self.has_syntax_error = true;
            words::read(self, text, language, dir);
            // An inner text may be no shell at all. PowerShell's grammar turns down much that is valid, and
            // there the splitting misses only what is substituted into a string.
            let may_hide_commands = language == Language::Posix || text.contains("$(");
            self.is_whole &= !(is_outermost && may_hide_commands);
        }
    }

    fn read_code(&mut self, code: Code, dir: Rc<Path>) {
        for call in code.calls("shell calls") {
            self.read(&call.strings.join(" "), Language::Posix, dir.clone());
        }
        for call in code.calls("sql calls") {
            self.read(&call.strings.join(" "), Language::Sql, dir.clone());
        }
        self.is_whole &= code.is_whole;
        self.code.push((code, self.parent.map(|(position, _)| position)));
    }

    pub(super) fn new_stream(&mut self) -> usize {
        self.streams += 1;
        self.streams
    }

    pub(super) fn can_read(&mut self, bytes: usize) -> bool {
        self.bytes_read += bytes;
        self.is_whole &= self.bytes_read <= MAX_READ_BYTES && !self.is_out_of_time();
        self.is_whole
    }

    /// Adds a command and all that it runs, and moves `dir` if it is a `cd`. `following` is the text after it.
    pub(super) fn add(&mut self, mut command: Command, dir: &mut Rc<Path>, following: &str) {
        command.position = self.commands.len();
        if let Some((position, is_remote)) = self.parent {
            command.parent = Some(position);
            command.depth = self.commands[position].depth + 1;
            command.is_remote = is_remote;
        }
        self.is_whole &= command.position < MAX_COMMANDS
            && command.depth < MAX_DEPTH
            && command.arguments.len() <= MAX_ARGUMENTS;
        let redirects = command.redirects.iter().map(|redirect| &redirect.path);
        let size = command.arguments.iter().chain(redirects).map(|word| word.len() + 1).sum::<usize>();
        if !self.can_read(size + command.name.len() + dir.as_os_str().len()) {
            return;
        }
        let stream = command.stream;
        if command.is_one_of("printers") {
            let printed = command.operands().collect::<Vec<_>>().join(" ").replace("\\n", "\n");
            self.inputs.entry(stream).or_default().push(printed);
        } else if command.is_one_of("folder changers") {
            *dir = moved(dir, command.paths().first().unwrap_or(&"~"));
            self.has_unchecked_cd |=
                !["&&", "||"].iter().any(|check| following.trim_start().starts_with(check));
        } else if command.program == "popd" || command.program == "pop-location" {
            *dir = Path::new("").into();
        } else if command.program == "read" {
            for name in command.operands() {
                self.assign(name, OUTPUT.into());
            }
        }
        let inner = command.inner();
        let has_literal_input = command.has_literal_input;
        let is_remote = command.is_remote || (!inner.is_empty() && command.runs_remotely());
        let outer = self.parent.replace((command.position, is_remote));
        self.commands.push(command);
        for inner in inner {
            match inner {
                Inner::Words(words) => {
                    let command = Command::new(words, Language::Posix, stream, dir.clone());
                    self.add(Command { has_literal_input, ..command }, dir, following);
                }
                Inner::Text(text, language) => self.read(&text, language, dir.clone()),
                Inner::Input(language) => {
                    for text in self.inputs.get(&stream).cloned().unwrap_or_default() {
                        self.read(&text, language, dir.clone());
                    }
                }
                Inner::Unreadable => self.is_whole = false,
            }
        }
        self.parent = outer;
    }
}

/// Where `cd -` or `cd "$(…)"` leads is not known, and the starting folder is the best guess.
fn moved(dir: &Path, to: &str) -> Rc<Path> {
    match to {
        _ if to == "-" || to.contains(OUTPUT) => Path::new("").into(),
        _ if to.starts_with(['~', '$', '%']) || to.get(1..2) == Some(":") => Path::new(to).into(),
        _ => dir.join(to).into(),
    }
}
