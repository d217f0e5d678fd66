//! One hook event, and what it means for a session's waits.

use std::hash::{DefaultHasher, Hash, Hasher};

use hookhail_channels::Kind;
use hookhail_config::Occurrence;
use hookhail_config::events::{EVENTS, INFORMING_TYPES};
use serde::{Deserialize, Serialize};
use serde_json::error::Category;

use super::{Mode, Object};
use crate::clock::Millis;

pub struct Event<'a> {
    pub name: &'static str,
    pub session_id: String,
    /// What the event's matchers are compared with: its tool, Notification type and so on.
    pub subject: String,
    pub fields: Object<'a>,
    json: &'a str,
}

pub struct Tool<'a> {
    pub name: String,
    pub input: Object<'a>,
}

/// Whose dialog or tool call it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Agent {
    Main,
    Sub(String),
    /// A Notification does not say.
    #[default]
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// PermissionRequest or Elicitation. `notification` is the type that follows if nobody answers.
    Dialog {
        notification: &'static str,
        agent: Agent,
        call: Option<u64>,
    },
    /// A PermissionRequest where nobody is asked.
    Refused {
        call: u64,
    },
    /// A Notification that asks for a person.
    Asks {
        notification: String,
    },
    Idle,
    /// `agents_running` is `None` where Claude Code is too old to say.
    Stop {
        agents_running: Option<bool>,
    },
    StopFailure,
    Prompt {
        by_person: bool,
    },
    ToolResult {
        agent: Agent,
        ran_for: Millis,
    },
    /// All of this agent's tool calls are over.
    BatchEnd {
        agent: Agent,
    },
    SubagentStop {
        agent: Agent,
    },
    ElicitationResult,
    Interrupt {
        agent: Agent,
        by_person: bool,
    },
    Start,
    End {
        deliberate: bool,
    },
    Other,
}

impl<'a> Event<'a> {
    /// `None` for an object that is no event known to us, such as another editor's payload.
    pub fn parse(json: &'a str) -> Result<Option<Self>, String> {
        let json = json.trim_start_matches('\u{FEFF}').trim();
        // serde_json's own message may quote the input.
        let fields = Object::parse(json).map_err(|error| match error.classify() {
            _ if json.is_empty() => "stdin is empty".into(),
            Category::Eof => "the JSON on stdin is cut off".into(),
            Category::Data => "stdin is not a JSON object of up to 10,000 fields".into(),
            _ => format!("stdin is not valid JSON (line {}, column {})", error.line(), error.column()),
        })?;
        let name = fields.text("hook_event_name");
        Ok(EVENTS.iter().find(|(known, _)| *known == name).map(|&(name, subject_field)| {
            let mut subject = fields.text(subject_field);
            if name == "Notification" && subject.is_empty() {
                subject = type_from_message(&fields.text("message")).into();
            }
            Self { name, session_id: fields.text("session_id"), subject, fields, json }
        }))
    }

