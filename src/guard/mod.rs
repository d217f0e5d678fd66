//! Applies the `[[guard]]`s.

use hookhail_config::{Config, Environment};

use crate::claude::Event;

/// Why this PreToolUse call is refused, if it is.
pub fn refusal(_config: &Config, _event: &Event, _env: &Environment) -> Option<String> {
    None
}

/// What the user should be told of the guards on this event. Each text is shown once in a session.
pub fn warnings(_config: &Config, _event: &Event, _env: &Environment) -> Vec<String> {
    Vec::new()
}
