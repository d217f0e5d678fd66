//! The bodies of private keys in PEM form, whole or cut off, with real line breaks or `\n`.

use super::labels::skip;
use super::randomness::looks_random;
use super::{Span, head, places_of, span_of, tail};

pub fn find(text: &str, found: &mut Vec<Span>) {
    for at in places_of(text, "PRIVATE KEY") {
        let rest = &text[at + "PRIVATE KEY".len()..];
        let rest = rest.strip_prefix(" BLOCK").unwrap_or(rest);
        if tail(&text[..at], 24).contains("BEGIN") && rest.starts_with('-') {
            read_body(text, skip_headers(skip(rest, &['-'])), found);
        }
    }
}

fn read_body(text: &str, mut rest: &str, found: &mut Vec<Span>) {
    let mut previous: Option<Span> = None;
    loop {
        let start = skip_gap(rest);
        let is_base64 = |b: &u8| b.is_ascii_alphanumeric() || matches!(b, b'+' | b'/' | b'=');
        let (line, after) = start.split_at(start.bytes().take_while(is_base64).count());
        // The last line may be too short to look random. One in small letters could be a command.
        let next = skip_gap(after);
        let is_last =
            previous.is_some() && (next.is_empty() || next.starts_with("-----") || line.ends_with('='));
        let could_be_command = !line.contains(|c: char| c.is_ascii_uppercase() || c == '=');
        if could_be_command || !(is_last || line.len() >= 40 || looks_random(line)) {
            break;
        }
        let mut span = span_of(text, line);
        if let Some(previous) = previous {
            // Quotes between the lines stay, so that a reader can still pair them up.
            if text[previous.end..span.start].contains(['"', '\'']) {
                found.push(previous);
            } else {
                span.start = previous.start;
            }
        }
        previous = Some(span);
        rest = after;
    }
    found.extend(previous);
}

/// Skips a line break, real or escaped, with any indentation and the quotes of joined strings.
fn skip_gap(mut rest: &str) -> &str {
    for _ in 0..8 {
        rest = skip(rest, &[' ', '\t', '\r', '\n', '"', '\'', ',']);
        if let Some(after) = rest.strip_prefix("+ ").or_else(|| rest.strip_prefix("+\n")) {
            rest = after;
        } else if rest.starts_with('\\') {
            rest = skip(rest, &['\\']);
            rest = rest.strip_prefix(['n', 'r']).unwrap_or(rest);
        } else {
            break;
        }
    }
    rest
}

/// Skips the lines that come before the body of an encrypted or a PGP key.
fn skip_headers(mut rest: &str) -> &str {
    for _ in 0..4 {
        let line = skip_gap(rest);
        if !["Proc-Type:", "DEK-Info:", "Version:", "Comment:"].iter().any(|name| line.starts_with(name)) {
            break;
        }
        let Some(end) = head(line, 128).find(['\n', '\\']) else { break };
        rest = &line[end..];
    }
    rest
}
