//! Dialogs: each gets one wait, however many events tell of it and in whatever order they come.

use std::time::Duration;

use super::turns::Refusal;
use super::{Effect, SAME_MOMENT, Session};
use crate::model::{
    Actor, CallId, CallState, ClosedBy, Dialog, Event, Notice, Reason, Request, Role, Timestamp, Wait,
    WaitKind, keep_last,
};

/// An agent does not repeat a request in the dialog's first seconds.
const REPEATED_NOT_BEFORE: Duration = Duration::from_secs(4);
const MAX_REFUSALS: usize = 10;

impl Session {
    pub(super) fn ask(&mut self, event: &Event, request: &Request, notice: Notice, now: Timestamp) -> Effect {
        let call = event.call.as_ref().map(|call| call.id);
        let dialog = Dialog {
            topic: request.topic.clone(),
            actor: event.actor.clone(),
            call: call.map_or(CallState::None, CallState::Pending),
            ..Dialog::default()
        };
        if call.is_some() && !(self.runtime.shows_dialogs && event.powers.shows_request) {
            self.turn.refusals.push(Refusal { dialog, notice, route_names: event.route_names.clone() });
            keep_last(&mut self.turn.refusals, MAX_REFUSALS);
            return Effect::Refused;
        }
        self.turn.is_running |= event.actor == Actor::Main;
        self.turn.has_asked = true;

        // Under load, the repetition's hook can overtake this one and open the wait with no details.
        let is_overtaken = |wait: &&mut Wait| {
            let is_bare =
                wait.was_repeated && wait.is_dialog_of(&Actor::Unknown) && wait.notice.tool.is_empty();
            is_bare && wait.has_topic(&request.topic) && !wait.opened_at.is_older_than(SAME_MOMENT, now)
        };
        if let Some(wait) = self.open_waits_mut().find(is_overtaken) {
            let screen = wait.dialog().map(|bare| bare.screen).unwrap_or_default();
            wait.kind = WaitKind::Dialog(Dialog { screen, ..dialog });
            wait.notice = notice;
            wait.route_names = event.route_names.clone();
            return Effect::Joined(wait.id);
        }
        Effect::Opened(self.open(WaitKind::Dialog(dialog), notice, &event.route_names, now).id)
    }

    /// The agent says that a dialog still stands. This joins that dialog's wait, or opens one if no event has.
    pub(super) fn ask_again(
        &mut self,
        event: &Event,
        request: &Request,
        notice: Notice,
        now: Timestamp,
    ) -> Effect {
        let is_too_young = |wait: &Wait| {
            let end = wait.closed.map_or(now, |closed| closed.at);
            !wait.opened_at.is_older_than(REPEATED_NOT_BEFORE, end)
        };
        // A dialog that was answered just as its repetition left still has a claim to it.
        let may_be_meant = |wait: &&mut Wait| {
            let is_current = match wait.closed {
                Some(closed) => !closed.at.is_older_than(SAME_MOMENT, now) && !is_too_young(wait),
                None => true,
            };
            is_current && wait.has_topic(&request.topic) && !wait.was_repeated
        };
        let candidates = self.waits.iter_mut().filter(may_be_meant);
        if let Some(wait) = candidates.min_by_key(|wait| (is_too_young(wait), !wait.is_open())) {
            wait.was_repeated = true;
            return if wait.is_open() {
                Effect::Joined(wait.id)
            } else {
                Effect::Dropped(Reason::AnsweredJustBefore)
            };
        }

        self.turn.has_asked = true;
        let wait = match self.turn.refusals.pop_if(|refusal| refusal.dialog.topic == request.topic) {
            // The request was not refused after all: some host shows it to a person.
            Some(Refusal { dialog, notice, route_names }) => {
                if !self.runtime.shows_dialogs {
                    self.runtime.role = Role::Attended;
                    self.runtime.shows_dialogs = true;
                    self.runtime.is_hosted = true;
                }
                self.open(WaitKind::Dialog(dialog), notice, &route_names, now)
            }
            None => {
                let dialog = Dialog { topic: request.topic.clone(), ..Dialog::default() };
                self.open(WaitKind::Dialog(dialog), notice, &event.route_names, now)
            }
        };
        wait.was_repeated = true;
        Effect::Opened(wait.id)
    }

    pub(super) fn note_answer(&mut self, topic: &str, now: Timestamp) {
        if self.status_just_showed_answer(now) {
            return;
        }
        if self.close_oldest(ClosedBy::Answered.at(now), |wait| wait.has_topic(topic)) {
            self.saw_user_at = Some(now);
        }
    }

    pub(super) fn awaits_result(&self) -> bool {
        !self.turn.refusals.is_empty() || self.waits.iter().any(|wait| wait.pending_call().is_some())
    }

    /// `started_at` is when the tool began to run, and so when the user said yes.
    pub(super) fn note_result(&mut self, call: CallId, started_at: Timestamp) {
        self.turn.refusals.retain(|refusal| refusal.dialog.call != CallState::Pending(call));
        let Some(wait) = self.waits.iter_mut().find(|wait| wait.pending_call() == Some(call)) else { return };
        if let Some(dialog) = wait.dialog_mut() {
            dialog.call = CallState::Ran;
        }
        if wait.is_open() {
            let at = started_at.max(wait.opened_at);
            wait.closed = Some(ClosedBy::Answered.at(at));
            self.saw_user_at = Some(at);
        }
    }

    /// Whether the status has just told of the answer that an event now reports too.
    pub(super) fn status_just_showed_answer(&self, now: Timestamp) -> bool {
        let mut closings = self.waits.iter().filter(|wait| wait.was_shown()).filter_map(|wait| wait.closed);
        closings.any(|closed| !closed.at.is_older_than(SAME_MOMENT, now))
    }
}
