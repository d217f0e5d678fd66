//! Picks the few passages from which a person can decide whether to get up.

use hookhail_channels::Passage;
use hookhail_channels::passage::{Mark, Span};
use hookhail_channels::text::{CUT_MARK, Limit};

use super::markdown::{Block, Role};
use super::question::{Question, is_lead_in, is_listed};
use super::sentences::sentences;

/// What models say before they say anything. Any other rule here works in every language.
const OPENERS: &str = "absolutely|ah|all done|all good|all right|all set|alright|amazing|awesome|beautiful|brilliant|\
                       certainly|complete|done|excellent|excellent work|fantastic|finished|good|good catch|good news|\
                       good question|got it|great|great news|great question|i see|nice|of course|ok|okay|outstanding|\
                       perfect|success|superb|sure|sure thing|understood|wonderful|you are right|you're right|\
                       you're absolutely right|perfekt|fertig|parfait|perfecto|listo|perfeito|pronto|готово|отлично|\
                       완벽합니다|완료했습니다|完璧です|完了しました|完美|好的";
/// With one of these after it, an opener is the first half of a statement.
const CONJUNCTIONS: [&str; 6] = [" and ", " but ", " so ", " though ", " except ", " with "];
const MOST_LISTED: usize = 9;
/// Less of a passage than this says nothing.
const SHORTEST_PASSAGE: usize = 40;

/// The question, what follows it, its options if those came first, and then what led up to it.
pub fn of_question(blocks: &[Block], question: &Question) -> Vec<Passage> {
    let (before, asked) = blocks.split_at(question.block);
    // The details under an option would take the room of the next option.
    let is_detail = |block: &Block| block.spans.first().is_some_and(|span| span.1.starts_with(' '));
    let after = asked[1..].iter().filter(|block| !is_detail(block) || is_detail(&asked[0]));
    let mut passages: Vec<_> = asked[..1].iter().chain(after).filter_map(Block::passage).collect();
    if let [Block { role: Role::Quote, spans, .. }, ..] = asked {
        passages[0] = Passage::Paragraph(spans.clone());
    }
    let lead_up = passages[0].slice(0..question.start);
    passages[0] = passages[0].slice(question.start..usize::MAX);

    let has_options = asked.iter().any(is_listed);
    let options = before.iter().rev().take_while(|block| block.is_item()).count();
    let options = &before[before.len() - options..];
    if !has_options && options.first().is_some_and(|first| first.role == Role::Item { is_ordered: true }) {
        passages.extend(
            options.iter().filter(|block| !is_detail(block)).take(MOST_LISTED).filter_map(Block::passage),
        );
    }
    match without_openers(&lead_up) {
        Some(lead_up) => passages.push(lead_up),
        None => passages.extend(opening(before).map(|(_, passage)| without_lead_in(passage))),
    }
    passages
        .retain(|passage| !passage.text().ends_with([':', '：']) || passage.text().len() > SHORTEST_PASSAGE);
    passages
}

/// The opening statement and the closing paragraph.
pub fn of_statement(blocks: &[Block]) -> Vec<Passage> {
    let Some((first, opening)) = opening(blocks) else {
        // It has only lists or code, or says nothing but "Done."
        let has_more = blocks.iter().any(is_listed);
        let shown = blocks.iter().filter(|block| is_listed(block) || !has_more);
        return shown.take(MOST_LISTED).filter_map(Block::passage).collect();
    };
    let rest = &blocks[first + 1..];
    let closing = rest.iter().rposition(|block| is_statement(block) && !is_lead_in(block));
    let opening = if closing.is_some() { without_lead_in(opening) } else { opening };
    let needs_list = closing.is_none() || opening.text().ends_with([':', '：']);
    let mut passages = vec![opening];
    if needs_list {
        let list = rest[..closing.unwrap_or(rest.len())].iter().skip_while(|block| !is_listed(block));
        passages
            .extend(list.take_while(|block| is_listed(block)).take(MOST_LISTED).filter_map(Block::passage));
    }
    passages.extend(closing.and_then(|last| without_openers(&rest[last].passage()?)));
    passages
}

fn is_statement(block: &Block) -> bool {
    block.role == Role::Paragraph && !block.is_title()
}

