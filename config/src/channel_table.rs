//! One `[channels.NAME]` table: its switches, and the destination that the rest of it defines.

use hookhail_channels::Invalid;
use serde::Deserialize;

use crate::document::Table;
use crate::variables::Variables;
use crate::{Config, Content, Defined, Location, Problem, Scope, definition};

pub(crate) struct ChannelTable {
    pub name: String,
    /// Its config's place in `Config::layers`.
    pub layer: usize,
    pub location: Location,
    /// `None` if the table has only switches, or is turned off.
    pub definition: Option<Result<Defined, Problem>>,
    /// It has no keys but its switches, which may be misspelt.
    pub is_switch: bool,
    pub disables: bool,
    pub shared: Option<bool>,
    pub content: Option<Content>,
}

impl ChannelTable {
    /// Mistakes that leave the channel usable go to `problems`.
    pub fn read(
        name: &str,
        table: &Result<Table, Problem>,
        config: &Config,
        layer: usize,
        variables: Variables,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let table = match table {
            Ok(table) => table,
            Err(problem) => {
                return Self {
                    name: name.into(),
                    layer,
                    location: problem.location.clone(),
                    definition: Some(Err(problem.clone())),
                    is_switch: false,
                    disables: false,
                    shared: None,
                    content: None,
                };
            }
        };
        // A switch that cannot be read takes the value with which nothing leaks.
        let mut switch = |key: &str, safe_value: bool| {
            let value = table.settings.get(key)?;
            if !value.is_boolean() {
                let invalid = Invalid::new(key, "must be true or false, without quotes");
                problems.push(table.problem(&format!("channel `{name}`: "), &invalid));
            }
            Some(value.as_bool().unwrap_or(safe_value))
        };
        let disables = switch("enabled", false) == Some(false);
        let shared = switch("shared", true);
        let content = read_content(name, table, config.layers[layer].scope, problems);
        let mut definition = None;
        if !disables && !table.is_switch() {
            let defined = definition::from_table(name, table, variables, config, problems);
            definition = Some(defined.and_then(|defined| within_rights(defined, config.layers[layer].scope)));
        }
        let location = table.location.clone();
        Self {
            name: name.into(),
            layer,
            location,
            definition,
            is_switch: table.may_be_switch(),
            disables,
            shared,
            content,
        }
    }

    pub fn defined(&self) -> Option<&Defined> {
        self.definition.as_ref()?.as_ref().ok()
    }
}

/// A value that cannot be read may have been meant as "none".
fn read_content(name: &str, table: &Table, scope: Scope, problems: &mut Vec<Problem>) -> Option<Content> {
    match Content::deserialize(table.settings.get("content")?) {
        Ok(Content::Full) if scope != Scope::User => {
            let action = format!("set `content = \"full\"` on channel `{name}`");
            problems.push(only_for_user(table.locate("content"), &action));
            None
        }
        Ok(content) => Some(content),
        Err(_) => {
            let invalid = Invalid::new("content", "must be \"full\", \"summary\" or \"none\"");
            problems.push(table.problem(&format!("channel `{name}`: "), &invalid));
            Some(Content::None)
        }
    }
}

fn within_rights(defined: Defined, scope: Scope) -> Result<Defined, Problem> {
    let Defined { name, connection, location, .. } = &defined;
    if scope != Scope::User && connection.spec.user_only {
        let action = format!("define `{name}`, a channel of type {}", connection.spec.kind);
        Err(only_for_user(location.clone(), &action))
    } else if scope != Scope::User && connection.listener().is_some() {
        Err(only_for_user(location.clone(), &format!("set `answer` or `reply` on channel `{name}`")))
    } else {
        Ok(defined)
    }
}

pub(crate) fn only_for_user(location: Location, action: &str) -> Problem {
    Problem::new(location, format!("a project's file may not {action}"), "Move it to your own config.toml")
}
