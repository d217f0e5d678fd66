//! What a hook says back. Each agent puts it into its own format.

#[derive(Debug, Default)]
pub struct Reply {
    /// For the user, on the events that show any.
    pub messages: Vec<String>,
    pub terminal_sequence: String,
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug, PartialEq)]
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
    /// The person has chosen this option of the call's only question.
    Choose {
        option: usize,
    },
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
