//! Splits a text into commands and words with no grammar. That serves plain commands, cmd, and any text
//! that its parser has turned down.

use std::path::Path;
use std::rc::Rc;

use super::Language;
use super::command::{Access, Command, Redirect, is_assignment};
use super::script::Script;

const KEYWORDS: &[&str] = &["if", "then", "elif", "else", "while", "until", "do", "!", "{", "("];

pub(super) fn read(script: &mut Script, text: &str, language: Language, mut dir: Rc<Path>) {
    let mut stream = script.new_stream();
    let mut rest = text;
    while !rest.is_empty() && script.is_whole {
        let (mut words, following) = split_command(rest, language);
        let redirects = take_redirects(&mut words);
        // cmd has `if exist FILE COMMAND` and `for … do COMMAND`.
        if language == Language::Cmd && words.get(1).is_some_and(|word| word.eq_ignore_ascii_case("exist")) {
            words.drain(..words.len().min(3));
        }
        let skipped =
            words.iter().take_while(|word| KEYWORDS.contains(&word.as_str()) || is_assignment(word));
        words.drain(..skipped.count());
        if !words.is_empty() || !redirects.is_empty() {
            let command = Command { redirects, ..Command::new(words, language, stream, dir.clone()) };
            script.add(command, &mut dir, following);
        }
        if !following.starts_with(['|', '(', ')']) {
            stream = script.new_stream();
        }
        rest = following.get(1..).unwrap_or_default();
    }
}

/// The first command's words, and the text from the separator after it. In a POSIX text a quote may be
/// the very error, so there no quote hides a separator.
fn split_command(text: &str, language: Language) -> (Vec<String>, &str) {
    let (separators, quotes) = match language {
        Language::PowerShell => ("\n;&|(){}", "\"'"),
        Language::Cmd => ("\n&|()", "\""),
        _ => ("\n;&|", "\"'"),
    };
    let mut words = vec![String::new()];
    let mut open_quote = None;
    let mut following = "";
    for (at, c) in text.char_indices() {
        let is_quoted = open_quote.is_some() && language != Language::Posix;
        if open_quote == Some(c) {
            open_quote = None;
        } else if open_quote.is_none() && quotes.contains(c) {
            open_quote = Some(c);
        } else if !is_quoted && separators.contains(c) {
            following = &text[at..];
            break;
        } else if !is_quoted && c.is_whitespace() {
            words.push(String::new());
        } else if let Some(word) = words.last_mut() {
            word.push(c);
        }
    }
    words.retain(|word| !word.is_empty());
    (words, following)
}

/// Takes `> file` and `>>file` out of the words.
fn take_redirects(words: &mut Vec<String>) -> Vec<Redirect> {
    let mut redirects = Vec::new();
    let mut rest = std::mem::take(words).into_iter();
    while let Some(word) = rest.next() {
        let Some(target) = word.trim_start_matches(['1', '2', '*']).strip_prefix('>') else {
            words.push(word);
            continue;
        };
        let access = if target.starts_with('>') { Access::Append } else { Access::Overwrite };
        let path = match target.trim_start_matches('>') {
            "" => rest.next(),
            path => Some(path.into()),
        };
        redirects.extend(path.map(|path| Redirect { path, access }));
    }
    redirects
}
