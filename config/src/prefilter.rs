//! A quick look at a shell text, which saves most calls the cost of the parser. It decides nothing by
//! itself: it may only say that the parser cannot find a thing. `tests/guards/prefilter.rs` checks that.

/// The shell may drop these from a word, as in `r"m"`, `\rm` and `$'rm'`. The parser also drops a
/// carriage return after a backslash. PowerShell escapes with a backtick, and cmd with a caret.
const QUOTING: [char; 7] = ['"', '\'', '\\', '$', '\r', '`', '^'];
/// A longer text is not looked at, and so may have anything.
const MAX_BYTES: usize = 2 * 1024 * 1024;

pub struct Prefilter {
    /// The text in lower case, without its quoting.
    plain: String,
    /// For each offset in `plain`, whether quoting was removed there. A word may go on or end at such a place.
    is_seam: Vec<bool>,
    /// Which letters follow each letter in `plain`, as bits. It rules most names out with no search.
    pairs: [u32; 32],
    /// The same, only where a word may start.
    first_pairs: [u32; 32],
    is_too_long: bool,
}

impl Prefilter {
    pub fn new(text: &str) -> Self {
        let is_too_long = text.len() > MAX_BYTES;
        let text = if is_too_long { "" } else { text };
        let mut plain = String::with_capacity(text.len());
        let mut is_seam = vec![false; text.len() + 1];
        for c in text.chars() {
            let is_quoting = QUOTING.contains(&c);
            if !is_quoting {
                plain.push(c.to_ascii_lowercase());
            }
            // `printf 'a\nrm x' | sh` starts a command after the `n`.
            if is_quoting || (c == 'n' && is_seam[plain.len() - 1]) {
                is_seam[plain.len()] = true;
            }
        }
        let mut pairs = [0; 32];
        let mut first_pairs = [0; 32];
        let bytes = plain.as_bytes();
        for (at, pair) in bytes.windows(2).enumerate() {
            let Some((row, bit)) = place_of(pair) else { continue };
            pairs[row] |= bit;
            if at == 0 || is_seam[at] || !bytes[at - 1].is_ascii_alphanumeric() {
                first_pairs[row] |= bit;
            }
        }
        Self { plain, is_seam, pairs, first_pairs, is_too_long }
    }

    /// Whether a word may start with the first two letters of this name.
    pub(crate) fn may_start_with(&self, name: &[u8]) -> bool {
        self.is_too_long || place_of(name).is_none_or(|(row, bit)| self.first_pairs[row] & bit != 0)
    }

    /// Whether a command may have this program. `*` in the name is any text.
    pub fn may_have_program(&self, name: &str) -> bool {
        if !self.may_start_with(name.as_bytes()) || !self.may_have_word(name) {
            return false;
        }
        if self.is_too_long || name.contains('*') || name.contains(QUOTING) {
            return true;
        }
        let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        self.plain.match_indices(&name.to_ascii_lowercase()).any(|(start, found)| {
            let end = start + found.len();
            (self.is_seam[start] || !self.plain[..start].ends_with(is_in_word))
                && (self.is_seam[end] || !self.plain[end..].starts_with(is_in_word))
        })
    }

    /// Whether a command may have this word. `*` in it is any text.
    pub fn may_have_word(&self, word: &str) -> bool {
        if self.is_too_long {
            return true;
        }
        for pair in word.as_bytes().windows(2) {
            if place_of(pair).is_some_and(|(row, bit)| self.pairs[row] & bit == 0) {
                return false;
            }
        }
        let mut pieces = word.split(|c| c == '*' || QUOTING.contains(&c));
        if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
            return pieces.all(|piece| self.plain.contains(&piece.to_ascii_lowercase()));
        }
        pieces.all(|piece| self.plain.contains(piece))
    }

    /// Whether a command may have this letter in an option such as `-rf`.
    pub(crate) fn may_have_short_option(&self, letter: char) -> bool {
        let is_in_word = |c: char| c.is_ascii_alphanumeric();
        for (dash, _) in self.plain.match_indices('-') {
            let may_start_word = self.is_seam[dash] || !self.plain[..dash].ends_with(is_in_word);
            let mut letters = self.plain[dash + 1..].chars().take_while(|c| is_in_word(*c));
            if may_start_word && letters.any(|c| c.eq_ignore_ascii_case(&letter)) {
                return true;
            }
        }
        self.is_too_long
    }

    /// Whether `prefix` may be followed by a run of letters for which `is_wanted` holds.
    pub fn may_have_name_after(&self, prefix: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.is_too_long
            || self.plain.match_indices(prefix).any(|(at, _)| {
                let start = at + prefix.len();
                let end = start + self.plain[start..].bytes().take_while(u8::is_ascii_alphabetic).count();
                self.is_seam[start..end].contains(&true) || is_wanted(&self.plain[start..end])
            })
    }
}

/// The row and the bit that stand for the first two bytes, if both are letters.
fn place_of(bytes: &[u8]) -> Option<(usize, u32)> {
    match bytes {
        [first, second, ..] if first.is_ascii_alphabetic() && second.is_ascii_alphabetic() => {
            Some((usize::from(first % 32), 1 << (second % 32)))
        }
        _ => None,
    }
}
