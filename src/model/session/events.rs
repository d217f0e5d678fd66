//! What each event does to a session.

use super::{Ending, SAME_MOMENT, Session};
use crate::model::{
    Activity, Actor, ClosedBy, Event, EventKind, Notice, Progress, Reason, Role, Status, Timestamp, Wait,
    WaitId,
};

/// What an event leads to.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// A new wait.
    Opened(WaitId),
    /// More news of an open wait, for the destinations that have not heard of it.
    Joined(WaitId),
    /// No wait. The event alerts as it is, if at all.
    Standalone,
    /// A request that nobody is asked about. The end of the turn will list it.
    Refused,
    Dropped(Reason),
}

impl Session {
    /// Whether the event can change a session, given the stored one. Most tool calls cannot, and the hook
    /// then neither locks nor writes anything.
    pub fn is_changed_by(event: &Event, stored: impl FnOnce() -> Option<Self>) -> bool {
        match event.kind {
            EventKind::BeforeCall if event.powers.follows_approval => {
                stored().is_some_and(|session| session.awaits_result())
            }
            EventKind::BeforeCall | EventKind::Other { .. } => false,
            EventKind::CallsEnded => stored().is_some_and(|session| session.awaits_result()),
            EventKind::CallEnded { .. } => stored().is_some_and(|session| {
                let changes_turn = !session.turn.is_running || session.turn.has_queued_prompt;
                session.awaits_result() || (event.actor == Actor::Main && changes_turn)
            }),
            _ => true,
        }
    }

    /// `notice` is the event in words, which a new wait keeps.
    pub fn apply(
        &mut self,
        event: &Event,
        notice: Notice,
        status: Option<&Status>,
        now: Timestamp,
    ) -> Effect {
        if self.is_duplicate(event.digest, now) {
            return Effect::Dropped(Reason::Duplicate);
        }
        if let Some(status) = status {
            self.observe(status, now);
        }
        let effect = self.react(event, notice, status, now);
        if let Some(status) = status {
            self.note_screen(status);
        }
        self.updated_at = now;
        effect
    }

    fn react(&mut self, event: &Event, notice: Notice, status: Option<&Status>, now: Timestamp) -> Effect {
        let answered = ClosedBy::Answered.at(now);
        if event.call.is_some() {
            // The model has answered, so a new try after an error has worked.
            self.close_all(ClosedBy::Replaced.at(now), Wait::is_unconfirmed_failure);
        }
        match &event.kind {
            EventKind::Asks(request) => return self.ask(event, request, notice, now),
            EventKind::StillAsks(request) | EventKind::OtherSessionAsks { request, .. } => {
                return self.ask_again(event, request, notice, now);
            }
            EventKind::TurnEnded(ended) => return self.finish_turn(event, ended, notice, status, now),
            EventKind::TurnFailed { may_retry, .. } => return self.fail_turn(event, *may_retry, notice, now),
            EventKind::Idle { .. } => return self.go_idle(event, notice, status, now),
            EventKind::SessionEnded { by_user } => return self.end(*by_user, status, now),
            EventKind::HelperEnded => return Effect::Dropped(Reason::AgentsHelper),
            EventKind::SessionStarted => self.start(now),
            EventKind::Prompt(prompt) => self.take_prompt(prompt, status, now),
            EventKind::Answered { topic } => self.note_answer(topic, now),
            EventKind::Interrupted { by_user } => self.interrupt(&event.actor, *by_user, now),
            EventKind::TurnStopped => self.stop_turn(now),
            EventKind::BeforeCall if event.powers.follows_approval => {
                if let Some(call) = &event.call {
                    self.note_result(call.id, now);
                }
            }
            EventKind::CallEnded { ran_for } => {
                if event.actor == Actor::Main {
                    self.turn.is_running = true;
                    // A queued prompt goes to the model with this result, and so needs no turn of its own.
                    self.turn.has_queued_prompt = false;
                }
                if let Some(call) = &event.call {
                    self.note_result(call.id, now - *ran_for);
                }
            }
            EventKind::CallsEnded | EventKind::SubagentEnded { .. } => {
                self.end_calls(answered, |wait| wait.is_dialog_of(&event.actor));
            }
            EventKind::BeforeCall | EventKind::OtherSessionEnded { .. } | EventKind::Other { .. } => {}
        }
        Effect::Standalone
    }

    /// A session that is resumed may have been killed in the middle of a turn or a dialog.
    fn start(&mut self, now: Timestamp) {
        self.end_calls(ClosedBy::Answered.at(now), |wait| wait.opened_at.is_older_than(SAME_MOMENT, now));
        self.ended = None;
        // The first prompt's hook can overtake this one.
        if self.turn.started_at.is_none_or(|at| at.is_older_than(SAME_MOMENT, now)) {
            self.turn = Default::default();
        }
    }

    fn interrupt(&mut self, actor: &Actor, by_user: bool, now: Timestamp) {
        let answered = ClosedBy::Answered.at(now);
        let status_told_first = self.status_just_showed_answer(now);
        let closed_own = self.end_calls(answered, |wait| wait.is_dialog_of(actor));
        if !closed_own && !status_told_first {
            self.close_oldest(answered, Wait::is_dialog);
        }
        self.turn.stop();
        if by_user {
            self.note_user(now);
            self.close_all(answered, |wait| !wait.is_dialog());
        }
    }

    fn end(&mut self, by_user: bool, status: Option<&Status>, now: Timestamp) -> Effect {
        self.confirm_failure();
        let is_idle = status.is_some_and(|status| status.activity == Activity::Idle);
        let has_work =
            self.turn.is_running || self.open_waits().any(|wait| wait.is_dialog() || wait.goes_on());
        let was_live = self.ended.replace(Ending::Announced) != Some(Ending::Announced);
        let ended = ClosedBy::SessionEnded.at(now);
        if by_user {
            self.note_user(now);
            self.end_calls(ended, |_| true);
        // A child is often ended by its parent, which will tell the user if that matters.
        } else if was_live && has_work && !is_idle && self.role() != Role::Child {
            self.end_calls(ended, |wait| wait.progress() != Some(Progress::Settled));
            let names = hookhail_config::Occurrence::ended_unexpectedly().names;
            return Effect::Opened(
                self.open_turn_end(Progress::Settled, Notice::ended_unexpectedly(), &names, now).id,
            );
        } else {
            // A "done" still goes out, as a dropped link looks the same as a closed window.
            self.end_calls(ended, Wait::is_dialog);
        }
        Effect::Standalone
    }
}
