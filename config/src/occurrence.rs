//! What happened, under each name that a route may know it by.

/// The alerts' own words in `on`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlertWord {
    /// As an entry of `on`, it also takes the next three.
    Permission,
    Danger,
    Question,
    Plan,
    Input,
    Failed,
    /// As an entry of `on`, it also takes the next.
    Done,
    /// A turn that ends in a question.
    Asks,
    Waiting,
    Subagent,
}

impl AlertWord {
    pub const ALL: [Self; 10] = [
        Self::Permission,
        Self::Danger,
        Self::Question,
        Self::Plan,
        Self::Input,
        Self::Failed,
        Self::Done,
        Self::Asks,
        Self::Waiting,
        Self::Subagent,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Permission => "permission",
            Self::Danger => "danger",
            Self::Question => "question",
            Self::Plan => "plan",
            Self::Input => "input",
            Self::Failed => "failed",
            Self::Done => "done",
            Self::Asks => "asks",
            Self::Waiting => "waiting",
            Self::Subagent => "subagent",
        }
    }

    pub(crate) fn includes(self, other: Self) -> bool {
        self == other
            || (self == Self::Permission && matches!(other, Self::Danger | Self::Question | Self::Plan))
            || (self == Self::Done && other == Self::Asks)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Occurrence {
    /// An event and its matcher's subject. A permission dialog is both `PermissionRequest:Bash` and
    /// `Notification:permission_prompt`.
    pub names: Vec<(String, String)>,
    pub word: Option<AlertWord>,
    /// Whether it alerts with no route for it.
    pub by_default: bool,
}

impl Occurrence {
    /// The plainest alert of this kind, under Claude Code's names too.
    pub fn of(word: AlertWord) -> Self {
        let names: &[(&str, &str)] = match word {
            AlertWord::Permission | AlertWord::Danger | AlertWord::Question | AlertWord::Plan => {
                &[("PermissionRequest", ""), ("Notification", "permission_prompt")]
            }
            AlertWord::Input => &[("Elicitation", ""), ("Notification", "elicitation_dialog")],
            AlertWord::Failed => &[("StopFailure", "")],
            AlertWord::Done | AlertWord::Asks => &[("Stop", "")],
            AlertWord::Waiting => &[("Notification", "idle_prompt")],
            AlertWord::Subagent => &[("SubagentStop", "")],
        };
        let names = names.iter().map(|(event, subject)| (event.to_string(), subject.to_string())).collect();
        Self { names, word: Some(word), by_default: true }
    }

    /// A session that was lost in the middle of its work.
    pub fn ended_unexpectedly() -> Self {
        Self {
            names: vec![("StopFailure".into(), "ended_unexpectedly".into())],
            ..Self::of(AlertWord::Failed)
        }
    }

    /// Whether the session cannot go on until a person acts.
    pub(crate) fn blocks_session(&self) -> bool {
        use AlertWord::{Asks, Done, Subagent, Waiting};
        self.by_default && self.word.is_some_and(|word| !matches!(word, Done | Asks | Waiting | Subagent))
    }
}
