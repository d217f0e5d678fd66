//! Turns: who started one, and whether its end is the end of the work.

use std::time::Duration;

use hookhail_channels::Kind;
use serde::{Deserialize, Serialize};

use super::{Effect, SAME_MOMENT, Session};
use crate::model::time::HOUR;
use crate::model::{
    Activity, Actor, ClosedBy, Dialog, Event, EventKind, Notice, Progress, Prompt, PromptId, PromptOrigin,
    Reason, RouteName, Status, Team, Timestamp, TurnEnd, TurnEnded, Wait, WaitKind,
};

/// Scheduled turns that have nothing to ask are reported this often.
const SCHEDULED_DONE_EVERY: Duration = HOUR;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    /// Between a prompt and the end of its turn, as far as events tell.
    pub is_running: bool,
    /// When the person or a schedule began this piece of work. Background work's results continue it.
    pub started_at: Option<Timestamp>,
    /// `Prompt::turn`
    pub id: String,
    /// A prompt waits behind this turn, so its end is not the end of the work.
    pub(super) has_queued_prompt: bool,
    pub(super) is_scheduled: bool,
    pub(super) has_asked: bool,
    /// A reply from afar began this piece of work, so its writer waits to hear of its end.
    pub is_for_reply: bool,
    /// The subagents that have finished in it, as their alerts name them.
    pub finished_subagents: Vec<String>,
    /// The event that is being taken in is a prompt of the person's.
    #[serde(skip)]
    pub is_newly_prompted: bool,
    /// A finished subagent has gone to the channels that have no route for it.
    pub has_reported_subagent: bool,
    /// The calls that wanted permission with nobody to ask, and have not run.
    pub(super) refusals: Vec<Refusal>,
}

/// All that its wait would hold, in case it turns out that somebody is asked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Refusal {
    pub dialog: Dialog,
    pub notice: Notice,
    pub route_names: Vec<RouteName>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Schedule {
    /// The prompts that will come by themselves, as of the end of the last turn.
    prompts: Vec<PromptId>,
    reported_at: Option<Timestamp>,
    /// The person's own turn left work in the background, whose result must be reported.
    owes_result: bool,
}

impl Turn {
    pub(super) fn stop(&mut self) {
        self.is_running = false;
        self.has_queued_prompt = false;
    }
}

impl Session {
    /// Comes before the status is read, as a team's state is looked for only if there is one.
    pub fn note_team(&mut self, event: &Event) {
        if let EventKind::TurnEnded(TurnEnded { background: Some(background), .. }) = event.kind {
            self.has_team = background.has_team;
        }
    }

    pub(super) fn take_prompt(&mut self, prompt: &Prompt, status: Option<&Status>, now: Timestamp) {
        let origin = if self.recognise_reply(prompt.id) {
            PromptOrigin::Reply
        } else {
            self.origin_of(prompt, status, now)
        };
        self.hears_prompts = true;
        // A prompt that is typed during a turn is heard at once, under that turn's id.
        let is_same_turn = self.turn.is_running && !prompt.turn.is_empty() && prompt.turn == self.turn.id;
        self.turn.has_queued_prompt = origin == PromptOrigin::Desk && is_same_turn;
        // Some agents have no event for an interrupt, and then only the next turn's id shows the last one's end.
        if !is_same_turn && !prompt.turn.is_empty() && origin == PromptOrigin::Desk {
            self.turn.is_running = false;
        }
        self.turn.id = prompt.turn.clone();
        match origin {
            PromptOrigin::Desk => {
                self.note_user(now);
                self.end_calls(ClosedBy::Answered.at(now), |_| true);
                self.begin_work(false, now);
            }
            PromptOrigin::Reply => {
                self.close_all(ClosedBy::AnsweredRemotely.at(now), |wait| !wait.is_dialog());
                self.begin_work(true, now);
            }
            PromptOrigin::Schedule => {
                self.turn.is_scheduled = true;
                self.turn.is_for_reply = false;
                self.turn.has_asked = false;
                self.turn.refusals.clear();
                if !self.schedule.owes_result {
                    self.turn.started_at = Some(now);
                }
            }
            PromptOrigin::Machine => self.turn.is_scheduled &= !self.schedule.owes_result,
        }
        self.turn.is_running = true;
    }

    fn begin_work(&mut self, is_for_reply: bool, now: Timestamp) {
        self.ended = None;
        self.turn.is_scheduled = false;
        self.turn.is_for_reply = is_for_reply;
        self.turn.is_newly_prompted = true;
        self.turn.has_reported_subagent = false;
        self.turn.finished_subagents.clear();
        self.turn.refusals.clear();
        // A prompt that is queued behind a running turn lengthens that turn.
        if !self.turn.is_running || self.turn.started_at.is_none() {
            self.turn.started_at = Some(now);
        }
    }

    fn origin_of(&self, prompt: &Prompt, status: Option<&Status>, now: Timestamp) -> PromptOrigin {
        if let Some(origin) = prompt.origin {
            return origin;
        }
        match status.and_then(|status| status.last_prompt) {
            Some((origin, at)) if !at.is_older_than(SAME_MOMENT, now) => origin,
            _ if self.schedule.prompts.contains(&prompt.id) => PromptOrigin::Schedule,
            _ => PromptOrigin::Desk,
        }
    }

