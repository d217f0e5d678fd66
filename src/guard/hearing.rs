//! Finds the guards that Claude Code would never run hookhail for.

use std::cell::LazyCell;

use hookhail_config::{Config, Environment};

use crate::claude::Event;
use crate::registration::Registered;

pub(super) fn unheard(config: &Config, event: &Event, env: &Environment) -> Vec<String> {
    // Reading the settings after every tool call would cost too much.
    if !matches!(event.name, "SessionStart" | "UserPromptSubmit" | "Stop") {
        return Vec::new();
    }
    let registered = LazyCell::new(|| {
        let mut registered = Registered::find(&config.places, env);
        registered.hooks.retain(|hook| !hook.is_async);
        registered
    });
    let guards = config.guards().map(|(_, guard)| guard);
    let unheard = guards.filter(|guard| !guard.value.entries.iter().all(|on| registered.covers(on)));
    let mut places: Vec<_> = unheard.map(|guard| guard.location.to_string()).collect();
    places.dedup();
    let warning = |place| {
        format!("{place}: this guard is not in force, as its hook is not registered. Run `hookhail install`.")
    };
    places.into_iter().map(warning).collect()
}
