//! Lenient reading of an agent's JSON. A field is decoded only when it is asked for, so a huge tool
//! result costs one scan, and a field of a new type or with half an emoji costs nothing else.

use std::fmt;

use serde::de::{DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::error::Category;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::model::{Abridged, TextArgument};

/// How much of a text is looked at for an alert: far more than is shown, so that masking sees the
/// whole of a secret that the cut runs through.
const WINDOW_BYTES: usize = 16 * 1024;
/// Real objects have some twenty fields. The limit bounds memory for any input.
const MAX_FIELDS: usize = 10_000;
const MAX_DEPTH: usize = 64;
/// Each level of nesting is scanned again, so a search for texts stops after this much in all.
const MAX_SEARCHED_BYTES: usize = 16 * 1024 * 1024;

#[derive(Clone, Default)]
pub struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }

    /// The error quotes nothing, whereas serde_json's own message may quote the input.
    pub fn of_payload(payload: &'a str) -> Result<Self, String> {
        let payload = payload.trim_start_matches('\u{FEFF}').trim();
        Self::parse(payload).map_err(|error| match error.classify() {
            _ if payload.is_empty() => "stdin is empty".into(),
            Category::Eof => "the JSON on stdin is cut off".into(),
            Category::Data => "stdin is not a JSON object of up to 10,000 fields".into(),
            _ => format!("stdin is not valid JSON (line {}, column {})", error.line(), error.column()),
        })
    }

    /// The object under this key, or an empty one.
    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    /// The same fields, with the first name of each pair changed to the second.
    pub fn renamed(mut self, names: &[(&str, &str)]) -> Self {
        for (name, _) in &mut self.0 {
            if let Some((_, new)) = names.iter().find(|(old, _)| old == name) {
                *name = (*new).to_owned();
            }
        }
        self
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &'a RawValue)> {
        self.0.iter().map(|(key, value)| (key.as_str(), *value))
    }

    /// Of two fields with one name the last counts, as it does for the agent.
    fn raw(&self, key: &str) -> Option<&'a RawValue> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| *value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    /// The texts and lists of texts with wanted names, at any depth. `None` past a limit.
    pub fn texts(&self, is_wanted: &dyn Fn(&str) -> bool) -> Option<Vec<TextArgument>> {
        let mut found = Vec::new();
        let mut pending: Vec<_> = self.0.iter().rev().cloned().collect();
        let mut searched = 0;
        let mut fields = 0;
        while let Some((name, raw)) = pending.pop() {
            let json = raw.get();
            let mut texts = Vec::new();
            fields += 1;
            if json.starts_with(['{', '[']) {
                searched += json.len();
            }
            if searched > MAX_SEARCHED_BYTES || fields + pending.len() > 2 * MAX_FIELDS {
                return None;
            }
            if json.starts_with('{') {
                pending.extend(Object::parse(json).ok()?.0.into_iter().rev());
            } else if json.starts_with('[') {
                let is_wanted = is_wanted(&name);
                for item in serde_json::from_str::<List>(json).ok()?.0 {
                    if item.get().starts_with(['{', '[']) {
                        pending.push((if is_wanted { name.clone() } else { String::new() }, item));
                    } else if is_wanted {
                        texts.extend(decode(item, usize::MAX));
                    }
                }
            } else if json.starts_with('"') && is_wanted(&name) {
                texts.extend(decode(raw, usize::MAX));
            }
            if !texts.is_empty() {
                found.push(TextArgument { name, texts });
            }
        }
        Some(found)
    }

    /// The start of a text field. Empty if it is missing or no text.
    pub fn text(&self, key: &str) -> String {
        self.raw(key).and_then(|raw| decode(raw, WINDOW_BYTES)).unwrap_or_default()
    }

    /// Both ends of a text field. Empty if it is missing or no text.
    pub fn abridged(&self, key: &str) -> Abridged {
        self.raw(key).and_then(|raw| decode_with(raw, Abridged::from_utf8)).unwrap_or_default()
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

/// The word under the first such key in a text that may be cut off or malformed.
pub fn peek<'a>(json: &'a str, key: &str) -> Option<&'a str> {
    let (_, after) = json.split_once(&format!("\"{key}\""))?;
    let value = after.trim_start().strip_prefix(':')?.trim_start().strip_prefix('"')?;
    Some(value.split_once('"')?.0)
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
    decode_with(raw, |bytes| start_of(bytes, most))
}

fn decode_with<T>(raw: &RawValue, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    Bytes(read).deserialize(&mut serde_json::Deserializer::from_str(raw.get())).ok()
}

fn start_of(bytes: &[u8], most: usize) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(most)]).into_owned()
}

/// Reads a string as bytes, the one way in which serde_json accepts an unpaired surrogate.
struct Bytes<F>(F);

impl<'de, T, F: FnOnce(&[u8]) -> T> DeserializeSeed<'de> for Bytes<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_bytes(self)
    }
}

impl<T, F: FnOnce(&[u8]) -> T> Visitor<'_> for Bytes<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<T, E> {
        Ok(self.0(bytes))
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
        while let Some(key) = map.next_key_seed(Bytes(|key: &[u8]| start_of(key, WINDOW_BYTES)))? {
            if fields.len() == MAX_FIELDS {
                return Err(serde::de::Error::custom("too many fields"));
            }
            fields.push((key, map.next_value()?));
        }
        Ok(Object(fields))
    }
}

/// A list of no more items than an object may have fields.
struct List<'a>(Vec<&'a RawValue>);

impl<'de> Deserialize<'de> for List<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(List(Vec::new()))
    }
}

impl<'de> Visitor<'de> for List<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element()? {
            if self.0.len() == MAX_FIELDS {
                return Err(serde::de::Error::custom("too many items"));
            }
            self.0.push(item);
        }
        Ok(self)
    }
}
