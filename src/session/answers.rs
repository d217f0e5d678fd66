//! Answers from the phone: each is good once, for one request, while its hook still waits.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Closed, Closer, Session};
use crate::clock::Millis;
use crate::platform::Process;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offering {
    /// Random, and known only to those who can read the alert.
    pub nonce: String,
    pub alert_id: String,
    pub labels: Vec<String>,
    /// The hook that will hand the answer to Claude Code.
    pub waiter: Process,
    pub chosen: Option<usize>,
}

/// What a button sends back.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub session: String,
    pub nonce: String,
    pub choice: usize,
}

impl Token {
    pub fn parse(text: &str) -> Option<Self> {
        let [session, nonce, choice] = text.trim().split('.').collect::<Vec<_>>().try_into().ok()?;
        // The session's key becomes a file name.
        let is_key =
            !session.is_empty() && session.len() <= 32 && session.bytes().all(|b| b.is_ascii_alphanumeric());
        is_key.then_some(Self { session: session.into(), nonce: nonce.into(), choice: choice.parse().ok()? })
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.session, self.nonce, self.choice)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    Taken {
        alert_id: String,
        label: String,
    },
    /// The request was answered already, or its hook no longer waits.
    Late {
        alert_id: String,
        label: String,
    },
    /// No button ever carried this token, as far as the session remembers.
    Unknown,
}

impl Session {
    pub fn answer(&mut self, token: &Token, is_alive: impl Fn(&Process) -> bool, now: Millis) -> Reply {
        for wait in &mut self.waits {
            let Some(offering) = wait.offering.as_mut().filter(|offering| offering.nonce == token.nonce)
            else {
                continue;
            };
            let Some(label) = offering.labels.get(token.choice).cloned() else { break };
            let alert_id = offering.alert_id.clone();
            if wait.closed.is_some() || !is_alive(&offering.waiter) {
                return Reply::Late { alert_id, label };
            }
            offering.chosen = Some(token.choice);
            wait.closed = Some(Closed { at: now, by: Closer::AnsweredRemotely });
            return Reply::Taken { alert_id, label };
        }
        Reply::Unknown
    }
}
