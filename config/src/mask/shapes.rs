//! Tokens that identify themselves, such as `ghp_…`. `data/token-shapes.txt` lists them.

use std::sync::LazyLock;

use super::judge::is_placeholder;
use super::randomness::oddities;
use super::{Span, head, span_of, tail};
use crate::data::TOKEN_SHAPES;

/// No shape is shorter.
const LEAST_BYTES: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Anywhere,
    /// Its start is too common to count in the middle of a word.
    WholeWord,
    /// Its start is an address, which stays readable.
    AfterAddress,
}

struct Shape {
    /// The text before the first `{`.
    prefix: &'static str,
    pattern: &'static str,
    place: Place,
}

/// The shapes by the first byte of their prefix, with those that have none at 0. The table is only
/// split into words, and only once a text has a word that could be a token.
static SHAPES: LazyLock<[Vec<Shape>; 128]> = LazyLock::new(|| {
    let mut shapes = [const { Vec::new() }; 128];
    for (heading, place) in [
        ("anywhere", Place::Anywhere),
        ("whole word", Place::WholeWord),
        ("after an address", Place::AfterAddress),
    ] {
        // An issuer's name is the only word with no run in it.
        for word in TOKEN_SHAPES.section(heading).words() {
            let Some(at) = word.bytes().position(|b| b == b'{') else { continue };
            let (prefix, pattern) = word.split_at(at);
            let first_byte = usize::from(prefix.bytes().next().unwrap_or(0));
            shapes[first_byte].push(Shape { prefix, pattern, place });
        }
    }
    shapes
});

pub fn find(text: &str, found: &mut Vec<Span>) {
    let is_part = |b: &u8| {
        b.is_ascii_alphanumeric()
            || matches!(b, b'_' | b'-'..=b'/' | b'+' | b'=' | b'~' | b':' | b'|' | b'%' | b'@')
    };
    let mut start = 0;
    for run in text.as_bytes().split(|b| !is_part(b)) {
        if run.len() >= LEAST_BYTES && run.iter().any(|b| b.is_ascii_digit() || b.is_ascii_uppercase()) {
            find_in_run(text, start..start + run.len(), found);
        }
        start += run.len() + 1;
    }
}

fn find_in_run(text: &str, run: Span, found: &mut Vec<Span>) {
    let shapes = &*SHAPES;
    let mut at = run.start;
    while at + LEAST_BYTES <= run.end {
        let rest = &text[at..run.end];
        let bytes = rest.as_bytes();
        let starts_word = starts_word(&text[..at]);
        let unprefixed = if starts_word { shapes[0].as_slice() } else { &[] };
        let mut token = None;
        for shape in shapes[usize::from(bytes[0])].iter().chain(unprefixed) {
            // Comparing the second byte first saves most of the calls.
            let could_match = shape.prefix.as_bytes().get(1).is_none_or(|second| *second == bytes[1]);
            if could_match && (starts_word || shape.place != Place::WholeWord) {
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
    fn token_at<'a>(&self, rest: &'a str) -> Option<&'a str> {
        let body = rest.strip_prefix(self.prefix)?;
        let mut length = 0;
        let mut open_end = None;
        for piece in self.pattern.split_terminator('}') {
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
        let start = if self.place == Place::AfterAddress { self.prefix.len() } else { 0 };
        Some(rest[start..self.prefix.len() + length].trim_end_matches('.'))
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
