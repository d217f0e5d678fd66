//! The services that alerts go to, behind one trait and one registry. This crate knows nothing of
//! Claude Code, config layers or the outbox.

mod alert;
mod backends;
mod channel;
mod connection;
mod destination;
mod duration;
mod failure;
mod http;
mod introduce;
mod invalid;
mod line_stream;
mod listen;
mod network;
mod notifier;
pub mod passage;
mod polling;
pub mod program;
mod reactions;
mod registry;
mod render;
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
mod resolver;
mod secret;
mod setting;
mod sound;
pub mod template;
mod terminal_app;
pub mod text;
mod variables;

pub use alert::{Alert, Choice, Kind, Offer, Origin, Urgency};
pub use backends::{ntfy_topic_url, slack_manifest, slack_manifest_link};
pub use channel::{Caveat, Channel, Checked, Clicks, Receipt, Withdraw, WriteSync};
pub use connection::{Connection, Scrubbed};
pub use destination::Destination;
pub use duration::parse_duration;
pub use failure::{Failure, Severity};
pub use http::Http;
pub use introduce::{Bot, Introduce};
pub use invalid::{Invalid, read_settings};
pub use listen::{Abilities, About, Answer, Content, Interest, Listen, Poll, Posted, Replies, Sign};
pub use notifier::desktop_is_script_editor;
pub use passage::Passage;
pub use registry::{EnvName, REGISTRY, Reach, Spec, spec};
pub use secret::{Secret, SecretUrl, is_placeholder, looks_random};
pub use sound::Sound;
pub use terminal_app::TerminalApp;
pub use variables::ChildVariables;
