//! Something wrong in a file that the user wrote, worded with its cure and without any value.

use std::fmt;
use std::path::{Path, PathBuf};

use hookhail_channels::Invalid;
use hookhail_channels::text::{Limit, cut, one_line};

#[derive(Clone, Debug, PartialEq)]
pub enum Location {
    File { path: PathBuf, line: Option<usize> },
    Environment,
    BuiltIn,
}

impl Location {
    pub(crate) fn at(path: &Path, line: usize) -> Self {
        Self::File { path: path.into(), line: Some(line) }
    }

    /// Whether this is a place in `whole`: the same file, or the environment.
    pub(crate) fn is_in(&self, whole: &Self) -> bool {
        match (self, whole) {
            (Self::File { path, .. }, Self::File { path: other, .. }) => path == other,
            _ => self == whole,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File { path, line } => {
                f.write_str(&one_line(&path.to_string_lossy()))?;
                line.map_or(Ok(()), |line| write!(f, ":{line}"))
            }
            Self::Environment => f.write_str("the environment"),
            Self::BuiltIn => f.write_str("the defaults"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub location: Location,
    pub cause: String,
    pub cure: String,
}

impl Problem {
    pub(crate) fn new(location: Location, cause: impl AsRef<str>, cure: impl AsRef<str>) -> Self {
        Self { location, cause: one_line(cause.as_ref()), cure: one_line(cure.as_ref()) }
    }

    pub(crate) fn unreadable(path: &Path, error: &std::io::Error) -> Self {
        let location = Location::File { path: path.into(), line: None };
        Self::new(
            location,
            format!("the file cannot be read: {error}"),
            "Save it as UTF-8 text that you can read",
        )
    }

    /// `within` names the table, such as "channel `team`: ", or is empty.
    pub(crate) fn invalid(location: Location, within: &str, invalid: &Invalid) -> Self {
        let cure = match &invalid.unknown {
            Some((word, known)) => suggest(word, known.iter().map(String::as_str)),
            None => "Correct it".into(),
        };
        let cause = match invalid.key.as_str() {
            "" => format!("{within}{}", invalid.reason),
            key => format!("{within}{} {}", quote(key), invalid.reason),
        };
        Self::new(location, cause, cure)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}. {}", self.location, self.cause, self.cure)?;
        if self.cure.ends_with('?') { Ok(()) } else { f.write_str(".") }
    }
}

/// A word from the user's file, unless it may be a secret pasted in the wrong place.
pub(crate) fn quote(word: &str) -> String {
    let is_word =
        word.len() <= 32 && !word.contains('/') && word.bytes().filter(u8::is_ascii_digit).count() < 4;
    if is_word { format!("`{word}`") } else { "a value".into() }
}

/// The known word that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = cut(word, Limit::Bytes(64)).to_lowercase();
    let scored = known.into_iter().map(|known| {
        let lower = known.to_lowercase();
        let distance = strsim::damerau_levenshtein(&word, &lower);
        let overlaps = word.len() >= 3 && (lower.contains(&word) || word.contains(&lower));
        (distance, known, overlaps || distance <= word.len().div_ceil(3))
    });
    scored.filter(|(.., is_near)| *is_near).min_by_key(|(distance, ..)| *distance).map(|(_, known, _)| known)
}

pub(crate) fn suggest<'a>(word: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match nearest(word, known.clone()) {
        Some(near) => format!("Did you mean `{near}`?"),
        None => format!("Use one of: {}", known.collect::<Vec<_>>().join(", ")),
    }
}
