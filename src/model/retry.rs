//! When to try a failed delivery again, and when to give up.

use std::time::Duration;

use hookhail_channels::{Failure, Severity};
use serde::{Deserialize, Serialize};

use super::Timestamp;
use super::time::{DAY, MINUTE, SECOND, as_millis, minutes};

const MAX_BACK_OFF: Duration = MINUTE;
/// A service knows when its rate limit ends, but only guesses when its own fault will.
const MAX_DELAY_FOR_LIMIT: Duration = DAY;
const MAX_DELAY_FOR_FAULT: Duration = minutes(2);
pub const GIVE_UP_AFTER: Duration = minutes(120);
/// Each attempt that gets no answer may have posted a copy.
const MAX_UNANSWERED: u32 = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Retry {
    pub attempts: u32,
    /// The attempts that may have arrived.
    pub unanswered: u32,
    pub failed_at: Timestamp,
    #[serde(with = "as_millis")]
    pub delay: Duration,
    /// The service asked for the delay, so it holds for the whole destination.
    pub asked: bool,
    /// Time spent trying. Sleep and jumps of the clock do not count, so that a laptop that wakes up
    /// without its network does not give up at once.
    #[serde(with = "as_millis")]
    pub tried_for: Duration,
    pub cause: String,
}

impl Retry {
    /// The state after one more failure. `jitter` is from 0 to 1.
    pub fn after(
        earlier: Option<&Self>,
        failure: &Failure,
        cause: String,
        jitter: f64,
        now: Timestamp,
    ) -> Self {
        let attempts = earlier.map_or(0, |earlier| earlier.attempts).saturating_add(1);
        let back_off = (SECOND * 2u32.pow((attempts - 1).min(10))).min(MAX_BACK_OFF);
        let asked = match failure.severity {
            Severity::RateLimited(delay) => Some(delay.unwrap_or(back_off).min(MAX_DELAY_FOR_LIMIT)),
            Severity::Temporary(delay) => delay.map(|delay| delay.min(MAX_DELAY_FOR_FAULT)),
            Severity::Permanent => None,
        };
        let delay = match asked {
            Some(asked) => asked.max(back_off / 8) + Duration::from_millis(1 + (jitter * 200.0) as u64),
            None => back_off.mul_f64(0.5 + jitter / 2.0),
        };
        let unanswered =
            earlier.map_or(0, |earlier| earlier.unanswered) + u32::from(failure.may_have_arrived);
        let tried_for = match earlier {
            Some(earlier) => earlier.tried_for + now.since(earlier.failed_at).min(earlier.delay + MINUTE),
            None => Duration::ZERO,
        };
        // Timestamps count whole milliseconds.
        let delay = (now + delay).since(now);
        Self { attempts, unanswered, failed_at: now, delay, asked: asked.is_some(), tried_for, cause }
    }

    pub fn is_due(&self, now: Timestamp) -> bool {
        self.failed_at.is_older_than(self.delay, now)
    }

    pub fn is_hopeless(&self) -> bool {
        self.tried_for >= GIVE_UP_AFTER
    }

    pub fn may_have_repeated_enough(&self) -> bool {
        self.unanswered >= MAX_UNANSWERED
    }

    /// Whether the user should hear of it. A blip that the next attempt mends is not worth a message.
    pub fn is_lasting(&self) -> bool {
        if self.asked {
            self.attempts >= 10 || self.tried_for + self.delay >= MINUTE
        } else {
            self.attempts >= 3 || self.tried_for >= 10 * SECOND
        }
    }
}
