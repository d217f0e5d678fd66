//! A route's `title` or `body`: plain text with `{name}` fields. `{{` and `}}` are braces.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::problem::{nearest, quote};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline)]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Field(&'static str),
}

impl Template {
    pub const FIELDS: &[&str] = &[
        "what", "message", "project", "branch", "host", "session", "event", "tool", "duration", "title",
        "body",
    ];

    /// Values go in as they are, and are never read for fields themselves.
    pub fn fill(&self, value: impl Fn(&str) -> String) -> String {
        let filled = self.0.iter().map(|part| match part {
            Part::Text(text) => text.clone(),
            Part::Field(name) => value(name),
        });
        filled.collect()
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.len() > 1000 {
            return Err("is longer than the limit of 1,000 bytes".into());
        }
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err("has characters that cannot be read, because the file is not saved as UTF-8".into());
        }
        let mut parts = Vec::new();
        let mut rest = text.as_str();
        while let Some((before, after)) = rest.split_once('{') {
            parts.push(Part::Text(before.replace("}}", "}")));
            if let Some(after) = after.strip_prefix('{') {
                parts.push(Part::Text("{".into()));
                rest = after;
                continue;
            }
            let (name, after) =
                after.split_once('}').ok_or("has a `{` with no `}` (write `{{` for a brace)")?;
            let field = Self::FIELDS.iter().find(|field| field.eq_ignore_ascii_case(name.trim()));
            parts.push(Part::Field(field.ok_or_else(|| unknown_field(name))?));
            rest = after;
        }
        parts.push(Part::Text(rest.replace("}}", "}")));
        Ok(Self(parts))
    }
}

fn unknown_field(name: &str) -> String {
    match nearest(name, Template::FIELDS.iter().copied()) {
        Some(near) => format!("has {}, which is no field (the nearest is `{near}`)", quote(name)),
        None => format!("has {}, which is none of the fields {}", quote(name), Template::FIELDS.join(", ")),
    }
}
