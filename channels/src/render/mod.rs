//! Rendering that more than one backend needs.

pub(crate) mod markdown;
pub(crate) mod record;
pub(crate) mod slack;

use crate::text::{Limit, cut, escape_markup, fit, join, one_line, printable};
use crate::{Alert, Kind, Urgency};

/// Shows as nothing, and keeps a parser from reading its neighbours as one mark.
pub(crate) const ZERO_WIDTH_SPACE: char = '\u{200B}';

/// Turns plain text into what a service shows as that same text.
pub(crate) type Escape = fn(&str) -> String;

/// An alert's texts with nothing unprintable in them, not yet escaped.
pub(crate) struct Texts {
    /// One line, never empty, of at most 250 bytes.
    pub title: String,
    pub code: String,
    pub body: String,
    /// One line of at most 200 bytes.
    pub footer: String,
}

impl Texts {
    pub fn of(alert: &Alert) -> Self {
        let mut title = one_line(&alert.title);
        if title.is_empty() {
            title = alert.kind.words().into();
        }
        let unless_blank = |text: &str| if text.trim().is_empty() { String::new() } else { printable(text) };
        Self {
            title: cut(&title, Limit::Bytes(250)),
            code: unless_blank(&alert.code),
            body: unless_blank(&alert.body),
            footer: cut(&one_line(&alert.footer()), Limit::Bytes(200)),
        }
    }

    /// The escaped code and body within one limit. If both are long, the code gets `code_share` of it.
    pub fn share(&self, limit: Limit, code_share: usize, code: Escape, body: Escape) -> (String, String) {
        let reserved = limit.size_of(&fit(&self.code, limit, code)).min(code_share);
        let body = fit(&self.body, limit.less(reserved), body);
        (fit(&self.code, limit.after(&body), code), body)
    }

    /// Code, body and footer within `limit`, for services without markup. Never empty.
    pub fn plain(&self, limit: Limit, code_share: usize) -> String {
        let room = limit.after(&self.footer).after("\n\n\n");
        let (code, body) = self.share(room, code_share, str::to_owned, str::to_owned);
        let text = join([join([code.as_str(), &body], "\n").as_str(), &self.footer], "\n\n");
        if text.is_empty() { self.title.clone() } else { text }
    }
}

/// Keeps a bare `@name` from pinging anyone.
pub(crate) fn disarm_mentions(text: &str) -> String {
    text.replace('@', &format!("@{ZERO_WIDTH_SPACE}"))
}

/// Text for HTML, in which a line break needs a tag.
pub(crate) fn escape_html(text: &str) -> String {
    escape_markup(text).replace('\n', "<br>")
}

/// `text` between `open` and `close`, or nothing if it is empty.
pub(crate) fn wrap(open: &str, text: &str, close: &str) -> String {
    if text.is_empty() { String::new() } else { [open, text, close].concat() }
}

/// What lets a reader tell kinds of alert apart at a glance.
pub(crate) struct Style {
    pub emoji: &'static str,
    /// The emoji's short code.
    pub emoji_name: &'static str,
    pub colour: u32,
}

impl Style {
    const RED: u32 = 0xE5484D;
    const AMBER: u32 = 0xF5A524;
    const GREEN: u32 = 0x30A46C;
    const GREY: u32 = 0x8B8D98;

    /// For an alert that has been answered.
    pub const SETTLED: Self =
        Self { emoji: "☑️", emoji_name: "ballot_box_with_check", colour: Self::GREY };

    pub fn of(alert: &Alert) -> Self {
        let (emoji, emoji_name, colour) = match alert.kind {
            _ if alert.urgency == Urgency::Critical => ("🚨", "rotating_light", Self::RED),
            Kind::Permission => ("🔐", "closed_lock_with_key", Self::AMBER),
            Kind::Question | Kind::Input => ("💬", "speech_balloon", Self::AMBER),
            Kind::Plan => ("📋", "clipboard", Self::AMBER),
            Kind::Failed => ("❌", "x", Self::RED),
            Kind::Blocked => ("⛔", "no_entry", Self::RED),
            Kind::Done => ("✅", "white_check_mark", Self::GREEN),
            Kind::Waiting => ("⏳", "hourglass_flowing_sand", Self::GREY),
            Kind::Subagent => ("🤖", "robot", Self::GREY),
            Kind::Event | Kind::Digest | Kind::Message => ("🔔", "bell", Self::GREY),
        };
        Self { emoji, emoji_name, colour }
    }
}

/// The channel's `mention`, if this message should ping. An edit, which has an `outcome`, never does.
pub(crate) fn mention_for<'a, T>(
    mention: Option<&'a T>,
    alert: &Alert,
    outcome: Option<&str>,
) -> Option<&'a T> {
    if alert.calls_for_mention() && outcome.is_none() { mention } else { None }
}

/// An alert as it is shown: new, or edited to say how it ended.
pub(crate) fn present(alert: &Alert, outcome: Option<&str>) -> (Style, Texts) {
    match outcome {
        None => (Style::of(alert), Texts::of(alert)),
        Some(outcome) => {
            let settled = Alert { title: format!("{outcome}: {}", alert.title), ..alert.clone() };
            (Style::SETTLED, Texts::of(&settled))
        }
    }
}
