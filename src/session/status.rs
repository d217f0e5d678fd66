//! What Claude Code's status file says of a session's waits.

use super::{Closed, Closer, SAME_MOMENT, Session, Wait};
use crate::claude::{Activity, Status};
use crate::clock::Millis;

impl Session {
    /// Closes the dialogs that were answered, and notes when a turn has really ended.
    pub fn observe(&mut self, status: &Status, now: Millis) {
        let answered = Closed { at: now, by: Closer::Answered };
        let any_answered = if status.activity == Activity::Waiting {
            // From `waiting` to `waiting` is the next dialog, unless a new one's arrival moved the stamp.
            let is_newcomer = |wait: &Wait| {
                wait.is_dialog()
                    && wait.stamp.is_none()
                    && wait.opened_at.abs_diff(status.stamp) < SAME_MOMENT
            };
            if self.open_waits().any(is_newcomer) {
                self.waits
                    .iter_mut()
                    .filter(|wait| wait.closed.is_none())
                    .for_each(|wait| wait.stamp = wait.stamp.and(Some(status.stamp)));
            }
            self.close(1, answered, |wait| wait.stamp.is_some_and(|stamp| stamp != status.stamp))
        } else {
            self.close(usize::MAX, answered, |wait| wait.shown)
        };
        if any_answered {
            self.saw_user_at = Some(now);
        }
        self.note_shown(status);
        if !status.may_be_between_turns(now) {
            self.note_idle(status.activity, now);
        }
    }

    pub(super) fn note_shown(&mut self, status: &Status) {
        if status.activity != Activity::Waiting {
            return;
        }
        let is_taken = self.waits.iter().any(|wait| wait.stamp == Some(status.stamp));
        // A dialog that opens while the file still tells of an answered one has not been shown yet.
        let is_stale =
            self.waits.iter().any(|wait| wait.stamp == Some(status.stamp) && wait.closed.is_some());
        let dialogs = self.waits.iter_mut().filter(|wait| wait.closed.is_none() && wait.is_dialog());
        for (position, wait) in dialogs.enumerate() {
            wait.shown |= !is_stale;
            if position == 0 && !is_taken {
                wait.stamp.get_or_insert(status.stamp);
            }
        }
    }

    fn note_idle(&mut self, activity: Activity, now: Millis) {
        if activity == Activity::Idle {
            for wait in self.waits.iter_mut().filter(|wait| wait.closed.is_none() && !wait.is_dialog()) {
                (wait.settled, wait.goes_on) = (true, false);
            }
        } else if activity == Activity::Busy && !self.hears_prompts {
            // Idle and then busy again is the only sign of a new prompt that such a session gives.
            self.close(usize::MAX, Closed { at: now, by: Closer::Followed }, |wait| {
                wait.settled && now.saturating_sub(wait.opened_at) > SAME_MOMENT
            });
        }
    }

    /// Whether the turn behind this wait is really over, given the status file's latest word.
    pub fn is_idle_after(&self, wait: &Wait, activity: Option<Activity>) -> bool {
        if self.ended.is_some() || (wait.notified && !self.working) {
            return true;
        }
        activity.map_or(!self.working && !wait.goes_on, |activity| activity == Activity::Idle)
    }
}

#[cfg(test)]
mod tests {
    use hookhail_channels::Kind;

    use super::*;
    use crate::alerts::Notice;

    #[test]
    fn a_moment_of_idle_between_two_turns_does_not_end_the_first() {
        let done = Wait { notice: Notice::of(Kind::Done), ..Wait::default() };
        let mut session = Session { waits: vec![done], ..Session::default() };
        let idle = Status { activity: Activity::Idle, stamp: 1000, name: String::new() };
        session.observe(&idle, 1200);
        assert!(!session.waits[0].settled);
        session.observe(&idle, 1500);
        assert!(session.waits[0].settled);
    }
}
