//! Whether the user is at the desk.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Timestamp;
use super::time::CLOCK_SLACK;

/// What the user has done to show that they have left. A typed prompt ends all of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Away {
    /// `hookhail away` is in force, until `until` if that is set.
    pub is_declared: bool,
    pub until: Option<Timestamp>,
    /// The last press or reply from a remote channel.
    pub answered_at: Option<Timestamp>,
}

impl Away {
    pub fn is_declared(&self, now: Timestamp) -> bool {
        self.is_declared && self.until.is_none_or(|until| now < until)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Presence {
    /// The last prompt or answer in any session, or input on a session's terminal.
    pub sign_of_life: Option<Timestamp>,
    /// The last use of the keyboard or mouse in any window, where the system tells.
    pub input_at: Option<Timestamp>,
    pub is_locked: bool,
    pub away: Away,
}

impl Presence {
    /// The last time that the user was known to be at this computer.
    pub fn seen_at(&self) -> Option<Timestamp> {
        self.sign_of_life.max(self.input_at)
    }

    /// Whether the user is known to have left, rather than just not to have been seen.
    pub fn has_left(&self, now: Timestamp) -> bool {
        let answered_from_afar = self.away.answered_at > self.seen_at();
        self.is_locked || self.away.is_declared(now) || answered_from_afar
    }

    /// Whether an alert that was raised at `raised_at` should still wait for an answer at the desk.
    pub fn may_answer(
        &self,
        raised_at: Timestamp,
        grace: Duration,
        away_after: Duration,
        now: Timestamp,
    ) -> bool {
        // A time in the future is from before the clock was set back, so its age is not known.
        let known = |at: Timestamp| if at > now + CLOCK_SLACK { raised_at } else { at };
        let Some(seen_at) = self.seen_at().map(known) else { return false };
        // Work in another window shows that the user is near, but not that they have seen the session.
        let grace_starts = self.sign_of_life.map(known).unwrap_or_default().max(raised_at);
        !self.has_left(now)
            && !seen_at.is_older_than(away_after, now)
            && !grace_starts.is_older_than(grace, now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: u64) -> Timestamp {
        Timestamp::from_millis(second * 1000)
    }

    /// For an alert of second 1000, with the default times.
    fn is_held(presence: Presence, second: u64) -> bool {
        presence.may_answer(at(1000), Duration::from_secs(20), Duration::from_secs(180), at(second))
    }

    #[test]
    fn work_in_another_window_holds_an_alert_for_its_grace_and_no_longer() {
        let browsing = |second| Presence {
            sign_of_life: Some(at(1)),
            input_at: Some(at(second)),
            ..Presence::default()
        };
        assert!(is_held(browsing(1010), 1010) && !is_held(browsing(1020), 1020));
        assert!(!is_held(browsing(1), 1001));
    }

    #[test]
    fn a_locked_screen_or_an_answer_from_afar_ends_the_hold_until_the_user_is_seen_again() {
        let at_desk = Presence { sign_of_life: Some(at(990)), ..Presence::default() };
        let answered = Presence { away: Away { answered_at: Some(at(995)), ..Away::default() }, ..at_desk };
        assert!(is_held(at_desk, 1001));
        assert!(!is_held(Presence { is_locked: true, ..at_desk }, 1001));
        assert!(!is_held(answered, 1001));
        assert!(is_held(Presence { input_at: Some(at(996)), ..answered }, 1001));
    }
}
