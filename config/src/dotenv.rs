//! A `.env` file, which usually belongs to another program as well.
//!
//! dotenvy is given one setting at a time: it would let a stray quote swallow the rest of the file.
//! Its errors hold the line's text, so they are never kept.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hookhail_channels::REGISTRY;

use crate::{Location, Problem, read_text};

/// Stands in for `$` while dotenvy parses, which would otherwise turn `pa$word` into `pa`.
const DOLLAR: char = '\u{E000}';
const MAX_USED_LINE_BYTES: usize = 8 * 1024;

/// A line that sets something. A quoted value may add further lines to it.
struct Line {
    number: usize,
    name: String,
    text: String,
    /// It shares its line with another setting, so its value cannot be relied on.
    is_glued: bool,
    value: OnceCell<Option<String>>,
}

impl Line {
    fn new(number: usize, name: &str, text: &str, is_glued: bool) -> Self {
        Self { number, name: name.into(), text: text.into(), is_glued, value: OnceCell::new() }
    }

    /// It is parsed on first use, as most lines are another program's.
    fn value(&self) -> Option<&str> {
        self.value.get_or_init(|| parse(&self.text)).as_deref()
    }
}

#[derive(Default)]
pub(crate) struct DotEnv {
    pub path: PathBuf,
    /// The line in force for each name, in capitals.
    lines: BTreeMap<String, Line>,
    /// Lines that a later one overrides. Their values are secrets all the same.
    overridden: Vec<Line>,
}

pub(crate) struct Found {
    pub value: String,
    pub location: Location,
    /// The value has `${NAME}` in it, still to be filled in.
    pub refers: bool,
}

impl DotEnv {
    /// The last line for a name wins, as in a shell, so `echo NAME=… >> .env` does what it seems to.
    pub fn read(path: &Path, problems: &mut Vec<Problem>) -> Self {
        let text = read_text(path).map_err(|error| problems.push(Problem::unreadable(path, &error)));
        let text = text.ok().flatten().unwrap_or_default();
        let mut file = Self { path: path.into(), ..Self::default() };
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let mut rest = text.as_str();
        let mut number = 1;
        while !rest.is_empty() {
            let (setting, after) = rest.split_at(setting_length(rest));
            file.add(setting.trim(), number, problems);
            number += setting.matches('\n').count();
            rest = after;
        }
        file
    }

    fn add(&mut self, text: &str, number: usize, problems: &mut Vec<Problem>) {
        let Some((at, name)) = glued_name(text) else { return self.set(text, number, false) };
        let (first, second) = text.split_at(at);
        let location = Location::at(&self.path, number + first.matches('\n').count());
        problems.push(Problem::new(
            location,
            format!(
                "{name} is in the middle of a line, as happens when `>>` adds to a file with no last newline"
            ),
            format!("Put a line break before {name}"),
        ));
        self.set(first, number, true);
        // Without its first name a channel does not exist. Without a later one, such as the server,
        // it would send somewhere else, so that name must stay in force as an error.
        if REGISTRY.iter().any(|spec| spec.env.first().is_some_and(|first| first.name == name)) {
            self.overridden.push(Line::new(number, name, second, true));
        } else {
            self.set(second, number, true);
        }
    }

    fn set(&mut self, text: &str, number: usize, is_glued: bool) {
        let text = without_trailing_export(text);
        if let Some(name) = name_set_by(text) {
            let line = Line::new(number, name, text, is_glued);
            self.overridden.extend(self.lines.insert(name.to_ascii_uppercase(), line));
        }
    }

    pub fn location(&self) -> Location {
        Location::File { path: self.path.clone(), line: None }
    }

    /// An empty value counts as not set.
    pub fn get(&self, name: &str) -> Result<Option<Found>, Problem> {
        let Some(line) = self.lines.get(&name.to_ascii_uppercase()) else { return Ok(None) };
        let location = Location::at(&self.path, line.number);
        if line.is_glued {
            let cause = format!("{name} is not used, as it shares its line with other text");
            return Err(Problem::new(location, cause, "Give each setting its own line"));
        }
        if line.text.len() > MAX_USED_LINE_BYTES {
            return Err(Problem::new(
                location,
                format!("{name} is longer than the limit of 8 KiB"),
                "Shorten it",
            ));
        }
        let refuse = |cause: &str| {
            Problem::new(location.clone(), format!("{name} {cause}"), format!("Write it as {name}='value'"))
        };
        let value =
            line.value().ok_or_else(|| refuse("cannot be read, often for a space or a stray quote"))?;
        if value.split(DOLLAR).skip(1).any(|rest| !rest.starts_with('{')) {
            return Err(refuse("has a `$`, which may be text or a variable"));
        }
        let found =
            Found { refers: value.contains(DOLLAR), value: value.trim().replace(DOLLAR, "$"), location };
        Ok(Some(found).filter(|found| !found.value.is_empty()))
    }

