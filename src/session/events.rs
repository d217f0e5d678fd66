//! How each event opens, joins or closes a session's waits.

use hookhail_channels::Kind;

use super::{Closed, Closer, Ending, SAME_MOMENT, Session, Wait, keep_last};
use crate::alerts::Notice;
use crate::claude::{Activity, Agent, Signal, Status};
use crate::clock::{self, Millis};

const ALL: usize = usize::MAX;
const NOTIFIED_NOT_BEFORE: Millis = 4 * clock::SECOND;
const IDLE_PROMPT: &str = "idle_prompt";

/// What an event leads to.
#[derive(Clone, Debug, PartialEq)]
pub enum Raise {
    /// A new wait.
    Opened(u64),
    /// More news of an open wait, for the destinations that have not heard of it.
    Joined(u64),
    /// The Notification of a dialog that was answered a moment ago.
    AlreadyAnswered,
    /// No wait: it alerts as it is, if at all.
    NoWait,
}

/// The parts of an event that cost time to work out, which most events never need.
pub trait Details {
    fn notice(&self) -> Notice;
    fn call(&self) -> u64;
    fn prompt_id(&self) -> String;
}

impl Session {
    /// Whether `apply` could change anything. Most tool calls change nothing.
    pub fn is_concerned(&self, signal: &Signal) -> bool {
        match signal {
            Signal::Other => false,
            Signal::ToolResult { agent, .. } => {
                let is_news = !self.working || self.prompt_queued;
                self.awaits_result() || (*agent == Agent::Main && is_news && self.created_at > 0)
            }
            Signal::BatchEnd { .. } => self.awaits_result(),
            _ => true,
        }
    }

    fn awaits_result(&self) -> bool {
        !self.refused.is_empty() || self.waits.iter().any(|wait| wait.call.is_some())
    }

    pub fn apply(
        &mut self,
        signal: &Signal,
        details: &impl Details,
        status: Option<&Status>,
        now: Millis,
    ) -> Raise {
        if let Some(status) = status {
            self.observe(status, now);
        }
        let raise = self.react(signal, details, status.map(|status| status.activity), now);
        if let Some(status) = status {
            self.note_shown(status);
        }
        self.updated_at = now;
        raise
    }

    fn react(
        &mut self,
        signal: &Signal,
        details: &impl Details,
        activity: Option<Activity>,
        now: Millis,
    ) -> Raise {
        let answered = Closed { at: now, by: Closer::Answered };
        match signal {
            Signal::Dialog { notification, agent, call } => {
                return self.dialog(notification, agent, *call, details.notice(), now);
            }
            Signal::Asks { notification } => return self.asks(notification, details, now),
            Signal::Idle => return self.idle(details, now),
            Signal::Stop { agents_running } => {
                return self.stop(*agents_running, details.notice(), activity, now);
            }
            Signal::StopFailure => return self.fail(details.notice(), now),
            Signal::End { deliberate } => return self.end(*deliberate, activity, now),
            Signal::Refused { call } => {
                keep_last(&mut self.refused, 9);
                self.refused.push((*call, details.notice().call_summary()));
            }
            Signal::Prompt { by_person } => self.prompt(*by_person, details.prompt_id(), now),
            Signal::ToolResult { agent, ran_for } => {
                // A queued prompt goes to the model with the next result, and so needs no turn of its own.
                self.prompt_queued &= *agent != Agent::Main;
                self.working |= *agent == Agent::Main;
                if self.awaits_result() {
                    self.tool_result(details.call(), now.saturating_sub(*ran_for));
                }
            }
            Signal::BatchEnd { agent } | Signal::SubagentStop { agent } => {
                self.end_calls(answered, |wait| wait.belongs_to(agent));
            }
            Signal::ElicitationResult => {
                if !self.just_answered(now)
                    && self.close(1, answered, |wait| wait.notification.starts_with("elicitation"))
                {
                    self.saw_user_at = Some(now);
                }
            }
            Signal::Interrupt { agent, by_person } => self.interrupt(agent, *by_person, now),
            Signal::Start => {
                self.end_calls(answered, |wait| clock::passed(wait.opened_at, SAME_MOMENT, now));
                self.ended = None;
            }
            Signal::Other => {}
        }
        Raise::NoWait
    }

