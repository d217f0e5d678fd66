//! What a person should hear of. Every string here is plain text: each channel escapes it once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    /// Arrives without a sound.
    Low,
    #[default]
    Normal,
    /// A session is blocked or has failed.
    High,
    /// A request that would destroy work.
    Critical,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Permission,
    Question,
    Plan,
    Input,
    Failed,
    Done,
    Waiting,
    Subagent,
    /// A guard refused a tool call.
    Blocked,
    /// Any other event that a route names.
    Event,
    /// Several alerts folded into one.
    Digest,
    #[default]
    Message,
}

impl Kind {
    /// The words that open the alert's title.
    pub fn words(self) -> &'static str {
        match self {
            Self::Permission => "Needs permission",
            Self::Question => "Has a question",
            Self::Plan => "Plan ready",
            Self::Input => "Needs input",
            Self::Failed => "Failed",
            Self::Done => "Done",
            Self::Waiting => "Waiting",
            Self::Subagent => "Subagent finished",
            Self::Blocked => "Blocked",
            Self::Event => "Event",
            Self::Digest => "Alerts",
            Self::Message => "Message",
        }
    }

    /// Whether the session cannot go on until a person answers.
    pub fn is_dialog(self) -> bool {
        matches!(self, Self::Permission | Self::Question | Self::Plan | Self::Input)
    }
}

/// Where an alert comes from. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// Empty for Claude Code, which goes without saying.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub agent: String,
    pub project: String,
    pub branch: String,
    pub host: String,
    /// What tells the session from its neighbours: its name, tmux window or short id.
    pub session: String,
    pub session_id: String,
}

impl Origin {
    /// `shop (main)`, or `Codex in shop (main)`
    pub fn place(&self) -> String {
        let project = match self.branch.as_str() {
            "" => self.project.clone(),
            branch => format!("{} ({branch})", self.project),
        };
        crate::text::join([self.agent.as_str(), &project], " in ")
    }

    pub fn agent_name(&self) -> &str {
        if self.agent.is_empty() { "Claude Code" } else { &self.agent }
    }
}

/// One button. Whoever sends `token` back has pressed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    /// At most 64 ASCII letters, digits and dots.
    pub token: String,
}

impl Choice {
    pub(crate) fn button_label(&self) -> String {
        crate::text::cut(&crate::text::one_line(&self.label), crate::text::Limit::Bytes(60))
    }
}

/// The answers that an alert takes from a channel with `answer = true`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// The request as the person must see it before they answer. It stands in for the alert's
    /// `code` and `body`, and a channel shows all of it.
    pub request: String,
    pub choices: Vec<Choice>,
}

impl Offer {
    /// The longest `request`, in bytes, that every answering channel shows uncut.
    pub const MAX_REQUEST_BYTES: usize = 2500;

    /// Whether the request can be shown exactly as it is. Otherwise its alert gets no buttons.
    pub(crate) fn can_be_shown(&self) -> bool {
        self.request.len() <= Self::MAX_REQUEST_BYTES && crate::text::printable(&self.request) == self.request
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Alert {
    /// The same on every retry. At most 64 ASCII letters, digits and hyphens.
    pub id: String,
    pub kind: Kind,
    pub urgency: Urgency,
    /// The hook event behind the alert, if any.
    pub event: String,
    /// One line that says what and where.
    pub title: String,
    /// A command or path, to be shown as it is and before `body`. May be empty.
    pub code: String,
    /// Prose. May be empty.
    pub body: String,
    /// Short facts for the footer, such as how long the turn took.
    pub notes: Vec<String>,
    pub origin: Origin,
    /// Milliseconds since the Unix epoch.
    pub raised_at: u64,
    /// Quiet hours: arrive without a sound, whatever the urgency.
    pub quiet: bool,
    pub offer: Option<Offer>,
    /// The `Receipt::thread` of this session's earlier alert on the same destination.
    pub thread: Option<String>,
    /// The tool's name and whole input. Only an audit channel is given the input: for others it is null.
    pub tool: Option<(String, serde_json::Value)>,
}

impl Alert {
    /// Starts the note that says how long the turn took.
    pub const DURATION_NOTE: &str = "took ";

    /// The title without the project and branch at its end.
    pub(crate) fn what(&self) -> &str {
        self.title.strip_suffix(&format!(" · {}", self.origin.place())).unwrap_or(&self.title)
    }

    /// How long the turn took, such as `2m 10s`.
    pub(crate) fn duration(&self) -> Option<&str> {
        self.notes.iter().find_map(|note| note.strip_prefix(Self::DURATION_NOTE))
    }

    /// `code` and `body` as one text, for services without markup.
    pub fn text(&self) -> String {
        crate::text::join([self.code.as_str(), &self.body], "\n")
    }

    /// `took 2m · shop-3c · laptop`. The title has the project and branch, unless a route replaced it.
    pub fn footer(&self) -> String {
        let mut place = self.origin.place();
        if self.title.contains(&place) {
            place.clear();
        }
        let origin = [place.as_str(), &self.origin.session, &self.origin.host];
        crate::text::join(self.notes.iter().map(String::as_str).chain(origin), " · ")
    }

    pub fn is_silent(&self) -> bool {
        self.quiet || self.urgency == Urgency::Low
    }

    /// Whether a channel's deliberate `mention` applies.
    pub fn calls_for_mention(&self) -> bool {
        self.urgency >= Urgency::High && !self.quiet
    }
}
