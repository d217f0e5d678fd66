//! The tables in `config/data/`: `[headings]` with one entry a line. They are read in place, as the
//! hook has no time to parse TOML for them.

#[derive(Clone, Copy)]
pub struct Table(&'static str);

/// Command patterns, under the mark that each earns.
pub const DANGEROUS_COMMANDS: Table = Table(include_str!("../data/dangerous-commands.txt"));
/// SQL statements, under the mark that each earns.
pub const DANGEROUS_SQL: Table = Table(include_str!("../data/dangerous-sql.txt"));
/// Calls in other languages, under the mark that each earns.
pub const DANGEROUS_CODE: Table = Table(include_str!("../data/dangerous-code.txt"));
/// The words of the rule for clouds' command lines.
pub const CLOUD_VERBS: Table = Table(include_str!("../data/cloud-verbs.txt"));
/// The names of what may be deleted with no mark, and of what may not.
pub const DISPOSABLE: Table = Table(include_str!("../data/disposable.txt"));
/// What kind of thing a program does with its arguments.
pub const PROGRAMS: Table = Table(include_str!("../data/programs.txt"));
/// Path patterns, under the reason that Claude is given.
pub const PROTECTED_FILES: Table = Table(include_str!("../data/protected-files.txt"));
/// What `allow` may propose.
pub const ALLOW_RULES: Table = Table(include_str!("../data/allow-rules.txt"));

#[derive(Clone, Copy, Default)]
pub struct Section {
    pub heading: &'static str,
    body: &'static str,
}

impl Table {
    pub fn sections(self) -> impl Iterator<Item = Section> {
        let sections = self.0.split('[').skip(1).filter_map(|text| text.split_once(']'));
        sections.map(|(heading, body)| Section { heading, body })
    }

    pub fn section(self, heading: &str) -> Section {
        let section = self.sections().find(|section| section.heading == heading);
        debug_assert!(section.is_some(), "no section is headed {heading}");
        section.unwrap_or_default()
    }
}

impl Section {
    pub fn lines(self) -> impl Iterator<Item = &'static str> {
        self.body.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    }

    pub fn words(self) -> impl Iterator<Item = &'static str> {
        self.lines().flat_map(str::split_ascii_whitespace)
    }

    pub fn has(self, word: &str) -> bool {
        self.words().any(|listed| listed.eq_ignore_ascii_case(word))
    }

    /// Whether one of its words, in which `*` is any text, fits this name.
    pub fn fits(self, name: &str) -> bool {
        self.words().any(|listed| crate::wildcard(listed, name))
    }
}
