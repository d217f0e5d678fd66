//! A user's own text with `{name}` fields: a route's `title` and `body`, a webhook's `body` and a
//! command's `stdin`. All of them take the same fields.

use serde::Serialize;

use crate::render::Escape;
use crate::render::record::time_of;
use crate::text::printable;
use crate::{Alert, Invalid};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Id,
    Time,
    Kind,
    Urgency,
    Event,
    Title,
    What,
    Code,
    Body,
    Text,
    Footer,
    Tool,
    Duration,
    Agent,
    Project,
    Branch,
    Host,
    Session,
    SessionId,
    Task,
    User,
}

const FIELDS: &[(&str, Field)] = &[
    ("id", Field::Id),
    ("time", Field::Time),
    ("kind", Field::Kind),
    ("urgency", Field::Urgency),
    ("event", Field::Event),
    ("title", Field::Title),
    ("what", Field::What),
    ("code", Field::Code),
    ("body", Field::Body),
    ("text", Field::Text),
    ("message", Field::Text),
    ("footer", Field::Footer),
    ("tool", Field::Tool),
    ("duration", Field::Duration),
    ("agent", Field::Agent),
    ("project", Field::Project),
    ("branch", Field::Branch),
    ("host", Field::Host),
    ("session", Field::Session),
    ("session_id", Field::SessionId),
    ("task", Field::Task),
    ("user", Field::User),
];

impl Field {
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        FIELDS.iter().map(|(name, _)| *name)
    }

    fn named(name: &str) -> Result<Self, Error> {
        match FIELDS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name.trim())) {
            Some((_, field)) => Ok(*field),
            None => Err(Error::UnknownField(name.into())),
        }
    }

    /// Its text for this alert, which is empty if it is not known.
    pub fn value(self, alert: &Alert) -> String {
        match self {
            Self::Id => alert.id.clone(),
            Self::Time => time_of(alert),
            Self::Kind => name_of(alert.kind),
            Self::Urgency => name_of(alert.urgency),
            Self::Event => alert.event.clone(),
            Self::Title => alert.title.clone(),
            Self::What => alert.what().into(),
            Self::Code => alert.code.clone(),
            Self::Body => alert.body.clone(),
            Self::Text => alert.text(),
            Self::Footer => alert.footer(),
            Self::Tool => alert.tool.as_ref().map(|(name, _)| name.clone()).unwrap_or_default(),
            Self::Duration => alert.duration().unwrap_or_default().into(),
            Self::Agent => alert.origin.agent_name().into(),
            Self::Project => alert.origin.project.clone(),
            Self::Branch => alert.origin.branch.clone(),
            Self::Host => alert.origin.host.clone(),
            Self::Session => alert.origin.session.clone(),
            Self::SessionId => alert.origin.session_id.clone(),
            Self::Task => alert.origin.task.clone(),
            Self::User => alert.origin.user.clone(),
        }
    }
}

fn name_of(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}

/// How a template tells a field from a plain brace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    /// For a route's wording. `{{` and `}}` are braces, and any other `{` starts a field. `{body}` includes
    /// the code, because a route's `body` replaces both.
    Wording,
    /// For what a program reads. Only a lower-case name in braces is a field, so JSON needs no doubling.
    Payload,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    UnknownField(String),
    UnclosedBrace,
}

#[derive(Clone, Debug)]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Text(String),
    Field(Field),
}

impl Template {
    pub fn parse(text: &str, syntax: Syntax) -> Result<Self, Error> {
        let plain = |text: &str| match syntax {
            Syntax::Wording => Part::Text(text.replace("}}", "}")),
            Syntax::Payload => Part::Text(text.into()),
        };
        let mut parts = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('{') {
            let (part, remainder) = after_brace(after, syntax)?;
            parts.push(plain(before));
            parts.push(part);
            rest = remainder;
        }
        parts.push(plain(rest));
        Ok(Self(parts))
    }

    /// Values go in as they are, and are never searched for fields themselves.
    pub fn fill(&self, value: impl Fn(Field) -> String) -> String {
        let mut filled = String::new();
        for part in &self.0 {
            match part {
                Part::Text(text) => filled.push_str(text),
                Part::Field(field) => filled.push_str(&value(*field)),
            }
        }
        filled
    }

    /// Fills in the alert's values, each made printable and then escaped.
    pub(crate) fn render(&self, alert: &Alert, escape: Escape) -> String {
        self.fill(|field| escape(&printable(&field.value(alert))))
    }
}

/// Reads what follows a `{`. Returns what the brace stands for, and the text after that.
fn after_brace(text: &str, syntax: Syntax) -> Result<(Part, &str), Error> {
    match syntax {
        Syntax::Wording => {
            if let Some(rest) = text.strip_prefix('{') {
                return Ok((Part::Text("{".into()), rest));
            }
            let (name, rest) = text.split_once('}').ok_or(Error::UnclosedBrace)?;
            match Field::named(name)? {
                Field::Body => Ok((Part::Field(Field::Text), rest)),
                field => Ok((Part::Field(field), rest)),
            }
        }
        Syntax::Payload => {
            let after_name = text.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_');
            let name = &text[..text.len() - after_name.len()];
            match after_name.strip_prefix('}') {
                Some(rest) if !name.is_empty() => Ok((Part::Field(Field::named(name)?), rest)),
                _ => Ok((Part::Text("{".into()), text)),
            }
        }
    }
}

/// Reads a channel's setting `key` as a template.
pub(crate) fn payload(key: &str, text: &str) -> Result<Template, Invalid> {
    Template::parse(text, Syntax::Payload).map_err(|error| match error {
        Error::UnknownField(name) => Invalid {
            unknown: Some((name, Field::names().map(String::from).collect())),
            ..Invalid::new(key, "has a field that is not known")
        },
        Error::UnclosedBrace => Invalid::new(key, "has a `{` with no `}`"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(text: &str, syntax: Syntax) -> String {
        let alert =
            Alert { title: "{id}".into(), code: "ls".into(), body: "List".into(), ..Alert::default() };
        Template::parse(text, syntax).unwrap().fill(|field| field.value(&alert))
    }

    #[test]
    fn wording_doubles_its_braces_and_a_payload_does_not() {
        assert_eq!(filled("{{{ Title }}} {{code}}", Syntax::Wording), "{{id}} {code}");
        assert_eq!(
            filled(r#"{"a":{"b":"{code}"}} {} {Code} {"#, Syntax::Payload),
            r#"{"a":{"b":"ls"}} {} {Code} {"#
        );
        assert_eq!(Template::parse("a {title", Syntax::Wording).unwrap_err(), Error::UnclosedBrace);
    }

    #[test]
    fn only_a_routes_body_field_includes_the_code() {
        assert_eq!(filled("{body}", Syntax::Wording), "ls\nList");
        assert_eq!(filled("{body}", Syntax::Payload), "List");
    }
}
