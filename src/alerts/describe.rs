//! What each event's alert says.

use hookhail_channels::text::{Limit, cut, join, one_line, printable};
use hookhail_channels::{Kind, Urgency};
use hookhail_config::Masker;
use serde_json::Value;

use crate::model::{Actor, Call, CallKind, Event, EventKind, Notice, Question, Request};
use crate::policy::Site;
use crate::policy::danger::{self, Exceptions};

const REPLY_CHARS: usize = 500;
const DIALOG_CHARS: usize = 1000;
const MESSAGE_CHARS: usize = 2000;
const MAX_ARGUMENTS: usize = 10;
/// Far more than is shown, so that masking sees the whole of a secret that the cut runs through.
const MASKED_BYTES: usize = 16 * 1024;

/// `site` is where the event's call would run, on which its danger depends.
pub fn describe(event: &Event, site: &Site, masker: &Masker) -> Notice {
    let saying = |kind, text: &str| Notice { body: text.into(), ..Notice::of(kind) };
    let about = |kind: Kind, subject: &str, text| Notice {
        what: join([kind.words(), subject], ": "),
        ..saying(kind, text)
    };
    let notice = match &event.kind {
        EventKind::Asks(request)
        | EventKind::StillAsks(request)
        | EventKind::OtherSessionAsks { request, .. } => match &event.call {
            Some(call) => describe_call(call, request.kind, &event.actor, site, masker),
            None => describe_request(request),
        },
        EventKind::TurnEnded(ended) => {
            let notes = match ended.background.map_or(0, |background| background.shells) {
                0 => Vec::new(),
                1 => vec!["1 shell still running".into()],
                count => vec![format!("{count} shells still running")],
            };
            Notice { notes, ..saying(Kind::Done, &ended.reply) }
        }
        EventKind::TurnFailed { cause, message, .. } => about(Kind::Failed, cause, message),
        EventKind::Idle { message } => saying(Kind::Waiting, message),
        EventKind::SubagentEnded { name, reply } => about(Kind::Subagent, name, reply),
        EventKind::OtherSessionEnded { message } => {
            Notice { what: "Agent finished".into(), ..saying(Kind::Waiting, message) }
        }
        _ => return describe_plainly(event, masker),
    };
    let body_chars = if notice.kind.is_dialog() { DIALOG_CHARS } else { REPLY_CHARS };
    cleaned(notice, masker, body_chars)
}

/// An event that alerts only because a route names it. It shows its subject, and never a tool's output or
/// the user's prompt.
pub fn describe_plainly(event: &Event, masker: &Masker) -> Notice {
    let subject = event.route_names.first().map_or("", |(_, subject)| subject);
    let mut notice = Notice { what: join([event.name, subject], ": "), ..Notice::of(Kind::Event) };
    if let EventKind::Other { path, message } = &event.kind {
        notice.code = path.clone();
        notice.body = message.clone();
        // The path is shown below, and must not stand in a title that `content = "none"` keeps.
        if !path.is_empty() && path.ends_with(subject) {
            notice.what = event.name.into();
        }
    }
    if let Some(call) = &event.call {
        notice.tool = call.tool.clone();
        notice.code = start_of(call.subject()).into();
    }
    cleaned(notice, masker, REPLY_CHARS)
}

/// A call that a guard has refused.
pub fn describe_blocked(call: &Call, reason: &str, masker: &Masker) -> Notice {
    let notice = Notice {
        what: join([Kind::Blocked.words(), &call.tool], ": "),
        tool: call.tool.clone(),
        code: start_of(call.subject()).into(),
        body: reason.into(),
        ..Notice::of(Kind::Blocked)
    };
    cleaned(notice, masker, REPLY_CHARS)
}

/// Text that the user has given on the command line.
pub fn describe_message(what: &str, text: &str, urgency: Urgency, masker: &Masker) -> Notice {
    let notice = Notice { what: what.into(), body: text.into(), urgency, ..Notice::of(Kind::Message) };
    cleaned(notice, masker, MESSAGE_CHARS)
}

fn describe_request(request: &Request) -> Notice {
    match &request.asker {
        Some(asker) => Notice {
            tool: asker.clone(),
            body: format!("{asker} asks: {}", request.message),
            ..Notice::of(request.kind)
        },
        None => Notice { body: request.message.clone(), ..Notice::of(request.kind) },
    }
}

fn describe_call(call: &Call, kind: Kind, actor: &Actor, site: &Site, masker: &Masker) -> Notice {
    let mut notice = Notice { tool: call.tool.clone(), ..Notice::of(kind) };
    if let Actor::Sub(_) = actor {
        notice.notes.push("asked by a subagent".into());
    }
    match &call.kind {
        CallKind::Question(questions) => notice.body = list_questions(questions),
        CallKind::Plan { text } => notice.body = text.clone(),
        _ => {
            notice.body = call.description.clone();
            notice.code = match call.subject() {
                "" => list_arguments(call, masker),
                subject => start_of(subject).into(),
            };
            let marks = danger::marks(call, site, &Exceptions::default());
            if marks.is_empty() {
                notice.what = format!("{} for {}", notice.what, call.tool);
            } else {
                notice.what = format!("Danger: {}", marks.join(", "));
                notice.urgency = Urgency::Critical;
                notice.is_dangerous = true;
            }
        }
    }
    notice
}

/// The input of a tool that we know nothing of. It is masked as values, since JSON's escapes would hide
/// a secret in the text.
fn list_arguments(call: &Call, masker: &Masker) -> String {
    let masked = masker.mask_json(&call.input.arguments().values.into());
    let mut lines = Vec::new();
    for (key, value) in masked.as_object().into_iter().flatten().take(MAX_ARGUMENTS) {
        match value {
            Value::String(text) if !text.is_empty() => lines.push(format!("{key}: {text}")),
            other => lines.push(format!("{key}: {other}")),
        }
    }
    lines.join("\n")
}

pub(super) fn list_questions(questions: &[Question]) -> String {
    let mut lines = Vec::new();
    for question in questions {
        lines.push(question.text.clone());
        for (index, option) in question.options.iter().enumerate() {
            lines.push(format!(
                "{}. {}",
                index + 1,
                join([option.label.as_str(), &option.description], ": ")
            ));
        }
    }
    lines.join("\n")
}

/// Masks first, since a cut could leave a part of a secret that no longer looks like one.
fn cleaned(notice: Notice, masker: &Masker, body_chars: usize) -> Notice {
    let clean = |text: &str, most| cut(printable(&masker.mask(start_of(text))).trim(), Limit::Chars(most));
    Notice {
        what: one_line(&clean(&notice.what, 100)),
        tool: one_line(&clean(&notice.tool, 100)),
        code: clean(&notice.code, DIALOG_CHARS),
        body: clean(&notice.body, body_chars),
        ..notice
    }
}

fn start_of(text: &str) -> &str {
    let end = (0..=text.len().min(MASKED_BYTES)).rfind(|end| text.is_char_boundary(*end));
    &text[..end.unwrap_or(0)]
}
