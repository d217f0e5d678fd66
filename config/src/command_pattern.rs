//! A pattern for one command's words, such as `git push -f|--force`.

use crate::Prefilter;

/// A longer word after one dash, such as `-delete`, is one option and no cluster of letters.
const MAX_CLUSTER: usize = 3;

/// The program, then words that must all be among its arguments. `a|b` is either, `!a` must be absent,
/// and `*` is any text. A plain word straight after the program is its subcommand.
#[derive(Clone, Copy, Debug)]
pub struct CommandPattern<'a>(pub &'a str);

impl<'a> CommandPattern<'a> {
    /// Why this is no pattern, if it is none.
    pub(crate) fn fault(self) -> Option<&'static str> {
        let is_regex = self.0.contains(['^', '\\', '(']) || self.0.contains(".*-") || self.0.contains(" .* ");
        let is_joined = self.0.split_whitespace().any(|word| matches!(word, "|" | "||" | "&&" | ";" | ">"));
        if self.0.trim().is_empty() {
            Some("is empty")
        } else if is_regex {
            Some("must be words, such as \"git push -f|--force\", and no regex")
        } else if self.0.contains(['–', '—', '\u{a0}']) {
            Some("has a typographic dash or space: type `-` and spaces again")
        } else if is_joined {
            Some("must be the words of one command, with no pipe, redirect or list")
        } else {
            None
        }
    }

    /// The programs, and the other words. Claude Code's `:*` and ` *` at the end say nothing more.
    fn parts(self) -> (&'a str, impl Iterator<Item = &'a str>) {
        let mut words = self.0.strip_suffix(":*").unwrap_or(self.0).split_ascii_whitespace();
        (words.next().unwrap_or_default(), words)
    }

    /// The programs that it is for, without their folders.
    pub fn programs(self) -> impl Iterator<Item = &'a str> {
        self.parts().0.split('|').map(file_name)
    }

    /// False only if no command in the text can match.
    pub fn may_match(self, prefilter: &Prefilter) -> bool {
        if !self.may_start(prefilter) {
            return false;
        }
        let may_have = |choice: &str| match cluster(choice) {
            Some(letters) => letters.chars().all(|letter| prefilter.may_have_short_option(letter)),
            None => prefilter.may_have_word(choice),
        };
        self.parts().1.filter(|word| !word.starts_with('!')).all(|word| word.split('|').any(may_have))
            && self.programs().any(|program| prefilter.may_have_program(program))
    }

    /// Rules most patterns out by the first letters of their programs, as the hook tries them all.
    fn may_start(self, prefilter: &Prefilter) -> bool {
        let mut rest = self.0.as_bytes();
        if prefilter.may_start_with(rest) {
            return true;
        }
        while let [byte, after @ ..] = rest
            && *byte != b' '
        {
            if (*byte == b'|' || *byte == b'/') && prefilter.may_start_with(after) {
                return true;
            }
            rest = after;
        }
        false
    }

    pub fn matches(self, program: &str, arguments: &[String]) -> bool {
        self.names(program, arguments) && self.parts().1.all(|word| holds(word, arguments))
    }

    /// Whether the program and subcommand fit, so that more arguments could make it match.
    pub fn names(self, program: &str, arguments: &[String]) -> bool {
        let subcommand =
            self.parts().1.next().filter(|word| !word.starts_with(['-', '!']) && !word.contains('*'));
        self.programs().any(|choice| wildcard(&choice.to_ascii_lowercase(), program))
            && subcommand.is_none_or(|choices| has_subcommand(choices, arguments))
    }
}

fn file_name(program: &str) -> &str {
    program.bytes().rposition(|byte| byte == b'/').map_or(program, |at| &program[at + 1..])
}

/// Whether `text` fits a pattern in which `*` is any text.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, after)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = after.rsplit_once('*').unwrap_or(("", after));
    let Some(mut rest) = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last)) else {
        return false;
    };
    for piece in middle.split('*') {
        let Some(at) = rest.find(piece) else { return false };
        rest = &rest[at + piece.len()..];
    }
    true
}

/// A word after an option may be that option's value, as in `git -C x push`, so the search goes on.
fn has_subcommand(choices: &str, arguments: &[String]) -> bool {
    let mut may_be_value = false;
    for argument in arguments {
        if choices.split('|').any(|choice| choice == argument) {
            return true;
        }
        let is_option = argument.starts_with(['-', '+']);
        if !is_option && !may_be_value {
            return false;
        }
        may_be_value = is_option && !argument.contains('=');
    }
    false
}

fn holds(word: &str, arguments: &[String]) -> bool {
    let has_any = |choices: &str| choices.split('|').any(|choice| has(choice, arguments));
    match word.strip_prefix('!') {
        Some(choices) => !has_any(choices),
        None => word == "*" || has_any(word),
    }
}

fn has(choice: &str, arguments: &[String]) -> bool {
    if !choice.starts_with('-') || choice == "--" {
        return arguments.iter().any(|argument| wildcard(choice, argument));
    }
    let mut options = arguments.iter().take_while(|argument| *argument != "--");
    match cluster(choice) {
        Some(letters) => letters.chars().all(|letter| {
            options.clone().any(|option| letters_of(option).is_some_and(|given| given.contains(letter)))
        }),
        None => options.any(|option| {
            wildcard(choice, option) || option.split_once('=').is_some_and(|(name, _)| name == choice)
        }),
    }
}

fn letters_of(option: &str) -> Option<&str> {
    option
        .strip_prefix('-')
        .filter(|rest| !rest.is_empty() && rest.bytes().all(|b| b.is_ascii_alphanumeric()))
}

fn cluster(choice: &str) -> Option<&str> {
    letters_of(choice).filter(|letters| letters.len() <= MAX_CLUSTER)
}
