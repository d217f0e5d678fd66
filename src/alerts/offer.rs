//! The buttons on a request. Yes is offered only when the alert shows all that would be agreed to.

use hookhail_channels::text::{Limit, cut, one_line, spell_out};
use hookhail_channels::{Choice, Kind, Offer, Urgency};
use hookhail_config::Masker;
use serde_json::{Value, json};
use unicode_general_category::{GeneralCategory as Category, get_general_category};

use super::{Notice, describe};
use crate::claude::{Decision, Object, Tool};
use crate::session::Token;

/// A request that can be answered from afar, and what each answer tells Claude Code.
pub struct Question {
    request: String,
    pub answers: Vec<(String, Decision)>,
}

impl Question {
    pub fn of(tool: &Tool, notice: &Notice, masker: &Masker, shows_content: bool) -> Option<Self> {
        let is_small = tool.input.size() <= 8 * Offer::MAX_REQUEST_BYTES;
        let input = if is_small { tool.input.to_value(&|text| text) } else { Value::Null };
        let whole = match notice.kind {
            Kind::Question => describe::questions(&tool.input),
            Kind::Plan => {
                tool.input.whole_text("plan").unwrap_or_default() + &listed(&input, &["plan", "planFilePath"])
            }
            _ if input["command"].is_string() => {
                tool.input.whole_text("command").unwrap_or_default() + &listed(&input, &["command"])
            }
            _ => tool.name.clone() + &listed(&input, &[]),
        };
        let visible = spell_out(&whole, is_invisible);
        let withheld = if !shows_content {
            Some("the request is not shown")
        } else if notice.urgency == Urgency::Critical {
            Some("it is dangerous")
        } else if !is_small || visible.trim().is_empty() || visible.len() > Offer::MAX_REQUEST_BYTES {
            Some("it cannot be shown whole")
        } else if masker.mask(&whole) != whole || whole.contains(char::REPLACEMENT_CHARACTER) {
            Some("a part of it is masked")
        } else {
            None
        };
        let deny =
            |label: &str, message: &str| (label.to_owned(), Decision::Deny { message: message.into() });
        let (yes, no) = match notice.kind {
            Kind::Question => return withheld.is_none().then(|| options(&tool.input, input, visible))?,
            Kind::Plan => (
                ("Approve".into(), Decision::Allow { input: Some(input) }),
                deny("Keep planning", "The user did not approve the plan, and wants you to keep planning."),
            ),
            _ => (
                ("Allow".into(), Decision::Allow { input: None }),
                deny("Deny", "The user denied this call."),
            ),
        };
        Some(match withheld {
            None => Self { request: visible, answers: vec![yes, no] },
            Some(why) => {
                let shown = cut(
                    format!("{}\n{}", notice.code, notice.body).trim(),
                    Limit::Bytes(Offer::MAX_REQUEST_BYTES - 100),
                );
                let request =
                    format!("{shown}\n\n{} only at the terminal: {why}.", yes.0).trim_start().to_owned();
                Self { request, answers: vec![no] }
            }
        })
    }

    pub fn offer(&self, session: &str, nonce: &str) -> Offer {
        let choices = self.answers.iter().enumerate().map(|(choice, (label, _))| Choice {
            label: label.clone(),
            token: Token { session: session.into(), nonce: nonce.into(), choice }.to_string(),
        });
        Offer { request: self.request.clone(), choices: choices.collect() }
    }
}

/// One press can answer only a single question with a single choice.
fn options(fields: &Object, input: Value, request: String) -> Option<Question> {
    let [question] = <[Object; 1]>::try_from(fields.get::<Vec<Object>>("questions")?).ok()?;
    let options: Vec<Object> =
        question.get("options").filter(|_| question.get("multiSelect") != Some(true))?;
    let answers = options.iter().take(9).map(|option| {
        let mut input = input.clone();
        input["answers"] = json!({ question.text("question"): option.text("label") });
        let label = cut(&one_line(&spell_out(&option.text("label"), is_invisible)), Limit::Chars(40));
        (label, Decision::Allow { input: Some(input) })
    });
    Some(Question { request, answers: answers.collect() }).filter(|question| !question.answers.is_empty())
}

/// Each field on a line of its own. Text is quoted, so that no value can pass for another field.
fn listed(input: &Value, except: &[&str]) -> String {
    let fields = input.as_object().into_iter().flatten().filter(|(key, _)| !except.contains(&key.as_str()));
    fields.map(|(key, value)| format!("\n{}: {value}", key.escape_debug())).collect()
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
