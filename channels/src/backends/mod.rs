//! One file for each service, and the registry that lists them.

/// Declares each module and registers its `SPEC`.
macro_rules! backends {
    ($(mod $name:ident;)*) => {
        $(mod $name;)*

        pub static REGISTRY: &[&crate::Spec] = &[$(&$name::SPEC),*];
    };
}

backends! {
    mod desktop;
    mod terminal;
    mod ntfy;
    mod slack;
    mod slack_bot;
    mod discord;
    mod discord_bot;
    mod telegram;
    mod teams;
    mod pushover;
    mod gotify;
    mod matrix;
    mod mattermost;
    mod google_chat;
    mod webhook;
    mod command;
    mod file;
}

pub use ntfy::ntfy_topic_url;
pub use slack_bot::{slack_manifest, slack_manifest_link};
