//! Output for people: aligned and coloured on a terminal, plain in a pipe or with NO_COLOR.

use std::io::{IsTerminal, Write};

use console::{Alignment, Term, measure_text_width, pad_str, style, truncate_str};
use hookhail_channels::text::printable;

use crate::model::Outcome;

/// A line on stdout. A reader that has gone away, such as `head`, is no error.
pub fn say(line: impl AsRef<str>) {
    let _ = writeln!(std::io::stdout(), "{}", line.as_ref());
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    say(serde_json::to_string_pretty(value)?);
    Ok(())
}

pub fn error(text: &str) {
    let _ =
        writeln!(std::io::stderr(), "{} {}", style("hookhail:").for_stderr().red().bold(), printable(text));
}

pub fn good(text: &str) -> String {
    style(text).green().to_string()
}

pub fn bad(text: &str) -> String {
    style(text).red().to_string()
}

pub fn notable(text: &str) -> String {
    style(text).yellow().to_string()
}

pub fn faint(text: &str) -> String {
    style(text).dim().to_string()
}

pub fn strong(text: &str) -> String {
    style(text).bold().to_string()
}

pub fn outcome(outcome: Outcome) -> String {
    let word = outcome.word();
    match outcome {
        _ if outcome.is_failure() => bad(&word),
        Outcome::Delivered | Outcome::Written | Outcome::Answered => good(&word),
        Outcome::Queued | Outcome::Held => notable(&word),
        _ => faint(&word),
    }
}

/// `1 rule`, `3 rules`
pub fn counting(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Rows as lines, with each column as wide as its widest cell on screen.
pub fn columns(rows: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| measure_text_width(cell)).max()
    };
    let widths: Vec<_> = (0..).map_while(width).collect();
    let lines = rows.iter().map(|row| {
        let cells = row.iter().zip(&widths).filter(|(_, width)| **width > 0);
        let cells: Vec<_> = cells.map(|(cell, width)| pad_str(cell, *width, Alignment::Left, None)).collect();
        cells.join("  ").trim_end().to_owned()
    });
    lines.collect()
}

pub fn table(rows: &[Vec<String>]) {
    columns(rows).into_iter().for_each(say);
}

/// Shows `message` on a terminal while `work` waits on the network.
pub fn with_progress<T>(message: &str, work: impl FnOnce() -> T) -> T {
    let terminal = Term::stderr();
    if !terminal.is_term() {
        return work();
    }
    // A line that wraps could not be cleared.
    let room = usize::from(terminal.size().1).saturating_sub(1);
    let _ = terminal.write_str(&truncate_str(&format!("{message}…"), room, "…"));
    let result = work();
    let _ = terminal.clear_line();
    result
}

/// Whether there is a person to ask.
pub fn can_ask() -> bool {
    std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
}

pub fn confirm(question: &str, usual: bool) -> anyhow::Result<bool> {
    Ok(dialoguer::Confirm::new().with_prompt(question).default(usual).interact()?)
}

/// ` at src/file.rs:12`. A panic's own message is never shown, as it can quote an alert or a secret.
pub fn place_of(panic: &std::panic::PanicHookInfo) -> String {
    panic.location().map(|at| format!(" at {}:{}", at.file(), at.line())).unwrap_or_default()
}
