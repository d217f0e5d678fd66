//! Turns one channel's table, or its well-known variables, into a checked destination.

use hookhail_channels::text::{hide, one_line};
use hookhail_channels::{Connection, Destination, Invalid, Spec};
use serde_json::{Map, Value};

use crate::document::Table;
use crate::dotenv::DotEnv;
use crate::mask::is_secret_name;
use crate::{Environment, Location, Problem, fingerprint};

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
    value: String,
}

/// A channel whose settings are complete and valid.
pub struct Defined {
    pub name: String,
    pub destination: Destination,
    pub connection: Connection,
    pub location: Location,
    pub variables: Vec<Variable>,
    /// Made of well-known names whose values stand as they are, so that no other secret is in it.
    pub is_literal: bool,
}

impl Defined {
    /// Names the destination in approvals and in the state, without its secrets.
    pub fn id(&self) -> String {
        let mut settings = self.destination.settings.clone();
        settings.sort_all_objects();
        fingerprint(&format!("{}\n{settings}", self.destination.kind))
    }

    /// Its host, program or path. A cloned file can put a secret variable into a host name.
    pub fn address(&self) -> String {
        let secret = self.variables.iter().filter(|var| is_secret_name(&var.name));
        let values: Vec<_> = secret.flat_map(|var| [var.value.clone(), var.value.to_lowercase()]).collect();
        // A URL's host ends at the first slash.
        let starts =
            values.iter().filter_map(|value| value.split('/').next()).filter(|start| start.len() >= 8);
        one_line(&hide(&self.connection.address(), starts))
    }

    /// Where to change it: `SLACK_WEBHOOK_URL in /home/dev/shop/.env:3`.
    pub fn source(&self) -> String {
        let mut variables: Vec<_> =
            self.variables.iter().map(|var| format!("{} in {}", var.name, var.location)).collect();
        variables.dedup();
        if variables.is_empty() { self.location.to_string() } else { variables.join(", ") }
    }
}

/// Where `${NAME}` is looked up.
#[derive(Clone, Copy)]
pub(crate) struct Variables<'a> {
    pub file: &'a DotEnv,
    pub env: &'a Environment,
}

/// The setting being filled in, and the variables used so far.
struct Filling<'a> {
    key: &'a str,
    location: Location,
    used: &'a mut Vec<Variable>,
}

impl Variables<'_> {
    fn look_up(self, name: &str, depth: u8, filling: &mut Filling) -> Result<Option<String>, Problem> {
        let found = if depth < MAX_DEPTH { self.file.get(name)? } else { None };
        let (value, location) = match (found, self.env.var(name)) {
            (Some(found), _) if found.refers => {
                (self.fill(&found.value, depth + 1, filling)?, found.location)
            }
            (Some(found), _) => (found.value, found.location),
            (None, Some(value)) => (value, Location::Environment),
            (None, None) => return Ok(None),
        };
        filling.used.push(Variable {
            name: name.into(),
            key: filling.key.into(),
            location,
            value: value.clone(),
        });
        Ok(Some(value))
    }

    fn fill(self, text: &str, depth: u8, filling: &mut Filling) -> Result<String, Problem> {
        let (mut filled, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once("${") {
            let location = filling.location.clone();
            let is_name = |name: &str| name.trim().bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
            let Some((name, after)) = after.split_once('}').filter(|(name, _)| is_name(name)) else {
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
            let name = name.trim();
            let value =
                self.look_up(name, depth, filling)?.filter(|_| !name.is_empty()).ok_or_else(|| {
                    let cure = format!("Set it in {} or in the environment", self.file.location());
                    Problem::new(location, format!("{name} is not set"), cure)
                })?;
            filled = filled + before + &value;
            rest = after;
        }
        Ok(filled + rest)
    }

    fn fill_value(self, value: &mut Value, filling: &mut Filling) -> Result<(), Problem> {
        match value {
            Value::String(text) if text.contains("${") => *text = self.fill(text, 0, filling)?,
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.fill_value(item, filling))?,
            Value::Object(entries) => {
                entries.values_mut().try_for_each(|item| self.fill_value(item, filling))?
            }
            _ => {}
        }
        Ok(())
    }
}