    fn open(&mut self, wait: Wait, now: Millis) -> Raise {
        let id = self.waits.iter().map(|wait| wait.id + 1).fold(now.max(self.created_at), u64::max);
        self.waits.push(Wait { id, opened_at: now, ..wait });
        Raise::Opened(id)
    }

    fn dialog(
        &mut self,
        notification: &str,
        agent: &Agent,
        call: Option<u64>,
        notice: Notice,
        now: Millis,
    ) -> Raise {
        self.working |= *agent == Agent::Main;
        let overtook_it = self.waits.iter_mut().find(|wait| {
            let is_bare = wait.notified && wait.agent == Agent::Unknown && wait.notice.tool.is_empty();
            is_bare
                && wait.closed.is_none()
                && wait.notification == notification
                && !clock::passed(wait.opened_at, SAME_MOMENT, now)
        });
        if let Some(wait) = overtook_it {
            (wait.agent, wait.call, wait.notice) = (agent.clone(), call, notice);
            return Raise::Joined(wait.id);
        }
        self.open(
            Wait { notice, notification: notification.into(), agent: agent.clone(), call, ..Wait::default() },
            now,
        )
    }

    fn asks(&mut self, notification: &str, details: &impl Details, now: Millis) -> Raise {
        // Claude Code sends none in a dialog's first seconds, so an older dialog has the better claim, even
        // one that was answered as its Notification left.
        let is_too_young = |wait: &Wait| {
            !clock::passed(wait.opened_at, NOTIFIED_NOT_BEFORE, wait.closed.map_or(now, |closed| closed.at))
        };
        let candidates = self.waits.iter_mut().filter(|wait| {
            let raced = |closed: Closed| !clock::passed(closed.at, SAME_MOMENT, now) && !is_too_young(wait);
            wait.notification == notification && !wait.notified && wait.closed.is_none_or(raced)
        });
        match candidates.min_by_key(|wait| (is_too_young(wait), wait.closed.is_some())) {
            Some(wait) => {
                wait.notified = true;
                if wait.closed.is_some() { Raise::AlreadyAnswered } else { Raise::Joined(wait.id) }
            }
            None => {
                let notice = details.notice();
                self.open(
                    Wait { notice, notification: notification.into(), notified: true, ..Wait::default() },
                    now,
                )
            }
        }
    }

    fn idle(&mut self, details: &impl Details, now: Millis) -> Raise {
        self.working = false;
        let hears_prompts = self.hears_prompts;
        let same_wait = self.waits.iter_mut().find(|wait| {
            wait.closed.is_none() && wait.notification == IDLE_PROMPT && (!wait.notified || hears_prompts)
        });
        if let Some(wait) = same_wait {
            (wait.notified, wait.settled, wait.goes_on) = (true, true, false);
            return Raise::Joined(wait.id);
        }
        self.end_turn(
            Wait { notice: details.notice(), notified: true, settled: true, ..Wait::default() },
            now,
        )
    }

    fn stop(
        &mut self,
        agents_running: Option<bool>,
        mut notice: Notice,
        activity: Option<Activity>,
        now: Millis,
    ) -> Raise {
        // The main agent cannot stop under its own dialog, but a subagent's stays open.
        let nobody_asks = agents_running == Some(false) && activity != Some(Activity::Waiting);
        self.end_calls(Closed { at: now, by: Closer::Answered }, |wait| {
            let is_over = wait.belongs_to(&Agent::Main) || (nobody_asks && wait.belongs_to(&Agent::Unknown));
            is_over && (wait.closed.is_some() || clock::passed(wait.opened_at, SAME_MOMENT, now))
        });
        let agents_running = agents_running == Some(true);
        self.subagent_told &= agents_running;
        let goes_on = agents_running || self.prompt_queued;
        notice.turn_millis = self.turn_started.map(|started| now.saturating_sub(started));
        notice.add_refusals(self.refused.iter().map(|(_, call)| call.as_str()));
        let settled = !goes_on && activity.is_none_or(|activity| activity == Activity::Idle);
        self.end_turn(Wait { notice, goes_on, settled, ..Wait::default() }, now)
    }

