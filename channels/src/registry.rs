//! What each backend says of itself. Config, `setup`, `doctor`, the schema and the docs know the
//! backends only through this.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use crate::backends::REGISTRY;
use crate::{Channel, Invalid, read_settings};

/// How a channel reaches its reader, which decides who serves it and whether it is held.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    /// Reaches a person who may be away. The courier holds it while they are at the desk.
    Remote,
    /// On this screen. The courier sends it at once.
    Desktop,
    /// Speaks through the hook's output, with `WriteSync`.
    Terminal,
    /// A complete record that the hook writes with `WriteSync`: never held, muted or cut.
    Audit,
}

/// A well-known variable that fills one of a channel's settings.
#[derive(Debug)]
pub struct EnvName {
    pub name: &'static str,
    pub key: &'static str,
}

pub struct Spec {
    /// The value of `type`.
    pub kind: &'static str,
    /// One sentence for `setup` and the docs.
    pub about: &'static str,
    pub reach: Reach,
    /// Variables that make this channel with no config. The first must be set; all come from one source.
    pub env: &'static [EnvName],
    /// The bytes of `Alert::body` that always arrive uncut, where each of `&<>` counts as five and
    /// other ASCII punctuation as two.
    pub body_room: usize,
    /// Whether it honours `Alert::quiet`. Otherwise quiet hours hold its alerts.
    pub can_be_silent: bool,
    /// Whether a person reads it, so that a backlog may be folded into one message.
    pub folds: bool,
    /// It runs a program or writes a file, so only the user's own config may name it.
    pub user_only: bool,
    /// Whether, with these settings, only its owner reads it. A config's `shared` overrides this.
    pub is_personal: fn(&Value) -> bool,
    /// Valid settings as a JSON object, with `{server}` for the service's address. The docs show them,
    /// and the conformance suite runs them.
    pub example: &'static str,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    pub(crate) build: fn(&Value) -> Result<Box<dyn Channel>, Invalid>,
}

/// A backend's settings type. Its doc comments become the schema's descriptions.
pub(crate) trait Backend: Channel + DeserializeOwned + JsonSchema + 'static {
    /// Checks and tidies what no single key's type can.
    fn validated(self) -> Result<Self, Invalid> {
        Ok(self)
    }
}

impl Spec {
    /// A remote channel with no special powers; a backend overrides what differs.
    pub(crate) const fn of<B: Backend>(
        kind: &'static str,
        about: &'static str,
        example: &'static str,
    ) -> Self {
        Self {
            kind,
            about,
            example,
            reach: Reach::Remote,
            env: &[],
            body_room: 2500,
            can_be_silent: false,
            folds: true,
            user_only: false,
            is_personal: |_| false,
            schema: B::json_schema,
            build: |settings| Ok(Box::new(read_settings::<B>(settings)?.validated()?)),
        }
    }

    /// A program reads it, so each alert comes by itself and whole. The room is larger than any event, but
    /// small enough that adding to it cannot overflow.
    pub(crate) const fn for_programs(self) -> Self {
        Self { folds: false, body_room: 1 << 29, ..self }
    }
}

pub fn spec(kind: &str) -> Option<&'static Spec> {
    REGISTRY.iter().copied().find(|spec| spec.kind == kind)
}
