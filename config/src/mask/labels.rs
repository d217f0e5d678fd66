//! Credentials that follow their name: in assignments, flags, JSON, YAML, TOML, XML, headers and SQL.

use super::extent::{bare_word, credential_at, opening_quote, up_to_closing};
use super::judge::Tie;
use super::names::{Kind, MAX_NAME_BYTES, find_stem, is_harmless_sort, kind_of};
use super::randomness::looks_random;
use super::{Span, head, is_among, prose, span_of, tail, urls};

/// Words that stand between a header's name and its credential.
const SCHEMES: &[&str] =
    &["bearer", "basic", "token", "bot", "apikey", "api-key", "key", "oauth", "digest", "splunk"];

/// A name that suggests a credential, with the text around it.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub text: &'a str,
    pub before: &'a str,
    pub name: &'a str,
    pub after: &'a str,
    pub kind: Kind,
}

pub fn find(text: &str, found: &mut Vec<Span>) {
    let mut done = 0;
    while let Some(length) = find_stem(&text.as_bytes()[done..]) {
        let word = word_around(text, done + length);
        done = word.end;
        let name = text[word.clone()].trim_end_matches('.');
        let (before, after) = (&text[..word.start], &text[word.start + name.len()..]);
        let kind = if name.eq_ignore_ascii_case("identified") { Some(Kind::Password) } else { kind_of(name) };
        let Some(kind) = kind else { continue };
        let sort = tail(before, 16).strip_suffix(' ').and_then(|words| words.rsplit(' ').next());
        if sort.is_some_and(|sort| is_harmless_sort(sort, name)) {
            continue;
        }
        let count = found.len();
        Label { text, before, name, after, kind }.find(found);
        for span in &found[count..] {
            done = done.max(span.end);
        }
    }
}

