//! A channel's type with its resolved settings: what is approved, stored and opened.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Connection, Invalid, REGISTRY, spec};

/// Holds secrets: it is written only to the outbox, and `Debug` shows just the type.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Destination {
    pub kind: String,
    pub settings: Value,
}

impl fmt::Debug for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Destination({})", self.kind)
    }
}

impl Destination {
    /// Checks the settings. It opens no socket.
    pub fn open(&self) -> Result<Connection, Invalid> {
        let spec = spec(&self.kind).ok_or_else(|| Invalid {
            unknown: Some((self.kind.clone(), REGISTRY.iter().map(|spec| spec.kind.into()).collect())),
            ..Invalid::new("type", "is not a known type of channel")
        })?;
        Ok(Connection::new(spec, (spec.build)(&self.settings)?))
    }

    pub fn is_polled(&self) -> bool {
        self.open().is_ok_and(|connection| {
            connection.listener().is_some_and(|listener| listener.abilities().is_polled)
        })
    }

    /// Whether an alert is withdrawn once it is answered. One that only informs is, if that costs nothing.
    pub fn withdraws(&self, only_informs: bool) -> bool {
        let Ok(connection) = self.open() else { return false };
        connection.withdrawer().is_some_and(|channel| !only_informs || channel.clears_for_free())
    }
}
