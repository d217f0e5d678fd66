//! `Channel`, which every backend implements, and a trait for each thing that only some can do.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Alert, Failure, Http, Introduce, Listen};

/// What a service said of a message that it took. It holds no secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// What `withdraw` needs to find the message again. Empty if the service did not say.
    pub message: String,
    /// Where the session's later alerts should go, on services with threads.
    pub thread: Option<String>,
    /// For a terminal channel: what the hook must hand to Claude Code.
    pub sequence: Option<String>,
    /// The start of what the service said, where only a person can tell whether it means success.
    #[serde(skip)]
    pub answer: String,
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

/// What may keep a message from its reader, although the channel took it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Caveat {
    /// Worded as a `Failure`'s cause and cure are.
    pub text: String,
    pub cure: String,
}

impl Caveat {
    pub fn new(text: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { text: text.into(), cure: cure.into() }
    }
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

    /// What neither `send` nor `check` can find out, and so the user must be told.
    fn caveat(&self) -> Option<Caveat> {
        None
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        None
    }

    /// Only a channel with `answer = true` or `reply = true` listens.
    fn as_listen(&self) -> Option<&dyn Listen> {
        None
    }

    fn as_introduce(&self) -> Option<&dyn Introduce> {
        None
    }

    fn as_clicks(&self) -> Option<&dyn Clicks> {
        None
    }

    fn as_write(&self) -> Option<&dyn WriteSync> {
        None
    }
}

/// Takes back an alert that no longer needs its reader.
#[async_trait]
pub trait Withdraw: Sync {
    /// Whether a withdrawn alert is gone from view, and that counts against no quota. Calm alerts are then
    /// withdrawn too.
    fn clears_for_free(&self) -> bool {
        false
    }

    /// Clears a sent alert, or edits it to say `outcome`, such as "Answered". A message that is already
    /// gone counts as withdrawn.
    async fn withdraw(
        &self,
        alert: &Alert,
        sent: &Receipt,
        outcome: &str,
        http: &Http,
    ) -> Result<(), Failure>;
}

/// Reports a click on the alert itself.
#[async_trait]
pub trait Clicks: Sync {
    /// Resolves when the person clicks a message that this same value sent (true), or when no click can
    /// come any more (false).
    async fn clicked(&self, sent: &Receipt) -> bool;
}

/// Sends at once and with no runtime, so that the hook can do it. Every channel whose `Reach` is
/// `Terminal` or `Audit` has this.
pub trait WriteSync: Sync {
    fn write(&self, alert: &Alert) -> Result<Receipt, Failure>;
}
