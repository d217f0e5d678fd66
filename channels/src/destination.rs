//! A channel's type with its resolved settings: what is approved, stored and opened.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{hide, one_line};
use crate::{Alert, Channel, Checked, Failure, Http, Invalid, REGISTRY, Receipt, Spec, spec};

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
        Ok(Connection { spec, channel: (spec.build)(&self.settings)? })
    }
}

/// An opened destination. Its failures are safe to print, whatever the service repeated in them.
pub struct Connection {
    pub spec: &'static Spec,
    pub channel: Box<dyn Channel>,
}

impl Connection {
    pub async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        self.scrub(self.channel.send(alert, http).await)
    }

    pub async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        self.scrub(self.channel.check(http).await)
    }

    pub fn scrub<T>(&self, result: Result<T, Failure>) -> Result<T, Failure> {
        result.map_err(|failure| Failure {
            cause: one_line(&hide(&failure.cause, self.channel.secrets())),
            ..failure
        })
    }
}