pub(crate) fn from_table(name: &str, table: &Table, variables: Variables) -> Result<Defined, Problem> {
    let within = format!("channel `{name}`: ");
    let mut settings = table.settings.clone();
    settings.shift_remove("enabled");
    let kind = match settings.shift_remove("type") {
        Some(Value::String(kind)) => kind.replace('_', "-"),
        None if hookhail_channels::spec(name).is_some() => name.into(),
        _ => {
            return Err(table.problem(&within, &Invalid::new("type", "is missing, such as type = \"slack\"")));
        }
    };
    let mut used = Vec::new();
    for (key, value) in &mut settings {
        let filling = &mut Filling { key, location: table.locate(key), used: &mut used };
        let filled = variables.fill_value(value, filling);
        filled.map_err(|problem| Problem { cause: format!("{within}{}", problem.cause), ..problem })?;
    }
    open(name, kind, settings, table.location.clone(), used).map_err(|(invalid, variable)| match variable {
        Some(variable) => blame(&variable, &within, &invalid),
        None => table.problem(&within, &invalid),
    })
}

/// The channel that `spec`'s well-known names make, from `file` alone or else from the environment alone.
pub(crate) fn from_names(
    spec: &Spec,
    file: Option<&DotEnv>,
    env: &Environment,
) -> Option<Result<Defined, Problem>> {
    let no_file = DotEnv::default();
    let variables = Variables { file: file.unwrap_or(&no_file), env };
    let is_set = |name| file.map_or_else(|| env.has(name), |file| !matches!(file.get(name), Ok(None)));
    if !is_set(spec.env.first()?.name) {
        return None;
    }
    let location = file.map_or(Location::Environment, DotEnv::location);
    let (mut settings, mut used) = (Map::new(), Vec::new());
    for known in spec.env.iter().filter(|known| is_set(known.name)) {
        let filling = &mut Filling { key: known.key, location: location.clone(), used: &mut used };
        match variables.look_up(known.name, 0, filling) {
            Ok(value) => settings.insert(known.key.into(), value.into()),
            Err(problem) => return Some(Err(problem)),
        };
    }
    let is_literal = used.len() == settings.len();
    let within = format!("channel `{}`: ", spec.kind);
    Some(match open(spec.kind, spec.kind.into(), settings, location.clone(), used) {
        Ok(defined) => Ok(Defined { is_literal, ..defined }),
        Err((invalid, Some(variable))) => Err(blame(&variable, &within, &invalid)),
        Err((invalid, None)) => Err(Problem::invalid(location, &within, &invalid)),
    })
}

pub(crate) fn built_in(kind: &str, settings: Map<String, Value>) -> Option<Defined> {
    open(kind, kind.into(), settings, Location::BuiltIn, Vec::new()).ok()
}

/// What is wrong, and the variable that filled that setting, if one did.
type Refused = (Box<Invalid>, Option<Box<Variable>>);

fn open(
    name: &str,
    kind: String,
    settings: Map<String, Value>,
    location: Location,
    variables: Vec<Variable>,
) -> Result<Defined, Refused> {
    let destination = Destination { kind, settings: settings.into() };
    match destination.open() {
        Ok(connection) => {
            Ok(Defined { name: name.into(), destination, connection, location, variables, is_literal: false })
        }
        Err(invalid) => {
            let variable =
                variables.into_iter().rfind(|var| var.key == invalid.key && invalid.unknown.is_none());
            Err((Box::new(invalid), variable.map(Box::new)))
        }
    }
}

fn blame(variable: &Variable, within: &str, invalid: &Invalid) -> Problem {
    Problem::new(
        variable.location.clone(),
        format!("{within}{} {}", variable.name, invalid.reason),
        "Correct it",
    )
}
