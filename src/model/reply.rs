//! What a hook says back. Each agent puts it into its own format.

use serde::{Deserialize, Serialize};

use super::Question;

#[derive(Debug, Default)]
pub struct Reply {
    /// For the user, on the events that show any.
    pub messages: Vec<String>,
    pub terminal_sequence: String,
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// A guard refuses the call before anyone is asked, and the model is told why.
    Refuse {
        reason: String,
    },
    /// The person allows the call, or approves the plan.
    Allow,
    Deny {
        message: String,
    },
    /// One for each of the call's questions.
    Answer(Vec<Chosen>),
}

/// The answer to one question.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chosen {
    /// Indexes of its options.
    pub options: Vec<usize>,
    /// The person's own words, in place of any option.
    pub text: Option<String>,
}

impl Chosen {
    /// The labels of the options, or the person's own words.
    pub fn words(&self, question: &Question) -> Vec<String> {
        let options = self.options.iter().filter_map(|option| question.options.get(*option));
        options.map(|option| option.label.clone()).chain(self.text.clone()).collect()
    }
}

impl Reply {
    pub fn saying(message: String) -> Self {
        Self { messages: vec![message], ..Self::default() }
    }

    /// The messages, each on a line that says whose it is.
    pub fn message_text(&self) -> String {
        let printable = hookhail_channels::text::printable;
        let lines: Vec<_> =
            self.messages.iter().map(|message| format!("hookhail: {}", printable(message))).collect();
        lines.join("\n")
    }
}
