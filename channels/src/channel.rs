//! The trait that every backend implements.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Alert, Failure, Http};

/// What a service said of a message that it took. It holds no secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// What `withdraw` needs to find the message again.
    pub message: String,
    /// Where the session's later alerts should go, on services with threads.
    pub thread: Option<String>,
    /// For a terminal channel: what the hook must hand to Claude Code.
    pub sequence: Option<String>,
}

impl Receipt {
    pub fn of(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }
}

/// How much `Channel::check` could find out without posting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Checked {
    /// The service accepts the credential.
    Credential,
    /// The service answers, but only a real message would test the credential.
    Reachable,
}

/// A press of one of an `Offer`'s buttons, not yet verified.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    pub token: String,
    /// Who pressed, for the history, where the service knows.
    pub from: String,
    /// What `Channel::acknowledge` needs to reach that person.
    pub reply_to: String,
}

/// One round of listening.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heard {
    pub answers: Vec<Answer>,
    /// Where the next round goes on.
    pub cursor: String,
}

#[async_trait]
pub trait Channel: Send + Sync {
    /// Where alerts go, safe to print: a host, a program or a path.
    fn address(&self) -> String;

    /// Every value that must never be printed or appear in an alert.
    fn secrets(&self) -> Vec<&str>;

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure>;

    /// Tests the service and the credential without posting.
    async fn check(&self, http: &Http) -> Result<Checked, Failure>;

    /// `send` for the channels that the hook serves itself, with no runtime: see `Reach`.
    fn write(&self, _alert: &Alert) -> Result<Receipt, Failure> {
        Err(Failure::rejected("this channel needs the courier", "Report this as a bug"))
    }

    /// Clears a sent alert, or edits it to say `outcome`, such as "Answered". Called only where
    /// `Spec::withdraws` is set. A message that is already gone counts as withdrawn.
    async fn withdraw(&self, _: &Alert, _: &Receipt, _outcome: &str, _: &Http) -> Result<(), Failure> {
        Ok(())
    }

    /// Resolves when the person clicks a message that this same value sent (true), or when no
    /// click can come any more (false).
    async fn clicked(&self, _receipt: &Receipt) -> bool {
        false
    }

    /// With `answer = true`: a name for the stream that answers come from. It may be secret. Only one
    /// listener at a time reads a stream, however many channels share it.
    fn answer_stream(&self) -> Option<String> {
        None
    }

    /// Waits, for a minute at most, for answers after `cursor`. With an empty cursor it starts at
    /// `since` (milliseconds since the epoch), or wherever the service keeps unread answers.
    async fn listen(&self, _cursor: &str, _since: u64, _: &Http) -> Result<Heard, Failure> {
        Err(Failure::rejected("this channel takes no answers", "Remove `answer`"))
    }

    /// Tells the person what came of their answer. `taken` is false if it changed nothing.
    async fn acknowledge(&self, _: &Answer, _taken: bool, _text: &str, _: &Http) -> Result<(), Failure> {
        Ok(())
    }
}
