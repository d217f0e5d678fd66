//! Cutting and escaping, shared by the backends.

use unicode_segmentation::UnicodeSegmentation;

/// What stands in place of a secret.
pub const MASK: &str = "[masked]";
pub const CUT_MARK: &str = "…";

/// A service's limit on one text.
#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Bytes(usize),
    /// UTF-16 units: never fewer than whatever a vendor means by "characters".
    Chars(usize),
}

impl Limit {
    pub(crate) fn most(self) -> usize {
        match self {
            Self::Bytes(most) | Self::Chars(most) => most,
        }
    }

    /// What is left of this limit once `text` has taken its part.
    pub(crate) fn after(self, text: &str) -> Self {
        self.less(self.size_of(text))
    }

    pub(crate) fn less(self, taken: usize) -> Self {
        match self {
            Self::Bytes(most) => Self::Bytes(most.saturating_sub(taken)),
            Self::Chars(most) => Self::Chars(most.saturating_sub(taken)),
        }
    }

    pub(crate) fn at_least(self, least: usize) -> Self {
        match self {
            Self::Bytes(most) => Self::Bytes(most.max(least)),
            Self::Chars(most) => Self::Chars(most.max(least)),
        }
    }

    pub(crate) fn size_of(self, text: &str) -> usize {
        match self {
            Self::Bytes(_) => text.len(),
            Self::Chars(_) => text.encode_utf16().count(),
        }
    }
}

/// The first `most` bytes of `text`, less any split character.
pub fn head(text: &str, most: usize) -> &str {
    let mut end = most.min(text.len());
    while !text.is_char_boundary(end) {
        end -= 1;
    }
    &text[..end]
}

/// `text` within `limit`, cut between whole characters and marked if it was cut.
pub fn cut(text: &str, limit: Limit) -> String {
    fit(text, limit, str::to_owned)
}

/// The same, but at the end of a word if one is near.
pub fn cut_at_word(text: &str, limit: Limit) -> String {
    const LONGEST_WORD_BYTES: usize = 20;
    let start = cut(text, limit);
    match start.rsplit_once(' ') {
        Some((words, part)) if start != text && part.len() < LONGEST_WORD_BYTES => {
            format!("{words}{CUT_MARK}")
        }
        _ => start,
    }
}

/// `escape(text)` within `limit`, never cut inside a character or an escape.
pub fn fit(text: &str, limit: Limit, escape: impl Fn(&str) -> String) -> String {
    let fits = |shown: &str| limit.size_of(shown) <= limit.most();
    let whole = escape(text);
    if fits(&whole) {
        return whole;
    }
    // Up to the last character that begins within so many bytes, as that one may go on after them.
    let marked = |bytes: usize| {
        let end = head(text, bytes).grapheme_indices(true).next_back().map_or(0, |(at, _)| at);
        escape(&text[..end]) + CUT_MARK
    };
    // No character takes more than four bytes for one unit of a limit.
    let most_bytes = text.len().min(4 * (limit.most() + 1));
    // Not `partition_point`: an escape that looks at neighbours can make a longer text come out shorter.
    let (mut fitting, mut too_long) = (0, most_bytes + 1);
    while fitting + 1 < too_long {
        let middle = fitting.midpoint(too_long);
        if fits(&marked(middle)) { fitting = middle } else { too_long = middle }
    }
    marked(fitting)
}

/// How much of a `Spec::body_room` the text takes.
pub fn room_for(text: &str) -> usize {
    let room = |byte: u8| match byte {
        b'&' | b'<' | b'>' => 5,
        byte if byte.is_ascii_punctuation() => 2,
        _ => 1,
    };
    text.bytes().map(room).sum()
}

/// Escapes `&`, `<` and `>`, as Slack, Telegram and desktop daemons all want.
pub fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// The parts that are not empty, with `separator` between them.
pub fn join<'a>(parts: impl IntoIterator<Item = &'a str>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// Turns control characters and direction overrides into visible text. Line breaks and tabs stay.
pub fn printable(text: &str) -> String {
    let is_harmful = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t'))
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}')
    };
    if !text.contains(is_harmful) {
        return text.into();
    }
    spell_out(&text.replace("\r\n", "\n"), is_harmful)
}

/// Writes each character for which `hidden` holds as `\u{1b}`.
pub fn spell_out(text: &str, hidden: impl Fn(char) -> bool) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if hidden(c) { shown.extend(c.escape_unicode()) } else { shown.push(c) }
    }
    shown
}

/// `printable(text)` on one line, with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    join(printable(text).split_whitespace(), " ")
}

/// Replaces each of `secrets` in `text`, the longest first, as one may contain another.
pub fn hide<'a>(text: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let mut found: Vec<&str> = secrets.into_iter().filter(|s| !s.is_empty() && text.contains(s)).collect();
    found.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    found.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PIECES: &[&str] = &[
        "a", "&", "\r", "\n", "한", "\u{301}", "\u{200D}", "👩", "🏽", "🇰", "🇷", "\u{1112}", "\u{1161}", "क",
        "\u{94D}",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_cut_keeps_as_many_whole_characters_as_fit(
            pieces in prop::collection::vec(select(PIECES), 0..30),
            limit in prop_oneof![(3..40usize).prop_map(Limit::Bytes), (1..20usize).prop_map(Limit::Chars)],
        ) {
            let text = pieces.concat();
            let cuts = text.grapheme_indices(true).map(|(at, _)| escape_markup(&text[..at]) + CUT_MARK);
            let longest = cuts.chain([escape_markup(&text)]).rfind(|shown| limit.size_of(shown) <= limit.most());
            prop_assert_eq!(Some(fit(&text, limit, escape_markup)), longest);
        }
    }
}
