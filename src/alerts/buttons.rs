//! The buttons on a request. Yes is offered only when the alert shows all that would be agreed to.

use hookhail_channels::text::{Limit, cut, one_line, spell_out};
use hookhail_channels::{Choice, Offer};
use hookhail_config::Masker;
use serde_json::{Map, Value};
use unicode_general_category::{GeneralCategory as Category, get_general_category};

use super::describe::list_questions;
use crate::model::{Call, CallKind, Decision, Notice, Question, SessionKey, Token};
use crate::policy::shell;

/// A request that can be answered from afar.
pub struct Buttons {
    request: String,
    /// Each button's label, and what it tells the agent.
    pub answers: Vec<(String, Decision)>,
    /// Random, so that only those who can read the alert can answer it.
    pub nonce: String,
}

impl Buttons {
    /// `None` if one press cannot answer this call.
    pub fn of(call: &Call, notice: &Notice, masker: &Masker, shows_content: bool) -> Option<Self> {
        let nonce = format!("{:016x}{:08x}", getrandom::u64().ok()?, getrandom::u32().ok()?);
        let whole = if !shows_content {
            Err("the request is not shown")
        } else if notice.is_dangerous {
            Err("it is dangerous")
        } else {
            whole_request(call, masker)
        };
        let deny =
            |label: &str, message: &str| (label.to_owned(), Decision::Deny { message: message.into() });
        let (yes, no) = match &call.kind {
            CallKind::Question(questions) => {
                return Some(Self { request: whole.ok()?, answers: options(questions)?, nonce });
            }
            CallKind::Plan { .. } => (
                "Approve",
                deny("Keep planning", "The user did not approve the plan, and wants you to keep planning."),
            ),
            _ => ("Allow", deny("Deny", "The user denied this call.")),
        };
        match whole {
            Ok(request) => Some(Self { request, answers: vec![(yes.into(), Decision::Allow), no], nonce }),
            Err(why) => {
                let summary = format!("{}\n{}", notice.code, notice.body);
                let summary = cut(summary.trim(), Limit::Bytes(Offer::MAX_REQUEST_BYTES - 100));
                let request =
                    format!("{summary}\n\n{yes} only at the terminal: {why}.").trim_start().to_owned();
                Some(Self { request, answers: vec![no], nonce })
            }
        }
    }

    pub fn offer(&self, session: &SessionKey) -> Offer {
        let mut choices = Vec::new();
        for (choice, (label, _)) in self.answers.iter().enumerate() {
            let token = Token { session: session.clone(), nonce: self.nonce.clone(), choice };
            choices.push(Choice { label: label.clone(), token: token.to_string() });
        }
        Offer { request: self.request.clone(), choices }
    }
}

/// All that the call would do, with nothing hidden, or why that cannot be shown.
fn whole_request(call: &Call, masker: &Masker) -> Result<String, &'static str> {
    const TOO_LONG: &str = "it cannot be shown whole";
    let arguments = call.input.arguments();
    if !arguments.is_complete {
        return Err(TOO_LONG);
    }
    let whole = match &call.kind {
        CallKind::Question(questions) => list_questions(questions),
        CallKind::Plan { text } | CallKind::Shell { command: text, .. } => {
            text.clone() + &listed(&arguments.values)
        }
        _ => call.tool.clone() + &listed(&arguments.values),
    };
    let visible = spell_out(&whole, is_invisible);
    if visible.trim().is_empty() || visible.len() > Offer::MAX_REQUEST_BYTES {
        return Err(TOO_LONG);
    }
    // The values are looked at by themselves too, as the escapes of `listed` can hide a secret.
    let values = Value::from(arguments.values);
    let has_secret = masker.mask(&whole) != whole || masker.mask_json(&values) != values;
    if has_secret || whole.contains(char::REPLACEMENT_CHARACTER) {
        return Err("a part of it is masked");
    }
    if !shell::is_understood(call) {
        return Err("hookhail cannot read its command");
    }
    Ok(visible)
}

/// One press can answer only a single question with a single choice.
fn options(questions: &[Question]) -> Option<Vec<(String, Decision)>> {
    let [question] = questions else { return None };
    if question.allows_several || question.options.is_empty() {
        return None;
    }
    let mut answers = Vec::new();
    for (index, option) in question.options.iter().enumerate() {
        let label = cut(&one_line(&spell_out(&option.label, is_invisible)), Limit::Chars(40));
        answers.push((label, Decision::Choose { option: index }));
    }
    Some(answers)
}

/// Each argument on a line of its own. Text is quoted, so that no value can pass for another argument.
fn listed(arguments: &Map<String, Value>) -> String {
    arguments.iter().map(|(key, value)| format!("\n{}: {value}", key.escape_debug())).collect()
}

fn is_invisible(c: char) -> bool {
    // Letters and marks that draw nothing: Hangul fillers, the blank Braille cell and variation selectors.
    let is_blank = matches!(c, '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}' | '\u{180B}'..='\u{180F}' | '\u{2800}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FFA0}' | '\u{E0100}'..='\u{E01EF}');
    let is_unseen = matches!(
        get_general_category(c),
        Category::Control
            | Category::Format
            | Category::PrivateUse
            | Category::Unassigned
            | Category::SpaceSeparator
            | Category::LineSeparator
            | Category::ParagraphSeparator
    );
    is_blank || (is_unseen && !matches!(c, ' ' | '\n'))
}
