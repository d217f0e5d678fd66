//! Plain text as Discord's and Mattermost's Markdown.

use super::{Marks, Markup, ZERO_WIDTH_SPACE, disarm_mentions};

pub(crate) const MARKDOWN: Markup = Markup {
    bold: Some(Marks { needs_whole_words: true, ..Marks::new("**", "**", escape) }),
    // Code has no escapes, and Mattermost reads a bar even there.
    code: Some(Marks { cannot_hold: &['`', '|'], ..Marks::new("`", "`", str::to_owned) }),
    block: Marks::new("```\n", "\n```", escape_code),
    paragraph_break: "\n\n",
    ..Markup::escaped(escape)
};

/// For text in which a bare name would ping, and a bare link would be unfurled.
pub(crate) const DISARMED: Markup = Markup {
    text: escape_with_mentions,
    bold: Some(Marks { needs_whole_words: true, ..Marks::new("**", "**", escape_with_mentions) }),
    links_as_code: true,
    ..MARKDOWN
};

const MARKS: &[char] = &['\\', '*', '_', '~', '`', '|', '<', '>', '#', '[', ']', '&', '$'];

pub(crate) fn escape(text: &str) -> String {
    text.split('\n').map(escape_line).collect::<Vec<_>>().join("\n")
}

fn escape_line(line: &str) -> String {
    let words = line.trim_start_matches([' ', '\t']);
    // Ordinary indentation would be dropped, or would start a block of code.
    let indent = line[..line.len() - words.len()].replace(' ', "\u{A0}").replace('\t', "\u{2003}");
    let mut shown: String = words.split_inclusive(char::is_whitespace).map(escape_word).collect();
    // These start a list or a rule, or make a heading of the line above.
    let digits = shown.bytes().take_while(u8::is_ascii_digit).count();
    let openers: &[char] = if digits == 0 { &['-', '+', '='] } else { &['.', ')'] };
    if shown[digits..].starts_with(openers) {
        shown.insert(digits, '\\');
    }
    indent + &shown
}

/// `piece` is a word and the space after it.
fn escape_word(piece: &str) -> String {
    let word = piece.trim_end();
    let is_link = word.starts_with("https://") || word.starts_with("http://");
    if !word.contains(MARKS) {
        piece.into()
    } else if is_link && !word.contains(['<', '>', '\\', '`']) {
        format!("<{word}>{}", &piece[word.len()..])
    } else {
        // Inside a bare link a backslash would show, so the colon is escaped to make it no link.
        let mut escaped = String::new();
        for c in piece.chars() {
            if MARKS.contains(&c) || c == ':' {
                escaped.push('\\');
            }
            escaped.push(c);
        }
        escaped
    }
}

/// `escape`, for text in which a bare `@name` would ping.
pub(crate) fn escape_with_mentions(text: &str) -> String {
    disarm_mentions(&escape(text))
}

/// Text for a block of code, with no run of backticks that could end it.
pub(crate) fn escape_code(text: &str) -> String {
    let parted = format!("`{ZERO_WIDTH_SPACE}`");
    text.replace("``", &parted).replace("``", &parted)
}
