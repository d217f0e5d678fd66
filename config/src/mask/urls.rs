//! Credentials in URLs and connection strings: `scheme://user:password@host`, `user:password@tcp(host)`.

use super::extent::{bare_word, without_command};
use super::judge::{Tie, is_credential};
use super::names::Kind;
use super::{Span, head, places_of, span_of, tail};

fn ends_url(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '\\')
}

pub fn find(text: &str, found: &mut Vec<Span>) {
    let mut starts = places_of(text, "://").map(|at| at + 3).peekable();
    while let Some(start) = starts.next() {
        let end = starts.peek().map_or(text.len(), |next| next - 3);
        let url = text[start..end].split(ends_url).next().unwrap_or_default();
        let Some((user, password)) = login_in(url) else { continue };
        if password != user && is_credential(password, Kind::Password, Tie::Literal) {
            push_unless_empty(text, without_command(password), found);
        } else if is_credential(user, Kind::Ambiguous, Tie::Literal) {
            push_unless_empty(text, bare_word(user), found);
        }
    }
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        if let Some(password) = password_without_scheme(&text[..at], &text[at + 1..]) {
            push_unless_empty(text, without_command(password), found);
        }
    }
}

fn push_unless_empty(text: &str, value: &str, found: &mut Vec<Span>) {
    if !value.is_empty() {
        found.push(span_of(text, value));
    }
}

/// The user and the password in what follows `://`. People leave `/` and `@` in a password
/// unescaped, so a parser of valid URLs would miss them.
fn login_in(url: &str) -> Option<(&str, &str)> {
    let first_at = url.find('@')?;
    let host_end = url[first_at..].find(['/', '?', ',', ';']).map_or(url.len(), |length| first_at + length);
    let (login, _) = url[..host_end].rsplit_once('@')?;
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    // In `host:8080/@scope` and `host/a:b@c`, the `@` belongs to the path.
    let after_port = password.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_port.len() < password.len() && after_port.starts_with(['/', '?', ';']);
    (!is_port && !user.contains(['/', '?', '[', ';'])).then_some((user, password))
}

/// The password of `user:password@host`. Images, packages and mail links have this form too.
fn password_without_scheme<'a>(before: &'a str, host: &str) -> Option<&'a str> {
    if !host.starts_with(|c: char| c.is_ascii_alphanumeric()) || host.starts_with("sha256:") {
        return None;
    }
    let login = tail(before, 128).rsplit(|c| ends_url(c) || c == '=' || c == '@').next()?;
    let (user, password) = login.rsplit_once(':').filter(|_| !login.contains("://"))?;
    if user.is_empty() || user.ends_with("mailto") || user.ends_with(password) {
        return None;
    }
    if host.starts_with("tcp(") || host.starts_with("unix(") {
        return is_credential(password, Kind::Password, Tie::Literal).then_some(password);
    }
    // Oracle's JDBC has `jdbc:oracle:thin:user/password@host`.
    let password = password.split_once('/').map_or(password, |(_, password)| password);
    is_credential(password, Kind::Token, Tie::Prose).then_some(password)
}

/// The path of the webhook URL that `rest` starts with, if anything in it is random.
pub fn secret_path(text: &str, rest: &str) -> Option<Span> {
    let (_, address) = bare_word(head(rest, 256)).split_once("://")?;
    let (_, path) = address.split_once('/')?;
    let is_secret =
        path.split(['/', '=']).take(12).any(|part| is_credential(part, Kind::Ambiguous, Tie::Literal));
    is_secret.then(|| span_of(text, bare_word(&text[span_of(text, path).start..]).trim_end_matches('.')))
}
