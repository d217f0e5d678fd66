//! What the alert for a tool call says.

use hookhail_channels::passage::{Mark, Span};
use hookhail_channels::text::{Limit, cut, join, one_line};
use hookhail_channels::{Kind, Passage, Urgency};
use hookhail_config::Masker;
use serde_json::Value;

use super::describe::{DIALOG_CHARS, clean};
use super::edits::{Diff, is_about_secrets};
use super::prose::Prose;
use crate::model::{Call, CallKind, Notice, Question};
use crate::policy::Site;
use crate::policy::danger::{self, Danger};

const MAX_ARGUMENTS: usize = 10;
const DESCRIPTION_CHARS: usize = 200;
const ARGUMENT_CHARS: usize = 200;
/// Every channel shows at least this much of a command.
const ALWAYS_IN_VIEW: usize = 45;

/// `code` and `body` are for programs, and are not yet masked. The passages are.
pub(super) fn describe_call(call: &Call, kind: Kind, site: &Site, masker: &Masker) -> Notice {
    let mut notice = Notice { tool: call.tool.clone(), ..Notice::of(kind) };
    match &call.kind {
        CallKind::Question(questions) => {
            notice.body = questions.iter().map(list_options).collect::<Vec<_>>().join("\n");
            notice.passages = questions.iter().flat_map(|question| ask(question, masker)).collect();
        }
        CallKind::Plan { text } => {
            notice.passages = Prose::read(&text.as_str().into(), masker).start(DIALOG_CHARS);
            notice.body = hookhail_channels::passage::plain_text(&notice.passages);
        }
        _ => {
            let danger = danger::find(call, site);
            notice.body = call.description.clone();
            notice.code = match call.subject() {
                "" => list_arguments(call, site, masker).join("\n"),
                subject => super::describe::start_of(subject).into(),
            };
            notice.passages = passages_of(call, &notice.code, &danger, site, masker);
            if danger.marks.is_empty() {
                notice.what = format!("{} for {}", notice.what, name_of(call));
            } else {
                notice.what = format!("Danger: {}", danger.marks.join(", "));
                notice.urgency = Urgency::Critical;
                notice.is_dangerous = true;
            }
        }
    }
    notice
}

/// `Linear: create issue` for `mcp__linear__create_issue`.
pub(super) fn name_of(call: &Call) -> String {
    let parts = call.tool.strip_prefix(hookhail_config::MCP_PREFIX).and_then(|name| name.split_once("__"));
    let Some((server, tool)) = parts else { return call.tool.clone() };
    let words = |name: &str| name.replace(['_', '-'], " ");
    let server = words(server.trim_start_matches("claude_ai_"));
    let tool = words(tool);
    let mut letters = server.chars();
    let capital: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    format!("{capital}: {}", tool.strip_prefix(&format!("{} ", server.to_lowercase())).unwrap_or(&tool))
}

fn passages_of(call: &Call, subject: &str, danger: &Danger, site: &Site, masker: &Masker) -> Vec<Passage> {
    let code = clean(subject, masker, DIALOG_CHARS);
    let description = one_line(&clean(&call.description, masker, DESCRIPTION_CHARS));
    let mut passages = match &call.kind {
        CallKind::Edit { path } => {
            let counts = match (Diff::of(call, site), call.more_paths.len()) {
                (Some(diff), _) => format!(" {}", diff.counts()),
                (None, 0) => String::new(),
                (None, more) => format!(" and {more} more"),
            };
            let path = one_line(&clean(&site.shown_path(path), masker, DIALOG_CHARS));
            vec![Passage::Paragraph(vec![Span(Mark::Code, path), Span::plain(counts)])]
        }
        CallKind::Mcp { .. } => {
            let mut lines = list_arguments(call, site, masker);
            // The title of a dangerous call names the danger, and so not the tool.
            if !danger.marks.is_empty() {
                lines.insert(0, name_of(call));
            }
            lines.iter().map(|line| Passage::item(one_line(&clean(line, masker, ARGUMENT_CHARS)))).collect()
        }
        _ => vec![Passage::paragraph(description), Passage::Code(code.clone())],
    };
    let part = one_line(&clean(&danger.part, masker, ARGUMENT_CHARS));
    let start = cut(&one_line(&code), Limit::Chars(ALWAYS_IN_VIEW));
    let is_in_view =
        matches!(call.kind, CallKind::Shell { .. }) && (start == one_line(&code) || start.contains(&part));
    if !part.is_empty() && !is_in_view && part != one_line(&code) {
        passages.insert(0, Passage::Paragraph(vec![Span::plain("Marked: "), Span(Mark::Code, part)]));
    }
    if let (CallKind::Shell { .. }, Some(folder)) = (&call.kind, site.other_folder()) {
        let folder = one_line(&clean(&folder, masker, ARGUMENT_CHARS));
        passages.push(Passage::Paragraph(vec![Span::plain("in "), Span(Mark::Code, folder)]));
    }
    passages.retain(|passage| !passage.text().is_empty());
    passages
}

/// Each argument once. They are masked as values, since JSON's escapes would hide a secret in the text.
fn list_arguments(call: &Call, site: &Site, masker: &Masker) -> Vec<String> {
    if is_about_secrets(call, site) {
        return call.path().into_iter().map(|path| site.shown_path(path)).collect();
    }
    let masked = masker.mask_json(&call.input.arguments().values.into());
    let mut lines = Vec::new();
    for (key, value) in masked.as_object().into_iter().flatten().take(MAX_ARGUMENTS) {
        match value {
            Value::String(text) if !text.is_empty() => lines.push(format!("{key}: {text}")),
            other => lines.push(format!("{key}: {other}")),
        }
    }
    lines
}

pub(super) fn ask(question: &Question, masker: &Masker) -> Vec<Passage> {
    let mut passages = vec![Passage::paragraph(clean(&question.text, masker, 2 * DESCRIPTION_CHARS))];
    for (option, number) in question.options.iter().zip(1..) {
        let label = one_line(&clean(&option.label, masker, DESCRIPTION_CHARS));
        let mut spans = vec![Span::plain(format!("{number}. ")), Span(Mark::Bold, label)];
        if !option.description.is_empty() {
            spans.push(Span::plain(format!(
                ": {}",
                one_line(&clean(&option.description, masker, DESCRIPTION_CHARS))
            )));
        }
        passages.push(Passage::Item(spans));
    }
    passages
}

fn list_options(question: &Question) -> String {
    let mut lines = vec![question.text.clone()];
    for (option, number) in question.options.iter().zip(1..) {
        lines.push(format!("{number}. {}", join([option.label.as_str(), &option.description], ": ")));
    }
    lines.join("\n")
}
