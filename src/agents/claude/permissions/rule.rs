//! The forms of Claude Code's permission rules that `allow` writes, and what each matches.

use std::fmt;

use hookhail_config::data::ALLOW_RULES;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    /// These words and no more.
    Command(Vec<String>),
    /// These words, with or without more.
    CommandsFrom(Vec<String>),
    /// The names that lead from the project to a file. `Edit` stands for every tool that writes.
    File(Vec<String>),
    Folder(Vec<String>),
    Domain(String),
    WebSearch,
}

impl Rule {
    /// `None` for a form that `allow` does not know.
    pub fn parse(text: &str) -> Option<Self> {
        if text == "WebSearch" {
            return Some(Self::WebSearch);
        }
        match text.strip_suffix(')')?.split_once('(')? {
            ("Bash", command) => Some(Self::for_command(command)),
            ("Edit", path) if !path.starts_with("//") => {
                let path = path.strip_prefix('/')?;
                let names = |path| pieces(path, '/');
                Some(path.strip_suffix("**").map(names).map_or_else(|| Self::File(names(path)), Self::Folder))
            }
            ("WebFetch", domain) => Some(Self::Domain(domain.strip_prefix("domain:")?.into())),
            _ => None,
        }
    }

    pub(super) fn for_command(text: &str) -> Self {
        match text.strip_suffix(" *").or_else(|| text.strip_suffix(":*")) {
            Some(start) => Self::CommandsFrom(pieces(start, ' ')),
            None => Self::Command(pieces(text, ' ')),
        }
    }

    /// Whether it allows all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::CommandsFrom(start), Self::Command(all) | Self::CommandsFrom(all))
            | (Self::Folder(start), Self::File(all) | Self::Folder(all)) => all.starts_with(start),
            _ => self == other,
        }
    }

    pub fn is_for_files(&self) -> bool {
        matches!(self, Self::File(_) | Self::Folder(_))
    }

    pub fn program(&self) -> Option<&str> {
        let (Self::Command(words) | Self::CommandsFrom(words)) = self else { return None };
        words.first().map(String::as_str)
    }

    /// The widest rule that may be learned from this one: its kind of command, or its top folder.
    pub(super) fn family(&self) -> Option<Self> {
        match self {
            Self::Command(words) => ALLOW_RULES.section("safe with any arguments").lines().find_map(|line| {
                let start = words.get(..line.split(' ').count())?;
                let fits =
                    |(known, word): (&str, &String)| known == word || (known == "_" && is_safe_script(word));
                line.split(' ').zip(start).all(fits).then(|| Self::CommandsFrom(start.into()))
            }),
            Self::File(names) if names.len() > 1 => Some(Self::Folder(names[..1].into())),
            _ => None,
        }
    }

    /// The narrowest rule that covers both, which are of one family.
    pub(super) fn joined(&self, other: &Self) -> Self {
        let shared = self.words().iter().zip(other.words()).take_while(|(a, b)| a == b && is_plain(a));
        let shared = shared.map(|(word, _)| word.clone()).collect();
        match self {
            _ if self == other && self.can_be_written() => self.clone(),
            Self::Command(_) | Self::CommandsFrom(_) => Self::CommandsFrom(shared),
            _ => Self::Folder(shared),
        }
    }

    /// Whether its text means the same to Claude Code, to which quotes and glob marks are special.
    pub(super) fn can_be_written(&self) -> bool {
        self.words().iter().all(|word| is_plain(word))
    }

    pub(super) fn words(&self) -> &[String] {
        match self {
            Self::Command(words) | Self::CommandsFrom(words) | Self::File(words) | Self::Folder(words) => {
                words
            }
            Self::Domain(domain) => std::slice::from_ref(domain),
            Self::WebSearch => &[],
        }
    }
}

fn is_safe_script(name: &str) -> bool {
    ALLOW_RULES.section("safe scripts").has(name.split(':').next().unwrap_or_default())
}

fn pieces(text: &str, separator: char) -> Vec<String> {
    text.split(separator).filter(|piece| !piece.is_empty()).map(String::from).collect()
}

fn is_plain(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:@%+,".contains(c))
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Command(words) => write!(f, "Bash({})", words.join(" ")),
            Self::CommandsFrom(words) => write!(f, "Bash({} *)", words.join(" ")),
            Self::File(names) => write!(f, "Edit(/{})", names.join("/")),
            Self::Folder(names) if names.is_empty() => f.write_str("Edit(/**)"),
            Self::Folder(names) => write!(f, "Edit(/{}/**)", names.join("/")),
            Self::Domain(domain) => write!(f, "WebFetch(domain:{domain})"),
            Self::WebSearch => f.write_str("WebSearch"),
        }
    }
}
