//! Finds the parts of a request that destroy work. It catches accidents, and is no sandbox.

mod calls;
mod cloud;
mod deletes;
mod disposable;
mod exceptions;
mod git;
mod sql;
mod system;

use std::collections::BTreeMap;

use disposable::Disposable;
pub use exceptions::Exceptions;
use hookhail_config::data::DANGEROUS_COMMANDS;
use hookhail_config::{CommandPattern, wildcard};

use super::Site;
use super::shell::{Command, Language, OUTPUT, Script, Source};
use crate::model::{Call, CallKind};

/// What is dangerous, in a few words, such as "forced push".
pub type Mark = &'static str;

/// The mark of a call that may be dangerous, and cannot be read or is past the limits.
pub const UNCHECKED: Mark = "too complex to check";

#[derive(Default)]
pub struct Danger {
    /// In order, and each once.
    pub marks: Vec<Mark>,
    /// The command or statement that earned the first mark. It is not masked, and may be empty.
    pub part: String,
}

impl Danger {
    fn add(&mut self, marks: impl IntoIterator<Item = Mark>, part: impl Fn() -> String) {
        for mark in marks {
            if self.part.is_empty() {
                self.part = part();
            }
            if !self.marks.contains(&mark) {
                self.marks.push(mark);
            }
        }
    }
}

pub fn find(call: &Call, site: &Site) -> Danger {
    // An odd input is no sign of danger. It still gets no Allow, and a guard refuses it.
    if !call.is_readable {
        return Danger::default();
    }
    match Source::all_of(call) {
        Some(sources) => find_in_call(call, &sources, site, &Exceptions::default()),
        None => Danger { marks: vec![UNCHECKED], part: String::new() },
    }
}

/// The same, for a caller that already has the call's sources.
pub(super) fn find_in_call(call: &Call, sources: &[Source], site: &Site, exceptions: &Exceptions) -> Danger {
    let mut danger = Danger::default();
    if matches!(call.kind, CallKind::Mcp { .. }) {
        if exceptions.cover_tool(&call.tool) {
            return danger;
        }
        danger.add(cloud::mark_of_tool(&call.tool), String::new);
    }
    for source in sources.iter().filter(|source| may_have_marks(source)) {
        let found = find_in_script(source.script(), site, exceptions);
        danger.add(found.marks, || found.part.clone());
    }
    danger
}

/// False only if `marks_of` can find no mark in the text.
pub fn may_have_marks(source: &Source) -> bool {
    let runs_any = |kinds: &[&str]| kinds.iter().any(|kind| source.may_run(kind));
    let may_run_code = matches!(source.language, Language::Code | Language::PowerShell)
        || runs_any(&["interpreters", "consoles", "evaluators"]);
    source.may_run("powershells")
        || patterns().any(|(_, pattern)| pattern.may_match(&source.prefilter))
        || git::CHECKOUT.may_match(&source.prefilter)
        || deletes::may_have_marks(source)
        || system::may_have_marks(source)
        || cloud::may_have_marks(source)
        || (may_run_code && calls::may_have_marks(source))
        || ((may_run_code || source.language == Language::Sql || source.may_run("sql clients"))
            && sql::may_have_marks(source))
        || (source.may_run("downloaders") && (may_run_code || source.may_run("shells")))
}

/// The marks of a parsed text, in order and each once.
pub fn marks_of(script: &Script, site: &Site, exceptions: &Exceptions) -> Vec<Mark> {
    find_in_script(script, site, exceptions).marks
}

