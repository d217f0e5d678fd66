//! One simple command with its quoting removed, and what it runs in its turn.

use std::path::Path;
use std::rc::Rc;

use hookhail_config::CommandPattern;
use hookhail_config::data::PROGRAMS;

/// Stands in a word for the output of `$(…)` or `<(…)`.
pub(super) const OUTPUT: &str = "${_output_}";

#[derive(Clone, Debug)]
pub struct Command {
    /// Its first word.
    pub name: String,
    /// That in lower case, without its folder. Empty for a redirect of a whole block.
    pub program: String,
    pub arguments: Vec<String>,
    /// The files that its output is redirected to.
    pub redirects: Vec<String>,
    /// Whether its input is a heredoc or here-string that is written out in the text.
    pub has_literal_input: bool,
    /// Shared by the commands of one pipeline and the substitutions in it.
    pub stream: usize,
    /// Where earlier `cd`s have led, from the folder in which the script starts.
    pub dir: Rc<Path>,
    /// How many wrappers and quoted scripts it is inside.
    pub depth: usize,
}

pub(super) enum Inner {
    Words(Vec<String>),
    Text(String),
    /// It runs whatever is on its input.
    Input,
}

impl Command {
    pub(super) fn new(mut words: Vec<String>, stream: usize, dir: Rc<Path>) -> Self {
        let name = if words.is_empty() { String::new() } else { words.remove(0) };
        let program =
            name.rsplit('/').next().unwrap_or_default().trim_end_matches(".exe").to_ascii_lowercase();
        Self {
            name,
            program,
            arguments: words,
            redirects: Vec::new(),
            has_literal_input: false,
            stream,
            dir,
            depth: 0,
        }
    }

    pub fn fits(&self, pattern: CommandPattern) -> bool {
        pattern.matches(&self.program, &self.arguments)
    }

    /// `kind` is a heading in `programs.txt`.
    pub fn is_one_of(&self, kind: &str) -> bool {
        PROGRAMS.section(kind).has(&self.program)
    }

    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(String::as_str).filter(|argument| !is_option(argument))
    }

    /// Whether it is a shell or interpreter whose code comes from a pipe or a substitution.
    pub fn runs_its_input(&self) -> bool {
        let is_shell = self.is_one_of("shells");
        if !is_shell && !self.is_one_of("interpreters") {
            return false;
        }
        match self.operands().next() {
            Some(code) if code.starts_with(OUTPUT) => true,
            _ => !self.has_literal_input && self.names_no_script(is_shell),
        }
    }

    fn names_no_script(&self, is_shell: bool) -> bool {
        !self.fits(CommandPattern("* --version|-v|-V"))
            && (matches!(self.operands().next(), None | Some("-" | "/dev/stdin"))
                || (is_shell && self.fits(CommandPattern("* -s"))))
    }

    /// What a shell, `find` or a wrapper such as `sudo` goes on to run.
    pub(super) fn inner(&self) -> Vec<Inner> {
        if self.is_one_of("shells") {
            let from_c = self.arguments.iter().skip_while(|word| !has_letter(word, 'c')).skip(1);
            let text = from_c.filter(|word| !is_option(word)).cloned().map(Inner::Text).next();
            text.or_else(|| self.names_no_script(true).then_some(Inner::Input)).into_iter().collect()
        } else if self.program == "find" {
            let actions =
                self.arguments.split(|word| matches!(&**word, "-exec" | "-execdir" | "-ok")).skip(1);
            let words = actions.filter_map(|action| action.split(|word| word == ";" || word == "+").next());
            words.map(|words| Inner::Words(words.into())).collect()
        } else {
            PROGRAMS.section("wrappers").lines().filter_map(|line| self.unwrapped(line)).collect()
        }
    }

    fn unwrapped(&self, wrapper: &str) -> Option<Inner> {
        let mut words = wrapper.split(' ');
        words.next().filter(|program| *program == self.program)?;
        let (valued, own): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
        // The last of several letters can take a value, as in `sudo -Eu deploy`.
        let takes_value = |option: &str| {
            let is_cluster = !option.starts_with("--") && option.len() <= 4;
            valued.iter().any(|known| *known == option || (is_cluster && option.ends_with(&known[1..])))
        };
        let mut own = own.into_iter();
        let mut rest = self.arguments.as_slice();
        while let [word, after @ ..] = rest {
            if word.starts_with('-') {
                rest = after.get(usize::from(takes_value(word))..)?;
                continue;
            }
            match own.next() {
                Some(expected) if expected != "_" && expected != word => return None,
                Some(_) => {}
                None if is_assignment(word) => {}
                None if word.contains(char::is_whitespace) => return Some(Inner::Text(rest.join(" "))),
                None => return Some(Inner::Words(rest.into())),
            }
            rest = after;
        }
        (self.program == "ssh").then_some(Inner::Input)
    }
}

pub(super) fn is_option(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// Whether the word is a cluster of short options with this one among them.
pub(super) fn has_letter(word: &str, letter: char) -> bool {
    is_option(word) && !word.starts_with("--") && word.contains(letter)
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_'))
}
