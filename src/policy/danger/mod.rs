//! Finds the parts of a request that destroy work. It catches accidents, and is no sandbox.

mod calls;
mod cloud;
mod deletes;
mod disposable;
mod exceptions;
mod git;
mod sql;
mod system;

use std::collections::{BTreeMap, BTreeSet};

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

/// The call's marks, in order and each once.
pub fn marks(call: &Call, site: &Site, exceptions: &Exceptions) -> Vec<Mark> {
    // An odd input is no sign of danger. It still gets no Allow, and a guard refuses it.
    if !call.is_readable {
        return Vec::new();
    }
    let Some(sources) = Source::all_of(call) else { return vec![UNCHECKED] };
    marks_in_call(call, &sources, site, exceptions)
}

/// The same, for a caller that already has the call's sources.
pub(super) fn marks_in_call(
    call: &Call,
    sources: &[Source],
    site: &Site,
    exceptions: &Exceptions,
) -> Vec<Mark> {
    let mut marks = Vec::new();
    if matches!(call.kind, CallKind::Mcp { .. }) {
        if exceptions.cover_tool(&call.tool) {
            return marks;
        }
        marks.extend(cloud::mark_of_tool(&call.tool));
    }
    for source in sources.iter().filter(|source| may_have_marks(source)) {
        marks.extend(marks_of(source.script(), site, exceptions));
    }
    each_once(marks)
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
    let mut patterns_by_program: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    let disposable = Disposable::new(site, script);
    let mut is_whole = script.is_whole;
    let mut marks = Vec::new();
    for command in &script.commands {
        if script.is_out_of_time() {
            is_whole = false;
            break;
        }
        if exceptions.cover(command, script) {
            continue;
        }
        // The shell opens a redirect's file even for a dry run.
        marks.extend(system::marks_of_writes(command, script, site));
        if only_tells(command) {
            continue;
        }
        marks.extend(deletes::mark(command, script, &disposable, exceptions));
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
        marks.extend(sql::marks_of_client(command, script, &disposable));
        marks.extend(system::mark_of_permissions(command, script, site));
        if runs_download(command, script, exceptions) {
            marks.push("download piped into a shell");
        }
    }
    let runner = |position: &Option<usize>| position.map(|position| &script.commands[position]);
    let is_excepted = |position| runner(position).is_some_and(|command| exceptions.cover(command, script));
    for (code, position) in script.code.iter().filter(|(_, position)| !is_excepted(position)) {
        is_whole &= !script.is_out_of_time();
        if is_whole {
            marks.extend(calls::marks(code, runner(position), &disposable));
        }
    }
    for (text, position) in script.sql.iter().filter(|(_, position)| !is_excepted(position)) {
        if !runner(position).is_some_and(sql::is_in_memory) {
            marks.extend(sql::marks(text));
        }
    }
    if marks.is_empty() && !is_whole {
        marks.push(UNCHECKED);
    }
    each_once(marks)
}

/// Each dangerous command pattern, after its mark.
pub fn patterns() -> impl Iterator<Item = (Mark, CommandPattern<'static>)> {
    let sections = DANGEROUS_COMMANDS.sections();
    sections.flat_map(|section| section.lines().map(move |line| (section.heading, CommandPattern(line))))
}

fn each_once(mut marks: Vec<Mark>) -> Vec<Mark> {
    let mut seen = BTreeSet::new();
    marks.retain(|mark| seen.insert(*mark));
    marks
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
