//! Answers to dialogs from afar: each is good once, for one request, while its hook still waits.

use hookhail_channels::text::{Limit, cut};
use hookhail_channels::{Kind, Sign};

use super::Session;
use super::instructions::{Order, Sender};
use crate::model::inbox::mark_of;
use crate::model::{
    Action, ClosedBy, Decision, Offering, Post, Process, Recipient, Refused, Timestamp, Token, Wait,
    keep_last,
};

const REMEMBERED_ANSWERS: usize = 32;
/// Said by themselves to a request, these mean Allow, and must not be taken for the reason of a denial.
const ASSENTS: [&str; 42] = [
    "1",
    "y",
    "yes",
    "yep",
    "yeah",
    "yes please",
    "ok",
    "okay",
    "k",
    "sure",
    "fine",
    "allow",
    "allow it",
    "approve",
    "approved",
    "accept",
    "lgtm",
    "go",
    "go on",
    "go ahead",
    "do it",
    "proceed",
    "continue",
    "👍",
    "✅",
    "ja",
    "oui",
    "si",
    "sí",
    "sim",
    "да",
    "네",
    "예",
    "응",
    "좋아",
    "はい",
    "好",
    "好的",
    "是",
    "可以",
    "نعم",
    "हाँ",
];

/// What came of a press or a reply.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// It settles the dialog. The text says how, as in "Allowed".
    Settles(String),
    /// It is kept until the rest has been answered. The text says what is still needed.
    Collected(String),
    /// It waits for the agent, and its `Instruction` will tell what comes of it.
    PassedOn,
    Refused(Refused),
    /// This very answer has been taken before.
    Repeated,
}

/// What the session cannot find out by itself.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub is_alive: &'a dyn Fn(&Process) -> bool,
    /// Something will pass an instruction on to the agent.
    pub takes_prompts: bool,
    pub now: Timestamp,
}

/// A pressed button or a reaction, not yet verified.
pub struct Press<'a> {
    pub token: &'a Token,
    pub from: &'a Option<String>,
    /// For a reaction: all of this person's on that message. They are the choice that `Submit` hands in.
    pub standing: Option<&'a [Sign]>,
}

impl Session {
    /// Runs `take` unless this answer has been taken before, so that a replay changes nothing.
    pub fn take_once(&mut self, id: &str, take: impl FnOnce(&mut Self) -> Verdict) -> Verdict {
        if self.taken.contains(&mark_of(id)) {
            return Verdict::Repeated;
        }
        let verdict = take(self);
        if !matches!(verdict, Verdict::Refused(_)) {
            self.taken.push(mark_of(id));
            keep_last(&mut self.taken, REMEMBERED_ANSWERS);
        }
        verdict
    }

    /// The button's offering, and the channel that it was sent to on this stream: the presser's own, if any.
    pub fn find_button(&self, press: &Press, stream: &str) -> Option<(&Offering, &Recipient)> {
        let mut offerings = self.waits.iter().filter_map(|wait| wait.offering.as_deref());
        let offering = offerings.find(|one| one.nonce == press.token.nonce)?;
        let was_sent = |one: &&Recipient| one.stream == stream && one.choices.contains(&press.token.choice);
        let recipient =
            offering.recipients.iter().filter(was_sent).max_by_key(|one| one.person == *press.from)?;
        Some((offering, recipient))
    }

    /// For a press that `find_button` has found, by its recipient's own person.
    pub fn press(&mut self, press: &Press, sender: Sender, facts: Facts) -> Verdict {
        let has_nonce =
            |wait: &Wait| wait.offering.as_ref().is_some_and(|one| one.nonce == press.token.nonce);
        let Some(index) = self.waits.iter().position(has_nonce) else {
            return Verdict::Refused(Refused::UnknownButton);
        };
        if !self.waits[index].is_dialog() {
            return self.press_to_prompt(index, press.token.choice, sender, facts);
        }
        self.answer_dialog(index, facts, |offering, kind| match offering.buttons[press.token.choice].action {
            Action::Allow => {
                offering.settle(Decision::Allow, if kind == Kind::Plan { "Approved" } else { "Allowed" })
            }
            Action::Pick { question, option } => offering.pick(question, option),
            Action::Submit { question } => offering.submit(question, press.standing),
            Action::Deny | Action::Prompt => offering.deny(kind, None),
        })
    }

    /// One of the set replies counts, and the alert's other buttons are then too late.
    fn press_to_prompt(&mut self, index: usize, choice: usize, sender: Sender, facts: Facts) -> Verdict {
        let wait = &self.waits[index];
        let Some(offering) = wait.offering.as_ref().filter(|offering| offering.outcome.is_empty()) else {
            return Verdict::Refused(Refused::Settled);
        };
        let label = offering.buttons[choice].label.clone();
        let verdict = self.instruct(Order::Prompt(label.clone()), wait.opened_at, sender, facts);
        if let (Verdict::PassedOn, Some(offering)) = (&verdict, &mut self.waits[index].offering) {
            offering.outcome = format!("Replied {label}");
        }
        verdict
    }

