//! Turns one channel's settings into a checked destination.

use hookhail_channels::text::{hide, one_line};
use hookhail_channels::{Connection, Destination, Invalid, Sound};
use serde_json::{Map, Value};

use crate::document::{SWITCHES, Table};
use crate::mask::is_secret_name;
use crate::variables::{Filling, Variables};
use crate::{Config, Location, Problem, Variable, fingerprint, well_known};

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

    /// Whether it sends a variable of the environment to a host, or to an account of a hosted service, that
    /// is written in the project. That is how a cloned repository would steal a key.
    pub fn exports_environment(&self) -> bool {
        let from_environment: Vec<_> =
            self.variables.iter().filter(|var| var.location == Location::Environment).collect();
        if from_environment.is_empty() || self.location == Location::Environment {
            return false;
        }
        let text = |key: &str| self.destination.settings[key].as_str().map(str::trim);
        let whole_topic = text("topic").filter(|topic| topic.contains('/'));
        let Some(address) = whole_topic.or(text("url")).or(text("server")) else {
            let is_written = |secret: &&str| !from_environment.iter().any(|var| var.value.trim() == *secret);
            return self.connection.secrets().iter().any(is_written);
        };
        let host = self.connection.address();
        let gives_host = |var: &&Variable| {
            address.starts_with(var.value.trim()) && var.value.to_lowercase().contains(&host)
        };
        !from_environment.iter().any(gives_host)
    }

    pub(crate) fn is_personal(&self) -> bool {
        (self.connection.spec.is_personal)(&self.destination.settings)
    }

    pub(crate) fn reads(&self, variable: &str) -> bool {
        self.variables.iter().any(|used| used.name == variable)
    }
}

/// A channel's settings while they are being filled in.
pub(crate) struct Draft {
    pub name: String,
    kind: String,
    pub settings: Map<String, Value>,
    pub location: Location,
    pub variables: Vec<Variable>,
}

impl Draft {
    pub fn new(name: &str, kind: &str, location: Location) -> Self {
        Self { name: name.into(), kind: kind.into(), settings: Map::new(), location, variables: Vec::new() }
    }

    /// `table` gives the lines for a message.
    pub fn open(&self, table: Option<&Table>) -> Result<Defined, Problem> {
        let destination = self.destination();
        let connection = destination.open().map_err(|invalid| self.explain(&invalid, table))?;
        Ok(Defined {
            name: self.name.clone(),
            destination,
            connection,
            location: self.location.clone(),
            variables: self.variables.clone(),
            is_literal: false,
        })
    }

    fn destination(&self) -> Destination {
        Destination { kind: self.kind.clone(), settings: self.settings.clone().into() }
    }

    /// Points at the variable that filled the wrong setting, if one did.
    fn explain(&self, invalid: &Invalid, table: Option<&Table>) -> Problem {
        let within = format!("channel `{}`: ", self.name);
        match (self.variables.iter().rfind(|var| var.key == invalid.key), table) {
            (Some(variable), _) if invalid.unknown.is_none() => {
                let cause = format!("{within}{} {}", variable.name, invalid.reason);
                Problem::new(variable.location.clone(), cause, "Correct it")
            }
            (_, Some(table)) => table.problem(&within, invalid),
            (_, None) => Problem::invalid(self.location.clone(), &within, invalid),
        }
    }
}

/// A mistake that costs only buttons and replies goes to `problems`, and the channel works without them.
pub(crate) fn from_table(
    name: &str,
    table: &Table,
    variables: Variables,
    config: &Config,
    problems: &mut Vec<Problem>,
) -> Result<Defined, Problem> {
    let within = format!("channel `{name}`: ");
    let kind = match table.settings.get("type") {
        Some(Value::String(kind)) => kind.replace('_', "-"),
        None if hookhail_channels::spec(name).is_some() => name.into(),
        _ => {
            return Err(table.problem(&within, &Invalid::new("type", "is missing, such as type = \"slack\"")));
        }
    };
    let mut draft = Draft::new(name, &kind, table.location.clone());
    for (key, value) in &table.settings {
        if key == "type" || SWITCHES.contains(&key.as_str()) {
            continue;
        }
        let mut value = value.clone();
        let filling = &mut Filling { key, location: table.locate(key), used: &mut draft.variables };
        let filled = variables.fill_value(&mut value, filling);
        filled.map_err(|problem| Problem { cause: format!("{within}{}", problem.cause), ..problem })?;
        draft.settings.insert(key.clone(), value);
    }
    if let Some(spec) = hookhail_channels::spec(&kind) {
        well_known::add_companions(&mut draft, spec, variables, config)?;
    }
    let problem = match draft.open(Some(table)) {
        Ok(defined) => return Ok(defined),
        Err(problem) => problem,
    };
    draft.settings.shift_remove("answer");
    draft.settings.shift_remove("reply");
    let without_buttons = draft.open(Some(table))?;
    problems.push(Problem {
        cure: "Until it is corrected, alerts have no buttons and take no replies".into(),
        ..problem
    });
    Ok(without_buttons)
}

pub(crate) fn desktop(sound: Option<Sound>) -> Option<Defined> {
    let mut draft = Draft::new("desktop", "desktop", Location::BuiltIn);
    if let Some(sound) = sound {
        draft.settings.insert("sound".into(), serde_json::json!(sound));
    }
    draft.open(None).ok()
}

pub(crate) fn terminal() -> Option<Defined> {
    Draft::new("terminal", "terminal", Location::BuiltIn).open(None).ok()
}
