//! Rewrites heredocs and here-strings into the one form that the Bash grammar always takes: a here-string
//! before the command's other redirects. The grammar turns down valid lines such as `cat <<'E'; echo ok`,
//! and would then take the heredoc's body for commands.

use std::str::Lines;

/// `None` if the text has neither, or a heredoc with no end.
pub(super) fn as_here_strings(text: &str) -> Option<String> {
    if !text.contains("<<") {
        return None;
    }
    let mut rewritten = String::new();
    let mut lines = text.lines();
    while let Some(mut line) = lines.next() {
        while let Some((before, after)) = line.split_once("<<") {
            let (word, rest) = split_word(after.trim_start_matches(['<', '-', ' ']));
            let input = if after.starts_with('<') { word.into() } else { quoted_body(word, &mut lines)? };
            let start = before.rfind([';', '|', '(']).max(before.rfind("&&")).unwrap_or(0);
            let first_redirect = before[start..].find(" >").map_or(before.len(), |at| start + at);
            let (command, redirects) = before.split_at(first_redirect);
            rewritten.extend([command, " <<<", &input, redirects]);
            line = rest;
        }
        rewritten.extend([line, "\n"]);
    }
    Some(rewritten)
}

fn split_word(text: &str) -> (&str, &str) {
    let mut open_quote = None;
    for (at, c) in text.char_indices() {
        match c {
            _ if open_quote == Some(c) => open_quote = None,
            _ if open_quote.is_some() => {}
            '"' | '\'' => open_quote = Some(c),
            ' ' | ';' | '&' | '|' | '>' | '<' | ')' => return text.split_at(at),
            _ => {}
        }
    }
    (text, "")
}

/// Takes the lines up to the delimiter, and gives them as one word.
fn quoted_body(written_delimiter: &str, lines: &mut Lines) -> Option<String> {
    let delimiter = written_delimiter.replace(['\'', '"', '\\'], "");
    let mut body = String::new();
    loop {
        let line = lines.next()?;
        if line.trim_start_matches('\t') == delimiter {
            break;
        }
        body.extend([line, "\n"]);
    }
    // With a quoted delimiter, nothing in the body is expanded.
    if delimiter == written_delimiter {
        Some(format!("\"{}\"", body.replace('"', "\\\"")))
    } else {
        Some(format!("'{}'", body.replace('\'', "'\"'\"'")))
    }
}
