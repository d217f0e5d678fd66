//! Answers from the phone: each is good once, for one request, while its hook still waits.

use std::fmt;

use hookhail_channels::Answer;
use serde::{Deserialize, Serialize};

use super::Session;
use crate::model::{AlertId, ClosedBy, Process, SessionKey, Timestamp};

const REMEMBERED_PRESSES: usize = 16;

/// The buttons that went out with a dialog's alert.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offering {
    /// Random, and known only to those who can read the alert.
    pub nonce: String,
    pub alert_id: AlertId,
    pub labels: Vec<String>,
    /// The hook that will hand the answer to the agent.
    pub waiter: Process,
    pub chosen: Option<usize>,
    #[serde(default)]
    pub recipients: Vec<Recipient>,
    /// The ids of the latest presses, as a listener that starts anew hears them again.
    #[serde(default)]
    pub heard: Vec<String>,
}

/// A channel that was sent buttons. Several can share one stream of answers, each with its own person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    pub channel: String,
    /// The fingerprint of the stream's name, which is secret.
    pub stream: String,
    pub person: Option<String>,
    /// The buttons that it was sent, as indexes of `Offering::labels`.
    pub choices: Vec<usize>,
}

/// What a button sends back.
#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    pub session: SessionKey,
    pub nonce: String,
    pub choice: usize,
}

impl Token {
    pub fn parse(text: &str) -> Option<Self> {
        let [session, nonce, choice] = text.trim().split('.').collect::<Vec<_>>().try_into().ok()?;
        // The session's key becomes a file name.
        if session.is_empty() || session.len() > 32 || !session.bytes().all(|b| b.is_ascii_alphanumeric()) {
            return None;
        }
        Some(Self { session: SessionKey(session.into()), nonce: nonce.into(), choice: choice.parse().ok()? })
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.session, self.nonce, self.choice)
    }
}

/// What came of a pressed button.
#[derive(Clone, Debug, PartialEq)]
pub enum Press {
    Taken {
        channel: String,
        alert_id: AlertId,
        label: String,
    },
    /// The request was answered already, or its hook no longer waits.
    Late {
        channel: String,
        alert_id: AlertId,
        label: String,
    },
    /// The buttons were sent to someone else.
    WrongPerson,
    /// This very press has been dealt with.
    Repeated,
    /// No button ever carried this token, as far as the session remembers.
    Unknown,
}

impl Session {
    /// `stream` is the fingerprint of the stream that `answer` came from, and `token` is its token.
    pub fn press(
        &mut self,
        token: &Token,
        answer: &Answer,
        stream: &str,
        is_alive: impl Fn(&Process) -> bool,
        now: Timestamp,
    ) -> Press {
        for wait in &mut self.waits {
            let is_open = wait.is_open();
            let Some(offering) = wait.dialog_mut().and_then(|dialog| dialog.offering.as_mut()) else {
                continue;
            };
            if offering.nonce != token.nonce {
                continue;
            }
            let Some(label) = offering.labels.get(token.choice).cloned() else { break };
            let mut sent_to = Vec::new();
            for recipient in &offering.recipients {
                if recipient.stream == stream && recipient.choices.contains(&token.choice) {
                    sent_to.push(recipient);
                }
            }
            let Some(recipient) = sent_to.iter().find(|recipient| recipient.person == answer.from) else {
                return if sent_to.is_empty() { Press::Unknown } else { Press::WrongPerson };
            };
            let channel = recipient.channel.clone();
            if offering.heard.contains(&answer.id) {
                return Press::Repeated;
            }
            offering.heard.insert(0, answer.id.clone());
            offering.heard.truncate(REMEMBERED_PRESSES);

            let alert_id = offering.alert_id.clone();
            if !is_open || !is_alive(&offering.waiter) {
                return Press::Late { channel, alert_id, label };
            }
            offering.chosen = Some(token.choice);
            wait.closed = Some(ClosedBy::AnsweredRemotely.at(now));
            return Press::Taken { channel, alert_id, label };
        }
        Press::Unknown
    }
}
