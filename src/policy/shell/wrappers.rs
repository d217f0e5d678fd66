//! What a command runs in its turn: through `sudo`, `npx`, `sh -c`, `find -exec` and the like.

use hookhail_config::data::PROGRAMS;

use super::Language;
use super::command::{Command, has_letter, is_assignment, is_option};

/// The options of script runners that take a value.
const RUNNER_OPTIONS: [&str; 8] =
    ["--filter", "-F", "-C", "--dir", "--cwd", "--prefix", "--workspace", "--package"];

pub(super) enum Inner {
    Words(Vec<String>),
    Text(String, Language),
    /// It runs whatever is on its input.
    Input(Language),
    /// It runs something that we cannot read.
    Unreadable,
}

impl Command {
    /// Whether its job is to run another command in other surroundings.
    pub fn is_wrapper(&self) -> bool {
        self.wrapped("wrappers").is_some()
            || self.runs_remotely()
            || ["shells", "powershells"].iter().any(|kind| self.is_one_of(kind))
            || (self.is_one_of("script runners")
                && self.operands().any(|word| matches!(word, "exec" | "dlx" | "x")))
            || self.inner().iter().any(|inner| match inner {
                Inner::Words(words) if self.is_one_of("spelt as two words") => {
                    Self::new(words.clone(), self.language, self.stream, self.dir.clone()).is_wrapper()
                }
                _ => self.is_one_of("listers") || self.program == "cmd",
            })
    }

    pub(super) fn runs_remotely(&self) -> bool {
        self.wrapped("remote wrappers").is_some()
    }

    pub(super) fn inner(&self) -> Vec<Inner> {
        let mut inner = Vec::new();
        match self.program.as_str() {
            "find" => inner.extend(self.actions(&["-exec", "-execdir", "-ok"])),
            "fd" | "fdfind" => inner.extend(self.actions(&["-x", "-X", "--exec", "--exec-batch"])),
            "cmd" => inner.extend(self.run_by_cmd()),
            "iex" | "invoke-expression" => inner.push(match self.operands().next() {
                Some(text) => Inner::Text(text.into(), Language::PowerShell),
                None => Inner::Input(Language::PowerShell),
            }),
            "trap" => {
                inner.extend(self.operands().next().map(|text| Inner::Text(text.into(), Language::Posix)))
            }
            "command" if self.has("-v") => {}
            _ if self.is_one_of("shells") => inner.extend(self.run_by_shell()),
            _ if self.is_one_of("powershells") => inner.extend(self.run_by_powershell()),
            _ if self.is_one_of("command clients") => inner.push(Inner::Input(Language::Posix)),
            program if self.is_one_of("spelt as two words") => {
                let words = program.split('-').map(String::from).chain(self.arguments.iter().cloned());
                inner.push(Inner::Words(words.collect()));
            }
            _ => inner.extend(self.wrapped("wrappers").or_else(|| self.wrapped("remote wrappers"))),
        }
        if self.is_one_of("script runners") {
            inner.extend(self.run_by_runner());
        }
        if self.is_one_of("interpreters") {
            inner.extend(self.run_by_interpreter());
        } else if self.is_one_of("consoles") {
            inner.extend(self.arguments.iter().map(|word| Inner::Text(without_option(word), Language::Code)));
            inner.push(Inner::Input(Language::Code));
        }
        inner
    }

    fn actions(&self, options: &[&str]) -> Vec<Inner> {
        let actions = self.arguments.split(|word| options.contains(&word.as_str())).skip(1);
        let words = actions.filter_map(|action| action.split(|word| word == ";" || word == "+").next());
        words.map(|words| Inner::Words(words.into())).collect()
    }

    fn run_by_shell(&self) -> Option<Inner> {
        let mut from_c = self.arguments.iter().skip_while(|word| !has_letter(word, 'c')).skip(1);
        match from_c.find(|word| !is_option(word)) {
            Some(text) => Some(Inner::Text(text.clone(), Language::Posix)),
            None => self.names_no_script().then_some(Inner::Input(Language::Posix)),
        }
    }

