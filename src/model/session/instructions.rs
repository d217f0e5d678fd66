//! Written replies, and their way to the agent: each is handed over once at most, and its writer is told.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Session;
use super::answers::{Facts, Verdict};
use crate::model::inbox::mark_of;
use crate::model::time::HOUR;
use crate::model::{Activity, AlertId, Post, PromptId, Refused, Timestamp};

pub const REPLY_COUNTS_FOR: Duration = HOUR;
const MAX_REPLY_CHARS: usize = 30_000;
const MAX_PENDING: usize = 20;
const MAX_FINISHED: usize = 20;
/// A listener takes an instruction within a moment, unless it has been stopped.
const TAKEN_WITHIN: Duration = Duration::from_secs(10);
/// An idle agent starts a turn well within this, so an instruction that has not started is queued.
const STARTS_WITHIN: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// The text is empty once it has been handed over.
    Prompt(String),
    Stop,
}

/// Where an answer came from, and so where its writer is told what came of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sender {
    /// `Answer::id`
    pub answer: String,
    /// The fingerprint of the stream's name.
    pub stream: String,
    pub reply_to: String,
    pub channel: String,
    pub alert_id: AlertId,
    /// The title of the alert that it replies to.
    pub title: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instruction {
    pub id: String,
    pub order: Order,
    pub sender: Sender,
    pub state: InstructionState,
    /// The session was at work when it came.
    found_busy: bool,
    /// The agent's event for this prompt has not been heard yet.
    prompt: Option<PromptId>,
    taken_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InstructionState {
    Waiting,
    HandedOver,
    Done,
    Refused(String),
}

impl Instruction {
    pub fn is_pending(&self) -> bool {
        matches!(self.state, InstructionState::Waiting | InstructionState::HandedOver)
    }

    /// Whether it waits behind a running turn or an open dialog.
    pub fn is_queued(&self, now: Timestamp) -> bool {
        self.state == InstructionState::HandedOver
            && self.order != Order::Stop
            && (self.found_busy || self.taken_at.is_older_than(STARTS_WITHIN, now))
    }

    fn end(&mut self, state: InstructionState) {
        if let Order::Prompt(text) = &mut self.order {
            text.clear();
        }
        if state != InstructionState::Done {
            self.prompt = None;
        }
        self.state = state;
    }
}

/// Text that the post's own person has written in reply to it.
pub struct Written<'a> {
    pub text: &'a str,
    pub at: Timestamp,
    pub post: &'a Post,
    pub is_in_thread: bool,
}

impl Session {
    pub fn write(&mut self, written: &Written, sender: Sender, facts: Facts) -> Verdict {
        let Written { text, post, .. } = *written;
        let refusal = if facts.now.since(written.at) > REPLY_COUNTS_FOR {
            Refused::TooOld
        } else if text.trim().is_empty() {
            Refused::Empty
        } else if text.chars().count() > MAX_REPLY_CHARS {
            Refused::TooLong
        } else if is_command(text, "stop") {
            return self.instruct(Order::Stop, post.raised_at, sender, facts);
        } else if !post.takes_reply {
            if post.is_dialog { Refused::OnlyAtTheDesk } else { Refused::TakesNoReply }
        } else if text.trim_start().starts_with('/') && !post.is_dialog {
            Refused::UnknownCommand
        } else if post.is_dialog {
            return self.write_to_dialog(text.trim(), post, written.is_in_thread, facts);
        } else {
            return self.instruct(Order::Prompt(text.into()), post.raised_at, sender, facts);
        };
        Verdict::Refused(refusal)
    }

    /// Why an alert of this time no longer shows where the session stands, if it does not.
    pub fn has_moved_on(&self, raised_at: Timestamp, now: Timestamp) -> Option<Refused> {
        if !self.is_live(now) {
            Some(Refused::SessionEnded)
        } else if self.attended_at > raised_at {
            Some(Refused::PromptedAtTheDesk)
        } else if self.turn_ended_at > raised_at {
            Some(Refused::NewerAlert)
        } else {
            None
        }
    }

