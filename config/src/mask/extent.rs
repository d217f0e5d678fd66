//! Finds where a value ends, and keeps a mask from covering a command.
//!
//! A quote after a name does not always open a value: in `echo 'password='x;reboot;'` it closes a
//! string. So even between quotes a value stops at any sign after which a command could stand.

use hookhail_channels::text::MASK;

use super::judge::{Tie, is_credential};
use super::names::Kind;
use super::{Span, head, is_among, span_of};

/// A closing quote is looked for this far. Past it, a value runs to the end of its word.
const WINDOW_BYTES: usize = 256;

/// The credential that `rest`, a slice of `text`, starts with, in quotes or not. Quotes make a loose tie literal.
pub fn credential_at(text: &str, rest: &str, kind: Kind, tie: Tie) -> Option<Span> {
    let Some((quote, inside)) = opening_quote(rest) else {
        return bare_credential(text, rest, kind, tie);
    };
    let tie = if tie == Tie::Loose { Tie::Literal } else { tie };
    quoted_credential(text, quote, inside, kind, tie)
}

/// The password that `rest` starts with, in the string that `quote` opened. `quote` may be empty.
pub fn password_until(text: &str, rest: &str, quote: &str) -> Option<Span> {
    if quote.is_empty() {
        return credential_at(text, rest, Kind::Password, Tie::Literal);
    }
    quoted_credential(text, quote, rest, Kind::Password, Tie::Literal)
}

fn quoted_credential(text: &str, quote: &str, inside: &str, kind: Kind, tie: Tie) -> Option<Span> {
    let Some(whole) = up_to_closing(inside, quote) else {
        return bare_credential(text, inside, kind, tie);
    };
    let mut value = without_command(whole);
    if value.len() < whole.len() && is_one_inert_word(&text[..span_of(text, quote).start], whole) {
        value = whole;
    }
    // `${…}` and `$(…)` stand for something else, and so are no part of the value.
    let is_cut_at_expansion = whole[value.len()..].starts_with(['$', '`']);
    let judged = if is_cut_at_expansion || whole.contains(' ') { value } else { whole };
    if value.is_empty() || whole.contains(MASK) || !is_credential(judged, kind, tie) {
        return None;
    }
    Some(span_of(text, value))
}

fn bare_credential(text: &str, rest: &str, kind: Kind, tie: Tie) -> Option<Span> {
    let window = head(rest, WINDOW_BYTES);
    let mut word = bare_word(window);
    let after = &rest[word.len()..];
    let is_call = after.starts_with(['(', '[']) || after.starts_with('…') || word.ends_with("...");
    let kind = if is_call { Kind::Ambiguous } else { kind };
    if after.starts_with(MASK) || !is_credential(without_punctuation(word), kind, tie) {
        return None;
    }
    if word.len() == window.len() {
        word = bare_word(rest);
    }
    Some(span_of(text, without_punctuation(word)))
}

fn without_punctuation(word: &str) -> &str {
    let word = word.strip_suffix("**").unwrap_or(word);
    word.trim_end_matches(['.', ':'])
}

/// The quote that `rest` starts with, with the backslashes that escape it, and what follows.
pub fn opening_quote(rest: &str) -> Option<(&str, &str)> {
    let backslashes = rest.bytes().take(7).take_while(|&b| b == b'\\').count();
    let quote = rest[backslashes..].chars().next().filter(|c| matches!(c, '"' | '\'' | '“' | '‘'))?;
    Some(rest.split_at(backslashes + quote.len_utf8()))
}

/// What stands before the closing quote, if that is on the same line and ends a word.
pub fn up_to_closing<'a>(inside: &'a str, opening: &str) -> Option<&'a str> {
    let closing = match opening {
        "“" => "”",
        "‘" => "’",
        quote => quote,
    };
    let window = head(inside, WINDOW_BYTES);
    for (at, c) in window.char_indices() {
        if c == '\n' || c == '\r' {
            return None;
        }
        let is_escaped = closing == "\"" && window[..at].ends_with('\\');
        if closing.starts_with(c) && inside[at..].starts_with(closing) && !is_escaped {
            let ends_word = !inside[at + closing.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
            return ends_word.then_some(&inside[..at]);
        }
    }
    None
}

/// The start of `rest` that a shell, a URL's query and a sentence would all take for one value.
pub fn bare_word(rest: &str) -> &str {
    for (at, c) in rest.char_indices() {
        let after = &rest[at + c.len_utf8()..];
        let belongs = match c {
            '$' => !after.starts_with(['(', '{']),
            '\\' => after.starts_with(['$', '!', '#', '*', '@']),
            '&' => at > 0 && starts_with_fragment(after),
            '_' | '-' | '.' | '/' | '+' | '=' | ':' | '%' | '~' | '@' | '!' | '*' | '^' | '#' | '?' => true,
            // Other scripts put no space between a value and the next word.
            _ => c.is_alphanumeric() && c < '\u{250}',
        };
        if !belongs {
            return &rest[..at];
        }
    }
    rest
}

/// The start of `value` up to the first place where a command or its arguments could stand.
pub fn without_command(value: &str) -> &str {
    let mut is_past_operator = false;
    for (at, c) in value.char_indices() {
        let after = &value[at + c.len_utf8()..];
        let stops = match c {
            '`' => true,
            '$' => after.starts_with(['(', '{']),
            '\\' => after.starts_with(['n', 'r']),
            ';' | '&' | '|' | '<' | '>' | '(' => {
                is_past_operator = true;
                !after.is_empty() && !starts_with_fragment(after)
            }
            ' ' if is_past_operator => !starts_with_fragment(after),
            ' ' => after.starts_with(['-', '/', '~', '.', '$', '*', ';', '&', '|', '<', '>']),
            _ => c.is_control(),
        };
        if stops {
            return value[..at].trim_end();
        }
    }
    value
}

/// Whether `rest` starts with a piece of a password, such as `Q9` or `3horse`, that names no program.
pub fn starts_with_fragment(rest: &str) -> bool {
    let is_part = |b: &u8| b.is_ascii_alphanumeric() || b"!@#%^*_-+".contains(b);
    let length = rest.bytes().take(64).take_while(is_part).count();
    let (word, after) = rest.split_at(length);
    if after.starts_with(['=', '/', '.', '\\']) || word.starts_with(['-', '!', '*']) || word == "7z" {
        return false;
    }
    let has_digit = word.contains(|c: char| c.is_ascii_digit());
    let starts_oddly = word.starts_with(|c: char| c.is_ascii_digit()) && word.contains(char::is_alphabetic);
    let has_capital = word.contains(|c: char| c.is_ascii_uppercase());
    starts_oddly || (has_digit && has_capital) || word.contains(['!', '@', '#', '%', '^'])
}

/// Whether a shell that has read `before` takes the quoted `value` after it for plain data.
fn is_one_inert_word(before: &str, value: &str) -> bool {
    // These change how quotes pair up, or run a command even between quotes.
    let has_special_syntax =
        |text: &str| ["`", "$(", "${", "$'", "<<"].iter().any(|sign| text.contains(sign));
    if before.len() > 1024
        || value.contains([' ', '\t', '\\'])
        || has_special_syntax(before)
        || has_special_syntax(value)
    {
        return false;
    }
    let hand_text_to_a_shell =
        ["eval", "ssh", "su", "sh", "bash", "zsh", "watch", "alias", "trap", "echo", "printf"];
    let mut words = before.split(|c: char| !c.is_ascii_alphanumeric());
    !words.any(|word| is_among(word, &hand_text_to_a_shell)) && shlex::split(before).is_some()
}
