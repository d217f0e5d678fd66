//! Why a press or a reply changed nothing. The person is told these words, and `log` prints them.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum Refused {
    WrongPerson,
    /// No button ever carried this token, as far as the session remembers.
    UnknownButton,
    /// An edit, a forward or a picture, named as in "an edit".
    Unusable(&'static str),
    NotAReply,
    TakesNoReply,
    TooOld,
    TooLong,
    Empty,
    UnknownCommand,
    SessionEnded,
    Settled,
    /// The dialog is open, but no hook waits for an answer to it.
    OnlyAtTheDesk,
    PromptedAtTheDesk,
    NewerAlert,
    TextNeverAllows,
    NothingChosen,
    NobodyListens,
    NothingToStop,
    TooManyQueued,
    SessionUnreadable,
}

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::WrongPerson => "only the session's owner can answer this",
            Self::UnknownButton => "that button is for no open request",
            Self::Unusable(what) => return write!(f, "{what} does not count. Write a new reply"),
            Self::NotAReply => "that is no reply to an alert, so it is not clear which session it is for",
            Self::TakesNoReply => "that message takes no reply. Reply to the session's latest alert",
            Self::TooOld => "it was written over an hour ago. Write it again if it still holds",
            Self::TooLong => "it is longer than the limit of 30,000 characters",
            Self::Empty => "it has no text",
            Self::UnknownCommand => {
                "a reply cannot start with a slash. The only commands are status and stop"
            }
            Self::SessionEnded => "that conversation has ended or was cleared",
            Self::Settled => "too late, as that has been answered",
            Self::OnlyAtTheDesk => "too late, as that request can now be answered only at the terminal",
            Self::PromptedAtTheDesk => "someone has typed in that session since this alert",
            Self::NewerAlert => "the session has finished another turn since. Reply to its latest alert",
            Self::TextNeverAllows => {
                "text never allows anything. Use the alert's own button or reaction, or the terminal. \
                 Any other text denies, with that as the reason"
            }
            Self::NothingChosen => "choose at least one option first",
            Self::NobodyListens => "that session takes no replies. Run `hookhail doctor` on its computer",
            Self::NothingToStop => "that session is not working",
            Self::TooManyQueued => "that session has too many replies queued",
            Self::SessionUnreadable => "the session's state cannot be changed now. Try again",
        })
    }
}