    pub(super) fn finish_turn(
        &mut self,
        event: &Event,
        ended: &TurnEnded,
        mut notice: Notice,
        status: Option<&Status>,
        now: Timestamp,
    ) -> Effect {
        let activity = status.map(|status| status.activity);
        let background = ended.background.unwrap_or_default();
        let team_works = background.has_team && status.and_then(|status| status.team) != Some(Team::Idle);
        let others_work = background.has_agents || team_works;

        // The main agent cannot stop under its own dialog, but a subagent's or teammate's stays open.
        let nobody_asks = ended.background.is_some() && !others_work && activity != Some(Activity::Waiting);
        self.end_calls(ClosedBy::Answered.at(now), |wait| {
            let is_over =
                wait.is_dialog_of(&Actor::Main) || (nobody_asks && wait.is_dialog_of(&Actor::Unknown));
            is_over && (!wait.is_open() || wait.opened_at.is_older_than(SAME_MOMENT, now))
        });
        self.turn.has_reported_subagent &= others_work;

        let progress = if others_work || self.turn.has_queued_prompt || self.has_queued_reply() {
            Progress::GoesOn
        } else if activity.is_none_or(|activity| activity == Activity::Idle) {
            Progress::Settled
        } else {
            Progress::Unconfirmed
        };
        if !self.is_worth_reporting(ended, notice.asks, progress, now) {
            self.turn.stop();
            self.close_all(ClosedBy::Followed.at(now), |wait| wait.notice.kind == Kind::Failed);
            return Effect::Dropped(Reason::ScheduledTurn);
        }
        notice.turn_length = self.turn.started_at.map(|started_at| now.since(started_at));
        notice.add_refusals(&self.turn.refusals.iter().map(|refusal| &refusal.notice).collect::<Vec<_>>());
        Effect::Opened(self.open_turn_end(progress, notice, &event.route_names, now).id)
    }

    /// Brings the schedule up to date, and says whether this turn's end gets an alert.
    fn is_worth_reporting(
        &mut self,
        ended: &TurnEnded,
        ends_in_question: bool,
        progress: Progress,
        now: Timestamp,
    ) -> bool {
        let schedules_before = self.schedule.prompts.len();
        if let Some(prompts) = &ended.scheduled {
            self.schedule.prompts = prompts.clone();
        }
        if !self.turn.is_scheduled {
            let background = ended.background.unwrap_or_default();
            self.schedule.owes_result = background.has_agents || background.shells > 0;
            return true;
        }
        let ends_a_schedule = self.schedule.prompts.len() < schedules_before;
        let asks = self.turn.has_asked || ends_in_question;
        let is_due = self.schedule.reported_at.is_none_or(|at| at.is_older_than(SCHEDULED_DONE_EVERY, now));
        if !ends_a_schedule && !asks && !is_due {
            return false;
        }
        if progress != Progress::GoesOn {
            self.schedule.reported_at = Some(now);
        }
        true
    }

    pub(super) fn fail_turn(
        &mut self,
        event: &Event,
        may_retry: bool,
        notice: Notice,
        now: Timestamp,
    ) -> Effect {
        // An unattended run does not wait for this event's hook, so the session's end can be heard first.
        if self.ended.is_some()
            && let Some(death) = self.open_waits().find(|wait| wait.notice.kind == Kind::Failed)
        {
            return Effect::Joined(death.id);
        }
        if may_retry && let Some(first) = self.open_waits().find(|wait| wait.is_unconfirmed_failure()) {
            return Effect::Joined(first.id);
        }
        let progress = if may_retry { Progress::GoesOn } else { Progress::Settled };
        Effect::Opened(self.open_turn_end(progress, notice, &event.route_names, now).id)
    }

    /// The turn was over at this time, whatever ended it.
    pub(super) fn stop_turn(&mut self, at: Timestamp) {
        self.turn.stop();
        self.confirm_failure();
        self.end_calls(ClosedBy::Answered.at(at), |wait| {
            wait.is_dialog_of(&Actor::Main) && wait.opened_at <= at
        });
    }

    /// No more tries will follow the last error.
    pub(super) fn confirm_failure(&mut self) {
        for wait in self.open_waits_mut().filter(|wait| wait.is_unconfirmed_failure()) {
            wait.set_progress(Progress::Settled);
        }
    }

    pub(super) fn go_idle(
        &mut self,
        event: &Event,
        notice: Notice,
        status: Option<&Status>,
        now: Timestamp,
    ) -> Effect {
        self.turn.is_running = false;
        if status.is_some_and(|status| status.team == Some(Team::Working)) {
            return Effect::Dropped(Reason::TeamStillWorks);
        }
        // Where prompts are not heard, a second such event is the only sign of a second turn.
        let hears_prompts = self.hears_prompts;
        let is_same_wait = |wait: &&mut Wait| !wait.is_dialog() && (!wait.was_repeated || hears_prompts);
        if let Some(wait) = self.open_waits_mut().find(is_same_wait) {
            wait.was_repeated = true;
            wait.set_progress(Progress::Settled);
            return Effect::Joined(wait.id);
        }
        if self.turn.is_scheduled {
            return Effect::Dropped(Reason::ScheduledTurn);
        }
        let wait = self.open_turn_end(Progress::Settled, notice, &event.route_names, now);
        wait.was_repeated = true;
        Effect::Opened(wait.id)
    }

    /// Opens the wait for the next prompt, in place of any earlier one.
    pub(super) fn open_turn_end(
        &mut self,
        progress: Progress,
        notice: Notice,
        route_names: &[RouteName],
        now: Timestamp,
    ) -> &mut Wait {
        self.turn.stop();
        self.close_all(ClosedBy::Followed.at(now), |wait| wait.progress() == Some(Progress::Settled));
        self.close_all(ClosedBy::Replaced.at(now), |wait| !wait.is_dialog());
        if progress != Progress::GoesOn {
            self.turn_ended_at = now;
        }
        let end = TurnEnd { progress, is_scheduled: self.turn.is_scheduled };
        self.open(WaitKind::TurnEnd(end), notice, route_names, now)
    }
}
