//! What the agent's status says of a session's waits between events.

use std::time::Duration;

use super::{SAME_MOMENT, Session};
use crate::model::status::GAP_IN_A_TEAM;
use crate::model::{Activity, ClosedBy, Progress, Screen, Status, Team, Timestamp, Wait};

/// A host's dialog that the status has not shown by then was answered by the host itself.
const HOST_SHOWS_WITHIN: Duration = Duration::from_secs(2);

impl Session {
    /// Closes the dialogs that were answered, and notes when a turn has really ended.
    pub fn observe(&mut self, status: &Status, now: Timestamp) {
        let answered = ClosedBy::Answered.at(now);
        let any_answered = if status.activity == Activity::Waiting {
            self.allow_for_new_dialog(status);
            // From one `Waiting` to another is the next dialog.
            self.close_oldest(answered, |wait| {
                front_since(wait).is_some_and(|since| since != status.changed_at)
            })
        } else {
            self.close_all(answered, Wait::was_shown)
        };
        if any_answered {
            self.saw_user_at = Some(now);
        }
        if self.runtime.is_hosted && status.activity != Activity::Waiting {
            self.close_all(answered, |wait| {
                wait.is_dialog() && !wait.was_repeated && wait.opened_at.is_older_than(HOST_SHOWS_WITHIN, now)
            });
        }
        self.note_screen(status);
        self.note_progress(status, now);
    }

    /// A dialog that joins the queue renews the status too, without answering the one in front.
    fn allow_for_new_dialog(&mut self, status: &Status) {
        let is_new = |wait: &Wait| {
            wait.is_dialog()
                && front_since(wait).is_none()
                && wait.opened_at.distance_to(status.changed_at) < SAME_MOMENT
        };
        if !self.open_waits().any(is_new) {
            return;
        }
        for dialog in self.open_waits_mut().filter_map(Wait::dialog_mut) {
            if let Screen::Front(since) = &mut dialog.screen {
                *since = status.changed_at;
            }
        }
    }

    /// Notes which dialogs the status shows, and which of them is in front.
    pub(super) fn note_screen(&mut self, status: &Status) {
        if status.activity != Activity::Waiting {
            return;
        }
        let shown_wait = |wait: &&Wait| front_since(wait) == Some(status.changed_at);
        // The status still tells of a dialog that has been answered, so it says nothing of newer ones.
        if self.waits.iter().filter(shown_wait).any(|wait| !wait.is_open()) {
            return;
        }
        let mut front_is_free = self.waits.iter().find(shown_wait).is_none();
        for dialog in self.open_waits_mut().filter_map(Wait::dialog_mut) {
            if !matches!(dialog.screen, Screen::Front(_)) {
                dialog.screen = if front_is_free { Screen::Front(status.changed_at) } else { Screen::Queued };
            }
            front_is_free = false;
        }
    }

    fn note_progress(&mut self, status: &Status, now: Timestamp) {
        let is_idle = status.steady_activity(now) == Activity::Idle;
        for wait in self.open_waits_mut() {
            let is_unconfirmed = wait.progress() == Some(Progress::Unconfirmed);
            // A turn that ended while a teammate worked is followed by another, once that teammate reports.
            // So only a turn that ended with the team idle, and saw it stay so, is the last.
            let team_stayed_idle =
                status.team == Some(Team::Idle) && wait.opened_at.is_older_than(GAP_IN_A_TEAM, now);
            if is_idle || (is_unconfirmed && team_stayed_idle) {
                wait.set_progress(Progress::Settled);
            } else if is_unconfirmed && status.team == Some(Team::Working) {
                wait.set_progress(Progress::GoesOn);
            }
        }
        // Where prompts are not heard, idle and then busy again is the only sign of a new one.
        if status.activity == Activity::Busy && !self.hears_prompts && !self.has_team {
            self.close_all(ClosedBy::Followed.at(now), |wait| {
                wait.progress() == Some(Progress::Settled) && now.since(wait.opened_at) > SAME_MOMENT
            });
        }
    }

    /// Whether the same status may mean something else in a moment.
    pub fn is_settling(&self, status: &Status, now: Timestamp) -> bool {
        let is_fresh = |wait: &Wait| !wait.opened_at.is_older_than(HOST_SHOWS_WITHIN + SAME_MOMENT, now);
        let is_about_to_show = |wait: &Wait| wait.is_dialog() && !wait.was_shown() && is_fresh(wait);
        status.steady_activity(now) != status.activity
            || (status.activity == Activity::Waiting && self.open_waits().any(is_about_to_show))
            || ((self.has_team || self.runtime.is_hosted) && self.open_waits().any(is_fresh))
    }

    /// Whether the work behind this end of a turn is really over, given the status's latest word.
    pub fn is_idle_after(&self, wait: &Wait, activity: Option<Activity>) -> bool {
        // A lead's status says `Busy` for as long as it has teammates.
        let is_confirmed = wait.was_repeated || (self.has_team && wait.progress() == Some(Progress::Settled));
        if self.ended.is_some() || (is_confirmed && !self.turn.is_running) {
            return true;
        }
        match activity {
            Some(activity) => activity == Activity::Idle,
            None => !self.turn.is_running && !wait.goes_on(),
        }
    }
}

fn front_since(wait: &Wait) -> Option<Timestamp> {
    if let Screen::Front(since) = wait.dialog()?.screen { Some(since) } else { None }
}

#[cfg(test)]
mod tests {
    use hookhail_channels::Kind;

    use super::*;
    use crate::model::Notice;

    #[test]
    fn a_moment_of_idle_between_two_turns_does_not_end_the_first() {
        let at = Timestamp::from_millis;
        let mut session = Session::new(at(0));
        session.open_turn_end(Progress::Unconfirmed, Notice::of(Kind::Done), &[], at(900));
        let idle = Status { activity: Activity::Idle, changed_at: at(1000), ..Status::default() };
        session.observe(&idle, at(1200));
        assert_eq!(session.waits[0].progress(), Some(Progress::Unconfirmed));
        session.observe(&idle, at(1500));
        assert_eq!(session.waits[0].progress(), Some(Progress::Settled));
    }
}
