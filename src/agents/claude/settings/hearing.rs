//! Finds the guards that Claude Code would never run hookhail for.

use hookhail_config::{Config, Environment, Location};

use super::Registered;

pub fn unheard_guards(config: &Config, env: &Environment) -> Vec<Location> {
    if config.guards().next().is_none() {
        return Vec::new();
    }
    let mut registered = Registered::find(&config.places, env);
    // Claude Code does not wait for an asynchronous hook's refusal.
    registered.hooks.retain(|hook| !hook.is_async);
    let mut places = Vec::new();
    for (_, guard) in config.guards() {
        if !guard.value.entries.iter().all(|on| registered.covers(on)) && !places.contains(&guard.location) {
            places.push(guard.location.clone());
        }
    }
    places
}
