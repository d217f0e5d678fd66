//! A `.env` file, which usually belongs to another program as well.
//!
//! dotenvy is given one line at a time: it would let a stray quote swallow the rest of the file.
//! Its errors hold the line's text, so they are never kept.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{Location, Problem, read_text};

/// Stands in for `$` while dotenvy parses, which would otherwise turn `pa$word` into `pa`.
const DOLLAR: char = '\u{E000}';
const MAX_USED_LINE_BYTES: usize = 8 * 1024;

/// A line that sets something, not yet parsed.
struct Line {
    number: usize,
    name: String,
    text: String,
}

#[derive(Default)]
pub(crate) struct DotEnv {
    path: PathBuf,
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
        for (text, number) in text.lines().flat_map(|line| line.split('\r')).map(str::trim).zip(1..) {
            if let Some(name) = name_set_by(text) {
                let line = Line { number, name: name.into(), text: text.into() };
                file.overridden.extend(file.lines.insert(name.to_ascii_uppercase(), line));
            }
        }
        file
    }

    pub fn location(&self) -> Location {
        Location::File { path: self.path.clone(), line: None }
    }

    /// An empty value counts as not set.
    pub fn get(&self, name: &str) -> Result<Option<Found>, Problem> {
        let Some(line) = self.lines.get(&name.to_ascii_uppercase()) else { return Ok(None) };
        let location = Location::at(&self.path, line.number);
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
            parse(&line.text).ok_or_else(|| refuse("cannot be read, often for a space or a stray quote"))?;
        if value.split(DOLLAR).skip(1).any(|rest| !rest.starts_with('{')) {
            return Err(refuse("has a `$`, which may be text or a variable"));
        }
        let found =
            Found { refers: value.contains(DOLLAR), value: value.trim().replace(DOLLAR, "$"), location };
        Ok(Some(found).filter(|found| !found.value.is_empty()))
    }

    /// The values under names for which `wanted` holds, as well as they can be read.
    pub fn values(&self, wanted: fn(&str) -> bool) -> impl Iterator<Item = String> {
        self.lines.values().chain(&self.overridden).filter(move |line| wanted(&line.name)).filter_map(
            |line| {
                let as_written =
                    || Some(line.text.split_once('=')?.1.trim().trim_matches(['"', '\'']).to_owned());
                parse(&line.text).map(|value| value.replace(DOLLAR, "$")).or_else(as_written)
            },
        )
    }
}

/// Looser than dotenvy, so that `NAME: value` and `set NAME=value` get a message.
fn name_set_by(line: &str) -> Option<&str> {
    let line = Some(line.strip_prefix("$env:").unwrap_or(line)).filter(|line| !line.starts_with('#'))?;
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
