//! Reads `data/token-shapes.txt` while the program is compiled, as the hook has no time for it.

use crate::data::TOKEN_SHAPES;

/// One more stops the build.
const MOST_SHAPES: usize = 400;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Anywhere,
    /// Its start is too common to count in the middle of a word.
    WholeWord,
    /// Its start is an address, which stays readable.
    AfterAddress,
}

/// It has offsets into the table's text, because pointers would have to be adjusted at each start.
#[derive(Clone, Copy)]
pub struct Shape {
    start: u16,
    first_brace: u16,
    end: u16,
    /// Of its prefix, or 0 if that is shorter.
    second_byte: u8,
    pub place: Place,
}

impl Shape {
    /// The text before the first `{`.
    pub fn prefix(self) -> &'static str {
        &TOKEN_SHAPES.text[self.start.into()..self.first_brace.into()]
    }

    pub fn pattern(self) -> &'static str {
        &TOKEN_SHAPES.text[self.first_brace.into()..self.end.into()]
    }

    /// A quick test, which rules most shapes out.
    pub fn allows_second_byte(self, byte: u8) -> bool {
        self.second_byte == byte || self.second_byte == 0
    }
}

/// The shapes that start with this ASCII byte. Those with no prefix start with `{`.
pub fn starting_with(byte: u8) -> &'static [Shape] {
    let byte = usize::from(byte);
    &SHAPES.sorted[SHAPES.starts[byte]..SHAPES.starts[byte + 1]]
}

static SHAPES: Shapes = {
    let unused = Shape { start: 0, first_brace: 0, end: 0, second_byte: 0, place: Place::Anywhere };
    let mut shapes = Shapes { sorted: [unused; MOST_SHAPES], starts: [0; 129] };
    shapes.add_section("anywhere", Place::Anywhere);
    shapes.add_section("whole word", Place::WholeWord);
    shapes.add_section("after an address", Place::AfterAddress);
    shapes
};

struct Shapes {
    /// By their first byte, and then as in the table.
    sorted: [Shape; MOST_SHAPES],
    /// Where each byte's shapes start in `sorted`, and then how many there are in all.
    starts: [usize; 129],
}

impl Shapes {
    const fn add_section(&mut self, heading: &str, place: Place) {
        let text = TOKEN_SHAPES.text.as_bytes();
        let body = TOKEN_SHAPES.body_of(heading).expect("the table has this heading");
        let (mut start, mut first_brace) = (body.start, None);
        let mut at = body.start;
        while at < body.end {
            let is_comment = text[start] == b'#';
            if text[at] == b'{' && first_brace.is_none() && !is_comment {
                first_brace = Some(at as u16);
            } else if text[at] == b'\n' || (text[at].is_ascii_whitespace() && !is_comment) {
                // An issuer's name is the only word with no run in it.
                if let Some(first_brace) = first_brace.take() {
                    let second_byte = if first_brace as usize >= start + 2 { text[start + 1] } else { 0 };
                    let shape =
                        Shape { start: start as u16, first_brace, end: at as u16, second_byte, place };
                    self.insert(text[start], shape);
                }
                start = at + 1;
            }
            at += 1;
        }
    }

    const fn insert(&mut self, first_byte: u8, shape: Shape) {
        let mut next_byte = first_byte as usize + 1;
        let mut at = self.starts[128];
        while at > self.starts[next_byte] {
            self.sorted[at] = self.sorted[at - 1];
            at -= 1;
        }
        self.sorted[at] = shape;
        while next_byte < self.starts.len() {
            self.starts[next_byte] += 1;
            next_byte += 1;
        }
    }
}
