//! A TOML file as tables that can be read one by one, so that one mistake costs only its own table.

use std::cell::OnceCell;
use std::path::Path;

use hookhail_channels::Invalid;
use serde_json::{Map, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Location, Problem};

/// Keys whose value is one of a few fixed words, in which letter case means nothing.
const KEYWORD_KEYS: &[&str] = &["type", "content", "urgency", "sessions", "preset", "sequence"];
/// The keys of a channel's table that are no part of its destination.
pub(crate) const SWITCHES: [&str; 3] = ["enabled", "shared", "content"];

pub(crate) struct Document<'a> {
    path: &'a Path,
    text: &'a str,
    line_ends: OnceCell<Vec<usize>>,
}

/// A table's settings, and the line of each.
#[derive(Clone)]
pub(crate) struct Table {
    pub settings: Map<String, Value>,
    pub location: Location,
    lines: Vec<(String, usize)>,
}

impl Table {
    pub fn locate(&self, key: &str) -> Location {
        match (&self.location, self.lines.iter().find(|(name, _)| name == key)) {
            (Location::File { path, .. }, Some((_, line))) => Location::at(path, *line),
            _ => self.location.clone(),
        }
    }

    /// For a channel's table: whether it only switches a channel that is defined elsewhere.
    pub fn is_switch(&self) -> bool {
        !self.settings.is_empty() && self.settings.keys().all(|key| SWITCHES.contains(&key.as_str()))
    }

    /// The same, or so it seems but for a misspelt key.
    pub fn may_be_switch(&self) -> bool {
        self.is_switch() || (!self.settings.is_empty() && self.settings.values().all(Value::is_boolean))
    }

    pub fn problem(&self, within: &str, invalid: &Invalid) -> Problem {
        Problem::invalid(self.locate(&invalid.key), within, invalid)
    }
}

impl<'a> Document<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        Self { path, text, line_ends: OnceCell::new() }
    }

    pub fn parse(&self) -> Result<DeTable<'a>, Problem> {
        // Only `message` is safe to show: the error's `Display` quotes the line.
        DeTable::parse(self.text).map(Spanned::into_inner).map_err(|error| {
            let start = error.span().unwrap_or_default().start;
            let line = self.text.split('\n').nth(self.line(start) - 1).unwrap_or_default();
            let cure = if line.contains(['“', '”', '‘', '’']) {
                "Use straight quotes"
            } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
                "Replace the no-break space on that line"
            } else {
                "Correct it: until then the whole file is skipped"
            };
            Problem::new(self.locate(start), format!("this is not valid TOML: {}", error.message()), cure)
        })
    }

    fn line(&self, offset: usize) -> usize {
        let ends = self.line_ends.get_or_init(|| self.text.match_indices('\n').map(|(at, _)| at).collect());
        ends.partition_point(|end| *end < offset) + 1
    }

    pub fn locate(&self, offset: usize) -> Location {
        Location::at(self.path, self.line(offset))
    }

    pub fn table(&self, name: &str, value: &Spanned<DeValue>) -> Result<Table, Problem> {
        let location = self.locate(value.span().start);
        let Some(entries) = value.get_ref().as_table() else {
            return Err(Problem::invalid(location, "", &Invalid::new(name, "must be a table")));
        };
        let mut table = Table { settings: Map::new(), location, lines: Vec::new() };
        for (written, value) in entries {
            let (key, line) = (tidy_key(written.get_ref()), self.line(written.span().start));
            if table.settings.insert(key.clone(), setting(&key, value.get_ref())).is_some() {
                return Err(self.set_twice(&key, written.span().start));
            }
            table.lines.push((key, line));
        }
        Ok(table)
    }

    /// The tables of `[[name]]`, or the one of `[name]`.
    pub fn tables(&self, name: &str, value: &Spanned<DeValue>) -> Vec<Result<Table, Problem>> {
        match value.get_ref().as_array() {
            Some(items) => items.iter().map(|item| self.table(name, item)).collect(),
            None => vec![self.table(name, value)],
        }
    }

    pub fn set_twice(&self, key: &str, offset: usize) -> Problem {
        Problem::invalid(self.locate(offset), "", &Invalid::new(key, "is set twice, in different spellings"))
    }
}

pub(crate) fn tidy_key(key: &str) -> String {
    key.trim().to_lowercase().replace(['-', ' '], "_")
}

pub(crate) fn setting(key: &str, value: &DeValue) -> Value {
    match value {
        DeValue::String(word) if KEYWORD_KEYS.contains(&key) => word.trim().to_lowercase().into(),
        value => to_json(value),
    }
}

fn to_json(value: &DeValue) -> Value {
    match value {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .map_or_else(|_| number.as_str().into(), Value::from),
        DeValue::Float(number) => number.as_str().parse::<f64>().map_or(Value::Null, Value::from),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Datetime(time) => time.to_string().into(),
        DeValue::Array(items) => items.iter().map(|item| to_json(item.get_ref())).collect(),
        DeValue::Table(entries) => {
            entries.iter().map(|(key, value)| (key.get_ref().to_string(), to_json(value.get_ref()))).collect()
        }
    }
}
