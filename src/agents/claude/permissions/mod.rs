//! Proposes rules for Claude Code's `permissions.allow`.

mod preset;
mod prompt;
mod propose;
mod rule;
mod store;

pub use preset::Preset;
pub use prompt::{Prompt, usual_name};
pub use propose::{learn, spared};
pub use rule::Rule;
pub use store::{Added, allowed_in};
