//! Prints changed JSON in the layout of the text that it came from. What did not change keeps its bytes.

use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

struct Layout<'a> {
    indent: &'a str,
    newline: &'a str,
}

pub(super) fn reprint(value: &Value, original: &str) -> String {
    let indents = original.trim().lines().filter(|line| !line.trim().is_empty());
    let mut indents = indents.map(|line| &line[..line.len() - line.trim_start().len()]);
    let layout = Layout {
        indent: indents.find(|indent| !indent.is_empty()).unwrap_or("  "),
        newline: super::line_end(original),
    };
    let ending =
        if original.trim().is_empty() { layout.newline } else { &original[original.trim_end().len()..] };
    layout.print(value, original.trim(), 0) + ending
}

impl Layout<'_> {
    /// `before` is the text that stood in the value's place, or empty.
    fn print(&self, value: &Value, before: &str, depth: usize) -> String {
        if says(before, value) {
            return before.into();
        }
        match value {
            Value::Object(fields) if !fields.is_empty() => {
                let earlier: HashMap<String, &RawValue> = serde_json::from_str(before).unwrap_or_default();
                let lines = fields.iter().map(|(key, value)| {
                    let before = earlier.get(key).map_or("", |raw| raw.get());
                    format!("{}: {}", Value::from(key.as_str()), self.print(value, before, depth + 1))
                });
                self.enclose(('{', '}'), lines, depth)
            }
            Value::Array(items) if !items.is_empty() => {
                let earlier: Vec<&RawValue> = serde_json::from_str(before).unwrap_or_default();
                let by_meaning: HashMap<_, _> =
                    earlier.iter().filter_map(|raw| Some((meaning(raw.get())?, raw.get()))).collect();
                let lines = items.iter().map(|item| {
                    self.print(item, by_meaning.get(&item.to_string()).unwrap_or(&""), depth + 1)
                });
                self.enclose(('[', ']'), lines, depth)
            }
            other => other.to_string(),
        }
    }

    fn enclose(
        &self,
        (open, close): (char, char),
        lines: impl Iterator<Item = String>,
        depth: usize,
    ) -> String {
        let line_start = |depth| format!("{}{}", self.newline, self.indent.repeat(depth));
        let lines: Vec<_> = lines.map(|line| line_start(depth + 1) + &line).collect();
        format!("{open}{}{}{close}", lines.join(","), line_start(depth))
    }
}

/// The text without its layout. Unlike a `Value`, it tells one order of keys from another.
fn meaning(text: &str) -> Option<String> {
    serde_json::from_str::<Value>(text).ok().map(|value| value.to_string())
}

fn says(text: &str, value: &Value) -> bool {
    meaning(text) == Some(value.to_string())
}
