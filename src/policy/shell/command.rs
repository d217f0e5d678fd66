//! One simple command, with its quoting removed and its spelling made the usual one.

use std::path::Path;
use std::rc::Rc;

use hookhail_config::CommandPattern;
use hookhail_config::data::PROGRAMS;

use super::Language;

/// Stands in a word for the output of `$(…)` or `<(…)`.
pub const OUTPUT: &str = "${_output_}";
/// Stands in a word for the output of `$(mktemp …)`.
pub const TEMPORARY: &str = "${_mktemp_}";

#[derive(Clone, Debug)]
pub struct Command {
    /// Its first word.
    pub name: String,
    /// That in lower case, without its folder, `.exe` or `@version`. Empty for a redirect of a whole block.
    pub program: String,
    /// The program with its ending and version, if it was written with either.
    pub(super) spelling: Option<String>,
    pub arguments: Vec<String>,
    pub redirects: Vec<Redirect>,
    pub language: Language,
    /// Whether its input is a heredoc or here-string that is written out in the text.
    pub has_literal_input: bool,
    /// Shared by the commands of one pipeline and the substitutions in it.
    pub stream: usize,
    /// Where earlier `cd`s have led, from the folder in which the script starts.
    pub dir: Rc<Path>,
    /// Its index among the script's commands.
    pub position: usize,
    /// The position of the wrapper or shell that runs it.
    pub parent: Option<usize>,
    /// How many wrappers and quoted scripts it is inside.
    pub depth: usize,
    /// It runs on another host or in a container, so this disk tells nothing of its paths.
    pub is_remote: bool,
}

#[derive(Clone, Debug)]
pub struct Redirect {
    pub path: String,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Access {
    Read,
    Append,
    Overwrite,
}

impl Command {
    /// About as it was written, to show to a person.
    pub fn line(&self) -> String {
        let mut line = self.name.clone();
        for word in &self.arguments {
            let quote = if word.contains(char::is_whitespace) || word.is_empty() { "'" } else { "" };
            line.push_str(&format!(" {quote}{word}{quote}"));
        }
        for redirect in self.redirects.iter().filter(|redirect| redirect.access != Access::Read) {
            line.push_str(&format!(
                " {} {}",
                if redirect.access == Access::Append { ">>" } else { ">" },
                redirect.path
            ));
        }
        line.replace(OUTPUT, "$(…)").replace(TEMPORARY, "$(mktemp)").trim().into()
    }

    pub(super) fn new(mut words: Vec<String>, language: Language, stream: usize, dir: Rc<Path>) -> Self {
        let name = if words.is_empty() { String::new() } else { words.remove(0) };
        let written = name.rsplit(['/', '\\']).next().unwrap_or_default().to_ascii_lowercase();
        let program = program_of(&written);
        Self {
            spelling: (written != program).then_some(written),
            program,
            name,
            arguments: words,
            redirects: Vec::new(),
            language,
            has_literal_input: false,
            stream,
            dir,
            position: 0,
            parent: None,
            depth: 0,
            is_remote: false,
        }
    }

    pub fn fits(&self, pattern: CommandPattern) -> bool {
        self.fits_with(pattern, &self.arguments)
    }

    /// Whether it would fit if it had these arguments. A pattern may also spell the program as the text does.
    pub fn fits_with(&self, pattern: CommandPattern, arguments: &[String]) -> bool {
        if self.spelling.as_ref().is_some_and(|spelling| pattern.matches(spelling, arguments)) {
            return true;
        }
        if !pattern.names(&self.program, arguments) {
            return false;
        }
        if self.is_one_of("kubernetes clients") {
            return pattern.matches(&self.program, &with_kinds(arguments));
        }
        pattern.matches(&self.program, arguments)
    }

    /// `kind` is a heading in `programs.txt`.
    pub fn is_one_of(&self, kind: &str) -> bool {
        PROGRAMS.section(kind).has(&self.program)
    }

    pub fn has(&self, word: &str) -> bool {
        self.arguments.iter().any(|argument| argument.eq_ignore_ascii_case(word))
    }

    /// The word after each of these options.
    pub fn values_of(&self, options: &[&str]) -> Vec<&str> {
        let is_named = |word: &str| options.iter().any(|option| option.eq_ignore_ascii_case(word));
        self.arguments.windows(2).filter(|pair| is_named(&pair[0])).map(|pair| pair[1].as_str()).collect()
    }

    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(String::as_str).filter(|argument| !is_option(argument))
    }

    /// The operands of a command that works on files.
    pub fn paths(&self) -> Vec<&str> {
        let mut paths = Vec::new();
        let mut arguments = self.arguments.iter().map(String::as_str);
        while let Some(argument) = arguments.next() {
            let is_windows = self.language != Language::Posix;
            let is_switch = is_windows && argument.len() == 2 && argument.starts_with('/');
            if argument == "--" {
                paths.extend(arguments.by_ref());
            } else if is_windows && PROGRAMS.section("powershell options with a value").has(argument) {
                arguments.next();
            } else if is_option(argument) || is_switch {
                continue;
            } else if self.language == Language::PowerShell {
                paths.extend(argument.split(',').filter(|path| !path.is_empty()));
            } else {
                paths.push(argument);
            }
        }
        paths
    }

    /// Whether it is a shell or interpreter whose code comes from a pipe or a substitution.
    pub fn runs_its_input(&self) -> bool {
        if !["shells", "powershells", "evaluators", "interpreters"].iter().any(|kind| self.is_one_of(kind)) {
            return false;
        }
        match self.operands().next() {
            Some(code) if code.starts_with(OUTPUT) => true,
            _ => !self.has_literal_input && self.names_no_script(),
        }
    }

    pub(super) fn names_no_script(&self) -> bool {
        if self.is_one_of("shells") {
            if self.fits(CommandPattern("* -n|--version")) {
                return false;
            }
            if self.fits(CommandPattern("* -s")) {
                return true;
            }
        } else if self.fits(CommandPattern("* --version|-v|-V|-m*|--eval|--print")) {
            return false;
        }
        matches!(self.operands().next(), None | Some("-" | "/dev/stdin"))
    }
}

fn program_of(written: &str) -> String {
    let mut program = written.split_once('@').or(written.split_once("==")).map_or(written, |(name, _)| name);
    for suffix in [".exe", ".cmd", ".bat"] {
        program = program.strip_suffix(suffix).unwrap_or(program);
    }
    match program.split_once('.') {
        Some((major @ ("python2" | "python3"), _)) => major.into(),
        _ => program.into(),
    }
}

/// Adds the kinds in `ns/prod` and `pods,pvc` as words of their own.
fn with_kinds(arguments: &[String]) -> Vec<String> {
    let mut words = arguments.to_vec();
    let mut previous = "";
    for argument in arguments {
        if !is_option(argument) && !matches!(previous, "-f" | "-k" | "--filename") {
            words.extend(argument.split('/').next().unwrap_or_default().split(',').map(String::from));
        }
        previous = argument;
    }
    words
}

pub fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Whether the word is a cluster of short options with this one among them.
pub(super) fn has_letter(word: &str, letter: char) -> bool {
    is_option(word) && !word.starts_with("--") && word.contains(letter)
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_'))
}
