//! What a person should hear of. Every string here is plain text: each channel escapes it once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Passage;
use crate::text::join;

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
    /// The user gave the session its name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_named: bool,
    /// The first words of the prompt. Only this computer shows them, unless a template asks.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub task: String,
    /// The account that runs the session, for templates.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub user: String,
}

impl Origin {
    /// `shop (main)`, `Codex in shop (main)`, or `checkout · shop (main)` if the user has named the session.
    /// No word stands twice.
    pub fn place(&self) -> String {
        let name = if self.is_named && self.session != self.project { self.session.as_str() } else { "" };
        let mut project = self.project.clone();
        if ![name, "", &self.project].contains(&self.branch.as_str()) {
            project.push_str(&format!(" ({})", self.branch));
        }
        join([name, &join([self.agent.as_str(), &project], " in ")], " · ")
    }

    pub fn agent_name(&self) -> &str {
        if self.agent.is_empty() { "Claude Code" } else { &self.agent }
    }

    /// What tells the session from its neighbours, less what `place` has said: `session 3c` for `shop-3c`.
    pub fn label(&self) -> String {
        if self.is_named || self.session == self.project || self.session == self.branch {
            return String::new();
        }
        match self.session.strip_prefix(&format!("{}-", self.project)) {
            Some(rest) => format!("session {rest}"),
            None => self.session.clone(),
        }
    }
}

/// One button. Whoever sends `token` back has pressed it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    /// At most 64 ASCII letters, digits and dots.
    pub token: String,
    #[serde(default)]
    pub sign: crate::Sign,
}

impl Choice {
    pub(crate) fn button_label(&self) -> String {
        crate::text::cut(&crate::text::one_line(&self.label), crate::text::Limit::Bytes(60))
    }
}

/// The answers that an alert takes from a channel that listens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// The request as the person must see it before they answer. It stands in for the alert's
    /// passages, and a channel shows all of it. If it is empty, the alert is shown as usual.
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
    /// What a person is shown. With none, that is `code` and `body`, which programs get in any case.
    pub passages: Vec<Passage>,
    /// `content = "full"`: a channel without markup shows all of `passages`, and not three lines of them.
    pub is_whole: bool,
    /// The turn ended in a question.
    pub asks: bool,
    /// Its index among the messages of one alert.
    pub part: usize,
    /// An earlier message of the same alert has rung already.
    pub is_silent_part: bool,
    /// A written reply to it can reach its session.
    pub takes_reply: bool,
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
        join([self.code.as_str(), &self.body], "\n")
    }

    /// `took 2m · session 3c · laptop`. The title has the project and branch, unless a route replaced it.
    pub fn footer(&self) -> String {
        let mut place = self.origin.place();
        if self.title.contains(&place) {
            place.clear();
        }
        let label = self.origin.label();
        let host = if self.origin.host == self.origin.project { "" } else { &self.origin.host };
        join(self.notes.iter().map(String::as_str).chain([self.reply_hint(), &place, &label, host]), " · ")
    }

    fn reply_hint(&self) -> &'static str {
        match self.kind {
            _ if !self.takes_reply => "",
            Kind::Permission => "reply to deny with a reason",
            Kind::Plan => "reply to comment",
            Kind::Question => "reply in your own words",
            _ => "reply to go on",
        }
    }

    pub fn has_buttons(&self) -> bool {
        self.offer.as_ref().is_some_and(|offer| !offer.choices.is_empty())
    }

    pub fn can_be_answered(&self) -> bool {
        self.takes_reply || self.has_buttons()
    }

    /// The same with no buttons and no word of replies, for where no answer could be heard.
    pub fn unanswerable(&self) -> Self {
        Self { offer: None, takes_reply: false, ..self.clone() }
    }

    /// What it says on one line of about `most` characters, for a list or a preview.
    pub fn summary(&self, most: usize) -> String {
        crate::passage::brief(&self.shown(), most).replace('\n', " · ")
    }

    /// What its offer puts in place of its passages, if anything.
    pub(crate) fn request(&self) -> Option<&str> {
        let offer = self.offer.as_ref().filter(|offer| !offer.request.is_empty() && offer.can_be_shown())?;
        Some(&offer.request)
    }

    /// The passages that a person is shown.
    pub fn shown(&self) -> Vec<Passage> {
        if let Some(request) = self.request() {
            return vec![Passage::Code(request.into())];
        }
        if self.passages.is_empty() {
            return Passage::from_code_and_body(&self.code, &self.body);
        }
        self.passages.clone()
    }

    pub fn is_silent(&self) -> bool {
        self.quiet || self.urgency == Urgency::Low || self.is_silent_part
    }

    /// Whether a channel's deliberate `mention` applies.
    pub fn calls_for_mention(&self) -> bool {
        self.urgency >= Urgency::High && !self.is_silent()
    }
}
