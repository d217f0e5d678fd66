//! Puts hookhail's handlers into a settings object and takes them out again. Nothing here touches a file.

use serde_json::{Map, Value, json};

/// Whether a handler runs hookhail and nothing else.
type IsOurs<'a> = &'a dyn Fn(&Value) -> bool;

/// The places in `settings` that hold nothing, as JSON pointers. Of the places that lose their last
/// handler, only these stay, so that `unregister` gives back what `register` found.
pub fn empty_places(settings: &Map<String, Value>) -> Vec<String> {
    match settings.get("hooks").and_then(Value::as_object) {
        None if settings.is_empty() => vec![String::new()],
        None => Vec::new(),
        Some(hooks) if hooks.is_empty() => vec!["/hooks".into()],
        Some(hooks) => {
            let empty = hooks.iter().filter(|(_, groups)| groups.as_array().is_some_and(Vec::is_empty));
            empty.map(|(event, _)| format!("/hooks/{event}")).collect()
        }
    }
}

/// Makes hookhail's handlers in `settings` exactly `entries`, each where its forerunner stood. The error
/// names a place that has the wrong type, and `settings` must not be saved after one.
pub fn register(
    settings: &mut Map<String, Value>,
    entries: &[(&str, Value)],
    is_ours: IsOurs,
    kept: &[String],
) -> Result<(), String> {
    let hooks = settings.entry("hooks").or_insert_with(|| json!({}));
    let hooks = hooks.as_object_mut().ok_or("`hooks` is not an object")?;
    for (event, _) in entries {
        if !hooks.entry(*event).or_insert_with(|| json!([])).is_array() {
            return Err(format!("`hooks.{event}` is not a list"));
        }
    }
    replace(hooks, is_ours, kept, |event| {
        entries.iter().filter(|(name, _)| *name == event).map(|(_, entry)| entry.clone()).collect()
    });
    Ok(())
}

pub fn unregister(settings: &mut Map<String, Value>, is_ours: IsOurs, kept: &[String]) {
    let Some(hooks) = settings.get_mut("hooks").and_then(Value::as_object_mut) else { return };
    let had_any = !hooks.is_empty();
    replace(hooks, is_ours, kept, |_| Vec::new());
    if had_any && hooks.is_empty() && !kept.iter().any(|place| place == "/hooks") {
        settings.shift_remove("hooks");
    }
}

fn replace(
    hooks: &mut Map<String, Value>,
    is_ours: IsOurs,
    kept: &[String],
    wanted: impl Fn(&str) -> Vec<Value>,
) {
    hooks.retain(|event, groups| {
        let Some(groups) = groups.as_array_mut() else { return true };
        let had_any = !groups.is_empty();
        let place = take_ours(groups, is_ours).unwrap_or(groups.len());
        groups.splice(place..place, wanted(event));
        !had_any || !groups.is_empty() || kept.contains(&format!("/hooks/{event}"))
    });
}

/// Gives the index of the first group that held nothing else. In a flat layout a group is itself a handler.
fn take_ours(groups: &mut Vec<Value>, is_ours: IsOurs) -> Option<usize> {
    let (mut first, mut remaining) = (None, 0);
    groups.retain_mut(|group| {
        let is_emptied = group.get_mut("hooks").and_then(Value::as_array_mut).is_some_and(|handlers| {
            let had_any = !handlers.is_empty();
            handlers.retain(|handler| !is_ours(handler));
            had_any && handlers.is_empty()
        });
        let is_emptied = is_emptied || is_ours(group);
        if is_emptied {
            first.get_or_insert(remaining);
        } else {
            remaining += 1;
        }
        !is_emptied
    });
    first
}
