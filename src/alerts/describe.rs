//! What each event's alert says.

use hookhail_channels::passage::plain_text;
use hookhail_channels::text::{Limit, cut, cut_at_word, head, join, one_line, printable};
use hookhail_channels::{Kind, Passage, Urgency};
use hookhail_config::Masker;

use super::describe_call::{describe_call, name_of};
use super::edits::{Diff, is_about_secrets};
use super::prose::Prose;
use crate::model::{Abridged, Actor, Call, CallKind, Event, EventKind, Notice, Request};
use crate::policy::Site;

const REPLY_CHARS: usize = 500;
pub(super) const DIALOG_CHARS: usize = 1000;
const MESSAGE_CHARS: usize = 2000;
const TASK_CHARS: usize = 40;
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
            Some(call) => {
                let mut notice = describe_call(call, request.kind, site, masker);
                if let Actor::Sub(_) = event.actor {
                    notice.notes.push("asked by a subagent".into());
                }
                notice
            }
            None => describe_request(request),
        },
        EventKind::TurnEnded(ended) => {
            let notes = match ended.background.map_or(0, |background| background.shells) {
                0 => Vec::new(),
                1 => vec!["1 shell still running".into()],
                count => vec![format!("{count} shells still running")],
            };
            let notice = describe_reply(Kind::Done, &ended.reply, masker);
            let what = if notice.asks { "Asks you" } else { Kind::Done.words() };
            Notice { what: what.into(), notes, ..notice }
        }
        EventKind::TurnFailed { cause, message, .. } => about(Kind::Failed, cause, message),
        EventKind::Idle { message } => saying(Kind::Waiting, message),
        EventKind::SubagentEnded { name, task, reply } => Notice {
            what: join([Kind::Subagent.words(), if task.is_empty() { name } else { task }], ": "),
            notes: if task.is_empty() {
                Vec::new()
            } else {
                vec![one_line(&clean(name, masker, TASK_CHARS))]
            },
            // A subagent asks its parent, and not the person.
            asks: false,
            ..describe_reply(Kind::Subagent, reply, masker)
        },
        EventKind::OtherSessionEnded { message } => {
            Notice { what: "Agent finished".into(), ..saying(Kind::Waiting, message) }
        }
        _ => return describe_plainly(event, masker),
    };
    let body_chars = if notice.kind.is_dialog() { DIALOG_CHARS } else { REPLY_CHARS };
    cleaned(notice, masker, body_chars)
}

/// The whole reply, plan or diff, for a channel with `content = "full"`. `None` if the summary says all.
pub fn describe_whole(event: &Event, site: &Site, masker: &Masker) -> Option<Vec<Passage>> {
    let whole = |text: &Abridged| Some(Prose::read(text, masker).question_first());
    match (&event.kind, &event.call) {
        (EventKind::TurnEnded(ended), _) => whole(&ended.reply),
        (EventKind::SubagentEnded { reply, .. }, _) => whole(reply),
        (EventKind::Asks(_), Some(Call { kind: CallKind::Plan { text }, .. })) => {
            Some(Prose::read(&text.as_str().into(), masker).all())
        }
        (EventKind::Asks(request), Some(call)) if !is_about_secrets(call, site) => {
            let mut passages = describe_call(call, request.kind, site, masker).passages;
            let text = match &call.kind {
                CallKind::Shell { command, .. } => command.clone(),
                _ => Diff::of(call, site)?.text,
            };
            let place = passages.iter().position(Passage::is_code).unwrap_or(passages.len());
            passages.retain(|passage| !passage.is_code());
            // What follows is masked too, so that the cut cannot run through a secret unseen.
            let masked = printable(&masker.mask(start_of(&text)));
            let room = if text.len() > MASKED_BYTES { masked.len() * 3 / 4 } else { masked.len() };
            passages.insert(place, Passage::Code(cut(&masked, Limit::Bytes(room))));
            Some(passages)
        }
        _ => None,
    }
}

/// The first words of a prompt.
pub fn describe_task(prompt: &str, masker: &Masker) -> String {
    // A secret that starts within the first words ends within this.
    let start: String = prompt.trim_start().chars().take(MESSAGE_CHARS).collect();
    cut_at_word(&one_line(&masker.mask(&start)), Limit::Chars(TASK_CHARS))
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
        what: join([Kind::Blocked.words(), &name_of(call)], ": "),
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

fn describe_reply(kind: Kind, reply: &Abridged, masker: &Masker) -> Notice {
    let summary = Prose::read(reply, masker).summary(REPLY_CHARS);
    Notice {
        body: plain_text(&summary.passages),
        passages: summary.passages,
        asks: summary.asks,
        ..Notice::of(kind)
    }
}

/// Masks first, since a cut could leave a part of a secret that no longer looks like one.
pub(super) fn clean(text: &str, masker: &Masker, most_chars: usize) -> String {
    cut(printable(&masker.mask(start_of(text))).trim(), Limit::Chars(most_chars))
}

fn cleaned(notice: Notice, masker: &Masker, body_chars: usize) -> Notice {
    // A reply's body is made of its passages, which are clean already.
    let is_reply = matches!(notice.kind, Kind::Done | Kind::Subagent);
    Notice {
        what: one_line(&clean(&notice.what, masker, 100)),
        tool: one_line(&clean(&notice.tool, masker, 100)),
        code: clean(&notice.code, masker, DIALOG_CHARS),
        body: if is_reply { notice.body } else { clean(&notice.body, masker, body_chars) },
        ..notice
    }
}

pub(super) fn start_of(text: &str) -> &str {
    head(text, MASKED_BYTES)
}