fn find_in_script(script: &Script, site: &Site, exceptions: &Exceptions) -> Danger {
    let mut patterns_by_program: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    let disposable = Disposable::new(site, script);
    let mut is_whole = script.is_whole;
    let mut danger = Danger::default();
    for command in &script.commands {
        if script.is_out_of_time() {
            is_whole = false;
            break;
        }
        if exceptions.cover(command, script) {
            continue;
        }
        // The shell opens a redirect's file even for a dry run.
        danger.add(system::marks_of_writes(command, script, site), || command.line());
        if only_tells(command) {
            continue;
        }
        let mut marks = Vec::from_iter(deletes::mark(command, script, &disposable, exceptions));
        let own = patterns_by_program.entry(&command.program).or_insert_with(|| {
            let is_own =
                |pattern: &CommandPattern| pattern.programs().any(|name| wildcard(name, &command.program));
            patterns().filter(|(_, pattern)| is_own(pattern)).collect()
        });
        for (mark, pattern) in own {
            if command.fits(*pattern) {
                marks.push(*mark);
            }
        }
        marks.extend(git::mark(command, script, site));
        marks.extend(cloud::mark(command));
        marks.extend(system::mark_of_permissions(command, script, site));
        danger.add(marks, || command.line());
        danger.add(sql::marks_of_client(command, script, &disposable), || {
            let inputs = script.inputs.get(&command.stream).into_iter().flatten();
            command
                .arguments
                .iter()
                .chain(inputs)
                .find_map(|text| marked_statement(text))
                .unwrap_or_else(|| command.line())
        });
        if runs_download(command, script, exceptions) {
            let pipeline = || {
                script
                    .before(command)
                    .take(1)
                    .chain([command])
                    .map(Command::line)
                    .collect::<Vec<_>>()
                    .join(" | ")
            };
            danger.add(["download piped into a shell"], pipeline);
        }
    }
    let runner = |position: &Option<usize>| position.map(|position| &script.commands[position]);
    let is_excepted = |position| runner(position).is_some_and(|command| exceptions.cover(command, script));
    for (code, position) in script.code.iter().filter(|(_, position)| !is_excepted(position)) {
        is_whole &= !script.is_out_of_time();
        if is_whole {
            let marks = calls::marks(code, runner(position), &disposable);
            danger.add(marks.iter().copied(), || calls::marked_line(code, marks[0]));
        }
    }
    for (text, position) in script.sql.iter().filter(|(_, position)| !is_excepted(position)) {
        if !runner(position).is_some_and(sql::is_in_memory) {
            danger.add(sql::marks(text), || marked_statement(text).unwrap_or_default());
        }
    }
    if danger.marks.is_empty() && !is_whole {
        danger.marks.push(UNCHECKED);
    }
    danger
}

fn marked_statement(text: &str) -> Option<String> {
    text.split(';')
        .find(|statement| !sql::marks(statement).is_empty())
        .map(|statement| statement.trim().into())
}

/// Each dangerous command pattern, after its mark.
pub fn patterns() -> impl Iterator<Item = (Mark, CommandPattern<'static>)> {
    let sections = DANGEROUS_COMMANDS.sections();
    sections.flat_map(|section| section.lines().map(move |line| (section.heading, CommandPattern(line))))
}

/// Whether the command only shows its help, or what it would do.
fn only_tells(command: &Command) -> bool {
    // To BSD's `rm`, an option after a file is one more file.
    let ends_options = |word: &str| {
        word == "--"
            || (command.name == "rm" && command.language == Language::Posix && !word.starts_with('-'))
    };
    let mut options = command.arguments.iter().take_while(|word| !ends_options(word));
    let tells = |word: &String| match word.to_ascii_lowercase().as_str() {
        "--help"
        | "-help"
        | "-?"
        | "/?"
        | "--dry-run"
        | "--dryrun"
        | "--what-if"
        | "-whatif"
        | "-whatif:$true"
        | "--pretend"
        | "--generate-cli-skeleton" => true,
        word => word.strip_prefix("--dry-run=").is_some_and(|value| !matches!(value, "none" | "false")),
    };
    let last = command.arguments.last().map_or("", String::as_str);
    options.any(tells)
        || (last == "-h" && !matches!(command.program.as_str(), "shutdown" | "rsync" | "rm"))
        || (last == "help" && command.program == "aws")
}

fn runs_download(command: &Command, script: &Script, exceptions: &Exceptions) -> bool {
    if !command.runs_its_input() {
        return false;
    }
    let is_download = |other: &Command| other.is_one_of("downloaders") && !exceptions.cover(other, script);
    // The commands of a substitution come after the one that takes their output.
    let takes_output =
        command.operands().any(|word| word.starts_with(OUTPUT)) || !command.redirects.is_empty();
    script.before(command).any(is_download) || (takes_output && script.after(command).any(is_download))
}
