//! A route's `title` or `body` as a setting: its limits, and what is said of a mistake in it.

use hookhail_channels::template::{self, Error, Field, Syntax};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::problem::{nearest, quote};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", inline)]
pub struct Template(template::Template);

impl Template {
    /// Values go in as they are, and are never searched for fields themselves.
    pub fn fill(&self, value: impl Fn(Field) -> String) -> String {
        self.0.fill(value)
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
        match template::Template::parse(&text, Syntax::Wording) {
            Ok(template) => Ok(Self(template)),
            Err(Error::UnclosedBrace) => Err("has a `{` with no `}` (write `{{` for a brace)".into()),
            Err(Error::UnknownField(name)) => Err(unknown_field(&name)),
        }
    }
}

fn unknown_field(name: &str) -> String {
    if let Some(near) = nearest(name, Field::names()) {
        return format!("has {}, which is no field (the nearest is `{near}`)", quote(name));
    }
    let names: Vec<_> = Field::names().collect();
    format!("has {}, which is none of the fields {}", quote(name), names.join(", "))
}
