//! Tokens that identify themselves, such as `ghp_…`. `data/token-shapes.txt` lists them.

use super::judge::is_placeholder;
use super::randomness::oddities;
use super::shape_table::{Place, Shape, starting_with};
use super::{Span, head, span_of, tail};

/// No shape is shorter.
const LEAST_BYTES: usize = 16;
/// No shape without a prefix is shorter. Those are slow to try, and most paths leave too little for them.
const LEAST_UNPREFIXED_BYTES: usize = 36;

pub fn find(text: &str, found: &mut Vec<Span>) {
    let bytes = text.as_bytes();
    let is_gap = |b: &u8| !is_part(*b);
    let mut start = 0;
    while let Some(shortest) = bytes.get(start..start + LEAST_BYTES) {
        // Looking back from where the shortest token would end passes over several words at once.
        if let Some(gap) = shortest.iter().rposition(is_gap) {
            start += gap + 1;
            continue;
        }
        let end = bytes[start..].iter().position(is_gap).map_or(bytes.len(), |length| start + length);
        if bytes[start..end].iter().any(|b| b.is_ascii_digit() || b.is_ascii_uppercase()) {
            find_in_run(text, start..end, found);
        }
        start = end;
    }
}

/// Whether a token may have this byte.
fn is_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
        || matches!(byte, b'_' | b'-'..=b'/' | b'+' | b'=' | b'~' | b':' | b'|' | b'%' | b'@')
}

fn find_in_run(text: &str, run: Span, found: &mut Vec<Span>) {
    let mut at = run.start;
    while at + LEAST_BYTES <= run.end {
        let rest = &text[at..run.end];
        let bytes = rest.as_bytes();
        let starts_word = starts_word(&text[..at]);
        let has_room = rest.len() >= LEAST_UNPREFIXED_BYTES;
        let unprefixed = if starts_word && has_room { starting_with(b'{') } else { &[] };
        let mut token = None;
        for shape in starting_with(bytes[0]).iter().chain(unprefixed) {
            if shape.allows_second_byte(bytes[1]) && (starts_word || shape.place != Place::WholeWord) {
                token = token.or_else(|| shape.token_at(rest));
            }
        }
        match token.map(|token| span_of(text, token)) {
            Some(span) => {
                at = span.end;
                found.push(span);
            }
            None => at += 1,
        }
    }
}

/// A word also starts after an escape that ends in a letter or digit, such as `\n` or `%20`.
fn starts_word(before: &str) -> bool {
    match tail(before, 3).as_bytes() {
        [.., b'\\', b'n' | b'r' | b't'] | [b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

impl Shape {
    /// The token that `rest` starts with. `rest` is ASCII.
    fn token_at(self, rest: &str) -> Option<&str> {
        let prefix = self.prefix();
        let body = rest.strip_prefix(prefix)?;
        let mut length = 0;
        let mut open_end = None;
        for piece in self.pattern().split_terminator('}') {
            let (literal, class) = piece.split_at(piece.bytes().take_while(|&b| b != b'{').count());
            body[length..].strip_prefix(literal)?;
            length += literal.len();
            if let Some(class) = class.strip_prefix('{') {
                let class = Class::parse(class)?;
                let most = class.most.unwrap_or(class.least.max(64));
                let count = body[length..].bytes().take(most).take_while(|&b| class.has(b)).count();
                if count < class.least {
                    return None;
                }
                length += count;
                open_end = class.most.is_none().then_some(class);
            }
        }
        // Documentation and branch names have these prefixes too.
        let sample = head(&body[..length], 128);
        let is_distinct = self.place == Place::Anywhere && sample.contains(|c: char| c.is_ascii_uppercase());
        if is_placeholder(sample) || (!is_distinct && oddities(sample) < 2) {
            return None;
        }
        if let Some(class) = open_end {
            length += body[length..].bytes().take_while(|&b| class.has(b)).count();
        }
        if self.place == Place::WholeWord && body[length..].starts_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let start = if self.place == Place::AfterAddress { prefix.len() } else { 0 };
        Some(rest[start..prefix.len() + length].trim_end_matches('.'))
    }
}

/// A run of characters, written as `hex:32`, `hex:32-40` or `hex:32+`.
#[derive(Clone, Copy)]
struct Class {
    basis: fn(&u8) -> bool,
    signs: &'static [u8],
    least: usize,
    most: Option<usize>,
}

impl Class {
    fn parse(text: &str) -> Option<Self> {
        let (name, count) = text.split_at(text.bytes().position(|b| b == b':')?);
        let (basis, signs): (fn(&u8) -> bool, &[u8]) = match name {
            "digit" => (u8::is_ascii_digit, b""),
            "hex" => (u8::is_ascii_hexdigit, b""),
            "upper" => (|b| b.is_ascii_uppercase() || b.is_ascii_digit(), b""),
            "alnum" => (u8::is_ascii_alphanumeric, b""),
            "url" => (u8::is_ascii_alphanumeric, b"_-"),
            "dotted" => (u8::is_ascii_alphanumeric, b"_-.=~"),
            "base64" => (u8::is_ascii_alphanumeric, b"+/=_-"),
            "path" => (u8::is_ascii_alphanumeric, b"+/=_-.:@%"),
            _ => return None,
        };
        let count = &count[1..];
        let (least, most) = count.split_at(count.bytes().take_while(u8::is_ascii_digit).count());
        let least = least.parse().ok()?;
        let most = match most {
            "" => Some(least),
            "+" => None,
            range => Some(range[1..].parse().ok()?),
        };
        Some(Self { basis, signs, least, most })
    }

    fn has(self, byte: u8) -> bool {
        (self.basis)(&byte) || self.signs.contains(&byte)
    }
}
