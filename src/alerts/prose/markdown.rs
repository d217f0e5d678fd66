//! Reads Markdown into a flat list of blocks, with no markup left in their text.

use hookhail_channels::Passage;
use hookhail_channels::passage::{BULLET, Mark, Span, slice_spans};
use hookhail_channels::text::MASK;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// The HTML that is markup in a reply. Anything else in angle brackets is text, such as `Vec<T>`.
const HTML_TAGS: &str = "a b blockquote br center code del details div em h1 h2 h3 h4 hr i img kbd li mark ol p \
                         pre small span strong sub summary sup table tbody td th thead tr u ul";
/// A line that is this long and stops in mid-sentence was wrapped by its writer.
const WRAPPED_BYTES: usize = 60;
const DEEPEST_INDENT: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Heading,
    Paragraph,
    /// `is_ordered` if it has a number or a letter.
    Item {
        is_ordered: bool,
    },
    /// A table's.
    Row,
    Quote,
    Code,
    /// A line across the page, or a gap in the text.
    Rule,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub role: Role,
    pub spans: Vec<Span>,
    /// The spans' text, byte for byte, with `X` in place of code and links, and spaces for a marker. What the writer says
    /// in their own words is read from this.
    pub words: String,
}

impl Block {
    pub fn of(role: Role, spans: Vec<Span>) -> Self {
        Self { role, words: spans.iter().map(|span| span.1.as_str()).collect(), spans }
    }

    pub fn is_item(&self) -> bool {
        matches!(self.role, Role::Item { .. })
    }

    /// A heading, or a line in bold that stands for one.
    pub fn is_title(&self) -> bool {
        let is_bold = |span: &Span| span.0 != Mark::Plain || !span.1.contains(char::is_alphanumeric);
        let is_sentence = self.words.trim_end().ends_with(['.', '。', '!']);
        let has_bold = self.spans.iter().any(|span| span.0 == Mark::Bold);
        self.role == Role::Heading
            || (self.role == Role::Paragraph && has_bold && self.spans.iter().all(is_bold) && !is_sentence)
    }

    /// `None` for a rule.
    pub fn passage(&self) -> Option<Passage> {
        let spans = self.spans.clone();
        match self.role {
            _ if spans.is_empty() => None,
            Role::Code => Some(Passage::Code(Passage::Item(spans).text())),
            Role::Item { .. } | Role::Row => Some(Passage::Item(spans)),
            Role::Quote => {
                Some(Passage::Paragraph([vec![Span::plain("“")], spans, vec![Span::plain("”")]].concat()))
            }
            _ => Some(Passage::Paragraph(spans)),
        }
    }

    fn push(&mut self, mark: Mark, text: &str, is_own_words: bool) {
        match self.spans.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.0 == mark => last.1.push_str(text),
            _ => self.spans.push(Span(mark, text.into())),
        }
        if is_own_words { self.words.push_str(text) } else { self.words.push_str(&"X".repeat(text.len())) }
    }

    /// Takes these bytes out of both the spans and the words.
    fn remove(&mut self, range: std::ops::Range<usize>) {
        let after = slice_spans(&self.spans, range.end..usize::MAX);
        self.spans = slice_spans(&self.spans, 0..range.start);
        self.spans.extend(after);
        self.words.replace_range(range, "");
    }

    /// CommonMark leaves `**` standing between punctuation and a letter, as in `**「重要」**です`. And masking can
    /// take one of a pair with it.
    fn remove_stranded_bold(&mut self) {
        const MOST_MARKS: usize = 20;
        if !self.words.contains('*') {
            return;
        }
        let marks: Vec<usize> = self.words.match_indices("**").map(|(at, _)| at).take(MOST_MARKS).collect();
        let is_foreign = |c: char| !c.is_ascii();
        let is_stranded = |at: &usize| {
            self.words[..*at].ends_with(is_foreign) || self.words[at + 2..].starts_with(is_foreign)
        };
        let touches_mask =
            |at: &usize| self.words[..*at].ends_with(MASK) || self.words[at + 2..].starts_with(MASK);
        if (marks.len() > 1 && marks.iter().any(is_stranded)) || marks.iter().any(touches_mask) {
            for at in marks.into_iter().rev() {
                self.remove(at..at + 2);
            }
        }
    }
}