/// The name that the byte at `at` is a part of, without the letter of an escape such as `\n` before it.
fn word_around(text: &str, at: usize) -> Span {
    let bytes = text.as_bytes();
    let start = at - bytes[..at].iter().rev().take_while(|byte| is_in_name(byte)).count();
    let end = at + bytes[at..].iter().take_while(|byte| is_in_name(byte)).count();
    let is_escape = start < at && text[..start].ends_with('\\') && matches!(bytes[start], b'n' | b'r' | b't');
    start + usize::from(is_escape)..end
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

impl<'a> Label<'a> {
    fn find(self, found: &mut Vec<Span>) {
        if self.name.eq_ignore_ascii_case("identified") {
            found.extend(self.after_identified());
            return;
        }
        let count = found.len();
        if let Some((rest, tie)) = self.assigned().or_else(|| self.paired()) {
            self.read(rest, tie, found);
        }
        if found.len() == count {
            found.extend(prose::credential_near(self));
        }
    }

    /// What follows the sign that gives the name its value.
    fn assigned(self) -> Option<(&'a str, Tie)> {
        let is_flag = self.name.starts_with('-');
        let is_variable = !self.name.contains(|c: char| c.is_ascii_lowercase());
        let closed = skip(self.after, &['"', '\'', '\\', '`', '*', ']', '”']);
        let is_quoted = closed.len() < self.after.len();
        let rest = skip_spaces(closed);
        let is_spaced = rest.len() < closed.len();

        if let Some(value) = strip_any(rest, &["===", "==", "!==", "!=", ":=", "=>", "?=", "||", "??"]) {
            return Some((skip_spaces(value), Tie::Loose));
        }
        if let Some(value) = rest.strip_prefix('=') {
            if is_spaced || is_quoted {
                return Some((skip_spaces(value), Tie::Loose));
            }
            // No space is skipped here: after `PASSWORD= ` comes a command.
            let is_in_query = self.before.ends_with(['?', '&', ';', '=']);
            return Some((
                value,
                if is_flag || is_variable || is_in_query { Tie::Literal } else { Tie::Loose },
            ));
        }
        if let Some(value) = rest.strip_prefix(":-").filter(|_| self.before.ends_with("${")) {
            return Some((value, Tie::Literal));
        }
        if let Some(value) = strip_any(rest, &[":", "："]).filter(|value| !value.starts_with(':')) {
            let value = skip_spaces(skip(value, &['*']));
            return Some((after_type(value).unwrap_or(value), Tie::Loose));
        }
        if let Some(value) = self.after.strip_prefix('>').filter(|_| self.before.ends_with('<')) {
            return Some((value.strip_prefix("<![CDATA[").unwrap_or(value), Tie::Literal));
        }
        // `setPassword("…")`, and `define('DB_PASSWORD', '…')`. The string may as well be another name.
        let argument = if is_quoted { rest.strip_prefix(',') } else { self.after.strip_prefix('(') };
        if let Some(value) = argument.map(skip_spaces).filter(|value| opening_quote(value).is_some()) {
            return Some((value, Tie::Prose));
        }
        if is_spaced && !is_quoted && self.kind == Kind::Cookies && is_flag {
            return Some((rest, Tie::Loose));
        }
        let is_sql = self.name.eq_ignore_ascii_case("password") && rest.starts_with('\'');
        let is_followed_by_value = is_flag || (is_sql && is_variable);
        (is_spaced && !is_quoted && is_followed_by_value).then_some((rest, Tie::Loose))
    }

    /// The value of a pair such as `name: DB_PASSWORD`, `value: …` or `--name token --value …`.
    fn paired(self) -> Option<(&'a str, Tie)> {
        let rest = skip(self.after, &['"', '\'', '\\', ',', ' ', '\n', '\r', '\t', '{']);
        let word = leading_word(rest);
        if !is_among(word, &["value", "--value", "ParameterValue", "default", "--body", "-b"]) {
            return None;
        }
        Label { name: word, after: &rest[word.len()..], ..self }.assigned()
    }

    /// SQL's `IDENTIFIED BY '…'` and `IDENTIFIED WITH plugin BY '…'`.
    fn after_identified(self) -> Option<Span> {
        let by = head(self.after, 60).split(' ').take(4).find(|word| word.eq_ignore_ascii_case("by"))?;
        let rest = skip_spaces(&self.text[span_of(self.text, by).end..]);
        let is_sql = self.name == "IDENTIFIED" || rest.starts_with('\'');
        credential_at(self.text, rest, Kind::Password, Tie::Loose).filter(|_| is_sql)
    }

    /// Reads the value that `rest` starts with, in the form that this name's values have.
    fn read(self, rest: &'a str, tie: Tie, found: &mut Vec<Span>) {
        // Python's `b"…"` and `r"…"`, and a shell's `$'…'`.
        let unprefixed = rest.strip_prefix(['b', 'r', '$']).filter(|rest| rest.starts_with(['"', '\'']));
        let rest = unprefixed.unwrap_or(rest);
        let inside = opening_quote(rest).map_or(rest, |(_, inside)| inside);
        match self.kind {
            Kind::Cookies => return cookies(self.text, inside, found),
            Kind::Webhook => return found.extend(urls::secret_path(self.text, inside)),
            Kind::Password | Kind::Token | Kind::Ambiguous => {}
        }
        let scheme = leading_word(inside);
        let is_header = self.name.to_ascii_lowercase().ends_with("authorization");
        if let Some(value) = inside[scheme.len()..].strip_prefix(' ') {
            let is_scheme = is_among(scheme, SCHEMES);
            if is_scheme || is_header {
                let tie = if is_scheme { Tie::Loose } else { Tie::Prose };
                found.extend(credential_at(self.text, value, Kind::Token, tie));
            }
            if is_scheme {
                return;
            }
        }
        if let Some(second) = second_of_pair(rest) {
            found.extend(credential_at(self.text, second, Kind::Password, Tie::Prose));
        } else if let Some(value) = inside.strip_prefix("pass:") {
            // This is how OpenSSL takes a password.
            found.extend(credential_at(self.text, value, Kind::Password, Tie::Literal));
        } else {
            found.extend(credential_at(self.text, rest, self.kind, tie));
        }
    }
}

/// The values in `a=1; b=2` that look like credentials, or a lone value.
pub fn cookies<'a>(text: &'a str, mut rest: &'a str, found: &mut Vec<Span>) {
    for _ in 0..32 {
        let cookie = bare_word(head(rest, 256));
        let Some((name, _)) = cookie.split_once('=') else {
            return found.extend(credential_at(text, rest, Kind::Cookies, Tie::Loose));
        };
        let value = credential_at(text, &rest[name.len() + 1..], Kind::Token, Tie::Prose);
        let end = value.as_ref().map_or(span_of(text, cookie).end, |value| value.end);
        // Analytics cookies look random, but let nobody in.
        if !name.starts_with("_g") {
            found.extend(value);
        }
        let Some(next) = text[end..].strip_prefix(';').map(skip_spaces) else { return };
        if !next[leading_word(next).len()..].starts_with('=') {
            return;
        }
        rest = next;
    }
}

/// The value in a declaration with a type, such as `key: &str = "…"`.
fn after_type(rest: &str) -> Option<&str> {
    let rest = rest.strip_prefix('&').unwrap_or(rest);
    let type_name = leading_word(rest);
    rest[type_name.len()..].strip_prefix(" = ").filter(|_| !looks_random(type_name))
}

/// The password in `("user", "password")`.
fn second_of_pair(rest: &str) -> Option<&str> {
    let (quote, inside) = opening_quote(rest[leading_word(rest).len()..].strip_prefix(['(', '['])?)?;
    let first = up_to_closing(inside, quote)?;
    let second = skip_spaces(inside[first.len()..].strip_prefix(quote)?.strip_prefix(',')?);
    opening_quote(second).map(|_| second)
}

pub fn leading_word(rest: &str) -> &str {
    &rest[..rest.bytes().take(MAX_NAME_BYTES).take_while(is_in_name).count()]
}

/// `rest` without the `signs` that it starts with, as far as text is ever aligned or indented.
pub fn skip<'a>(rest: &'a str, signs: &[char]) -> &'a str {
    let window = head(rest, 64);
    &rest[window.len() - window.trim_start_matches(signs).len()..]
}

pub fn skip_spaces(rest: &str) -> &str {
    let rest = skip(rest, &[' ', '\t']);
    rest.strip_prefix("\\\n").map_or(rest, |continued| skip(continued, &[' ', '\t']))
}

fn strip_any<'a>(rest: &'a str, prefixes: &[&str]) -> Option<&'a str> {
    prefixes.iter().find_map(|prefix| rest.strip_prefix(prefix))
}
