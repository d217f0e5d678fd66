//! Fills in `${NAME}` from `.env` files and the environment, and remembers where each value came from.

use serde_json::Value;

use crate::dotenv::DotEnv;
use crate::{Environment, Location, Problem};

/// How deep `${A}` in a `.env` may refer to further variables, and how many one channel may use in all.
const MAX_DEPTH: u8 = 3;
const MAX_VARIABLES: usize = 32;

/// A variable that went into a destination.
#[derive(Clone, PartialEq)]
pub struct Variable {
    pub name: String,
    /// The setting that it fills.
    pub key: String,
    pub location: Location,
    pub(crate) value: String,
}

/// One place where variables are set.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    File(&'a DotEnv),
    Environment(&'a Environment),
}

impl Source<'_> {
    /// A line that cannot be read counts too, so that it gets its message.
    pub fn sets(self, name: &str) -> bool {
        match self {
            Self::File(file) => !matches!(file.get(name), Ok(None)),
            Self::Environment(env) => env.has(name),
        }
    }

    pub fn location(self) -> Location {
        match self {
            Self::File(file) => file.location(),
            Self::Environment(_) => Location::Environment,
        }
    }
}

/// Where one config looks `${NAME}` up: in its `.env` files, the last one first, and then in the environment.
#[derive(Clone, Copy)]
pub(crate) struct Variables<'a> {
    pub files: &'a [DotEnv],
    pub env: &'a Environment,
    /// Files that this config may not read, but in which the user may have put a variable for it.
    pub unread_files: &'a [DotEnv],
}

/// The setting being filled in, and the variables used so far.
pub(crate) struct Filling<'a> {
    pub key: &'a str,
    pub location: Location,
    pub used: &'a mut Vec<Variable>,
}

impl<'a> Variables<'a> {
    /// In the order in which they are asked.
    pub fn sources(self) -> impl Iterator<Item = Source<'a>> {
        self.files.iter().rev().map(Source::File).chain([Source::Environment(self.env)])
    }

    /// The value of a name that `source` sets.
    pub fn read(self, source: Source, name: &str, filling: &mut Filling) -> Result<Option<String>, Problem> {
        self.read_at(source, name, 0, filling)
    }

    fn read_at(
        self,
        source: Source,
        name: &str,
        depth: u8,
        filling: &mut Filling,
    ) -> Result<Option<String>, Problem> {
        let (value, location) = match source {
            Source::File(file) => match file.get(name)? {
                Some(found) if found.refers => (self.fill(&found.value, depth + 1, filling)?, found.location),
                Some(found) => (found.value, found.location),
                None => return Ok(None),
            },
            Source::Environment(env) => match env.var(name) {
                Some(value) => (value, Location::Environment),
                None => return Ok(None),
            },
        };
        filling.used.push(Variable {
            name: name.into(),
            key: filling.key.into(),
            location,
            value: value.clone(),
        });
        Ok(Some(value))
    }

    fn look_up(self, name: &str, depth: u8, filling: &mut Filling) -> Result<String, Problem> {
        for source in self.sources() {
            // `A=${A}` in a file means the environment's.
            let is_too_deep = depth >= MAX_DEPTH && matches!(source, Source::File(_));
            if !is_too_deep && let Some(value) = self.read_at(source, name, depth, filling)? {
                return Ok(value);
            }
        }
        let cure = match self.files.last() {
            Some(file) => format!("Set it in {} or in the environment", file.location()),
            None => "Set it in the environment".into(),
        };
        Err(Problem::new(filling.location.clone(), format!("{name} is not set"), cure))
    }

    fn fill(self, text: &str, depth: u8, filling: &mut Filling) -> Result<String, Problem> {
        let is_name =
            |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            let location = filling.location.clone();
            let Some((name, after)) = after.split_once('}').filter(|(name, _)| is_name(name.trim())) else {
                return Err(Problem::new(
                    location,
                    "a `${` has no plain name and `}` after it",
                    "Write ${NAME}",
                ));
            };
            if filling.used.len() >= MAX_VARIABLES {
                return Err(Problem::new(
                    location,
                    "it has more than the limit of 32 variables",
                    "Use fewer",
                ));
            }
            filled.push_str(before);
            filled.push_str(&self.look_up(name.trim(), depth, filling)?);
            rest = after;
        }
        Ok(filled + rest)
    }

    pub fn fill_value(self, value: &mut Value, filling: &mut Filling) -> Result<(), Problem> {
        match value {
            Value::String(text) if text.contains("${") => *text = self.fill(text, 0, filling)?,
            Value::Array(items) => {
                for item in items {
                    self.fill_value(item, filling)?;
                }
            }
            Value::Object(entries) => {
                for item in entries.values_mut() {
                    self.fill_value(item, filling)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
