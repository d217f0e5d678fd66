//! Credentials in sentences and Markdown: "the password for admin is `…`", "use … as the token".

use super::extent::credential_at;
use super::judge::Tie;
use super::labels::{Label, leading_word, skip, skip_spaces};
use super::names::Kind;
use super::{Span, head, is_among, span_of, tail};

/// Words that lead from a name to its value.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "is", "was", "are", "be", "been", "has", "will", "should", "now", "still", "currently", "set", "reset",
    "changed", "rotated", "updated", "generated", "created", "to", "as", "value", "reads", "equals",
    "remains", "becomes", "defaults",
];

/// Words that start an aside on whose credential it is.
const ASIDES: &[&str] = &["for", "of", "on", "in", "from", "at", "i", "you", "we", "that"];

pub fn credential_near(label: Label) -> Option<Span> {
    following(label).or_else(|| preceding(label))
}

fn following(label: Label) -> Option<Span> {
    let mut rest = skip(label.after, &['`', '*', '"', '\'']);
    let mut is_in_aside = false;
    let mut is_distant = false;
    for _ in 0..10 {
        if let Some(after_colon) = rest.strip_prefix([':', '：']) {
            return after_sign(label, after_colon, is_distant);
        }
        let next = skip_spaces(rest);
        if next.len() == rest.len() {
            return None;
        }
        if let Some(after_sign) =
            ["= ", "- ", "– ", "— ", "→ ", "-> "].iter().find_map(|sign| next.strip_prefix(sign))
        {
            return after_sign_on_line(label, after_sign, is_distant);
        }
        let word = leading_word(next);
        if is_among(word, LINKS) {
            is_in_aside = false;
        } else if is_among(word, ASIDES) || next.starts_with('(') {
            is_in_aside = true;
            is_distant = true;
        } else if !is_in_aside {
            // A flag's value has been read already, and a backtick after it starts a command.
            return marked_up_value(label, next, is_distant).filter(|_| !label.name.starts_with('-'));
        }
        let word = head(next, 64).split(char::is_whitespace).next()?;
        if word.ends_with('.') || word.contains([';', '&', '|']) {
            return None;
        }
        rest = &next[word.trim_end_matches([':', '*']).len()..];
    }
    None
}

/// The value after a colon: on the same line, or alone on a later one as in a code block.
fn after_sign(label: Label, rest: &str, is_distant: bool) -> Option<Span> {
    let rest = skip_spaces(skip(rest, &['*']));
    let block = skip(rest, &['|', '>', '-']);
    if !block.starts_with(['\n', '\r']) {
        return after_sign_on_line(label, rest, is_distant);
    }
    let mut line = skip(block, &['\n', '\r', ' ', '\t']);
    if let Some(language) = line.strip_prefix("```") {
        line = skip(&language[leading_word(language).len()..], &['\n', '\r', ' ']);
    }
    // A command can stand here too, so nothing less than a long random word will do.
    let span = marked_up_value(Label { kind: Kind::Ambiguous, ..label }, line, true)?;
    let is_alone =
        skip(&label.text[span.end..], &['`', ' ']).chars().next().is_none_or(|c| c == '\n' || c == '\r');
    let is_assignment = label.text[span.clone()].trim_end_matches('=').contains('=');
    (is_alone && !is_assignment).then_some(span)
}

fn after_sign_on_line(label: Label, rest: &str, is_distant: bool) -> Option<Span> {
    // "Login: admin / password"
    let user = head(rest, 64).split(' ').next()?;
    let names_both = is_among(label.name, &["login", "credentials", "creds", "password"]);
    if let Some(password) = rest[user.len()..].strip_prefix(" / ").filter(|_| names_both) {
        return marked_up_value(Label { kind: Kind::Password, ..label }, password, is_distant);
    }
    marked_up_value(label, rest, is_distant)
}

/// "… as the password", "… is your API key".
fn preceding(label: Label) -> Option<Span> {
    let mut words = tail(label.before, 200).strip_suffix(' ')?.rsplit(' ');
    words.by_ref().take(3).find(|word| is_among(word, &["the", "your", "its", "a"]))?;
    words.next().filter(|word| is_among(word, &["as", "is"]))?;
    // In "… is the token commit", the name only describes the next word.
    let next = leading_word(skip_spaces(label.after)).trim_end_matches('.');
    if !next.is_empty() && !is_among(next, ASIDES) && !is_among(next, &["and", "to", "when"]) {
        return None;
    }
    let start = span_of(label.text, words.next()?).start;
    marked_up_value(label, &label.text[start..], true)
}

fn marked_up_value(label: Label, rest: &str, is_distant: bool) -> Option<Span> {
    let text = label.text;
    let unmarked = rest.strip_prefix("**").unwrap_or(rest);
    let span = match unmarked.strip_prefix('`') {
        None => credential_at(text, unmarked, label.kind, Tie::Prose)?,
        Some(code) => {
            // A shell runs what stands between backticks, so only a lone word counts. Between
            // double quotes the text is more likely a command than Markdown, and it must be random.
            let line = tail(label.before, 200).rsplit('\n').next()?;
            let kind = if line.matches('"').count() % 2 == 1 { Kind::Ambiguous } else { label.kind };
            let span = credential_at(text, code, kind, Tie::Prose)?;
            let word = head(&text[span.end..], 64).split('`').next()?;
            Some(span).filter(|_| !word.contains(char::is_whitespace))?
        }
    };
    let value = &text[span.clone()];
    // Sentences about credentials also mention commits, and the assignments are read by their own names.
    let is_hex = value.bytes().all(|b| b.is_ascii_hexdigit());
    let is_commit = is_hex && (value.len() <= 12 || (value.len() == 40 && is_distant));
    let is_assignment =
        value.trim_end_matches('=').contains('=') && leading_word(value).contains(['_', '-', '.']);
    (!is_commit && !is_assignment).then_some(span)
}
