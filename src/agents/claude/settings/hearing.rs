//! Finds the guards that Claude Code would not run hookhail for, wholly or in part.

use hookhail_config::{Config, Environment, MCP_PREFIX, Matcher, On};

use super::Registered;

/// A warning for each such guard.
pub fn unheard_guards(config: &Config, env: &Environment) -> Vec<String> {
    if config.guards().next().is_none() {
        return Vec::new();
    }
    let mut registered = Registered::find(&config.places, env);
    // Claude Code does not wait for an asynchronous hook's refusal.
    registered.hooks.retain(|hook| !hook.is_async);
    let mut warnings = Vec::new();
    for (_, guard) in config.guards() {
        let parts = guard.value.entries.iter().flat_map(one_for_each_tool);
        let (heard, unheard): (Vec<_>, Vec<_>) = parts.partition(|on| registered.covers(on));
        let trouble = if unheard.is_empty() {
            continue;
        } else if heard.is_empty() {
            "is not in force, as its hook is not registered".into()
        } else {
            let names: Vec<_> = unheard.iter().map(name_of).collect();
            format!("does not see {}, as its hook is registered only for its other tools", names.join(", "))
        };
        let warning = format!("{}: this guard {trouble}. Run `hookhail install`.", guard.location);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings
}

fn one_for_each_tool(on: &On) -> Vec<On> {
    let On::Event { event, matcher: Matcher::Exact(tools) } = on else { return vec![on.clone()] };
    tools.iter().map(|tool| On::Event { event, matcher: Matcher::Exact(vec![tool.clone()]) }).collect()
}

fn name_of(on: &On) -> String {
    match on {
        On::Event { matcher: Matcher::Containing(start), .. } if start == MCP_PREFIX => "MCP tools".into(),
        On::Event { matcher: Matcher::Exact(tools), .. } => tools.join(", "),
        other => other.to_string(),
    }
}
