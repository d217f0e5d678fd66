//! Masks the decoded strings of a JSON value, with each one's key as its context.

use serde_json::{Map, Value};

use super::names::is_secret_name;
use super::{Masker, is_among, labels, replace};

impl Masker {
    pub fn mask_json(&self, value: &Value) -> Value {
        self.mask_under("", value)
    }

    fn mask_under(&self, name: &str, value: &Value) -> Value {
        match value {
            Value::String(text) => self.mask_named(name, text).into(),
            Value::Number(number) if is_secret_name(name) => {
                let digits = number.to_string();
                let masked = self.mask_named(name, &digits);
                if masked == digits { value.clone() } else { masked.into() }
            }
            Value::Array(items) => self.mask_array(name, items).into(),
            Value::Object(entries) => self.mask_object(name, entries).into(),
            Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
        }
    }

    fn mask_array(&self, name: &str, items: &[Value]) -> Vec<Value> {
        let mut masked = Vec::with_capacity(items.len());
        let mut previous = "";
        for item in items {
            // In a list of arguments, a flag names the item after it.
            let is_flag = previous.starts_with('-') && !previous.contains('=');
            masked.push(self.mask_under(if is_flag { previous } else { name }, item));
            previous = item.as_str().unwrap_or_default();
        }
        masked
    }

    fn mask_object(&self, name: &str, entries: &Map<String, Value>) -> Map<String, Value> {
        // `{"name": "API_TOKEN", "value": …}` keeps the name beside the value.
        let beside = entries.iter().find(|(key, _)| is_among(key, &["name", "key"]));
        let name_of_value = beside.and_then(|(_, name)| name.as_str()).unwrap_or(name);
        let mut masked = Map::new();
        for (key, value) in entries {
            let name = if key.eq_ignore_ascii_case("value") { name_of_value } else { key };
            let mut shown = self.mask(key);
            // Two masked keys must not become one, or an entry would vanish from what is approved.
            while masked.contains_key(&shown) {
                shown = format!("{shown} {}", masked.len() + 1);
            }
            masked.insert(shown, self.mask_under(name, value));
        }
        masked
    }

    fn mask_named(&self, name: &str, text: &str) -> String {
        let mut found = self.find(text);
        if is_secret_name(name) {
            // The value is read as it would be in a text, so that both follow the same rules.
            let quote = if text.contains('"') { '\'' } else { '"' };
            let lead_in = format!("{}: {quote}", name.replace(' ', "_"));
            let mut spans = Vec::new();
            labels::find(&format!("{lead_in}{text}{quote}"), &mut spans);
            for span in spans {
                if span.start >= lead_in.len() && span.end <= lead_in.len() + text.len() {
                    found.push(span.start - lead_in.len()..span.end - lead_in.len());
                }
            }
        }
        replace(text, found)
    }
}
