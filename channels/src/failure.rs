//! Why a delivery did not work, whether to try again, and what the user can do.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    /// May work later, not before the delay if the service named one.
    Temporary(Option<Duration>),
    /// The service asks for fewer messages.
    RateLimited(Option<Duration>),
    /// Will never work as it is set up.
    Permanent,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub severity: Severity,
    /// Lower case, no full stop: `the webhook was revoked (404 no_service)`.
    pub cause: String,
    /// A sentence with no full stop: `Make a new webhook`.
    pub cure: String,
    /// The request went out but no answer came, so another attempt may post the message twice.
    pub may_have_arrived: bool,
}

impl Failure {
    pub fn rejected(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            severity: Severity::Permanent,
            cause: cause.into(),
            cure: cure.into(),
            may_have_arrived: false,
        }
    }

    pub fn temporary(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self {
            severity: Severity::Temporary(None),
            cause: cause.into(),
            cure: cure.into(),
            may_have_arrived: false,
        }
    }

    pub fn rate_limited(delay: Option<Duration>) -> Self {
        Self {
            severity: Severity::RateLimited(delay),
            cause: "the service limits the rate (429)".into(),
            cure: "Route fewer events here if this lasts".into(),
            may_have_arrived: false,
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}.", self.cause, self.cure)
    }
}

impl std::error::Error for Failure {}
