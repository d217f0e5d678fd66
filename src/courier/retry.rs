//! When to try a failed delivery again, and when to give up.

use hookhail_channels::Severity;
use serde::{Deserialize, Serialize};

use crate::clock::{self, HOUR, MINUTE, Millis, SECOND};

const MAX_BACK_OFF: Millis = MINUTE;
const MAX_ASKED_DELAY: Millis = 24 * HOUR;
const GIVE_UP_AFTER: Millis = 2 * HOUR;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Retry {
    pub attempts: u32,
    pub failed_at: Millis,
    pub delay: Millis,
    /// The service asked for the delay, so it holds for the whole destination.
    pub asked: bool,
    /// Time spent trying. Sleep and jumps of the clock do not count, so that a laptop that wakes up
    /// without its network does not give up at once.
    pub tried_for: Millis,
    pub cause: String,
}

impl Retry {
    /// The state after one more failure. `jitter` is from 0 to 1.
    pub fn after(
        earlier: Option<&Self>,
        severity: Severity,
        cause: String,
        jitter: f64,
        now: Millis,
    ) -> Self {
        let attempts = earlier.map_or(0, |earlier| earlier.attempts).saturating_add(1);
        let back_off = (SECOND << (attempts - 1).min(10)).min(MAX_BACK_OFF);
        let asked = match severity {
            Severity::RateLimited(delay) => {
                Some(delay.map_or(back_off, |delay| delay.as_millis().min(MAX_ASKED_DELAY.into()) as Millis))
            }
            Severity::Temporary(delay) => {
                delay.map(|delay| delay.as_millis().min(MAX_ASKED_DELAY.into()) as Millis)
            }
            Severity::Permanent => None,
        };
        let delay = match asked {
            Some(asked) => asked.max(back_off / 8) + 1 + (jitter * 200.0) as Millis,
            None => (back_off as f64 * (0.5 + jitter / 2.0)) as Millis,
        };
        let tried_for = earlier.map_or(0, |earlier| {
            earlier.tried_for + now.saturating_sub(earlier.failed_at).min(earlier.delay + MINUTE)
        });
        Self { attempts, failed_at: now, delay, asked: asked.is_some(), tried_for, cause }
    }

    pub fn is_due(&self, now: Millis) -> bool {
        clock::passed(self.failed_at, self.delay, now)
    }

    pub fn is_hopeless(&self) -> bool {
        self.tried_for >= GIVE_UP_AFTER
    }

    /// Whether the user should hear of it. A blip that the next attempt mends is not worth a message.
    pub fn is_lasting(&self) -> bool {
        self.attempts >= if self.asked { 10 } else { 3 } || (self.tried_for >= 10 * SECOND && !self.asked)
    }
}
