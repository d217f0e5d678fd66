//! Lenient reading of Claude Code's JSON. A field is decoded only when it is asked for, so a huge tool
//! result costs one scan, and a field of a new type or with half an emoji costs nothing else.

use std::fmt;

use serde::de::{DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// How much of a text is looked at for an alert: far more than is shown, so that masking sees the
/// whole of a secret that the cut runs through.
const WINDOW_BYTES: usize = 16 * 1024;
/// Claude Code's objects have some twenty fields. The limit bounds memory for any input.
const MAX_FIELDS: usize = 10_000;
const MAX_DEPTH: usize = 64;

#[derive(Clone, Default)]
pub struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.0.iter().map(|(key, value)| (key.as_str(), *value))
    }

    fn raw(&self, key: &str) -> Option<&'a RawValue> {
        self.fields().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// The start of a text field. Empty if it is missing or no text.
    pub fn text(&self, key: &str) -> String {
        self.raw(key).and_then(|raw| decode(raw, WINDOW_BYTES)).unwrap_or_default()
    }

    pub fn whole_text(&self, key: &str) -> Option<String> {
        decode(self.raw(key)?, usize::MAX)
    }

    /// The first of `keys` that has text.
    pub fn first_text(&self, keys: &[&str]) -> String {
        keys.iter().map(|key| self.text(key)).find(|text| !text.is_empty()).unwrap_or_default()
    }

    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?.get()).ok()
    }

    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    /// The bytes that the fields take as JSON.
    pub fn size(&self) -> usize {
        self.fields().map(|(key, value)| key.len() + value.get().len()).sum()
    }

    /// The whole object, with `edit` applied to every text in it.
    pub fn to_value(&self, edit: &impl Fn(String) -> String) -> Value {
        self.to_value_within(MAX_DEPTH, edit)
    }

    fn to_value_within(&self, depth: usize, edit: &impl Fn(String) -> String) -> Value {
        self.fields().map(|(key, raw)| (key.to_owned(), value(raw, depth, edit))).collect()
    }
}

fn value(raw: &RawValue, depth: usize, edit: &impl Fn(String) -> String) -> Value {
    let json = raw.get();
    let value = match json.as_bytes().first() {
        Some(b'"') => decode(raw, usize::MAX).map(|text| edit(text).into()),
        Some(b'{' | b'[') if depth == 0 => None,
        Some(b'{') => Object::parse(json).ok().map(|object| object.to_value_within(depth - 1, edit)),
        Some(b'[') => serde_json::from_str::<Vec<&RawValue>>(json)
            .ok()
            .map(|items| items.into_iter().map(|item| value(item, depth - 1, edit)).collect()),
        _ => serde_json::from_str(json).ok(),
    };
    value.unwrap_or_else(|| edit(json.into()).into())
}

fn decode(raw: &RawValue, most: usize) -> Option<String> {
    Lossy { most }.deserialize(&mut serde_json::Deserializer::from_str(raw.get())).ok()
}

/// Reads a string as bytes, the one way in which serde_json accepts an unpaired surrogate.
struct Lossy {
    most: usize,
}

impl<'de> DeserializeSeed<'de> for Lossy {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_bytes(self)
    }
}

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(self.most)]).into_owned())
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Fields)
    }
}

struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = Object<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(key) = map.next_key_seed(Lossy { most: WINDOW_BYTES })? {
            if fields.len() == MAX_FIELDS {
                return Err(serde::de::Error::custom("too many fields"));
            }
            fields.push((key, map.next_value()?));
        }
        Ok(Object(fields))
    }
}
