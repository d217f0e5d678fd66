//! Finds the parts of a request that destroy work. It catches accidents, and is no sandbox.

mod command;
mod script;
mod sql;
mod syntax;
mod writes;

use std::collections::BTreeSet;

pub use command::{Command, is_assignment};
use hookhail_config::data::{DANGEROUS_COMMANDS, PROGRAMS};
use hookhail_config::{CommandPattern, Glance};
pub use script::{Script, Shell};
pub use writes::{Written, may_write};

use crate::claude::Tool;

/// The mark of a command that may be dangerous and is past the parser's limits.
pub const UNCHECKED: &str = "too complex to check";

/// What is dangerous in this call, in a few words each, such as "forced push".
pub fn marks(tool: &Tool) -> Vec<String> {
    let marks = Shell::of(tool).map(|shell| marks_in(&shell));
    marks.unwrap_or_default().into_iter().map(String::from).collect()
}

pub fn marks_in(shell: &Shell) -> Vec<&'static str> {
    let glance = &shell.glance;
    let suspects: Vec<_> = patterns().filter(|(_, pattern)| pattern.may_match(glance)).collect();
    let may_run_download =
        mentions(glance, "downloaders") && (mentions(glance, "shells") || mentions(glance, "interpreters"));
    let may_run_sql = mentions(glance, "sql clients");
    let may_write_device = glance.text().split("/dev/").skip(1).any(holds_data);
    if suspects.is_empty() && !may_run_download && !may_run_sql && !may_write_device {
        return Vec::new();
    }
    let script = shell.script();
    let mut marks = Vec::new();
    for command in &script.commands {
        marks.extend(suspects.iter().filter(|(_, pattern)| command.fits(*pattern)).map(|(mark, _)| *mark));
        if may_write_device && command.written().iter().any(is_device) {
            marks.push("write to a device");
        }
    }
    if may_run_sql {
        marks.extend(sql::marks(script));
    }
    if may_run_download && runs_download(script) {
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

/// Whether a program of this kind may be in the text.
fn mentions(glance: &Glance, kind: &str) -> bool {
    PROGRAMS.section(kind).words().any(|program| glance.has_program(program))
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