/// The first paragraph that says something, and its place.
fn opening(blocks: &[Block]) -> Option<(usize, Passage)> {
    for (index, block) in blocks.iter().enumerate().filter(|(_, block)| is_statement(block)) {
        // "Here is what I did:" says nothing, if a statement follows in place of a list.
        let leads_to_title = is_lead_in(block) && blocks.get(index + 1).is_some_and(Block::is_title);
        let Some(passage) = without_openers(&block.passage()?) else { continue };
        let is_only_lead_in = leads_to_title && sentences(&passage.text()).len() == 1;
        if !is_only_lead_in || !blocks.get(index + 2).is_some_and(is_statement) {
            return Some((index, passage));
        }
    }
    None
}

fn is_opener(words: &str) -> bool {
    let words = words.trim_matches([' ', '¡', '\u{A0}']).to_lowercase();
    OPENERS.split('|').any(|known| known == words)
}

/// `None` if nothing else is there.
fn without_openers(passage: &Passage) -> Option<Passage> {
    let text = passage.text();
    let mut rest = text.as_str();
    loop {
        // A tick or a party popper is an opener too.
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "✅✔☑🎉✨🚀👍\u{FE0F}".contains(c));
        match rest.split_once(['!', '.', ',', '—', '！', '。']) {
            Some((opener, after))
                if !after.starts_with(|c: char| c.is_ascii_alphanumeric())
                    && !CONJUNCTIONS.iter().any(|word| after.starts_with(word))
                    && is_opener(opener) =>
            {
                rest = after.trim_start_matches(['!', '.']);
            }
            _ => break,
        }
    }
    let start = text.len() - rest.len();
    let mut rest =
        rest.contains(char::is_alphanumeric).then(|| passage.slice(start..start + rest.trim_end().len()))?;
    // "Great, the tests pass" becomes a sentence of its own. A name such as `cart.rs` keeps its letters.
    if let (1.., Passage::Paragraph(spans)) = (start, &mut rest)
        && let Some(Span(Mark::Plain, words)) = spans.first_mut()
        && words
            .split(' ')
            .next()
            .is_some_and(|word| !word.is_empty() && word.bytes().all(|b| b.is_ascii_lowercase()))
    {
        words[..1].make_ascii_uppercase();
    }
    Some(rest)
}

/// Without a last sentence such as "Here is what changed:", whose list is not shown.
fn without_lead_in(passage: Passage) -> Passage {
    let text = passage.text();
    if !text.ends_with([':', '：']) {
        return passage;
    }
    match sentences(&text).as_slice() {
        [.., before, _] => passage.slice(0..text[..before.range.end].trim_end().len()),
        _ => passage,
    }
}

fn size_of(passage: &Passage) -> usize {
    passage.text().encode_utf16().count()
}

/// Cuts the longest passages until all fit, so that one long passage does not push the others out.
pub fn shorten(mut passages: Vec<Passage>, most: usize) -> Vec<Passage> {
    // The first is what the person must read, so it may take half of the room however many follow.
    let Some(first) = passages.first().map(size_of) else { return passages };
    let others: usize = passages[1..].iter().map(size_of).sum();
    let first_room = first.min(most.saturating_sub(others).max(most / 2));
    let mut sizes: Vec<usize> = passages[1..].iter().map(size_of).collect();
    sizes.sort_unstable();
    let mut left = most - first_room;
    let mut share = left;
    for (index, size) in sizes.iter().enumerate() {
        share = left / (sizes.len() - index);
        if *size > share {
            break;
        }
        left -= size;
    }
    for (index, passage) in passages.iter_mut().enumerate() {
        *passage =
            cut_at_sentence(passage, if index == 0 { first_room } else { share.max(SHORTEST_PASSAGE) });
    }
    cut_end(passages, most)
}

/// As many of the passages as fit, from the first on.
pub fn cut_end(passages: Vec<Passage>, most: usize) -> Vec<Passage> {
    let mut kept = Vec::new();
    let mut left = most;
    for passage in passages {
        if size_of(&passage) > left {
            kept.push(if left < SHORTEST_PASSAGE {
                Passage::item(CUT_MARK)
            } else {
                passage.cut(Limit::Chars(left))
            });
            break;
        }
        left -= size_of(&passage);
        kept.push(passage);
    }
    kept
}

/// Ends with a whole sentence where that keeps at least half of the room in use.
fn cut_at_sentence(passage: &Passage, most: usize) -> Passage {
    let start = passage.cut(Limit::Chars(most));
    if start == *passage || passage.is_code() {
        return start;
    }
    let text = start.text();
    match sentences(&text).as_slice() {
        [.., whole, _] if whole.range.end >= text.len() / 2 => {
            start.slice(0..text[..whole.range.end].trim_end().len())
        }
        _ => start,
    }
}
