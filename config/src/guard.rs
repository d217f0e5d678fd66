//! A `[[guard]]`: a tool call to refuse.

use hookhail_channels::read_settings;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::document::Table;
use crate::layer::read_on;
use crate::settings::Words;
use crate::{On, Problem};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    /// `PreToolUse:matcher` or `SessionStart`.
    on: Words,
    /// What Claude, or you, are told.
    pub reason: String,
    /// `on`, parsed.
    #[serde(skip)]
    pub entries: Vec<On>,
}

impl Guard {
    /// A preset stands for several guards.
    pub(crate) fn read(table: &Table) -> Result<Vec<Self>, Problem> {
        let guard: Self = read_settings(&Value::Object(table.settings.clone()))
            .map_err(|invalid| table.problem("guard: ", &invalid))?;
        Ok(vec![Self { entries: read_on(&guard.on, table, "guard: ")?, ..guard }])
    }
}
