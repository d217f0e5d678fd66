//! A user's own text with `{name}` fields. Any other brace is plain text, so JSON needs no doubling.

use serde::Serialize;

use super::Escape;
use super::record::time_of;
use crate::text::printable;
use crate::{Alert, Invalid};

type Field = (&'static str, fn(&Alert) -> String);

const FIELDS: &[Field] = &[
    ("id", |alert| alert.id.clone()),
    ("time", time_of),
    ("kind", |alert| name_of(alert.kind)),
    ("urgency", |alert| name_of(alert.urgency)),
    ("event", |alert| alert.event.clone()),
    ("title", |alert| alert.title.clone()),
    ("code", |alert| alert.code.clone()),
    ("body", |alert| alert.body.clone()),
    ("text", Alert::text),
    ("footer", Alert::footer),
    ("project", |alert| alert.origin.project.clone()),
    ("branch", |alert| alert.origin.branch.clone()),
    ("host", |alert| alert.origin.host.clone()),
    ("session", |alert| alert.origin.session.clone()),
    ("session_id", |alert| alert.origin.session_id.clone()),
];

fn name_of(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}

/// `template` with each field replaced by `value(name)`. What is put in is not searched again.
pub(crate) fn replace_fields(template: &str, mut value: impl FnMut(&str) -> String) -> String {
    let mut pieces = template.split('{');
    let mut filled = String::from(pieces.next().unwrap_or_default());
    let is_name = |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_lowercase() || b == b'_');
    for piece in pieces {
        match piece.split_once('}').filter(|(name, _)| is_name(name)) {
            Some((name, rest)) => filled.extend([value(name).as_str(), rest]),
            None => filled.extend(["{", piece]),
        }
    }
    filled
}

/// Refuses a template, the value of `key`, that names an unknown field.
pub(crate) fn check(key: &str, template: &str) -> Result<(), Invalid> {
    let mut unknown = None;
    replace_fields(template, |name| {
        if !FIELDS.iter().any(|(known, _)| *known == name) {
            unknown = Some((name.into(), FIELDS.iter().map(|(known, _)| (*known).into()).collect()));
        }
        String::new()
    });
    match unknown {
        None => Ok(()),
        unknown => Err(Invalid { unknown, ..Invalid::new(key, "has a field that is not known") }),
    }
}

pub(crate) fn fill(template: &str, alert: &Alert, escape: Escape) -> String {
    replace_fields(template, |name| {
        let field = FIELDS.iter().find(|(known, _)| *known == name);
        field.map(|(_, read)| escape(&printable(&read(alert)))).unwrap_or_default()
    })
}
