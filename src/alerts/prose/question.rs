//! Finds the question that a reply ends with. Its options and a short remark may follow it.

use super::markdown::{Block, Role};
use super::sentences::{sentences, weight};

/// More than this after a question is its answer or another subject, and no remark on it.
const LONGEST_REMARK: usize = 240;
/// A question that is shorter than this and is followed by more is a figure of speech: "The cause? A typo."
const SHORTEST_BEFORE_A_REMARK: usize = 16;
/// Only this many blocks at the end are looked at.
const MOST_BLOCKS: usize = 24;

/// A writer who asks why, and goes on, is about to explain.
const WHY: [&str; 17] = [
    "why",
    "warum",
    "wieso",
    "pourquoi",
    "por qué",
    "por que",
    "perché",
    "waarom",
    "почему",
    "зачем",
    "왜",
    "なぜ",
    "どうして",
    "为什么",
    "為什麼",
    "لماذا",
    "क्यों",
];
/// A sentence that starts with one of these answers the question before it.
const ANSWERS: [&str; 30] = [
    "yes",
    "no",
    "not",
    "because",
    "ja",
    "nein",
    "weil",
    "oui",
    "non",
    "parce",
    "sí",
    "sim",
    "não",
    "porque",
    "да",
    "нет",
    "потому",
    "네",
    "아니요",
    "아닙니다",
    "はい",
    "いいえ",
    "是的",
    "不是",
    "不会",
    "因为",
    "نعم",
    "لا",
    "हाँ",
    "नहीं",
];

pub struct Question {
    pub block: usize,
    /// Where the question starts in that block.
    pub start: usize,
}

pub fn find(blocks: &[Block]) -> Option<Question> {
    let mut found = None;
    let mut remarks = 0;
    for index in (0..blocks.len()).rev().take(MOST_BLOCKS) {
        let block = &blocks[index];
        match asked_in(block, &blocks[index + 1..], remarks) {
            Some(start) => {
                found = Some(Question { block: index, start });
                remarks = 0;
            }
            // Several questions stand together, with nothing but their options between them.
            None if found.is_some() && !is_listed(block) => break,
            None if block.is_title() && !is_lead_in(block) => break,
            None if is_listed(block) || is_lead_in(block) => {}
            None => remarks += weight(&block.words),
        }
        if remarks > LONGEST_REMARK {
            break;
        }
    }
    found
}

/// What may be one of a question's options.
pub fn is_listed(block: &Block) -> bool {
    let has_label = block.spans.len() > 1 && block.spans[0].0 == hookhail_channels::passage::Mark::Bold;
    !matches!(block.role, Role::Paragraph | Role::Heading) || (has_label && !block.is_title())
}

pub fn is_lead_in(block: &Block) -> bool {
    block.words.ends_with([':', '：'])
}

/// Where the block's open question starts. `remarks` is the weight of the prose in the blocks that follow.
fn asked_in(block: &Block, following: &[Block], remarks: usize) -> Option<usize> {
    if !matches!(block.role, Role::Paragraph | Role::Heading | Role::Item { .. }) {
        return None;
    }
    let next = following.first();
    let has_options = next.is_some_and(|next| next.role == Role::Item { is_ordered: true });
    if block.role == Role::Heading && next.is_some() && !has_options {
        return None;
    }
    let sentences = sentences(&block.words);
    let mut start = None;
    // The sentences are read from the end, and the first of the questions that are left open counts.
    let mut open_until = block.words.len();
    for sentence in sentences.iter().rev().filter(|sentence| sentence.is_question) {
        let question = &block.words[sentence.range.clone()];
        let remark = &block.words[sentence.range.end..open_until];
        let is_open = match next {
            _ if !remark.is_empty() => is_left_open(question, remark, remarks),
            _ if start.is_some() => true,
            // In a list of questions and answers, each question is a title.
            Some(next) if block.is_title() && !is_listed(next) && !is_lead_in(next) => {
                remarks <= LONGEST_REMARK / 2 && is_left_open(question, &next.words, 0)
            }
            Some(next) if next.role == Role::Paragraph && remarks > 0 => !is_answered(question, &next.words),
            Some(next) => !is_answered(question, &next.words) || has_options,
            None => true,
        };
        if !is_open {
            break;
        }
        start = Some(sentence.range.start);
        open_until = sentence.range.start;
    }
    // An item keeps its number and its label.
    start.map(|start| if block.is_item() { 0 } else { start })
}

fn is_left_open(question: &str, remark: &str, later_remarks: usize) -> bool {
    weight(question.trim()) >= SHORTEST_BEFORE_A_REMARK
        && weight(remark) + later_remarks <= LONGEST_REMARK
        && !is_answered(question, remark)
}

fn is_answered(question: &str, next: &str) -> bool {
    let question = question.to_lowercase();
    let next = next.to_lowercase();
    let first_word = next.split(|c: char| c.is_whitespace() || ".,:;!、。，،।".contains(c)).next();
    let is_alone =
        |word: &&str| next[word.len()..].starts_with(|c: char| !c.is_whitespace()) || word.len() > 2;
    WHY.iter().any(|why| question.contains(why))
        || first_word.filter(is_alone).is_some_and(|word| ANSWERS.contains(&word))
}
