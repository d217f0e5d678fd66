//! Chooses what an alert shows of a reply or a plan. `markdown` reads it into blocks, `question` finds a
//! question at its end, and `summary` picks the passages.

mod cues;
mod markdown;
mod question;
mod sentences;
mod summary;

use hookhail_channels::Passage;
use hookhail_channels::passage::{Mark, Span};
use hookhail_channels::text::CUT_MARK;
use hookhail_config::Masker;
use markdown::{Block, Role};

use crate::model::Abridged;

/// A text as blocks, with its credentials masked.
pub struct Prose<'a> {
    blocks: Vec<Block>,
    masker: &'a Masker,
}

pub struct Summary {
    pub passages: Vec<Passage>,
    /// The text ends in a question, which the passages begin with.
    pub asks: bool,
}

impl<'a> Prose<'a> {
    pub fn read(text: &Abridged, masker: &'a Masker) -> Self {
        let start = masker.mask(&text.start);
        if text.end.is_empty() {
            return Self { blocks: markdown::parse(&start), masker };
        }
        // The gap may run through a credential, whose halves no longer look like one. So the words on both
        // sides of it go too.
        let mut blocks = markdown::parse(start.trim_end_matches(|c: char| c.is_ascii_graphic()));
        blocks.push(Block::of(Role::Rule, vec![Span::plain(CUT_MARK)]));
        blocks.extend(markdown::parse_end(&masker.mask(&text.end)));
        Self { blocks, masker }
    }

    /// The closing question with its options, or else the opening statement and the closing paragraph.
    pub fn summary(&self, most_chars: usize) -> Summary {
        let question = question::find(&self.blocks);
        let passages = match &question {
            Some(question) => summary::of_question(&self.blocks, question),
            None => summary::of_statement(&self.blocks),
        };
        Summary { passages: summary::shorten(self.masked(passages), most_chars), asks: question.is_some() }
    }

    /// As much of its start as fits, for a plan.
    pub fn start(&self, most_chars: usize) -> Vec<Passage> {
        const MOST_BLOCKS: usize = 30;
        let blocks = self.blocks.iter().take(MOST_BLOCKS);
        summary::cut_end(self.masked(blocks.filter_map(Block::passage).collect()), most_chars)
    }

    pub fn all(&self) -> Vec<Passage> {
        self.masked(self.blocks.iter().filter_map(Block::passage).collect())
    }

    /// All of it, with a closing question moved to the front.
    pub fn question_first(&self) -> Vec<Passage> {
        let asked_at = question::find(&self.blocks).map_or(0, |question| question.block);
        let (before, asked) = self.blocks.split_at(asked_at);
        self.masked(asked.iter().chain(before).filter_map(Block::passage).collect())
    }

    /// Markup can hide a credential from the first masking, as in `Password: **hunter2**`.
    fn masked(&self, mut passages: Vec<Passage>) -> Vec<Passage> {
        for passage in &mut passages {
            let text = passage.text();
            let masked = self.masker.mask(&text);
            match passage {
                _ if masked == text => {}
                Passage::Paragraph(spans) | Passage::Item(spans) => *spans = vec![Span(Mark::Plain, masked)],
                Passage::Code(code) => *code = masked,
            }
            *passage = passage.printable();
        }
        passages
    }
}
