//! Makes a JSON text say a changed value, by editing it in place. What did not change keeps its bytes.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Map, Value};

/// `original` is blank, or a text that has been read as an object.
pub(super) fn reprint(settings: &Map<String, Value>, original: &str) -> String {
    let blank = format!("{{}}{}", crate::user_file::line_end(original));
    let text = if original.trim().is_empty() { &blank } else { original };
    let root = CstRootNode::parse(text, &ParseOptions::default()).expect("JSON is also JSONC");
    update_object(&root.object_value_or_set(), settings);
    root.to_string()
}

fn update_object(object: &CstObject, fields: &Map<String, Value>) {
    for property in object.properties() {
        if !property.decoded_name().is_some_and(|name| fields.contains_key(&name)) {
            property.remove();
        }
    }
    for (index, (name, value)) in fields.iter().enumerate() {
        // Of several properties with one name, the last is the one that counts.
        let mut properties = object.properties().into_iter();
        let property = match properties.rfind(|property| property.decoded_name().as_ref() == Some(name)) {
            Some(property) => property,
            None => object.insert(index, name, shell_of(value)),
        };
        if !property.value().is_some_and(|node| update(&node, value)) {
            property.set_value(shell_of(value));
            update(&property.value().expect("it was just set"), value);
        }
    }
}

fn update_array(array: &CstArray, items: &[Value]) {
    let mut elements: Vec<_> = array.elements().into_iter().map(|node| (value_of(&node), node)).collect();
    if elements.is_empty() {
        array.ensure_multiline();
    }
    for (index, item) in items.iter().enumerate() {
        if let Some(position) = elements.iter().position(|(value, _)| value == item) {
            for (_, node) in elements.drain(..position) {
                node.remove();
            }
            elements.remove(0);
        } else {
            update(&array.insert(index, shell_of(item)), item);
        }
    }
    for (_, node) in elements {
        node.remove();
    }
}

/// Returns false if the node cannot be edited to say `value`, and must be replaced.
fn update(node: &CstNode, value: &Value) -> bool {
    if value_of(node) == *value {
        return true;
    }
    match (value, node.as_object(), node.as_array()) {
        (Value::Object(fields), Some(object), _) => update_object(&object, fields),
        (Value::Array(items), _, Some(array)) => update_array(&array, items),
        _ => return false,
    }
    true
}

/// `None` if the text is not an object in JSON with comments.
pub(super) fn read_with_comments(text: &str) -> Option<Map<String, Value>> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
    Some(fields_of(&root.object_value()?))
}

fn fields_of(object: &CstObject) -> Map<String, Value> {
    let field = |property: CstObjectProp| Some((property.decoded_name()?, value_of(&property.value()?)));
    object.properties().into_iter().filter_map(field).collect()
}

fn value_of(node: &CstNode) -> Value {
    if let Some(object) = node.as_object() {
        return fields_of(&object).into();
    }
    if let Some(array) = node.as_array() {
        return array.elements().iter().map(value_of).collect();
    }
    serde_json::from_str(&node.to_string()).unwrap_or_default()
}

/// The value without its contents. `update` then adds them one to a line, as Claude Code writes them.
fn shell_of(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(_) => CstInputValue::Array(Vec::new()),
        Value::Object(_) => CstInputValue::Object(Vec::new()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edited(text: &str, change: impl FnOnce(&mut Value)) -> String {
        let mut value: Value = serde_json::from_str(text).unwrap();
        change(&mut value);
        let edited = reprint(value.as_object().unwrap(), text);
        assert_eq!(serde_json::from_str::<Value>(&edited).expect(&edited), value);
        edited
    }

    #[test]
    fn alignment_and_blank_lines_stay_through_a_change_and_its_undoing() {
        let before = "{\n    \"a\":     1,\n\n    \"list\":  [\"x\", \"y\"]\n}\n";
        let after = edited(before, |value| {
            value["list"] = json!(["x", "y", "z"]);
            value["new"] = json!(true);
        });
        assert_eq!(
            after,
            "{\n    \"a\":     1,\n\n    \"list\":  [\"x\", \"y\", \"z\"],\n    \"new\": true\n}\n"
        );
        assert_eq!(edited(&after, |value| *value = serde_json::from_str(before).unwrap()), before);
    }

    #[test]
    fn new_text_is_laid_out_as_claude_code_writes_it() {
        let value = json!({ "a": { "list": ["x", { "b": [] }] }, "text": "\"\\\u{1}\n" });
        assert_eq!(reprint(value.as_object().unwrap(), ""), format!("{value:#}\n"));
    }

    #[test]
    fn a_key_that_stands_twice_is_changed_where_it_counts_and_removed_everywhere() {
        let before = r#"{"a": 1, "b": 2, "a": 3}"#;
        assert_eq!(edited(before, |value| value["a"] = json!([])), r#"{"a": 1, "b": 2, "a": []}"#);
        assert!(!edited(before, |value| *value = json!({ "b": 2 })).contains('a'));
    }
}
