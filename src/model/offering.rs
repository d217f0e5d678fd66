//! The buttons that went out with a wait's alert, and the answers that have been collected with them.

use std::fmt;

use hookhail_channels::Sign;
use serde::{Deserialize, Serialize};

use super::{AlertId, Chosen, Decision, Process, SessionKey};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Offering {
    /// Random, and known only to those who can read the alert.
    pub nonce: String,
    pub alert_id: AlertId,
    pub buttons: Vec<Button>,
    /// One for each of the dialog's questions.
    pub questions: Vec<Collected>,
    pub recipients: Vec<Recipient>,
    /// The hook that will hand a dialog's answer to the agent.
    pub waiter: Option<Process>,
    pub decision: Option<Decision>,
    /// What was answered, in words such as "Allowed". Empty until then.
    pub outcome: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Button {
    pub label: String,
    pub sign: Sign,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Allow,
    Deny,
    /// In a multiple choice, a second press takes the option out again.
    Pick {
        question: usize,
        option: usize,
    },
    Submit {
        question: usize,
    },
    /// Its label becomes the session's next prompt.
    Prompt,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Collected {
    pub allows_several: bool,
    pub chosen: Chosen,
    pub is_answered: bool,
}

/// A channel that was sent buttons. Several can share one stream of answers, each with its own person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    pub channel: String,
    /// The fingerprint of the stream's name, which is secret.
    pub stream: String,
    pub person: Option<String>,
    /// The buttons that it was sent, as indexes of `Offering::buttons`.
    pub choices: Vec<usize>,
}

impl Offering {
    /// The labels of the options that have been chosen for a question.
    pub(super) fn labels_chosen(&self, question: usize) -> Vec<&str> {
        let is_chosen = |button: &&Button| match button.action {
            Action::Pick { question: asked, option } => {
                asked == question && self.questions[question].chosen.options.contains(&option)
            }
            _ => false,
        };
        self.buttons.iter().filter(is_chosen).map(|button| button.label.as_str()).collect()
    }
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
