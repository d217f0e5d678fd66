//! Splits a block's words into sentences, and tells which of them ask something. No rule needs English.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

const QUESTION_MARKS: [char; 7] = ['?', '？', '؟', '\u{37E}', '፧', '⁇', '⁉'];
const FULL_STOPS: [char; 3] = ['.', '。', '．'];
/// Japanese, Korean and Chinese often end a question with one of these and a full stop.
const ASKING_ENDINGS: [&str; 10] =
    ["すか", "せんか", "しょうか", "したか", "까요", "습니까", "합니까", "나요", "吗", "嗎"];
/// These end like a Korean question, but give a reason or say that something happens.
const STATING_ENDINGS: [&str; 6] = ["니까요", "끝나요", "일어나요", "나타나요", "늘어나요", "하나요"];
const QUOTES: [(char, char); 10] = [
    ('"', '"'),
    ('\'', '\''),
    ('“', '”'),
    ('‘', '’'),
    ('„', '“'),
    ('«', '»'),
    ('»', '«'),
    ('「', '」'),
    ('『', '』'),
    ('《', '》'),
];
/// An opening mark with no closing one this near is something else, such as an inch sign.
const LONGEST_QUOTATION_BYTES: usize = 600;

pub struct Sentence {
    pub range: Range<usize>,
    pub is_question: bool,
}

pub fn sentences(words: &str) -> Vec<Sentence> {
    let words = without_quotations(words);
    let mut sentences: Vec<Sentence> = Vec::new();
    for (start, text) in words.split_sentence_bound_indices() {
        let range = start..start + text.len();
        match sentences.last_mut() {
            // An emoji after a sentence belongs to it.
            Some(last) if !text.contains(char::is_alphanumeric) => last.range.end = range.end,
            _ => sentences.push(Sentence { range, is_question: is_question(text) }),
        }
    }
    sentences
}

/// A quick test that spares most paragraphs the split.
pub fn may_ask(words: &str) -> bool {
    if words.is_ascii() {
        return words.contains('?');
    }
    // Greek asks with a semicolon.
    words.contains(QUESTION_MARKS)
        || words.contains(';')
        || ASKING_ENDINGS.iter().any(|ending| words.contains(ending))
}

/// About how long the text would be in Latin letters, so that one limit suits every script.
pub fn weight(text: &str) -> usize {
    text.chars().map(|c| if c >= '\u{2E80}' { 2 } else { 1 }).sum()
}

fn is_question(sentence: &str) -> bool {
    let words = sentence.trim_end_matches(|c: char| !c.is_alphanumeric());
    let ending = &sentence[words.len()..];
    let is_greek = words.ends_with(|c| matches!(c, 'Ά'..='ώ'));
    if ending.contains(QUESTION_MARKS) || (is_greek && ending.starts_with(';')) {
        // An aside in brackets, within a sentence, asks nothing.
        let is_aside = ending.contains("?)")
            && words.rfind('(').is_some_and(|at| words[..at].contains(char::is_alphanumeric));
        return !words.is_empty() && !is_aside;
    }
    let has_ending = |endings: &[&str]| endings.iter().any(|ending| words.ends_with(ending));
    (ending.is_empty() || ending.starts_with(FULL_STOPS))
        && has_ending(&ASKING_ENDINGS)
        && !has_ending(&STATING_ENDINGS)
}

/// The same bytes, with `X` for each quotation, and for each question mark that ends no sentence.
fn without_quotations(words: &str) -> String {
    let mut kept = String::with_capacity(words.len());
    while let Some(c) = words[kept.len()..].chars().next() {
        let (before, after) = (&words[..kept.len()], &words[kept.len() + c.len_utf8()..]);
        if let Some(length) = quotation_length(before, c, after) {
            // A quotation's own full stop may end the sentence around it too.
            let quoted =
                after[..length].trim_end_matches(|c: char| QUOTES.iter().any(|(_, close)| c == *close));
            let ends_sentence = quoted.ends_with(['.', '!', '?']) && after[length..].starts_with(' ');
            kept.push_str(&"X".repeat(c.len_utf8() + length - 1));
            kept.push(if ends_sentence { '.' } else { 'X' });
        } else if c == '?' && !ends_sentence(before, after) {
            kept.push('X');
        } else {
            kept.push(c);
        }
    }
    kept
}

/// The bytes of `after` that the quotation takes, if `c` opens one.
fn quotation_length(before: &str, c: char, after: &str) -> Option<usize> {
    let (_, close) = QUOTES.iter().find(|(open, _)| *open == c)?;
    let is_apostrophe = matches!(c, '\'' | '‘');
    if before.ends_with(|c: char| c.is_ascii_alphanumeric()) && (is_apostrophe || c == '"') {
        return None;
    }
    let nearby = after.char_indices().take_while(|(at, _)| *at < LONGEST_QUOTATION_BYTES);
    let mut ends = nearby.filter(|(_, c)| c == close).map(|(at, c)| at + c.len_utf8());
    ends.find(|end| !is_apostrophe || !after[*end..].starts_with(|c: char| c.is_ascii_alphanumeric()))
}

/// False for the mark in `a?b=1`, `value?.name`, `??`, `(?)` and `the Save? dialog`.
fn ends_sentence(before: &str, after: &str) -> bool {
    let word = before.rsplit(|c: char| c.is_whitespace() || !c.is_ascii()).next().unwrap_or_default();
    let is_in_address = word.contains("://") && !after.is_empty() && !after.starts_with(' ');
    let is_in_word = after.starts_with(|c: char| c.is_ascii_alphanumeric() || ".,:=&/[*".contains(c));
    !is_in_address
        && !is_in_word
        && !before.ends_with('(')
        && !after.trim_start().starts_with(char::is_lowercase)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn words() -> impl Strategy<Value = String> {
        let piece = prop_oneof![
            6 => "[A-Za-z]{1,6}|[ .;!\"()—“”✅]",
            1 => "\\PC",
            1 => select(&QUESTION_MARKS[..]).prop_map(String::from),
            1 => select([&ASKING_ENDINGS[..], &["σωστό;"]].concat()).prop_map(String::from),
        ];
        prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_quick_test_lets_every_question_through(words in words()) {
            let asks = sentences(&words).iter().any(|sentence| sentence.is_question);
            prop_assert!(may_ask(&words) || !asks, "{words}");
        }
    }
}
