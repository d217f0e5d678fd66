//! What each event's alert says.

use hookhail_channels::text::join;
use hookhail_channels::{Kind, Urgency};
use hookhail_config::Masker;

use super::Notice;
use crate::claude::{Event, Object, Signal, Tool};
use crate::danger;

const REPLY_CHARS: usize = 500;
const DIALOG_CHARS: usize = 1000;

pub fn describe(event: &Event, signal: &Signal, masker: &Masker) -> Notice {
    let fields = &event.fields;
    let saying = |kind, key| Notice { body: fields.text(key), ..Notice::of(kind) };
    let notice = match (signal, event.tool()) {
        (Signal::Dialog { .. }, Some(tool)) => request(&tool, fields),
        (Signal::Dialog { call: Some(_), .. }, None) => Notice::of(Kind::Permission),
        (Signal::Dialog { .. }, None) => {
            let server = if event.subject.is_empty() { "An MCP server" } else { &event.subject };
            Notice {
                tool: server.into(),
                body: format!("{server} asks: {}", fields.text("message")),
                ..Notice::of(Kind::Input)
            }
        }
        (Signal::Asks { notification }, _) => match notification.as_str() {
            "permission_prompt" if fields.text("message").contains("for the plan") => {
                saying(Kind::Plan, "message")
            }
            "permission_prompt" => saying(Kind::Permission, "message"),
            "agent_completed" => Notice { what: "Agent finished".into(), ..saying(Kind::Waiting, "message") },
            _ => saying(Kind::Input, "message"),
        },
        (Signal::Idle, _) => saying(Kind::Waiting, "message"),
        (Signal::Stop { .. }, _) => {
            Notice { notes: shells_note(event), ..saying(Kind::Done, "last_assistant_message") }
        }
        (Signal::StopFailure, _) => Notice {
            what: join([Kind::Failed.words(), &event.subject.replace('_', " ")], ": "),
            body: fields.first_text(&["last_assistant_message", "error_details"]),
            ..Notice::of(Kind::Failed)
        },
        (Signal::SubagentStop { .. }, _) => Notice {
            what: join([Kind::Subagent.words(), &event.subject], ": "),
            ..saying(Kind::Subagent, "last_assistant_message")
        },
        // Any other event shows its subject, and never a tool's output or the user's prompt.
        (_, tool) => Notice {
            what: join([event.name, if event.name == "FileChanged" { "" } else { &event.subject }], ": "),
            code: tool.as_ref().map_or_else(|| fields.text("file_path"), Tool::target),
            tool: tool.map(|tool| tool.name).unwrap_or_default(),
            body: fields.first_text(&["message", "task_subject", "teammate_name"]),
            ..Notice::of(Kind::Event)
        },
    };
    let body_chars = if notice.kind.is_dialog() { DIALOG_CHARS } else { REPLY_CHARS };
    notice.cleaned(masker, body_chars)
}

fn request(tool: &Tool, fields: &Object) -> Notice {
    let notice = Notice { tool: tool.name.clone(), ..Notice::of(tool.dialog_kind()) };
    let asker = Some(fields.text("agent_type"))
        .filter(|agent| !agent.is_empty())
        .map(|_| "asked by a subagent".to_owned());
    let notice = Notice { notes: asker.into_iter().collect(), ..notice };
    match notice.kind {
        Kind::Question => Notice { body: questions(&tool.input), ..notice },
        Kind::Plan => Notice { body: tool.input.text("plan"), ..notice },
        _ => {
            let code = Some(tool.target())
                .filter(|target| !target.is_empty())
                .unwrap_or_else(|| arguments(&tool.input));
            let notice = Notice { code, body: tool.input.text("description"), ..notice };
            match danger::marks(tool).as_slice() {
                [] => Notice { what: format!("{} for {}", notice.what, tool.name), ..notice },
                marks => Notice {
                    what: format!("Danger: {}", marks.join(", ")),
                    urgency: Urgency::Critical,
                    ..notice
                },
            }
        }
    }
}

/// The input of a tool that we know nothing of, such as an MCP server's.
fn arguments(input: &Object) -> String {
    let lines = input.fields().take(10).map(|(key, raw)| match input.text(key) {
        text if text.is_empty() => format!("{key}: {}", raw.get().chars().take(4000).collect::<String>()),
        text => format!("{key}: {text}"),
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub(super) fn questions(input: &Object) -> String {
    let mut lines = Vec::new();
    for question in input.get::<Vec<Object>>("questions").unwrap_or_default().iter().take(10) {
        lines.push(question.text("question"));
        for (option, number) in question.get::<Vec<Object>>("options").unwrap_or_default().iter().zip(1..10) {
            lines.push(format!(
                "{number}. {}",
                join([option.text("label").as_str(), &option.text("description")], ": ")
            ));
        }
    }
    lines.join("\n")
}

fn shells_note(event: &Event) -> Vec<String> {
    match event.background_tasks().unwrap_or_default().iter().filter(|kind| *kind == "shell").count() {
        0 => Vec::new(),
        1 => vec!["1 shell still running".into()],
        count => vec![format!("{count} shells still running")],
    }
}
