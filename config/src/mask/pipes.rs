//! Credentials on a program's standard input: `echo … | docker login --password-stdin`, and `<<< …`.

use super::extent::{bare_word, credential_at, opening_quote, up_to_closing};
use super::judge::Tie;
use super::labels::{skip, skip_spaces};
use super::names::{Kind, kind_of};
use super::{Span, head, is_among, places_of, tail};

pub fn find(text: &str, found: &mut Vec<Span>) {
    for printer in ["echo ", "printf "] {
        for at in places_of(text, printer) {
            let mut rest = skip_spaces(&text[at + printer.len()..]);
            // Options and a format such as `'%s\n'` come before the text.
            for _ in 0..2 {
                let (content, after) = split_word(rest);
                if content.starts_with(['-', '%']) && content.len() <= 8 {
                    rest = after;
                }
            }
            let (content, after) = split_word(rest);
            if let Some(kind) =
                after.strip_prefix(['|', '>']).and_then(|reader| kind_read_by(head(reader, 160)))
            {
                read_input(text, content, kind, found);
            }
        }
    }
    let mut previous = 0;
    for at in places_of(text, "<<<") {
        let before = &text[previous..at];
        previous = at;
        let (content, _) = split_word(skip_spaces(&text[at + 3..]));
        let reader = tail(before, 160).rsplit(['\n', ';', '&', '|']).next();
        if let Some(kind) = reader.and_then(kind_read_by) {
            read_input(text, content, kind, found);
        }
    }
}

/// The content of the first shell word, and what follows it.
fn split_word(rest: &str) -> (&str, &str) {
    if let Some((quote, inside)) = opening_quote(rest)
        && let Some(content) = up_to_closing(inside, quote)
    {
        return (content, skip_spaces(skip(&inside[content.len()..], &['\\', '"', '\''])));
    }
    let word = bare_word(head(rest, 256));
    (word, skip_spaces(&rest[word.len()..]))
}

/// The kind of credential that a command reads, or that a file holds, going by the words in it.
fn kind_read_by(reader: &str) -> Option<Kind> {
    let command = reader.split(['\n', ';', '&', '|']).next()?;
    let words: Vec<&str> = command.split_ascii_whitespace().collect();
    match words.as_slice() {
        ["grep" | "rg" | "sed" | "awk" | "jq", ..] => return None,
        ["sudo", "-S" | "-kS", ..] => return Some(Kind::Password),
        ["base64"] | ["base64", "-w0" | "-w", ..] => return Some(Kind::Ambiguous),
        _ => {}
    }
    let mut kind = None;
    for word in command.split([' ', '/']) {
        let name = word.trim_end_matches("-stdin").trim_end_matches("-fd").trim_end_matches(".txt");
        if is_among(name, &["login", "chpasswd", "htpasswd", "kinit", "cryptsetup"]) {
            return Some(Kind::Password);
        }
        match kind_of(name) {
            Some(Kind::Password) => return Some(Kind::Password),
            Some(other) if kind != Some(Kind::Token) => kind = Some(other),
            _ => {}
        }
    }
    kind
}

/// The input may hold several answers, as `user\npassword` and `user:password` do.
fn read_input(text: &str, content: &str, kind: Kind, found: &mut Vec<Span>) {
    if content.contains(' ') {
        return;
    }
    for answer in content.split("\\n") {
        // An assignment is judged by its own name.
        if answer.trim_end_matches('=').contains('=') || answer.contains('`') {
            continue;
        }
        let value = answer.split_once(':').map_or(answer, |(_, password)| password);
        found.extend(credential_at(text, value, kind, Tie::Prose));
    }
}
