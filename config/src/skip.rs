//! Why the config keeps an alert off a channel.

use std::fmt;

use crate::{Location, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Skip {
    /// A shared channel that gets only what routes give it, or an event that does not alert by default.
    NoRoute,
    /// A route picks other personal channels.
    RoutedElsewhere,
    /// A route has `to = []`.
    Silenced,
    /// A shared channel, while a route that may be for it has a mistake.
    BrokenRoute,
    /// The session works for another one, and no route asks for its turns.
    ChildSession,
    ShortTurn(Span),
    Disabled(Location),
    Broken,
    NotSetUp,
    Unapproved,
    Declined,
    NoDesktop,
    /// The terminal, where the desktop serves.
    StandsBy,
    SameAs(String),
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoRoute => f.write_str("no route sends this event here"),
            Self::RoutedElsewhere => f.write_str("a route sends this to other channels"),
            Self::Silenced => f.write_str("a route with `to = []` silences this"),
            Self::BrokenRoute => {
                f.write_str("it is shared, and a route has a mistake: run `hookhail doctor`")
            }
            Self::ChildSession => {
                f.write_str("it works for another session, which will say when all is done")
            }
            Self::ShortTurn(least) => write!(f, "the turn was shorter than min_turn ({least})"),
            Self::Disabled(location) => write!(f, "turned off in {location}"),
            Self::Broken => f.write_str("its settings are wrong: run `hookhail doctor`"),
            Self::NotSetUp => f.write_str("it is not set up"),
            Self::Unapproved => f.write_str("not approved: run `hookhail trust`"),
            Self::Declined => f.write_str("you said No to it"),
            Self::NoDesktop => f.write_str("there is no desktop here"),
            Self::StandsBy => f.write_str("it only stands in for the desktop"),
            Self::SameAs(name) => write!(f, "same destination as `{name}`"),
        }
    }
}