    /// PowerShell takes any start of an option's name for that option.
    fn run_by_powershell(&self) -> Option<Inner> {
        let mut rest = self.arguments.as_slice();
        while let [word, after @ ..] = rest
            && is_option(word)
        {
            let word = word.to_ascii_lowercase();
            let is = |option: &str| option.starts_with(&word);
            if is("-encodedcommand") || word == "-ec" {
                return Some(Inner::Unreadable);
            } else if is("-file") {
                return None;
            }
            let takes_value =
                ["-executionpolicy", "-ep", "-workingdirectory", "-windowstyle"].into_iter().any(is);
            rest = after.get(usize::from(takes_value)..)?;
            if is("-command") {
                break;
            }
        }
        if rest.is_empty() || rest == ["-"] {
            return Some(Inner::Input(Language::PowerShell));
        }
        Some(Inner::Text(rest.join(" "), Language::PowerShell))
    }

    fn run_by_cmd(&self) -> Option<Inner> {
        // Git Bash needs the slash doubled.
        let starts_command = |word: &String| matches!(word.trim_start_matches('/'), "c" | "C" | "k" | "K");
        let at = self.arguments.iter().position(starts_command)?;
        Some(Inner::Text(self.arguments[at + 1..].join(" "), Language::Cmd))
    }

    fn run_by_runner(&self) -> Option<Inner> {
        let mut is_named = false;
        let mut rest = self.arguments.as_slice();
        while let [word, after @ ..] = rest {
            rest = match word.as_str() {
                "workspace" => after.get(1..)?,
                "exec" | "dlx" | "x" | "run" => {
                    is_named = true;
                    after
                }
                option if is_option(option) => after.get(usize::from(RUNNER_OPTIONS.contains(&option))..)?,
                _ if is_named => return Some(Inner::Words(rest.into())),
                own if self.program == "npm" || PROGRAMS.section("commands of script runners").has(own) => {
                    return None;
                }
                _ => return Some(Inner::Words(rest.into())),
            };
        }
        None
    }

    /// Its code, or else its module or script as a command, so that `python manage.py` is `manage.py`.
    fn run_by_interpreter(&self) -> Option<Inner> {
        let mut rest = self.arguments.as_slice();
        while let [word, after @ ..] = rest
            && word != "-"
        {
            let code_letters: &[char] = match self.program.as_str() {
                "php" => &['r'],
                python if python.starts_with("py") => &['c'],
                "perl" | "ruby" => &['e', 'E'],
                _ => &['e', 'p'],
            };
            let is_cluster = is_option(word) && word.len() <= 5 && !word.starts_with("--");
            if matches!(word.as_str(), "--eval" | "--print" | "eval")
                || (is_cluster && word.ends_with(code_letters))
            {
                return Some(Inner::Text(after.join("\n"), Language::Code));
            } else if word.starts_with("--eval=") {
                return Some(Inner::Text(without_option(word), Language::Code));
            } else if !is_option(word) {
                // Bun is also a script runner, and is read as one.
                return (self.program != "bun").then(|| Inner::Words(rest.into()));
            }
            rest = after.get(usize::from(matches!(word.as_str(), "-r" | "--require" | "-W" | "-X"))..)?;
        }
        Some(Inner::Input(Language::Code))
    }

    /// `kind` is a heading in `programs.txt`.
    fn wrapped(&self, kind: &str) -> Option<Inner> {
        let is_own = |line: &&str| line.starts_with(&self.program);
        PROGRAMS.section(kind).lines().filter(is_own).find_map(|line| self.unwrapped(line))
    }

    fn unwrapped(&self, wrapper: &str) -> Option<Inner> {
        let mut words = wrapper.split(' ');
        if words.next()? != self.program {
            return None;
        }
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
                None if word.contains(char::is_whitespace) => {
                    return Some(Inner::Text(rest.join(" "), Language::Posix));
                }
                None => return Some(Inner::Words(rest.into())),
            }
            rest = after;
        }
        (self.program == "ssh").then_some(Inner::Input(Language::Posix))
    }
}

/// The value of `--name=value`, and any other word as it is.
fn without_option(word: &str) -> String {
    match word.split_once('=') {
        Some((name, value)) if name.starts_with("--") => value.into(),
        _ => word.into(),
    }
}