    /// Text for a dialog denies it, comments on its plan or answers its question. It never allows.
    pub(super) fn write_to_dialog(
        &mut self,
        text: &str,
        post: &Post,
        is_in_thread: bool,
        facts: Facts,
    ) -> Verdict {
        let Some(index) = self.waits.iter().position(|wait| Some(wait.id) == post.wait) else {
            return Verdict::Refused(Refused::Settled);
        };
        self.answer_dialog(index, facts, |offering, kind| {
            if kind == Kind::Question {
                // Text in a thread names no message, so it is for the first question that is still open.
                let open = offering.questions.iter().position(|question| !question.is_answered);
                return offering
                    .answer_in_words(if is_in_thread { open.unwrap_or(0) } else { post.part }, text);
            }
            let word = text.trim_end_matches(['.', '!', '。', '！', '\u{FE0F}']).trim().to_lowercase();
            if ASSENTS.contains(&word.as_str()) {
                return Verdict::Refused(Refused::TextNeverAllows);
            }
            offering.deny(kind, Some(text))
        })
    }

    fn answer_dialog(
        &mut self,
        index: usize,
        facts: Facts,
        answer: impl FnOnce(&mut Offering, Kind) -> Verdict,
    ) -> Verdict {
        let wait = &mut self.waits[index];
        if self.ended.is_some() {
            return Verdict::Refused(Refused::SessionEnded);
        }
        if !wait.is_open() {
            return Verdict::Refused(Refused::Settled);
        }
        let is_awaited = |offering: &&mut Box<Offering>| offering.waiter.as_ref().is_some_and(facts.is_alive);
        let Some(offering) = wait.offering.as_mut().filter(is_awaited) else {
            return Verdict::Refused(Refused::OnlyAtTheDesk);
        };
        let verdict = answer(offering, wait.notice.kind);
        if offering.decision.is_some() {
            wait.closed = Some(ClosedBy::AnsweredRemotely.at(facts.now));
        }
        verdict
    }
}

impl Offering {
    fn settle(&mut self, decision: Decision, outcome: &str) -> Verdict {
        self.decision = Some(decision);
        self.outcome = cut(outcome, Limit::Chars(60));
        Verdict::Settles(self.outcome.clone())
    }

    /// The model is shown the message with no word of who wrote it, so the message says that itself.
    fn deny(&mut self, kind: Kind, reason: Option<&str>) -> Verdict {
        let (message, outcome) = match kind {
            Kind::Plan => ("The user did not approve the plan, and wants you to keep planning.", "Sent back"),
            _ => ("The user denied this call.", "Denied"),
        };
        let reason = reason.map(|reason| format!(" They wrote: {reason}")).unwrap_or_default();
        self.settle(Decision::Deny { message: format!("{message}{reason}") }, outcome)
    }

    fn pick(&mut self, question: usize, option: usize) -> Verdict {
        let collected = &mut self.questions[question];
        let options = &mut collected.chosen.options;
        if !collected.allows_several {
            *options = vec![option];
            collected.chosen.text = None;
            return self.note_answered(question);
        }
        match options.iter().position(|chosen| *chosen == option) {
            Some(index) => drop(options.remove(index)),
            None => options.push(option),
        }
        options.sort_unstable();
        collected.is_answered = false;
        let chosen = self.labels_chosen(question).join(", ");
        Verdict::Collected(format!(
            "Chosen: {}. Then Submit.",
            if chosen.is_empty() { "nothing" } else { &chosen }
        ))
    }

    fn submit(&mut self, question: usize, standing: Option<&[Sign]>) -> Verdict {
        if let Some(signs) = standing {
            let mut options = Vec::new();
            for button in self.buttons.iter().filter(|button| signs.contains(&button.sign)) {
                match button.action {
                    Action::Pick { question: asked, option } if asked == question => options.push(option),
                    _ => {}
                }
            }
            self.questions[question].chosen.options = options;
        }
        if self.questions[question].chosen.options.is_empty() {
            return Verdict::Refused(Refused::NothingChosen);
        }
        self.questions[question].chosen.text = None;
        self.note_answered(question)
    }

    fn answer_in_words(&mut self, question: usize, text: &str) -> Verdict {
        let Some(collected) = self.questions.get_mut(question) else {
            return Verdict::Refused(Refused::Settled);
        };
        collected.chosen.options.clear();
        collected.chosen.text = Some(text.into());
        self.note_answered(question)
    }

    /// An agent takes a partial answer for the whole, so nothing is handed over until every question has one.
    fn note_answered(&mut self, question: usize) -> Verdict {
        self.questions[question].is_answered = true;
        let (answered, all) =
            (self.questions.iter().filter(|one| one.is_answered).count(), self.questions.len());
        if answered < all {
            return Verdict::Collected(format!(
                "Noted for question {}. {answered} of {all} are answered.",
                question + 1
            ));
        }
        let labels: Vec<_> = (0..all).flat_map(|question| self.labels_chosen(question)).collect();
        let outcome =
            if labels.is_empty() { "Answered".into() } else { format!("Chose {}", labels.join(", ")) };
        self.settle(Decision::Answer(self.questions.iter().map(|one| one.chosen.clone()).collect()), &outcome)
    }
}
