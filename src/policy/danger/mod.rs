//! Finds the parts of a request that destroy work. It catches accidents, and is no sandbox.

mod command;
mod script;
mod sql;
mod syntax;
mod writes;

use std::collections::BTreeSet;

pub use command::{Command, is_assignment};
use hookhail_config::CommandPattern;
use hookhail_config::data::{DANGEROUS_COMMANDS, PROGRAMS};
pub use script::{Script, Shell};
pub use writes::{Written, may_write};

use crate::model::Call;

/// The mark of a command that may be dangerous and is past the parser's limits.
pub const UNCHECKED: &str = "too complex to check";

/// What is dangerous in this call, in a few words each, such as "forced push".
pub fn marks(call: &Call) -> Vec<&'static str> {
    Shell::of(call).map(|shell| marks_in(&shell)).unwrap_or_default()
}

pub fn marks_in(shell: &Shell) -> Vec<&'static str> {
    if may_have_marks(shell) { marks_of(shell.script()) } else { Vec::new() }
}

/// False only if `marks_of` can find no mark in the text.
fn may_have_marks(shell: &Shell) -> bool {
    let prefilter = &shell.prefilter;
    let mentions = |kind| PROGRAMS.section(kind).words().any(|program| prefilter.may_have_program(program));
    patterns().any(|(_, pattern)| pattern.may_match(prefilter))
        || (mentions("downloaders") && (mentions("shells") || mentions("interpreters")))
        || mentions("sql clients")
        || prefilter.may_have_name_after("/dev/", holds_data)
}

/// The marks of a parsed text, in order and each once.
pub fn marks_of(script: &Script) -> Vec<&'static str> {
    let patterns: Vec<_> = patterns().collect();
    let mut marks = Vec::new();
    for command in &script.commands {
        for (mark, pattern) in &patterns {
            if command.fits(*pattern) {
                marks.push(*mark);
            }
        }
        if command.written().iter().any(is_device) {
            marks.push("write to a device");
        }
    }
    marks.extend(sql::marks(script));
    if runs_download(script) {
        marks.push("download piped into a shell");
    }
    let mut seen = BTreeSet::new();
    marks.retain(|mark| seen.insert(*mark));
    if marks.is_empty() && !script.is_whole {
        marks.push(UNCHECKED);
    }
    marks
}

/// Each dangerous command pattern, after its mark.
pub fn patterns() -> impl Iterator<Item = (&'static str, CommandPattern<'static>)> {
    let sections = DANGEROUS_COMMANDS.sections();
    sections.flat_map(|section| section.lines().map(move |line| (section.heading, CommandPattern(line))))
}

fn is_device(written: &Written) -> bool {
    written.path.strip_prefix("/dev/").is_some_and(holds_data)
}

/// For the text that follows `/dev/`.
fn holds_data(device: &str) -> bool {
    let name = device.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    !PROGRAMS.section("harmless devices").has(name)
}

fn runs_download(script: &Script) -> bool {
    let downloads = script.commands.iter().filter(|command| command.is_one_of("downloaders"));
    let streams: BTreeSet<_> = downloads.map(|command| command.stream).collect();
    script.commands.iter().any(|command| streams.contains(&command.stream) && command.runs_its_input())
}
