//! Puts hookhail's handlers into Claude Code's settings and takes them out again.

use serde_json::{Map, Value, json};

use super::{Form, Need, program_of};
use crate::agents::settings::edit;

/// Makes hookhail's handlers in `settings` exactly `needs`. `settings` must not be saved after an error.
pub fn register(
    settings: &mut Map<String, Value>,
    needs: &[Need],
    form: &Form,
    kept: &[String],
) -> Result<(), String> {
    let groups: Vec<_> = needs.iter().map(|need| (need.event, group(need, form))).collect();
    edit::register(settings, &groups, &is_ours, kept)
}

pub fn unregister(settings: &mut Map<String, Value>, kept: &[String]) {
    edit::unregister(settings, &is_ours, kept);
}

fn is_ours(handler: &Value) -> bool {
    program_of(handler).is_some()
}

fn group(need: &Need, form: &Form) -> Value {
    let hooks = [form.handler(need.event)];
    match need.matcher.as_str() {
        "" => json!({ "hooks": hooks }),
        matcher => json!({ "matcher": matcher, "hooks": hooks }),
    }
}