pub fn parse(source: &str) -> Vec<Block> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_GFM;
    let mut reader = Reader::default();
    for (event, range) in Parser::new_ext(source, options).into_offset_iter() {
        reader.take(event, &source[range.start..]);
    }
    reader.end_block();
    reader.blocks
}

/// Reads a text whose start is missing, and which may therefore begin inside a paragraph or a block of code.
pub fn parse_end(source: &str) -> Vec<Block> {
    let is_fence = |line: &&str| line.trim_start().starts_with("```");
    let mut start = source.find("\n\n").or(source.find(char::is_whitespace)).unwrap_or(source.len());
    // A reply closes each block of code, so an odd number of fences means that the first one closes.
    if source[start..].lines().filter(is_fence).count() % 2 == 1 {
        for line in source[start..].split_inclusive('\n') {
            start += line.len();
            if is_fence(&line) {
                break;
            }
        }
    }
    parse(&source[start..])
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    open: Option<Block>,
    /// The next number of each list that is open, or `None` for one with bullets.
    lists: Vec<Option<u64>>,
    /// The marker of an item that has no text yet.
    marker: String,
    quotes: usize,
    /// For each open emphasis: the characters that stand for it as text, if it is none in truth.
    emphases: Vec<&'static str>,
    bold: usize,
    struck: usize,
    /// For each open link or image: the address to show after its text, and where that text starts.
    links: Vec<(String, usize)>,
    in_comment: bool,
}

impl Reader {
    /// `source` starts where the event does.
    fn take(&mut self, event: Event, source: &str) {
        match event {
            Event::Start(tag) => self.start(tag, source),
            Event::End(tag) => self.end(tag),
            Event::Text(text) => self.push_text(&text),
            Event::Code(code) if self.struck == 0 => self.block().push(Mark::Code, &code, false),
            Event::Html(html) | Event::InlineHtml(html) => self.push_html(&html),
            Event::SoftBreak if self.is_wrapped(source) => self.push_text(" "),
            Event::SoftBreak | Event::HardBreak => self.break_line(),
            Event::TaskListMarker(is_done) => {
                self.marker = self.marker.replace(BULLET, "") + if is_done { "☑ " } else { "☐ " };
            }
            Event::Rule => self.blocks.push(Block::of(Role::Rule, Vec::new())),
            _ => {}
        }
    }

    fn start(&mut self, tag: Tag, source: &str) {
        match tag {
            Tag::Heading { .. } => {
                self.begin(Role::Heading);
                self.bold += 1;
            }
            Tag::CodeBlock(_) => self.begin(Role::Code),
            Tag::TableHead | Tag::TableRow => self.begin(Role::Row),
            Tag::TableCell if !self.block().words.is_empty() => self.block().push(Mark::Plain, " — ", true),
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::List(first) => {
                self.end_block();
                self.lists.push(first);
            }
            Tag::Item => {
                let indent = "  ".repeat(self.lists.len().saturating_sub(1).min(DEEPEST_INDENT));
                self.marker = match self.lists.last_mut() {
                    Some(Some(number)) => format!("{indent}{}. ", std::mem::replace(number, *number + 1)),
                    _ => indent + BULLET,
                };
            }
            // Models write `__init__.py` and `3~5` without meaning any emphasis.
            Tag::Strong if source.starts_with('_') => self.open_emphasis("__"),
            Tag::Strikethrough if !source.starts_with("~~") => self.open_emphasis("~"),
            Tag::Strong => {
                self.open_emphasis("");
                self.bold += 1;
            }
            Tag::Strikethrough => {
                self.open_emphasis("");
                self.struck += 1;
            }
            Tag::Link { dest_url, .. } => {
                let start = self.block().words.len();
                self.links.push((
                    if dest_url.contains("://") { dest_url.into_string() } else { String::new() },
                    start,
                ));
            }
            Tag::Image { .. } => self.links.push(Default::default()),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong | TagEnd::Strikethrough => match self.emphases.pop().unwrap_or_default() {
                "" if tag == TagEnd::Strong => self.bold -= 1,
                "" => self.struck -= 1,
                text => self.push_text(text),
            },
            // No link's target is hidden behind its text.
            TagEnd::Link | TagEnd::Image => {
                let (address, start) = self.links.last().cloned().unwrap_or_default();
                let text = Passage::Item(self.block().spans.clone()).text();
                if !address.is_empty() && text.get(start..) != Some(&address) {
                    self.push_text(&format!(" ({address})"));
                }
                self.links.pop();
            }
            TagEnd::Emphasis | TagEnd::TableCell => {}
            TagEnd::Heading(_) => {
                self.bold -= 1;
                self.end_block();
            }
            TagEnd::BlockQuote(_) => self.quotes -= 1,
            TagEnd::List(_) => {
                self.lists.pop();
                self.marker.clear();
            }
            _ => self.end_block(),
        }
    }

