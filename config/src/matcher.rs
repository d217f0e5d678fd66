//! The entries of `on`, in Claude Code's matcher syntax.

use regex_lite::{Regex, RegexBuilder};

use crate::events::{self, BLOCKED, EVENTS, INFORMING_TYPES, NOT_ROUTABLE, notification_types};
use crate::problem::{nearest, quote};
use crate::{AlertWord, Occurrence};

#[derive(Clone, Debug)]
pub enum Matcher {
    Any,
    Exact(Vec<String>),
    /// A word and then `.*`, such as `mcp__.*`, which needs no regex to be compiled.
    Containing(String),
    Regex(Regex),
}

impl Matcher {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if matches!(text, "" | "*") {
            Ok(Self::Any)
        } else if text.chars().all(|c| c.is_ascii_alphanumeric() || "_-|, ".contains(c)) {
            let words = text.split(['|', ',']).map(str::trim).filter(|word| !word.is_empty());
            let words: Vec<_> = words.map(String::from).collect();
            if words.is_empty() {
                Err("has a list with no names in it".into())
            } else {
                Ok(Self::Exact(words))
            }
        } else if let Some(word) = text.strip_suffix(".*")
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            Ok(Self::Containing(word.into()))
        } else {
            let regex = RegexBuilder::new(text).size_limit(100_000).build();
            regex
                .map(Self::Regex)
                .map_err(|error| format!("has a matcher that is not a valid regex ({error})"))
        }
    }

    pub fn matches(&self, subject: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(words) => words.iter().any(|word| word.eq_ignore_ascii_case(subject)),
            Self::Containing(word) => subject.contains(word),
            Self::Regex(regex) => regex.is_match(subject),
        }
    }

    /// The matcher as Claude Code's settings take it.
    pub fn source(&self) -> String {
        match self {
            Self::Any => String::new(),
            Self::Exact(words) => words.join("|"),
            Self::Containing(word) => format!("{word}.*"),
            Self::Regex(regex) => regex.as_str().into(),
        }
    }
}

/// One entry of `on`.
#[derive(Clone, Debug)]
pub enum On {
    /// `*`: everything that alerts by default.
    Alerts,
    Word(AlertWord),
    Event {
        event: &'static str,
        matcher: Matcher,
    },
}

/// Why an entry is wrong, and the cure.
pub(crate) type Refusal = (String, String);

impl On {
    /// A bare `A|B` stands for several entries.
    pub fn parse(text: &str) -> Result<Vec<Self>, Refusal> {
        let matcher = |text| Matcher::parse(text).map_err(|cause| (cause, "Correct it".to_owned()));
        if let Some((name, pattern)) = text.split_once(':').filter(|(name, _)| !name.contains('(')) {
            let (event, field) = events::find(name.trim()).ok_or_else(|| unknown(name.trim()))?;
            let matcher = matcher(pattern)?;
            if field.is_empty() && !matches!(matcher, Matcher::Any) {
                return Err((
                    format!("gives {event} a matcher, but it takes none"),
                    format!("Write `{event}` alone"),
                ));
            }
            if let ("Notification", Matcher::Exact(words)) = (event, &matcher) {
                // A type that we do not know may be new, unless it is this close to one that we do.
                let is_slip = |word: &&String| {
                    let distances =
                        notification_types().map(|known| strsim::levenshtein(&word.to_lowercase(), known));
                    matches!(distances.min(), Some(1 | 2))
                };
                words.iter().find(is_slip).map_or(Ok(()), |word| Err(unknown(word)))?;
            }
            return Ok(vec![Self::Event { event, matcher }]);
        }
        match matcher(text)? {
            Matcher::Any => Ok(vec![Self::Alerts]),
            Matcher::Exact(words) => words.iter().map(|word| Self::named(word)).collect(),
            matcher => Ok(vec![Self::Event { event: "Notification", matcher }]),
        }
    }

    fn named(word: &str) -> Result<Self, Refusal> {
        if let Some(known) =
            AlertWord::ALL.into_iter().find(|known| known.as_str().eq_ignore_ascii_case(word))
        {
            Ok(Self::Word(known))
        } else if let Some((event, _)) = events::find(word) {
            Ok(Self::Event { event, matcher: Matcher::Any })
        } else if word.eq_ignore_ascii_case(BLOCKED) {
            Ok(Self::Event { event: BLOCKED, matcher: Matcher::Any })
        } else if notification_types().any(|known| known.eq_ignore_ascii_case(word)) {
            Ok(Self::Event { event: "Notification", matcher: Matcher::Exact(vec![word.to_lowercase()]) })
        } else {
            Err(unknown(word))
        }
    }

    pub fn matches(&self, occurrence: &Occurrence) -> bool {
        match self {
            Self::Alerts => occurrence.by_default,
            Self::Word(word) => occurrence.word.is_some_and(|own| word.includes(own)),
            Self::Event { event, matcher } => {
                occurrence.names.iter().any(|(name, subject)| name == event && matcher.matches(subject))
            }
        }
    }

    /// Whether it takes any of the alerts that need no route. A guard's refusal is not among them.
    pub(crate) fn takes_default_alert(&self) -> bool {
        match self {
            Self::Alerts | Self::Word(_) => true,
            Self::Event { event: "Notification", matcher: Matcher::Exact(types) } => {
                types.iter().any(|kind| !INFORMING_TYPES.contains(&kind.to_lowercase().as_str()))
            }
            Self::Event { event, .. } => {
                let raises = |word| Occurrence::of(word).names.iter().any(|(name, _)| name == event);
                AlertWord::ALL.into_iter().any(raises)
            }
        }
    }
}

impl std::fmt::Display for On {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Alerts => f.write_str("*"),
            Self::Word(word) => f.write_str(word.as_str()),
            Self::Event { event, matcher: Matcher::Any } => f.write_str(event),
            Self::Event { event: "Notification", matcher: Matcher::Exact(types) } => {
                f.write_str(&types.join("|"))
            }
            Self::Event { event, matcher } => write!(f, "{event}:{}", matcher.source()),
        }
    }
}

fn unknown(word: &str) -> Refusal {
    if NOT_ROUTABLE.iter().any(|event| event.eq_ignore_ascii_case(word)) {
        return (format!("names {word}, whose hooks replace Claude Code's own handling"), "Remove it".into());
    }
    let words = AlertWord::ALL.map(AlertWord::as_str);
    let events = EVENTS.iter().map(|(event, _)| *event);
    let cure =
        match nearest(word, words.into_iter().chain(notification_types()).chain(events).chain([BLOCKED])) {
            Some(near) => format!("Did you mean `{near}`?"),
            None => format!("Use one of {}, or one of Claude Code's names", words.join(", ")),
        };
    (format!("names {}, which is no alert, event or Notification type", quote(word)), cure)
}
