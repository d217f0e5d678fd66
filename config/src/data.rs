//! The tables in `config/data/`: `[headings]` with one entry a line. They are read in place, as the
//! hook has no time to parse TOML for them.

use std::ops::Range;

const MAX_SECTIONS: usize = 40;

pub struct Table {
    pub(crate) text: &'static str,
    /// The offset of each `[`, and then the text's length. Unlike pointers, these cost nothing at start.
    starts: [u16; MAX_SECTIONS + 1],
    count: usize,
}

/// Command patterns, under the mark that each earns.
pub static DANGEROUS_COMMANDS: Table = Table::new(include_str!("../data/dangerous-commands.txt"));
/// SQL statements, under the mark that each earns.
pub static DANGEROUS_SQL: Table = Table::new(include_str!("../data/dangerous-sql.txt"));
/// Calls in other languages, under the mark that each earns.
pub static DANGEROUS_CODE: Table = Table::new(include_str!("../data/dangerous-code.txt"));
/// The words of the rule for clouds' command lines.
pub static CLOUD_VERBS: Table = Table::new(include_str!("../data/cloud-verbs.txt"));
/// The names of what may be deleted with no mark, and of what may not.
pub static DISPOSABLE: Table = Table::new(include_str!("../data/disposable.txt"));
/// What kind of thing a program does with its arguments.
pub static PROGRAMS: Table = Table::new(include_str!("../data/programs.txt"));
/// Path patterns, under the reason that Claude is given.
pub static PROTECTED_FILES: Table = Table::new(include_str!("../data/protected-files.txt"));
/// The shapes of tokens, under where in a text they count.
pub(crate) static TOKEN_SHAPES: Table = Table::new(include_str!("../data/token-shapes.txt"));
/// What `allow` may propose.
pub static ALLOW_RULES: Table = Table::new(include_str!("../data/allow-rules.txt"));

#[derive(Clone, Copy, Default)]
pub struct Section {
    pub heading: &'static str,
    body: &'static str,
}

impl Table {
    const fn new(text: &'static str) -> Self {
        assert!(text.len() <= u16::MAX as usize && text.as_bytes()[text.len() - 1] == b'\n');
        let mut starts = [0; MAX_SECTIONS + 1];
        let mut count = 0;
        let mut at = 0;
        while at < text.len() {
            if text.as_bytes()[at] == b'[' {
                starts[count] = at as u16;
                count += 1;
            }
            at += 1;
        }
        starts[count] = text.len() as u16;
        Self { text, starts, count }
    }

    pub fn sections(&self) -> impl Iterator<Item = Section> {
        (0..self.count).map(|index| {
            let text = &self.text[usize::from(self.starts[index]) + 1..usize::from(self.starts[index + 1])];
            let (heading, body) = text.split_once(']').unwrap_or_default();
            Section { heading, body }
        })
    }

    pub fn section(&self, heading: &str) -> Section {
        let Some(body) = self.body_of(heading) else {
            debug_assert!(false, "no section is headed {heading}");
            return Section::default();
        };
        let bracket = body.start - 1;
        Section { heading: &self.text[bracket - heading.len()..bracket], body: &self.text[body] }
    }

    /// Where in `text` the section with this heading has its entries.
    pub(crate) const fn body_of(&self, heading: &str) -> Option<Range<usize>> {
        let mut index = 0;
        while index < self.count {
            let start = self.starts[index] as usize + 1;
            let (_, rest) = self.text.as_bytes().split_at(start);
            if let Some((found, [b']', ..])) = rest.split_at_checked(heading.len())
                && found.eq_ignore_ascii_case(heading.as_bytes())
            {
                return Some(start + heading.len() + 1..self.starts[index + 1] as usize);
            }
            index += 1;
        }
        None
    }
}

// The hook goes through these on every guarded call. They work on bytes, which takes a fraction of the time
// of `str::lines` and `str::split`.
impl Section {
    pub fn lines(self) -> impl Iterator<Item = &'static str> {
        let mut rest = self.body;
        std::iter::from_fn(move || {
            loop {
                let end = memchr::memchr(b'\n', rest.as_bytes())?;
                let line = rest[..end].trim_ascii_end();
                rest = &rest[end + 1..];
                if !matches!(line.as_bytes(), [] | [b'#', ..]) {
                    return Some(line);
                }
            }
        })
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let bytes = self.body.as_bytes();
        let mut at = 0;
        std::iter::from_fn(move || {
            while at < bytes.len() {
                let start = at;
                if bytes[start] == b'#' {
                    at += memchr::memchr(b'\n', &bytes[start..])?;
                    continue;
                }
                while at < bytes.len() && bytes[at] > b' ' {
                    at += 1;
                }
                at += 1;
                if at > start + 1 {
                    return Some(&self.body[start..at - 1]);
                }
            }
            None
        })
    }

    pub fn has(self, word: &str) -> bool {
        self.words().any(|listed| listed.eq_ignore_ascii_case(word))
    }

    /// Whether one of its words, in which `*` is any text, fits this name.
    pub fn fits(self, name: &str) -> bool {
        self.words().any(|listed| crate::wildcard(listed, name))
    }
}
