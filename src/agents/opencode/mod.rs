//! OpenCode. It has no command hooks, so `plugin.js` pipes its events to the hook and carries out the reply.

mod payload;

use std::path::PathBuf;

use hookhail_config::Environment;
use serde_json::{Map, Value, json};

use super::json::peek;
use super::settings::{Method, Registration};
use super::{Agent, Prompting};
use crate::model::{CallKind, Decision, Event, EventKind, Reply};

const NAME: &str = "opencode";

const REGISTRATION: Registration = Registration {
    programs: &["opencode"],
    file: "plugins/hookhail.js",
    next_step: "Start OpenCode anew",
    method: Method::Plugin(include_str!("plugin.js")),
};

pub struct OpenCode;

impl Agent for OpenCode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn registration(&self) -> Option<&'static Registration> {
        Some(&REGISTRATION)
    }

    fn parse<'a>(&self, payload: &'a str, env: &Environment) -> Result<Option<Event<'a>>, String> {
        payload::parse(payload, env)
    }

    fn may_precede_call(&self, payload: &str) -> bool {
        peek(payload, "type").is_none_or(|name| name == "tool.execute.before")
    }

    /// The plugin throws `refusal`, and sends each of `posts` to OpenCode's own server.
    fn render(&self, reply: &Reply, event: Option<&Event>) -> Option<String> {
        let mut object = Map::new();
        let mut posts = Vec::new();
        if !reply.messages.is_empty() {
            let toast = json!({ "message": reply.message_text(), "variant": "warning", "duration": 15_000 });
            posts.push(json!({ "url": "/tui/show-toast", "body": toast }));
        }
        match (&reply.decision, event) {
            (Some(Decision::Refuse { reason }), _) => {
                object.insert("refusal".into(), reason.as_str().into());
            }
            (Some(decision), Some(event)) => posts.extend(answer(decision, event)),
            _ => {}
        }
        if !posts.is_empty() {
            object.insert("posts".into(), posts.into());
        }
        (!object.is_empty()).then(|| Value::Object(object).to_string())
    }

    fn prompting(&self) -> Prompting {
        Prompting::Listener
    }

    fn config_dir(&self, env: &Environment) -> PathBuf {
        env.folder("XDG_CONFIG_HOME").unwrap_or_else(|| env.home().join(".config")).join("opencode")
    }
}

fn answer(decision: &Decision, event: &Event) -> Option<Value> {
    let EventKind::Asks(request) = &event.kind else { return None };
    let (kind, body) = match (decision, &event.call.as_ref()?.kind) {
        (Decision::Answer(answers), CallKind::Question(questions)) => {
            let words: Vec<_> =
                answers.iter().zip(questions).map(|(chosen, one)| chosen.words(one)).collect();
            ("question", json!({ "answers": words }))
        }
        (_, CallKind::Question(_)) => return None,
        (Decision::Allow, _) => ("permission", json!({ "reply": "once" })),
        (Decision::Deny { message }, _) => ("permission", json!({ "reply": "reject", "message": message })),
        _ => return None,
    };
    Some(json!({ "url": format!("/{kind}/{}/reply", request.topic), "body": body }))
}
