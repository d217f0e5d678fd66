//! Finds calls by name in Python, JavaScript, Ruby, Perl, PHP and databases' consoles. It knows only what
//! they share: strings, comments and brackets.

use std::collections::BTreeMap;

use hookhail_config::data::DANGEROUS_CODE;
use hookhail_config::wildcard;

/// How much of a call is looked at, with its strings left out.
const CALL_BYTES: usize = 300;
/// How many times one of the listed names may stand in the code.
const MAX_USES: usize = 500;

#[derive(Debug)]
pub struct Code {
    /// The text in lower case, without comments, and with `""` for each string.
    outline: String,
    /// Each string, by its offset in `outline`.
    strings: BTreeMap<usize, String>,
    /// The offsets at which each of the listed names stands.
    uses: BTreeMap<&'static str, Vec<usize>>,
    /// False if a name is used too often to look at each use.
    pub is_whole: bool,
}

pub struct Invocation<'a> {
    /// From its name to the end of its statement, without spaces.
    pub outline: String,
    /// What stands before its name in its statement.
    pub receiver: &'a str,
    /// The strings in its arguments.
    pub strings: Vec<&'a str>,
}

/// The name that a line of `dangerous-code.txt` starts with.
pub fn name_of(pattern: &str) -> &str {
    &pattern[..pattern.find(|c| !is_in_name(c)).unwrap_or(pattern.len())]
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl Code {
    pub(super) fn new(text: &str) -> Self {
        let (outline, strings) = outline(text);
        let listed = DANGEROUS_CODE.sections().flat_map(|section| section.lines());
        let mut uses: BTreeMap<_, _> = listed.map(|pattern| (name_of(pattern), Vec::new())).collect();
        let mut is_whole = true;
        let mut at = 0;
        for name in outline.split(|c| !is_in_name(c)) {
            match uses.get_mut(name) {
                Some(offsets) if offsets.len() < MAX_USES => offsets.push(at),
                Some(_) => is_whole = false,
                None => {}
            }
            at += name.len() + 1;
        }
        Self { outline, strings, uses, is_whole }
    }

    /// The calls that fit a pattern under this heading of `dangerous-code.txt`.
    pub fn calls(&self, heading: &str) -> Vec<Invocation<'_>> {
        let mut calls = Vec::new();
        for pattern in DANGEROUS_CODE.section(heading).lines() {
            for at in &self.uses[name_of(pattern)] {
                let call = self.call_at(*at);
                if wildcard(&format!("{pattern}*"), &call.outline) {
                    calls.push(call);
                }
            }
        }
        calls
    }

    pub fn has_temporary_folder(&self) -> bool {
        ["mkdtemp", "mktmpdir", "tempdir", "tmpdir("].iter().any(|name| self.outline.contains(name))
    }

    pub fn strings(&self) -> impl Iterator<Item = &str> {
        self.strings.values().map(String::as_str)
    }

    fn call_at(&self, start: usize) -> Invocation<'_> {
        let mut depth = 0;
        let mut end = start;
        let mut arguments_end = None;
        for byte in self.outline[start..].bytes().take(CALL_BYTES) {
            match byte {
                b'(' => depth += 1,
                b')' | b';' | b'\n' if depth == 0 => break,
                b')' => depth -= 1,
                _ => {}
            }
            end += 1;
            if byte == b')' && depth == 0 {
                arguments_end.get_or_insert(end);
            }
        }
        let before = &self.outline[start.saturating_sub(CALL_BYTES)..start];
        let strings = self.strings.range(start..arguments_end.unwrap_or(end));
        Invocation {
            outline: self.outline[start..end].split_whitespace().collect(),
            receiver: before.rsplit([';', '\n']).next().unwrap_or_default(),
            strings: strings.map(|(_, text)| text.as_str()).collect(),
        }
    }
}

/// The outline is ASCII, so any offset in it is a character's.
fn outline(text: &str) -> (String, BTreeMap<usize, String>) {
    let mut outline = String::new();
    let mut strings = BTreeMap::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let starts_word = outline.is_empty() || outline.ends_with([' ', '\n', '\t']);
        if starts_word && (first == '#' || rest.starts_with("//")) {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else if let Some(quote) =
            ["\"\"\"", "'''", "\"", "'", "`"].iter().find(|quote| rest.starts_with(**quote))
        {
            let (string, after) = split_string(&rest[quote.len()..], quote);
            strings.insert(outline.len(), string);
            outline.push_str("\"\"");
            rest = after;
        } else {
            outline.push(if first.is_ascii() { first.to_ascii_lowercase() } else { '_' });
            rest = &rest[first.len_utf8()..];
        }
    }
    (outline, strings)
}

/// The string's value, and the text after it. A plain quote that is left open, as in a regex, ends with
/// its line.
fn split_string<'a>(text: &'a str, quote: &str) -> (String, &'a str) {
    let mut value = String::new();
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        if let Some(after) = text[at..].strip_prefix(quote) {
            return (value, after);
        }
        match c {
            '\n' if matches!(quote, "\"" | "'") => return (value, &text[at..]),
            '\\' => {
                value.extend(chars.next().map(|(_, escaped)| if escaped == 'n' { '\n' } else { escaped }))
            }
            _ => value.push(c),
        }
    }
    (value, "")
}
