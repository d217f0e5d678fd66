//! Plain text as Discord's and Mattermost's Markdown.

use super::wrap;

/// Shows as nothing, and keeps a parser from reading its neighbours as one mark.
pub(crate) const ZERO_WIDTH_SPACE: char = '\u{200B}';

const MARKS: &[char] = &['\\', '*', '_', '~', '`', '|', '<', '>', '#', '[', ']', '&', '$'];

pub(crate) fn escape(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for piece in text.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        let is_link = word.starts_with("https://") || word.starts_with("http://");
        if !word.contains(MARKS) {
            // A line of these alone would be a rule, or make a heading of the line above.
            let is_rule = !word.is_empty() && word != "-" && word.chars().all(|c| c == '-' || c == '=');
            let starts_line = shown.is_empty() || shown.ends_with('\n');
            shown += if is_rule && starts_line { "\\" } else { "" };
            shown += piece;
        } else if is_link && !word.contains(['<', '>', '\\', '`']) {
            shown += &format!("<{word}>{}", &piece[word.len()..]);
        } else {
            // Inside a bare link a backslash would show, so the colon is escaped to make it no link.
            for c in piece.chars() {
                shown.extend((MARKS.contains(&c) || c == ':').then_some('\\').into_iter().chain([c]));
            }
        }
    }
    shown
}

/// `escape`, for text in which a bare `@name` would ping.
pub(crate) fn escape_with_mentions(text: &str) -> String {
    escape(text).replace('@', &format!("@{ZERO_WIDTH_SPACE}"))
}

/// Text for `fence`, with no run of backticks that could end it.
pub(crate) fn escape_code(text: &str) -> String {
    let parted = format!("`{ZERO_WIDTH_SPACE}`");
    text.replace("``", &parted).replace("``", &parted)
}

pub(crate) fn fence(escaped_code: &str) -> String {
    wrap("```\n", escaped_code, "\n```")
}