    fn fail(&mut self, notice: Notice, now: Millis) -> Raise {
        // `claude -p` does not wait for StopFailure, so its SessionEnd can be heard first.
        let death = self.open_waits().find(|wait| wait.notice.kind == Kind::Failed && self.ended.is_some());
        match death.map(|wait| wait.id) {
            Some(id) => Raise::Joined(id),
            None => self.end_turn(Wait { notice, settled: true, ..Wait::default() }, now),
        }
    }

    fn end_turn(&mut self, wait: Wait, now: Millis) -> Raise {
        (self.working, self.prompt_queued) = (false, false);
        self.close(ALL, Closed { at: now, by: Closer::Followed }, |wait| !wait.is_dialog() && wait.settled);
        self.close(ALL, Closed { at: now, by: Closer::Replaced }, |wait| !wait.is_dialog());
        self.open(Wait { notification: IDLE_PROMPT.into(), ..wait }, now)
    }

    fn prompt(&mut self, by_person: bool, id: String, now: Millis) {
        self.hears_prompts = true;
        // A prompt that is typed during a turn is heard at once, under that turn's id.
        self.prompt_queued = by_person && self.working && !id.is_empty() && id == self.prompt_id;
        self.prompt_id = id;
        if by_person {
            self.attend(now);
            self.end_calls(Closed { at: now, by: Closer::Answered }, |_| true);
            self.refused.clear();
            self.subagent_told = false;
            self.ended = None;
            // A prompt that is queued behind a running turn lengthens that turn.
            if !self.working || self.turn_started.is_none() {
                self.turn_started = Some(now);
            }
        }
        self.working = true;
    }

    /// `started` is when the tool began to run, and so when the user said yes.
    fn tool_result(&mut self, call: u64, started: Millis) {
        self.refused.retain(|(refused, _)| *refused != call);
        let Some(wait) = self.waits.iter_mut().find(|wait| wait.call == Some(call)) else { return };
        (wait.call, wait.ran) = (None, true);
        if wait.closed.is_none() {
            let at = started.max(wait.opened_at);
            wait.closed = Some(Closed { at, by: Closer::Answered });
            self.saw_user_at = Some(at);
        }
    }

    fn interrupt(&mut self, agent: &Agent, by_person: bool, now: Millis) {
        let answered = Closed { at: now, by: Closer::Answered };
        let was_heard = self.just_answered(now);
        let closed_own = self.end_calls(answered, |wait| wait.belongs_to(agent));
        if !closed_own && !was_heard {
            self.close(1, answered, Wait::is_dialog);
        }
        (self.working, self.prompt_queued) = (false, false);
        if by_person {
            self.attend(now);
            self.close(ALL, answered, |wait| !wait.is_dialog());
        }
    }

    fn end(&mut self, deliberate: bool, activity: Option<Activity>, now: Millis) -> Raise {
        let was_at_work = match activity {
            Some(Activity::Idle) => false,
            _ => self.working || self.open_waits().any(|wait| wait.is_dialog() || wait.goes_on),
        };
        let was_live = self.ended.replace(Ending::Announced) != Some(Ending::Announced);
        let ended = Closed { at: now, by: Closer::SessionEnded };
        if deliberate {
            self.attend(now);
            self.end_calls(ended, |_| true);
        } else if was_at_work && was_live {
            self.end_calls(ended, |wait| wait.is_dialog() || !wait.settled);
            return self.end_turn(
                Wait { notice: Notice::ended_unexpectedly(), settled: true, ..Wait::default() },
                now,
            );
        } else {
            // A "done" still goes out: a dropped link looks the same as a closed window.
            self.end_calls(ended, Wait::is_dialog);
        }
        Raise::NoWait
    }

    fn attend(&mut self, now: Millis) {
        self.attended_at = now;
        self.saw_user_at = Some(now);
    }

    /// Whether the status file has just told of the answer that this event reports too.
    fn just_answered(&self, now: Millis) -> bool {
        let mut closed =
            self.waits.iter().filter(|wait| wait.is_dialog() && wait.shown).filter_map(|wait| wait.closed);
        closed.any(|closed| !clock::passed(closed.at, SAME_MOMENT, now))
    }

    /// Closes these waits, and gives up on their results: a call that has had none did not run.
    fn end_calls(&mut self, closed: Closed, which: impl Fn(&Wait) -> bool) -> bool {
        self.waits.iter_mut().filter(|wait| which(wait)).for_each(|wait| wait.call = None);
        self.close(ALL, closed, which)
    }
}
