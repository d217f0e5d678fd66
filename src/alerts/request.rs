//! All that a person would agree to by pressing Allow, with nothing hidden, or why that cannot be shown.

use hookhail_channels::Passage;
use hookhail_channels::text::{MASK, spell_out};
use hookhail_config::Masker;
use serde_json::Value;
use unicode_general_category::{GeneralCategory as Category, get_general_category};

use super::edits::{Diff, is_about_secrets};
use super::prose::Prose;
use crate::model::{Call, CallKind};
use crate::policy::{Site, shell};

pub(super) const TOO_LONG: &str = "it cannot be shown whole here";

pub enum Request {
    /// Shown character for character. A diff may run over several messages, and a command may not.
    Literal {
        text: String,
        may_split: bool,
    },
    Plan(Vec<Passage>),
}

pub fn whole_request(call: &Call, site: &Site, masker: &Masker) -> Result<Request, &'static str> {
    let mut arguments = call.input.arguments();
    if is_about_secrets(call, site) {
        return Err("its file holds secrets, which no alert shows");
    }
    if !arguments.is_complete {
        return Err(TOO_LONG);
    }
    let main = match &call.kind {
        CallKind::Plan { text } | CallKind::Shell { command: text, .. } => text.clone(),
        CallKind::Edit { path } => match Diff::of(call, site) {
            Some(diff) => {
                format!("{} {}\n{}", site.shown_path(path).escape_debug(), diff.counts(), diff.text)
            }
            None if arguments.values.values().any(|value| value == path) => call.tool.clone(),
            None => return Err("what it would change cannot be shown"),
        },
        _ => call.tool.clone(),
    };
    if let (CallKind::Shell { .. }, Some(folder)) = (&call.kind, site.other_folder()) {
        arguments.values.insert("in the folder".into(), folder.into());
    }
    let values = Value::from(arguments.values);
    let whole = main.clone() + &listed(&values);
    // The values are masked by themselves first, as the escapes of `listed` can hide a secret.
    let masked = masker.mask(&(main + &listed(&masker.mask_json(&values))));
    if structure_of(&masked).ne(structure_of(&whole)) || whole.contains(char::REPLACEMENT_CHARACTER) {
        return Err("a part of it is masked");
    }
    if !shell::is_understood(call) {
        return Err("hookhail cannot read its command");
    }
    let text = spell_out(&masked, is_invisible);
    if text.trim().is_empty() {
        return Err(TOO_LONG);
    }
    // A comment or struck text would not show in a rendered plan.
    let hides_text = ["<!--", "~~"].iter().any(|mark| text.contains(mark));
    Ok(match call.kind {
        CallKind::Plan { .. } if !hides_text => {
            Request::Plan(Prose::read(&text.as_str().into(), masker).all())
        }
        CallKind::Plan { .. } | CallKind::Edit { .. } => Request::Literal { text, may_split: true },
        _ => Request::Literal { text, may_split: false },
    })
}

/// The text without its plain words. If masking leaves this as it was, it has hidden nothing but plain
/// values: no space, quote or operator, and so no second command or argument.
fn structure_of(text: &str) -> impl Iterator<Item = char> {
    let is_plain = |c: &char| c.is_ascii_alphanumeric() || "-_.,:/+=@%".contains(*c);
    text.split(MASK).flat_map(str::chars).filter(move |c| !is_plain(c))
}

/// Each argument on a line of its own. Text is quoted, so that no value can pass for another argument.
fn listed(arguments: &Value) -> String {
    let arguments = arguments.as_object().into_iter().flatten();
    // An option that is switched off says nothing.
    let shown = arguments.filter(|(key, value)| **value != false || *key != "replace_all");
    shown.map(|(key, value)| format!("\n{}: {value}", key.escape_debug())).collect()
}

pub(super) fn is_invisible(c: char) -> bool {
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
    is_blank || (is_unseen && !matches!(c, ' ' | '\n' | '\t'))
}