    fn open_emphasis(&mut self, text: &'static str) {
        self.push_text(text);
        self.emphases.push(text);
    }

    fn begin(&mut self, role: Role) {
        self.end_block();
        self.open = Some(Block::of(role, Vec::new()));
    }

    /// The block that text now goes into.
    fn block(&mut self) -> &mut Block {
        self.open.get_or_insert_with(|| {
            let role = match self.lists.last() {
                _ if self.quotes > 0 => Role::Quote,
                Some(number) => Role::Item { is_ordered: number.is_some() },
                None => Role::Paragraph,
            };
            let mut block = Block::of(role, Vec::new());
            block.push(Mark::Plain, &std::mem::take(&mut self.marker), false);
            block.words = " ".repeat(block.words.len());
            block
        })
    }

    fn push_text(&mut self, text: &str) {
        if self.struck > 0 || text.is_empty() {
            return;
        }
        let mark = if self.bold > 0 { Mark::Bold } else { Mark::Plain };
        let is_own_words = self.links.is_empty();
        let block = self.block();
        let text = if block.words.is_empty() && block.role != Role::Code { text.trim_start() } else { text };
        block.push(mark, text, is_own_words);
    }

    fn push_html(&mut self, html: &str) {
        for piece in html.split_inclusive('>') {
            let (text, tag) = piece.split_at(piece.find("<!--").or(piece.rfind('<')).unwrap_or(piece.len()));
            if !self.in_comment {
                self.push_text(text.trim_matches('\n'));
            }
            self.in_comment |= tag.starts_with("<!--");
            let name = tag.trim_start_matches(['<', '/']).split(|c: char| !c.is_ascii_alphanumeric()).next();
            match name.unwrap_or_default() {
                _ if self.in_comment => self.in_comment = !piece.ends_with("-->"),
                "br" | "summary" | "p" | "li" | "tr" | "div" => self.break_line(),
                "td" | "th" => self.push_text(" "),
                name if HTML_TAGS.split(' ').any(|known| known == name) => {}
                _ => self.push_text(tag.trim_end_matches('\n')),
            }
        }
    }

    /// Agents show each line of a reply as a line, and models write with that in mind. `source` starts at the break.
    fn is_wrapped(&mut self, source: &str) -> bool {
        let next = source.trim_start();
        let words = &self.block().words;
        let is_unfinished = words.ends_with(|c: char| c.is_alphanumeric() || c == ',');
        let goes_on = next.starts_with(char::is_lowercase) || words.len() >= WRAPPED_BYTES;
        is_unfinished
            && goes_on
            && next.starts_with(|c: char| c.is_alphanumeric() || c == '`')
            && !is_lettered(next)
    }

    fn break_line(&mut self) {
        match &self.open {
            Some(block) if block.role == Role::Row => self.push_text(" "),
            _ => self.end_block(),
        }
    }

    fn end_block(&mut self) {
        let Some(mut block) = self.open.take() else { return };
        if block.words.ends_with(char::is_whitespace) {
            block.remove(block.words.trim_end().len()..block.words.len());
        }
        if block.role != Role::Code {
            block.remove_stranded_bold();
        }
        if block.role == Role::Paragraph && is_lettered(&block.words) {
            block.role = Role::Item { is_ordered: true };
        } else if block.role == Role::Paragraph && block.words.starts_with(['•', '・']) {
            block.role = Role::Item { is_ordered: false };
        }
        if !block.spans.is_empty() {
            self.blocks.push(block);
        }
    }
}

/// Whether the line starts like `A) `, `(b) ` or `C. `, which Markdown does not take for a list.
fn is_lettered(line: &str) -> bool {
    matches!(line.trim_start_matches('(').as_bytes(), [letter, b')' | b'.', b' ', ..] if letter.is_ascii_alphanumeric())
}
