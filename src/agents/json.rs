//! Lenient reading of an agent's JSON. A field is decoded only when it is asked for, so a huge tool
//! result costs one scan, and a field of a new type or with half an emoji costs nothing else.

use std::fmt;

use serde::de::{DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// How much of a text is looked at for an alert: far more than is shown, so that masking sees the
/// whole of a secret that the cut runs through.
const WINDOW_BYTES: usize = 16 * 1024;
/// Real objects have some twenty fields. The limit bounds memory for any input.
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

    /// The objects in a list. `None` if there is no such list.
    pub fn objects(&self, key: &str) -> Option<Vec<Self>> {
        self.get(key)
    }

    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    /// The bytes that the fields take as JSON.
    pub fn size(&self) -> usize {
        self.fields().map(|(key, value)| key.len() + value.get().len()).sum()
    }

    /// The fields as values, cut short wherever their texts have used up `budget` bytes.
    pub fn to_map(&self, mut budget: usize) -> Map<String, Value> {
        self.to_map_within(MAX_DEPTH, &mut budget)
    }

    fn to_map_within(&self, depth: usize, budget: &mut usize) -> Map<String, Value> {
        let mut map = Map::new();
        for (key, raw) in self.fields() {
            if *budget == 0 {
                break;
            }
            *budget = budget.saturating_sub(key.len());
            map.insert(key.into(), to_value(raw, depth, budget));
        }
        map
    }

    /// These fields alone.
    pub fn filtered(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|(key, _)| keep(key)).cloned().collect())
    }
}

fn to_value(raw: &RawValue, depth: usize, budget: &mut usize) -> Value {
    let json = raw.get();
    let most = (*budget).max(WINDOW_BYTES);
    let value = match json.as_bytes().first() {
        Some(b'{') if depth > 0 => {
            Object::parse(json).ok().map(|object| object.to_map_within(depth - 1, budget).into())
        }
        Some(b'[') if depth > 0 => {
            serde_json::from_str(json).ok().map(|items| to_list(items, depth - 1, budget))
        }
        Some(b'{' | b'[') => None,
        first => {
            *budget = budget.saturating_sub(json.len());
            if first == Some(&b'"') {
                decode(raw, most).map(Value::from)
            } else {
                serde_json::from_str(json).ok()
            }
        }
    };
    // What is nested too deeply, or is a number past any type, stays as its text.
    value.unwrap_or_else(|| {
        *budget = budget.saturating_sub(json.len());
        String::from_utf8_lossy(&json.as_bytes()[..json.len().min(most)]).into()
    })
}

fn to_list(items: Vec<&RawValue>, depth: usize, budget: &mut usize) -> Value {
    let mut list = Vec::new();
    for item in items {
        if *budget == 0 {
            break;
        }
        *budget -= 1;
        list.push(to_value(item, depth, budget));
    }
    list.into()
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
