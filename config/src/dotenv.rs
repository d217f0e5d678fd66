//! A `.env` file, which usually belongs to another program as well.
//!
//! dotenvy is given one line at a time: it would let a stray quote swallow the rest of the file.
//! Its errors hold the line's text, so they are never kept.

use std::path::{Path, PathBuf};

use crate::{Location, Problem, read_text};

/// Stands in for `$` while dotenvy parses, which would otherwise turn `pa$word` into `pa`.
const DOLLAR: char = '\u{E000}';

#[derive(Default)]
pub(crate) struct DotEnv {
    path: PathBuf,
    text: String,
}

pub(crate) struct Found {
    pub value: String,
    pub location: Location,
    /// The value has `${NAME}` in it, still to be filled in.
    pub refers: bool,
}

impl DotEnv {
    pub fn read(path: &Path, problems: &mut Vec<Problem>) -> Self {
        let text = read_text(path).map_err(|error| problems.push(Problem::unreadable(path, &error)));
        Self { path: path.into(), text: text.ok().flatten().unwrap_or_default() }
    }

    pub fn location(&self) -> Location {
        Location::File { path: self.path.clone(), line: None }
    }

    /// Each line that sets something: its number, the name, and the line.
    fn assignments(&self) -> impl Iterator<Item = (usize, &str, &str)> {
        let lines = self.text.lines().flat_map(|line| line.split('\r')).map(str::trim).zip(1..);
        lines.filter(|(line, _)| !line.starts_with('#')).filter_map(|(line, number)| {
            // Looser than dotenvy, so that `NAME: value` and `set NAME=value` get a message.
            let line_start = line.strip_prefix("$env:").unwrap_or(line);
            let name = line_start.split(['=', ':']).next()?.split_whitespace().last()?;
            Some((number, name.trim_matches(['"', '\'']), line))
        })
    }

    /// The last line for `name` wins, as in a shell, so `echo NAME=… >> .env` does what it seems to.
    /// An empty value counts as not set.
    pub fn get(&self, name: &str) -> Result<Option<Found>, Problem> {
        let lines = self.assignments().filter(|(_, found, _)| found.eq_ignore_ascii_case(name));
        let Some((number, _, line)) = lines.max_by_key(|(_, found, _)| *found == name) else {
            return Ok(None);
        };
        let location = Location::at(&self.path, number);
        let refuse = |cause: &str| {
            Problem::new(location.clone(), format!("{name} {cause}"), format!("Write it as {name}='value'"))
        };
        let value =
            parse(line).ok_or_else(|| refuse("cannot be read, often for a space or a stray quote"))?;
        if value.split(DOLLAR).skip(1).any(|rest| !rest.starts_with('{')) {
            return Err(refuse("has a `$`, which may be text or a variable"));
        }
        let found =
            Found { refers: value.contains(DOLLAR), value: value.trim().replace(DOLLAR, "$"), location };
        Ok(Some(found).filter(|found| !found.value.is_empty()))
    }

    /// The values under names for which `wanted` holds, as well as they can be read.
    pub fn values(&self, wanted: fn(&str) -> bool) -> impl Iterator<Item = String> {
        self.assignments().filter(move |(_, name, _)| wanted(name)).filter_map(|(.., line)| {
            let as_written = || Some(line.split_once('=')?.1.trim().trim_matches(['"', '\'']).to_owned());
            parse(line).map(|value| value.replace(DOLLAR, "$")).or_else(as_written)
        })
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
