//! What the signs of an agent that has no status do to a session's waits.

use std::time::Duration;

use super::Session;
use crate::model::{ClosedBy, Screen, Sign, Timestamp, Wait};

/// A dialog is on the screen by this age. Before it, the screen may still show the last one, or none.
const SHOWS_WITHIN: Duration = Duration::from_secs(3);

impl Session {
    pub fn note_sign(&mut self, sign: &Sign, now: Timestamp) {
        match sign {
            Sign::ShowsDialog(true) => {
                for dialog in self.open_waits_mut().filter_map(Wait::dialog_mut) {
                    // The sign does not say which dialog is in front.
                    dialog.screen = Screen::Queued;
                }
            }
            // One that never showed stays open, as the user may have switched this sign off.
            Sign::ShowsDialog(false) => {
                let is_over =
                    |wait: &Wait| wait.was_shown() && wait.opened_at.is_older_than(SHOWS_WITHIN, now);
                if self.close_all(ClosedBy::Answered.at(now), is_over) {
                    self.saw_user_at = Some(now);
                }
            }
            Sign::DialogsClosed(at) => {
                if self
                    .close_all(ClosedBy::Answered.at(*at), |wait| wait.is_dialog() && wait.opened_at <= *at)
                {
                    self.saw_user_at = Some(now.min(*at));
                }
            }
            Sign::Answered { topic } => {
                self.close_all(ClosedBy::Answered.at(now), |wait| wait.has_topic(topic));
            }
            // A transcript can lag behind, and still end with the turn before the last prompt.
            Sign::TurnStopped(at) if *at >= self.attended_at => self.stop_turn(*at),
            Sign::TurnStopped(_) => {}
        }
    }
}
