//! What `doctor` has found. Every text passes through here, to be made safe to paste.

use std::path::{MAIN_SEPARATOR, Path};

use hookhail_channels::text::one_line;
use hookhail_config::Masker;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Ok,
    /// Worth knowing, but alerts arrive as configured.
    Note,
    Problem,
}

impl Level {
    pub fn problem_if(matters: bool) -> Self {
        if matters { Self::Problem } else { Self::Note }
    }
}

#[derive(PartialEq, Serialize)]
pub struct Finding {
    pub area: &'static str,
    pub level: Level,
    pub text: String,
    /// Only `Level::Ok` has none.
    pub cure: Option<String>,
}

pub struct Findings<'a> {
    pub all: Vec<Finding>,
    /// The heading of what is found from now on.
    pub area: &'static str,
    masker: &'a Masker,
    home: &'a Path,
}

impl<'a> Findings<'a> {
    pub fn new(masker: &'a Masker, home: &'a Path) -> Self {
        Self { all: Vec::new(), area: "", masker, home }
    }

    pub fn ok(&mut self, text: impl AsRef<str>) {
        self.push(Level::Ok, text.as_ref(), None);
    }

    pub fn note(&mut self, text: impl AsRef<str>, cure: impl AsRef<str>) {
        self.add(Level::Note, text, cure);
    }

    pub fn problem(&mut self, text: impl AsRef<str>, cure: impl AsRef<str>) {
        self.add(Level::Problem, text, cure);
    }

    pub fn add(&mut self, level: Level, text: impl AsRef<str>, cure: impl AsRef<str>) {
        self.push(level, text.as_ref(), Some(cure.as_ref()));
    }

    fn push(&mut self, level: Level, text: &str, cure: Option<&str>) {
        let finding =
            Finding { area: self.area, level, text: self.safe(text), cure: cure.map(|cure| self.safe(cure)) };
        if !self.all.contains(&finding) {
            self.all.push(finding);
        }
    }

    pub fn safe(&self, text: &str) -> String {
        let home = self.home.to_string_lossy();
        let home = home.trim_end_matches(MAIN_SEPARATOR);
        // Settings name programs with forward slashes on Windows too.
        let text = without_home(&without_home(text, home), &home.replace(MAIN_SEPARATOR, "/"));
        one_line(&self.masker.mask(&text))
    }
}

/// Only a whole folder counts: with a home of `/home/al`, `/home/alice` stays.
fn without_home(text: &str, home: &str) -> String {
    let (mut shown, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(home).filter(|_| !home.is_empty()) {
        let end = start + home.len();
        if !text[end..].starts_with(char::is_alphanumeric) && !text[..start].ends_with(char::is_alphanumeric)
        {
            shown.extend([&text[done..start], "~"]);
            done = end;
        }
    }
    shown + &text[done..]
}
