//! The passages that an alert shows. They are chosen once, and each channel only renders them.

use serde::{Deserialize, Serialize};

use crate::text::{CUT_MARK, Limit, cut, cut_at_word, one_line, printable, room_for};

/// A block of code costs a service more than its text: fences, tags, or one of Slack's 50 blocks.
const ROOM_FOR_A_BLOCK: usize = 150;
const ROOM_FOR_MARKS: usize = 14;
const BRIEF_LINES: usize = 3;
pub const BULLET: &str = "• ";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Passage {
    Paragraph(Vec<Span>),
    /// A line that stands right under the one before, such as a list's item with its marker.
    Item(Vec<Span>),
    /// Lines that are shown as they are.
    Code(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span(pub Mark, pub String);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Plain,
    Bold,
    Code,
}

impl Span {
    pub fn plain(text: impl Into<String>) -> Self {
        Self(Mark::Plain, text.into())
    }
}

/// The spans that hold these bytes of their joined text.
pub fn slice_spans(spans: &[Span], range: std::ops::Range<usize>) -> Vec<Span> {
    let mut slice = Vec::new();
    let mut start = 0;
    for Span(mark, text) in spans {
        let from = range.start.saturating_sub(start).min(text.len());
        let to = range.end.saturating_sub(start).min(text.len());
        if from < to {
            slice.push(Span(*mark, text[from..to].into()));
        }
        start += text.len();
    }
    slice
}

impl Passage {
    pub fn paragraph(text: impl Into<String>) -> Self {
        Self::Paragraph(vec![Span::plain(text)])
    }

    pub fn item(text: impl Into<String>) -> Self {
        Self::Item(vec![Span::plain(text)])
    }

    /// A command and the prose under it, where either may be blank.
    pub fn from_code_and_body(code: &str, body: &str) -> Vec<Self> {
        let mut passages = vec![Self::Code(code.into()), Self::paragraph(body)];
        passages.retain(|passage| !passage.text().trim().is_empty());
        passages
    }

    pub fn is_code(&self) -> bool {
        matches!(self, Self::Code(_))
    }

    /// Empty for code.
    pub fn spans(&self) -> &[Span] {
        match self {
            Self::Paragraph(spans) | Self::Item(spans) => spans,
            Self::Code(_) => &[],
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Code(code) => code.clone(),
            _ => self.spans().iter().map(|span| span.1.as_str()).collect(),
        }
    }

    /// These bytes of `text`, with their marks.
    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        match self {
            Self::Paragraph(spans) => Self::Paragraph(slice_spans(spans, range)),
            Self::Item(spans) => Self::Item(slice_spans(spans, range)),
            Self::Code(code) => Self::Code(code[range.start..range.end.min(code.len())].into()),
        }
    }

    /// The same within `limit`, marked if it was cut.
    pub fn cut(&self, limit: Limit) -> Self {
        let text = self.text();
        let shortened = cut(&text, limit);
        if shortened == text {
            return self.clone();
        }
        let mut start = self.slice(0..shortened.len() - CUT_MARK.len());
        match &mut start {
            Self::Paragraph(spans) | Self::Item(spans) => spans.push(Span::plain(CUT_MARK)),
            Self::Code(code) => code.push_str(CUT_MARK),
        }
        start
    }

    pub fn printable(&self) -> Self {
        let clean =
            |spans: &[Span]| spans.iter().map(|Span(mark, text)| Span(*mark, printable(text))).collect();
        match self {
            Self::Paragraph(spans) => Self::Paragraph(clean(spans)),
            Self::Item(spans) => Self::Item(clean(spans)),
            Self::Code(code) => Self::Code(printable(code)),
        }
    }

    /// How much of a `Spec::body_room` it takes.
    pub fn room(&self) -> usize {
        let marks = self.spans().iter().filter(|span| span.0 != Mark::Plain).count() + 1;
        room_for(&self.text()) + if self.is_code() { ROOM_FOR_A_BLOCK } else { marks * ROOM_FOR_MARKS }
    }
}

/// One line for each passage, with no markup.
pub fn plain_text(passages: &[Passage]) -> String {
    passages.iter().map(Passage::text).collect::<Vec<_>>().join("\n")
}

/// Plain text of three lines at most, within about `most` characters. A list takes one line, and so does code.
pub fn brief(passages: &[Passage], most: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    let mut follows_item = false;
    for passage in passages {
        let text = passage.text();
        let line = if passage.is_code() {
            crate::text::join(
                text.lines().map(one_line).collect::<Vec<_>>().iter().map(String::as_str),
                " ⏎ ",
            )
        } else {
            one_line(&text)
        };
        let is_item = matches!(passage, Passage::Item(_));
        let joins_last = (is_item && follows_item) || lines.len() == BRIEF_LINES;
        follows_item = is_item;
        match lines.last_mut() {
            Some(last) if joins_last => {
                last.push_str(if line.starts_with(BULLET) { " " } else { " · " });
                last.push_str(&line);
            }
            _ => lines.push(line),
        }
    }
    // Each line leaves the later ones what they need, up to a quarter of the room each.
    let size = |line: &String| Limit::Chars(most).size_of(line);
    let mut left = most;
    for index in 0..lines.len() {
        let kept: usize = lines[index + 1..].iter().map(|line| size(line).min(most / 4)).sum();
        lines[index] = cut_at_word(&lines[index], Limit::Chars(left.saturating_sub(kept)));
        left = left.saturating_sub(size(&lines[index]));
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_brief_keeps_a_list_on_one_line_and_something_of_each_line_in_view() {
        let passages = [
            Passage::paragraph("Which one? ".repeat(20)),
            Passage::item("1. Vault"),
            Passage::item("2. Files"),
            Passage::Code("cd x\n\n  make".into()),
        ];
        let expected = format!("{}Which…\n1. Vault · 2. Files\ncd x ⏎ make", "Which one? ".repeat(4));
        assert_eq!(brief(&passages, 82), expected);
    }
}
