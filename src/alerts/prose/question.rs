//! Finds the question that a reply ends with. Its options and a short remark may follow it.

use hookhail_channels::passage::Mark;

use super::cues;
use super::markdown::{Block, Role};
use super::sentences::{may_ask, sentences, weight};

/// More than this after a question is its answer or another subject, and no remark on it.
const LONGEST_REMARK: usize = 240;
/// So little after a question leaves it open, whatever its words are.
const SHORT_REMARK: usize = 70;
/// A question that is shorter than this and is followed by more is a figure of speech: "The cause? A typo."
const SHORTEST_BEFORE_A_REMARK: usize = 16;
/// Only this many blocks at the end are looked at.
const MOST_BLOCKS: usize = 24;

pub struct Question {
    pub block: usize,
    /// Where the question starts in that block.
    pub start: usize,
}

/// What a block holds.
enum Asking {
    Nothing,
    /// A question that the writer answers.
    Answered,
    /// An open question, which starts here.
    Open(usize),
}

/// Reads from the end, and gives the first of the questions that close the reply.
pub fn find(blocks: &[Block]) -> Option<Question> {
    let mut found: Option<Question> = None;
    for index in (0..blocks.len()).rev().take(MOST_BLOCKS) {
        let block = &blocks[index];
        let end = found.as_ref().map_or(blocks.len(), |later| later.block);
        let following = &blocks[index + 1..end];
        if !can_follow_a_question(following) {
            break;
        }
        match asking_in(block, following) {
            Asking::Open(start) => found = Some(Question { block: index, start }),
            Asking::Answered if !block.is_item() => break,
            // Several questions stand together, with nothing but their options between them.
            _ if found.is_some() && !is_listed(block) => break,
            _ if block.is_title() && !is_lead_in(block) => break,
            _ => {}
        }
    }
    found
}

/// What may be one of a question's options.
pub fn is_listed(block: &Block) -> bool {
    let has_label = block.spans.len() > 1 && block.spans[0].0 == Mark::Bold;
    !matches!(block.role, Role::Paragraph | Role::Heading | Role::Quote)
        || (has_label && block.role == Role::Paragraph && !block.is_title())
}

pub fn is_lead_in(block: &Block) -> bool {
    block.words.ends_with([':', '：'])
}

/// The paragraphs among these that are neither options nor lead up to any.
fn remarks_in(blocks: &[Block]) -> Vec<&str> {
    let remarks = blocks.iter().filter(|block| !is_listed(block) && !is_lead_in(block));
    remarks.map(|block| block.words.as_str()).collect()
}

/// Options, and then a closing remark.
fn can_follow_a_question(blocks: &[Block]) -> bool {
    let remarks = remarks_in(blocks);
    let most = if blocks.iter().any(is_listed) { 1 } else { 2 };
    remarks.len() <= most && weight(&remarks.concat()) <= LONGEST_REMARK
}

/// `following` are the blocks up to the next question, or to the end.
fn asking_in(block: &Block, following: &[Block]) -> Asking {
    // A quotation is somebody else's question, unless the writer has only set their own apart in bold.
    let is_callout = block.role == Role::Quote && block.spans[0].0 == Mark::Bold && following.is_empty();
    let is_own = is_callout || matches!(block.role, Role::Paragraph | Role::Heading | Role::Item { .. });
    if !is_own || !may_ask(&block.words) {
        return Asking::Nothing;
    }
    let mut asking = Asking::Nothing;
    let mut end = block.words.len();
    for sentence in sentences(&block.words).iter().rev().filter(|sentence| sentence.is_question) {
        let question = block.words[sentence.range.clone()].trim();
        let remark = &block.words[sentence.range.end..end];
        let is_open = match asking {
            Asking::Open(_) => remark.is_empty() || is_left_open(question, remark),
            _ => is_open_before(question, remark, block, following),
        };
        if !is_open {
            return if let Asking::Open(_) = asking { asking } else { Asking::Answered };
        }
        // An item keeps its number and its label.
        asking = Asking::Open(if block.is_item() { 0 } else { sentence.range.start });
        end = sentence.range.start;
    }
    asking
}

/// Whether a block's last question is left open by the `remark` in that block, and by what follows it.
fn is_open_before(question: &str, remark: &str, block: &Block, following: &[Block]) -> bool {
    let Some(next) = following.first() else { return remark.is_empty() || is_left_open(question, remark) };
    let is_numbered = next.role == Role::Item { is_ordered: true };
    if block.is_item() {
        remark.is_empty() || is_left_open(question, remark)
    } else if !is_listed(next) && !is_lead_in(next) {
        let all = format!("{remark} {}", remarks_in(following).join(" "));
        block.role != Role::Heading && is_left_open(question, &all)
    } else if !remark.is_empty() {
        // A paragraph that goes on after its question, and then into other matter, has answered it.
        (is_numbered || is_lead_in(block)) && is_left_open(question, remark)
    } else if block.is_title() {
        // "What changed?" is a heading over a list, and "Which do you prefer?" is not.
        !cues::asks_why(question) && (is_numbered || cues::asks_for_decision(question))
    } else {
        !cues::asks_why(question)
    }
}

fn is_left_open(question: &str, remark: &str) -> bool {
    let has_cue = cues::asks_for_decision(question) || cues::leaves_open(remark);
    weight(question) >= SHORTEST_BEFORE_A_REMARK
        && weight(remark) <= if has_cue { LONGEST_REMARK } else { SHORT_REMARK }
        && !cues::is_answered(question, remark)
}
