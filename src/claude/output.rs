//! What a hook says to Claude Code: nothing, or one JSON object.

use hookhail_channels::text::printable;
use serde_json::{Map, Value, json};

#[derive(Debug, Default)]
pub struct Output {
    /// Shown to the user, on the events that show any.
    pub messages: Vec<String>,
    pub terminal_sequence: String,
    pub decision: Option<Decision>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Decision {
    /// On PreToolUse: a guard refuses the call, and Claude is told why.
    Refuse { reason: String },
    /// On PermissionRequest. Questions and plans are allowed only with their input given back.
    Allow { input: Option<Value> },
    /// On PermissionRequest. It never interrupts, as a late interrupt would abort an approved command.
    Deny { message: String },
}

impl Output {
    pub fn saying(message: String) -> Self {
        Self { messages: vec![message], ..Self::default() }
    }

    pub fn message_text(&self) -> String {
        let lines: Vec<_> =
            self.messages.iter().map(|message| format!("hookhail: {}", printable(message))).collect();
        lines.join("\n")
    }

    pub fn to_json(&self) -> Option<String> {
        let mut object = Map::new();
        for (key, text) in
            [("systemMessage", &self.message_text()), ("terminalSequence", &self.terminal_sequence)]
        {
            if !text.is_empty() {
                object.insert(key.into(), text.as_str().into());
            }
        }
        if let Some(decision) = &self.decision {
            object.insert("hookSpecificOutput".into(), decision.to_value());
        }
        (!object.is_empty()).then(|| Value::Object(object).to_string())
    }
}

impl Decision {
    fn to_value(&self) -> Value {
        let decision = match self {
            Self::Refuse { reason } => {
                return json!({
                    "hookEventName": "PreToolUse",
                    "permissionDecision": "deny",
                    "permissionDecisionReason": reason,
                });
            }
            Self::Allow { input: None } => json!({ "behavior": "allow" }),
            Self::Allow { input: Some(input) } => json!({ "behavior": "allow", "updatedInput": input }),
            Self::Deny { message } => json!({ "behavior": "deny", "message": message }),
        };
        json!({ "hookEventName": "PermissionRequest", "decision": decision })
    }
}