    pub(super) fn instruct(
        &mut self,
        order: Order,
        raised_at: Timestamp,
        sender: Sender,
        facts: Facts,
    ) -> Verdict {
        let is_busy = self.turn.is_running || self.instructions.iter().any(Instruction::is_pending);
        let refusal = match self.has_moved_on(raised_at, facts.now) {
            Some(Refused::SessionEnded) => Some(Refused::SessionEnded),
            // Stopping does no harm, so any of the session's alerts will do for it.
            Some(refusal) if order != Order::Stop => Some(refusal),
            _ if !facts.takes_prompts => Some(Refused::NobodyListens),
            _ if order == Order::Stop && !is_busy => Some(Refused::NothingToStop),
            _ if self.instructions.iter().filter(|one| one.is_pending()).count() >= MAX_PENDING => {
                Some(Refused::TooManyQueued)
            }
            _ => None,
        };
        if let Some(refusal) = refusal {
            return Verdict::Refused(refusal);
        }
        if self.instructions.len() >= MAX_FINISHED
            && let Some(oldest) = self.instructions.iter().position(|one| !one.is_pending())
        {
            self.instructions.remove(oldest);
        }
        self.instructions.push(Instruction {
            id: mark_of(&format!("{} {}", sender.stream, sender.answer)),
            prompt: if let Order::Prompt(text) = &order { Some(PromptId::of(text)) } else { None },
            order,
            sender,
            state: InstructionState::Waiting,
            found_busy: is_busy,
            taken_at: facts.now,
        });
        Verdict::PassedOn
    }

    /// The ids and orders that the agent must be given now. None of them is given again, so a crash after
    /// this loses an instruction, and its writer is told, rather than running it twice.
    pub fn hand_over(&mut self, now: Timestamp) -> Vec<(String, Order)> {
        self.give_up_instructions(true, None, now);
        let mut orders = Vec::new();
        for instruction in self.instructions.iter_mut().filter(|one| one.state == InstructionState::Waiting) {
            orders.push((instruction.id.clone(), instruction.order.clone()));
            instruction.state = InstructionState::HandedOver;
            if let Order::Prompt(text) = &mut instruction.order {
                text.clear();
            }
        }
        orders
    }

    /// Takes the agent's word on an instruction: why it was not carried out, or nothing if it was.
    pub fn report(&mut self, id: &str, failure: Option<String>) {
        if let Some(instruction) = self.instructions.iter_mut().find(|one| one.id == id && one.is_pending()) {
            instruction.end(failure.map_or(InstructionState::Done, InstructionState::Refused));
        }
    }

    /// Refuses the instructions that can no longer be carried out.
    pub fn give_up_instructions(&mut self, takes_prompts: bool, activity: Option<Activity>, now: Timestamp) {
        let is_working = activity.map_or(self.turn.is_running, |activity| activity != Activity::Idle);
        for instruction in self.instructions.iter_mut().filter(|one| one.is_pending()) {
            let is_waiting = instruction.state == InstructionState::Waiting;
            let is_stuck = instruction.taken_at.is_older_than(TAKEN_WITHIN, now);
            let refusal = if self.ended.is_some() {
                Refused::SessionEnded
            } else if is_waiting && self.attended_at > instruction.taken_at {
                Refused::PromptedAtTheDesk
            } else if is_stuck && (is_waiting || (!takes_prompts && !is_working)) {
                Refused::NobodyListens
            } else {
                continue;
            };
            instruction.end(InstructionState::Refused(refusal.to_string()));
        }
    }

    /// Whether this prompt is a reply of ours. To the agent, one looks just like a prompt that was typed.
    pub(super) fn recognise_reply(&mut self, prompt: PromptId) -> bool {
        let is_it =
            |one: &&mut Instruction| one.state != InstructionState::Waiting && one.prompt == Some(prompt);
        let Some(instruction) = self.instructions.iter_mut().find(is_it) else { return false };
        instruction.prompt = None;
        instruction.end(InstructionState::Done);
        true
    }

    pub(super) fn has_queued_reply(&self) -> bool {
        self.instructions.iter().any(|one| one.is_pending() && one.order != Order::Stop)
    }
}

/// Whether the text is this command and nothing else, after either of the signs that services leave to bots.
pub fn is_command(text: &str, name: &str) -> bool {
    text.trim().strip_prefix(['/', '!']).is_some_and(|word| word.eq_ignore_ascii_case(name))
}