    pub fn tool(&self) -> Option<Tool<'a>> {
        let name = Some(self.fields.text("tool_name")).filter(|name| !name.is_empty())?;
        Some(Tool { name, input: self.fields.object("tool_input") })
    }

    pub fn agent(&self) -> Agent {
        Some(self.fields.text("agent_id")).filter(|id| !id.is_empty()).map_or(Agent::Main, Agent::Sub)
    }

    /// Equal for equal payloads.
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.json.hash(&mut hasher);
        hasher.finish()
    }

    /// Equal for a PermissionRequest, which has no `tool_use_id`, and its own tool's result.
    pub fn call(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.fields.text("agent_id"), &self.subject).hash(&mut hasher);
        // The inputs of these two change when they are answered, and only one is open at a time.
        if !matches!(self.subject.as_str(), "AskUserQuestion" | "ExitPlanMode") {
            let input = self.fields.object("tool_input");
            let mut fields: Vec<_> = input.fields().collect();
            fields.sort_by_key(|(key, _)| *key);
            for (key, value) in fields {
                key.hash(&mut hasher);
                value.get().split_ascii_whitespace().for_each(|piece| hasher.write(piece.as_bytes()));
            }
        }
        hasher.finish()
    }

    /// The types of the background tasks that still run, if Claude Code lists them.
    pub fn background_tasks(&self) -> Option<Vec<String>> {
        let tasks: Vec<Object> = self.fields.get("background_tasks")?;
        let running =
            tasks.iter().filter(|task| matches!(task.text("status").as_str(), "running" | "pending" | ""));
        Some(running.map(|task| task.text("type")).collect())
    }

    pub fn signal(&self, mode: Mode) -> Signal {
        match (self.name, self.subject.as_str()) {
            ("PermissionRequest", _) if mode == Mode::Unattended => Signal::Refused { call: self.call() },
            ("PermissionRequest", _) => Signal::Dialog {
                notification: "permission_prompt",
                agent: self.agent(),
                call: Some(self.call()),
            },
            ("Elicitation", _) => {
                let by_url = self.fields.text("mode") == "url";
                let notification = if by_url { "elicitation_url_dialog" } else { "elicitation_dialog" };
                Signal::Dialog { notification, agent: Agent::Unknown, call: None }
            }
            ("Notification", "idle_prompt") => Signal::Idle,
            ("Notification", kind) if !INFORMING_TYPES.contains(&kind) => {
                Signal::Asks { notification: kind.into() }
            }
            ("Stop", _) => {
                let has_agent = |types: Vec<String>| types.iter().any(|kind| kind == "subagent");
                Signal::Stop { agents_running: self.background_tasks().map(has_agent) }
            }
            ("StopFailure", _) => Signal::StopFailure,
            ("UserPromptSubmit", _) => Signal::Prompt {
                by_person: !self.fields.text("prompt").trim_start().starts_with("<task-notification>"),
            },
            ("PostToolUse" | "PostToolUseFailure", _) => Signal::ToolResult {
                agent: self.agent(),
                ran_for: self.fields.get("duration_ms").unwrap_or(0),
            },
            ("PostToolBatch", _) => Signal::BatchEnd { agent: self.agent() },
            // Claude Code's own helpers, such as prompt suggestions, stop with an empty agent type.
            ("SubagentStop", "") if self.fields.get::<String>("agent_type").is_some() => Signal::Other,
            ("SubagentStop", _) => Signal::SubagentStop { agent: Agent::Sub(self.fields.text("agent_id")) },
            ("ElicitationResult", _) => Signal::ElicitationResult,
            ("Interrupt", _) => {
                Signal::Interrupt { agent: self.agent(), by_person: self.fields.text("source") != "system" }
            }
            ("SessionStart", source) if source != "compact" => Signal::Start,
            ("SessionEnd", reason) => Signal::End { deliberate: reason != "other" },
            _ => Signal::Other,
        }
    }

    /// The names that routes know this event by.
    pub fn occurrence(&self, signal: &Signal) -> Occurrence {
        let mut names = vec![(self.name, self.subject.clone())];
        let by_default = match signal {
            Signal::Dialog { notification, .. } => {
                names.push(("Notification", (*notification).into()));
                true
            }
            Signal::Asks { .. } | Signal::Idle | Signal::Stop { .. } => true,
            Signal::StopFailure | Signal::SubagentStop { .. } => true,
            _ if self.name == "SubagentStop" => return Occurrence::default(),
            _ => false,
        };
        // One route name serves for both forms of elicitation.
        if names.iter().any(|(_, subject)| subject == "elicitation_url_dialog") {
            names.push(("Notification", "elicitation_dialog".into()));
        }
        Occurrence { names, word: None, by_default }
    }

    /// Whether Claude Code shows a `systemMessage` from this event.
    pub fn shows_messages(&self) -> bool {
        matches!(self.name, "Stop" | "UserPromptSubmit" | "SessionStart" | "PostToolUse")
    }

    /// Whether Claude Code writes a `terminalSequence` from this event.
    pub fn writes_sequences(&self) -> bool {
        self.name != "SessionEnd"
    }
}

impl Tool<'_> {
    pub fn dialog_kind(&self) -> Kind {
        match self.name.as_str() {
            "AskUserQuestion" => Kind::Question,
            "ExitPlanMode" => Kind::Plan,
            _ => Kind::Permission,
        }
    }

    /// The command, path or address that the call is about.
    pub fn target(&self) -> String {
        self.input.first_text(&[
            "command",
            "file_path",
            "notebook_path",
            "url",
            "query",
            "pattern",
            "path",
            "skill",
        ])
    }
}

/// Older versions send no `notification_type`.
fn type_from_message(message: &str) -> &'static str {
    if message.contains("permission") || message.contains("approval") {
        "permission_prompt"
    } else if message.contains("waiting for your input") {
        "idle_prompt"
    } else {
        "agent_needs_input"
    }
}
