//! Takes credentials out of alert text before it is cut or stored.
//!
//! Each finder adds the byte ranges of the credentials that it sees, and `Masker` replaces them.
//! People approve commands from the masked text, so no range may cover a command: `extent` sees to that.
//! Every search that starts from a match looks through a window, so that a crowded text takes linear time.

mod arguments;
mod extent;
mod json;
mod judge;
mod labels;
mod names;
mod pipes;
mod private_keys;
mod prose;
mod randomness;
mod shape_table;
mod shapes;
mod stored;
mod tables;
mod urls;

use std::ops::Range;

use hookhail_channels::text::{MASK, head};
use memchr::memmem;

pub(crate) use names::is_secret_name;

/// The bytes of a text that hold a credential.
type Span = Range<usize>;

#[derive(Default)]
pub struct Masker {
    /// Values that are masked wherever they stand.
    secrets: Vec<String>,
}

impl Masker {
    /// Adds values to mask wherever they stand, whatever they look like.
    pub fn add(&mut self, secrets: impl Iterator<Item = String>) {
        // Masking a shorter one would shred ordinary words, and so show what it is.
        self.secrets.extend(secrets.filter(|secret| secret.len() >= 4 && !MASK.contains(secret.as_str())));
    }

    pub fn mask(&self, text: &str) -> String {
        replace(text, self.find(text))
    }

    fn find(&self, text: &str) -> Vec<Span> {
        let mut found = Vec::new();
        for secret in &self.secrets {
            found.extend(places_of(text, secret).map(|at| at..at + secret.len()));
        }
        shapes::find(text, &mut found);
        private_keys::find(text, &mut found);
        urls::find(text, &mut found);
        labels::find(text, &mut found);
        tables::find(text, &mut found);
        arguments::find(text, &mut found);
        pipes::find(text, &mut found);
        found
    }
}

/// Spans that overlap or touch become one mask.
fn replace(text: &str, mut spans: Vec<Span>) -> String {
    spans.sort_by_key(|span| span.start);
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for span in spans {
        if span.start > done || masked.is_empty() {
            masked.push_str(&text[done..span.start]);
            masked.push_str(MASK);
        }
        done = done.max(span.end);
    }
    masked + &text[done..]
}

/// Each place at which `word` starts in `text`.
fn places_of<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    // Most texts are short and lack the word, and for those `find` sets no searcher up.
    let searcher =
        memmem::find(text.as_bytes(), word.as_bytes()).map(|_| memmem::find_iter(text.as_bytes(), word));
    searcher.into_iter().flatten()
}

/// Where `part`, which must be a slice of `text`, stands in it.
fn span_of(text: &str, part: &str) -> Span {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// The last `most` bytes of `text`, less any split character.
fn tail(text: &str, most: usize) -> &str {
    let mut start = text.len().saturating_sub(most);
    while !text.is_char_boundary(start) {
        start += 1;
    }
    &text[start..]
}

/// Whether `word` is one of `list`, in any letter case.
fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}