    /// Every name and value in the file, as well as they can be read.
    pub fn values(&self) -> impl Iterator<Item = (&str, String)> {
        self.lines.values().chain(&self.overridden).filter_map(|line| {
            let as_written = line.text.split_once(['=', ':'])?.1.trim();
            // Most values have nothing to parse, and the hook has no time to spare.
            let is_plain = !as_written.contains(['"', '\'', '\\', ' ', '\t', '#']);
            let parsed = if is_plain { None } else { line.value() };
            let value = match parsed {
                Some(value) => value.replace(DOLLAR, "$"),
                None => as_written.trim_matches(['"', '\'']).to_owned(),
            };
            Some((line.name.as_str(), value))
        })
    }
}

/// The length of the first line of `text` with its line break, or of all the lines of a quoted value.
fn setting_length(text: &str) -> usize {
    let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |length| from + length + 1);
    let first_line = line_end(0);
    let Some(closed) = end_of_quoted_value(text, first_line).filter(|&end| end > first_line) else {
        return first_line;
    };
    // If more text follows the quote, it belongs to a later setting, and the first was a stray one.
    let after = text[closed..line_end(closed)].trim();
    let is_glued = known_names().any(|name| after.trim_start_matches("export ").starts_with(name));
    if after.is_empty() || after.starts_with(['#', ';']) || is_glued { line_end(closed) } else { first_line }
}

/// If the first `line_length` bytes of `text` start a quoted value, the place after its closing quote.
fn end_of_quoted_value(text: &str, line_length: usize) -> Option<usize> {
    let (name, value) = text[..line_length].split_once('=').filter(|(name, _)| !name.contains('#'))?;
    let opening = name.len() + 1 + value.len() - value.trim_start().len();
    let quote = value.trim_start().bytes().next().filter(|byte| matches!(byte, b'"' | b'\''))?;
    let mut bytes = text.bytes().enumerate().skip(opening + 1);
    while let Some((at, byte)) = bytes.next() {
        if byte == quote {
            return Some(at + 1);
        }
        if byte == b'\\' && quote == b'"' {
            bytes.next();
        }
    }
    None
}

fn known_names() -> impl Iterator<Item = &'static str> {
    REGISTRY.iter().flat_map(|spec| spec.env).map(|known| known.name)
}

/// The first well-known name that is set in the middle of `text`, and where it starts.
fn glued_name(text: &str) -> Option<(usize, &'static str)> {
    // A name within another variable's quotes is a part of that value.
    let start = end_of_quoted_value(text, text.len()).unwrap_or(0);
    let first_equals = text.find('=')?;
    let comment = if text.starts_with('#') { Some(0) } else { text[start..].find(" #").map(|at| start + at) };
    for (length, _) in text[start..].match_indices('=') {
        let with_name = &text[..start + length];
        let Some(name) = known_names().find(|name| with_name.ends_with(name)) else { continue };
        let at = with_name.len() - name.len();
        let before = text[..at].strip_suffix("export ").unwrap_or(&text[..at]);
        let is_glued = if comment.is_some_and(|comment| comment < at) {
            // A comment that means to mention the name sets it apart.
            let unquoted = before.strip_suffix(['"', '\'', '`', '(']).unwrap_or(before);
            !unquoted.ends_with([' ', '\t', '#'])
        } else {
            first_equals < at
        };
        if is_glued && !before.ends_with('_') {
            return Some((at, name));
        }
    }
    None
}

/// Whether `text` is `export NAME`, with which a shell passes on a value that is already set.
fn is_bare_export(text: &str) -> bool {
    let mut words = text.split_whitespace().take_while(|word| !word.starts_with('#'));
    let is_name = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    words.next() == Some("export") && words.all(is_name)
}

/// `NAME=value` out of `NAME=value; export NAME`.
fn without_trailing_export(text: &str) -> &str {
    match text.rsplit_once(';') {
        Some((setting, last)) if is_bare_export(last) => setting,
        _ => text,
    }
}

/// Looser than dotenvy, so that `NAME: value` and `set NAME=value` get a message.
fn name_set_by(line: &str) -> Option<&str> {
    if line.starts_with('#') || is_bare_export(line) {
        return None;
    }
    let line = line.strip_prefix("$env:").unwrap_or(line);
    Some(line.split(['=', ':']).next()?.split_whitespace().last()?.trim_matches(['"', '\'']))
}

impl crate::Places {
    /// A value that stands literally in the user's own `.env`.
    pub fn user_variable(&self, name: &str) -> Option<String> {
        let found = DotEnv::read(&self.user_env(), &mut Vec::new()).get(name).ok()??;
        (!found.refers).then_some(found.value)
    }
}

fn parse(line: &str) -> Option<String> {
    let (name, value) = line.split_once('=')?;
    let value = value.trim_start();
    let line = if value.starts_with('\'') {
        format!("{name}={value}")
    } else {
        let pieces: Vec<_> =
            value.split("\\$").map(|piece| piece.replace('$', &DOLLAR.to_string())).collect();
        format!("{name}={}", pieces.join("\\$"))
    };
    Some(dotenvy::from_read_iter(line.as_bytes()).next()?.ok()?.1)
}
