//! The marks of one-liners in Python, JavaScript, Ruby and Perl, and of databases' consoles.

use std::cell::OnceCell;

use hookhail_config::data::DANGEROUS_CODE;

use super::Mark;
use super::deletes::{MANY_FILES, RECURSIVE};
use super::disposable::{Disposable, is_leftover};
use crate::policy::shell::code::{Code, Invocation, name_of};
use crate::policy::shell::{Command, Source};

/// The headings of `dangerous-code.txt` that are no marks.
const OTHER_HEADINGS: [&str; 3] = ["listings", "shell calls", "sql calls"];

fn all_marks() -> impl Iterator<Item = Mark> {
    DANGEROUS_CODE
        .sections()
        .map(|section| section.heading)
        .filter(|heading| !OTHER_HEADINGS.contains(heading))
}

pub(super) fn may_have_marks(source: &Source) -> bool {
    let mut patterns = all_marks().flat_map(|mark| DANGEROUS_CODE.section(mark).lines());
    patterns.any(|pattern| source.prefilter.may_have_program(name_of(pattern)))
}

/// `runner` is the command that runs the code, if a command does.
pub(super) fn marks(code: &Code, runner: Option<&Command>, disposable: &Disposable) -> Vec<Mark> {
    let is_disposable = |path: &str| runner.is_some_and(|runner| disposable.holds(path, runner));
    // A folder that is given by a variable is most often one that the code has made or found by name.
    let on_leftovers = OnceCell::new();
    let works_on_leftovers = || {
        *on_leftovers.get_or_init(|| {
            code.has_temporary_folder()
                || code.strings().any(|text| is_leftover(text.trim_start_matches("**/")))
        })
    };
    let is_harmless = |mark: Mark, call: &Invocation| match mark {
        RECURSIVE => match call.strings.first() {
            Some(path)
                if call.outline.split('"').next().is_some_and(|start| start.matches('(').count() <= 1) =>
            {
                is_disposable(path)
            }
            _ => works_on_leftovers(),
        },
        MANY_FILES => {
            let listings = code.calls("listings");
            let lists_disposable =
                |listing: &Invocation| listing.strings.first().is_some_and(|path| is_disposable(path));
            listings.iter().all(lists_disposable) || works_on_leftovers()
        }
        // `User.where(…).delete_all` has a condition, and a file can be truncated too.
        _ => {
            call.receiver.contains("where(")
                || (call.outline.starts_with("truncate") && !call.receiver.contains("::"))
        }
    };
    let is_earned = |mark: &Mark| {
        let calls = code.calls(mark);
        // This mark depends on the code as a whole, so one call is enough to ask.
        let asked = if *mark == MANY_FILES { 1 } else { calls.len() };
        calls.iter().take(asked).any(|call| !is_harmless(mark, call))
    };
    all_marks().filter(is_earned).collect()
}

/// The first call that may earn this mark, about as it was written.
pub(super) fn marked_line(code: &Code, mark: Mark) -> String {
    let Some(call) = code.calls(mark).into_iter().next() else { return String::new() };
    let mut line = String::new();
    let mut strings = call.strings.iter();
    for piece in call.outline.split_inclusive(r#""""#) {
        match (piece.strip_suffix('"'), strings.next()) {
            (Some(start), Some(string)) => line.extend([start, string, "\""]),
            _ => line.push_str(piece),
        }
    }
    line
}
