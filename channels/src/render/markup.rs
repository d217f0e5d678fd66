//! Passages in a service's own markup, within its limit.

use super::Escape;
use crate::passage::{Mark, Passage, Span};
use crate::text::{Limit, escape_markup, fit};

/// A passage is left out rather than cut to less than this, which would hold little but marks.
const SMALLEST_PIECE: usize = 32;

/// How a service writes each part of a passage.
#[derive(Clone, Copy)]
pub(crate) struct Markup {
    pub text: Escape,
    pub bold: Option<Marks>,
    pub code: Option<Marks>,
    pub block: Marks,
    pub line_break: &'static str,
    pub paragraph_break: &'static str,
    /// The service would unfurl a bare link, so links are set as code.
    pub links_as_code: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Marks {
    pub open: &'static str,
    pub close: &'static str,
    pub escape: Escape,
    /// A span with one of these goes without its marks.
    pub cannot_hold: &'static [char],
    /// The marks work only around whole words, and would show as they are inside one.
    pub needs_whole_words: bool,
}

impl Marks {
    pub const fn new(open: &'static str, close: &'static str, escape: Escape) -> Self {
        Self { open, close, escape, cannot_hold: &[], needs_whole_words: false }
    }

    fn around(&self, escaped: &str) -> String {
        [self.open, escaped, self.close].concat()
    }

    fn suit(&self, before: Option<char>, text: &str, after: Option<char>) -> bool {
        let starts_word = before.is_none_or(|c| c.is_whitespace() || c == '(');
        let ends_word = after.is_none_or(|c| c.is_whitespace() || ".,:;!?)".contains(c));
        let is_trimmed = !text.is_empty() && text.trim() == text && !text.contains('\n');
        is_trimmed
            && !text.contains(self.cannot_hold)
            && (!self.needs_whole_words || (starts_word && ends_word))
    }
}

impl Markup {
    pub const PLAIN: Self = Self::escaped(str::to_owned);

    /// The subset of HTML that Telegram takes, in which a line break needs no tag.
    pub const HTML: Self = Self {
        bold: Some(Marks::new("<b>", "</b>", escape_markup)),
        code: Some(Marks::new("<code>", "</code>", escape_markup)),
        block: Marks::new("<pre>", "</pre>", escape_markup),
        paragraph_break: "\n\n",
        ..Self::escaped(escape_markup)
    };

    /// No marks at all.
    pub const fn escaped(escape: Escape) -> Self {
        Self {
            text: escape,
            bold: None,
            code: None,
            block: Marks::new("", "", escape),
            line_break: "\n",
            paragraph_break: "\n",
            links_as_code: false,
        }
    }

    /// The passages as one text within `limit`. If all are long, code gets `code_share` of it.
    pub fn render(&self, passages: &[Passage], limit: Limit, code_share: usize) -> String {
        let mut text = String::new();
        let mut follows_code = false;
        for (passage, piece) in self.pieces(passages, limit, code_share) {
            // A block of code ends its own line in HTML, where a break would add an empty one.
            let is_on_own_line = self.line_break != "\n"
                && self.block.open.starts_with("<pre")
                && (follows_code || passage.is_code());
            if !text.is_empty() && !is_on_own_line {
                let is_apart = matches!(passage, Passage::Paragraph(_)) && !follows_code;
                text.push_str(if is_apart { self.paragraph_break } else { self.line_break });
            }
            text.push_str(&piece);
            follows_code = passage.is_code();
        }
        text
    }

    /// The same, with each passage that has any room by itself.
    pub fn pieces<'a>(
        &self,
        passages: &'a [Passage],
        limit: Limit,
        code_share: usize,
    ) -> Vec<(&'a Passage, String)> {
        // Each piece is charged for a break after it, which the last one does not need.
        let size_of = |piece: &str| limit.size_of(piece) + self.paragraph_break.len();
        let blocks = passages.iter().filter(|passage| passage.is_code());
        let code_size: usize = blocks.map(|code| size_of(&self.fit(code, limit))).sum();
        let mut pieces = vec![String::new(); passages.len()];
        let mut used = 0;
        // The prose is fitted first, and the code takes what that leaves.
        for (is_code, kept) in [(false, code_size.min(code_share)), (true, 0)] {
            for (passage, piece) in
                passages.iter().zip(&mut pieces).filter(|(one, _)| one.is_code() == is_code)
            {
                let room = limit.less(used + kept);
                let fitted = self.fit(passage, room.at_least(SMALLEST_PIECE));
                if limit.size_of(&fitted) <= room.most() {
                    used += size_of(&fitted);
                    *piece = fitted;
                }
            }
        }
        passages.iter().zip(pieces).filter(|(_, piece)| !piece.is_empty()).collect()
    }

    /// One passage within `limit`.
    pub fn fit(&self, passage: &Passage, limit: Limit) -> String {
        match passage {
            Passage::Code(code) => self.block.around(&fit(
                code,
                limit.after(self.block.open).after(self.block.close),
                self.block.escape,
            )),
            _ => fit(&passage.text(), limit, |start| self.line(passage.slice(0..start.len()).spans())),
        }
    }

    fn line(&self, spans: &[Span]) -> String {
        let spans = if self.links_as_code { with_links_as_code(spans) } else { spans.to_vec() };
        let mut line = String::new();
        // Text is escaped in the longest runs possible, as an escape may depend on its neighbours.
        let mut plain = String::new();
        for (index, Span(_, text)) in spans.iter().enumerate() {
            match self.marks_of(&spans, index) {
                Some(marks) => {
                    self.push_text(&mut line, &std::mem::take(&mut plain));
                    line.push_str(&marks.around(&(marks.escape)(text)));
                }
                None => plain.push_str(text),
            }
        }
        self.push_text(&mut line, &plain);
        line
    }

    /// The marks that go around the span at `index`, if they would work there.
    pub fn marks_of(&self, spans: &[Span], index: usize) -> Option<Marks> {
        let Span(mark, text) = &spans[index];
        let marks = match mark {
            Mark::Plain => return None,
            Mark::Bold => self.bold?,
            Mark::Code => self.code?,
        };
        let before = spans[..index].last().and_then(|span| span.1.chars().next_back());
        let after = spans.get(index + 1).and_then(|span| span.1.chars().next());
        marks.suit(before, text, after).then_some(marks)
    }

    /// A space after a marked span must not be taken for indentation.
    fn push_text(&self, line: &mut String, text: &str) {
        match text.strip_prefix(' ') {
            Some(rest) if !line.is_empty() => line.extend([" ", &(self.text)(rest)]),
            _ => line.push_str(&(self.text)(text)),
        }
    }
}

fn with_links_as_code(spans: &[Span]) -> Vec<Span> {
    let mut split = Vec::new();
    for Span(mark, text) in spans {
        let mut rest = text.as_str();
        while *mark != Mark::Code
            && let Some(start) = ["https://", "http://"].iter().filter_map(|scheme| rest.find(scheme)).min()
        {
            let word = rest[start..].split(char::is_whitespace).next().unwrap_or_default();
            let link = word.trim_end_matches(['.', ',', ';', '!', '?', ')']);
            split.push(Span(*mark, rest[..start].into()));
            split.push(Span(Mark::Code, link.into()));
            rest = &rest[start + link.len()..];
        }
        split.push(Span(*mark, rest.into()));
    }
    split.retain(|span| !span.1.is_empty());
    split
}
