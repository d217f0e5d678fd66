//! Rendering that more than one backend needs.

pub(crate) mod markdown;
mod markup;
pub(crate) mod record;
pub(crate) mod slack;

pub(crate) use markup::{Marks, Markup};

use crate::passage::brief;
use crate::text::{Limit, cut, escape_markup, join, one_line};
use crate::{Alert, Kind, Passage, Urgency};

/// Shows as nothing, and keeps a parser from reading its neighbours as one mark.
pub(crate) const ZERO_WIDTH_SPACE: char = '\u{200B}';

/// With its footer, this is what Android shows of a notification.
const LONGEST_BRIEF: usize = 800;
const LONGEST_LEAD: usize = 300;

/// Turns plain text into what a service shows as that same text.
pub(crate) type Escape = fn(&str) -> String;

/// An alert's texts with nothing unprintable in them, not yet escaped.
pub(crate) struct Texts {
    /// One line, never empty, of at most 250 bytes.
    pub title: String,
    pub passages: Vec<Passage>,
    /// The passages are a choice from a longer text, so a channel without markup may shorten them further.
    is_summary: bool,
    /// The first passage is the one that a person should read first.
    has_lead: bool,
    /// One line of at most 200 bytes.
    pub footer: String,
}

impl Texts {
    pub fn of(alert: &Alert) -> Self {
        let mut title = one_line(&alert.title);
        if title.is_empty() {
            title = alert.kind.words().into();
        }
        let has_lead = !alert.passages.is_empty() && !alert.is_whole;
        Self {
            title: cut(&title, Limit::Bytes(250)),
            passages: alert.shown().iter().map(Passage::printable).collect(),
            is_summary: has_lead && alert.request().is_none(),
            has_lead,
            footer: cut(&one_line(&alert.footer()), Limit::Bytes(200)),
        }
    }

    /// The passages as plain text within `limit`. A summary takes three lines at most.
    pub fn text(&self, limit: Limit, code_share: usize) -> String {
        if self.is_summary {
            return cut(&brief(&self.passages, limit.most().min(LONGEST_BRIEF)), limit);
        }
        Markup::PLAIN.render(&self.passages, limit, code_share)
    }

    /// That text and the footer within `limit`. Never empty.
    pub fn plain(&self, limit: Limit, code_share: usize) -> String {
        let text = self.text(limit.after(&self.footer).after("\n\n"), code_share);
        let text = join([text.as_str(), &self.footer], "\n\n");
        if text.is_empty() { self.title.clone() } else { text }
    }

    /// Takes out the first passage, for a service whose previews leave out the card that has the others.
    pub fn take_lead(&mut self) -> Option<Passage> {
        let is_short = self.passages.first()?.text().chars().count() <= LONGEST_LEAD;
        (self.has_lead && is_short).then(|| self.passages.remove(0))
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
    const BLUE: u32 = 0x3E63DD;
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
            _ if alert.asks => ("❓", "question", Self::AMBER),
            // No green tick: the turn has ended, but whether the work succeeded is not known.
            Kind::Done => ("🏁", "checkered_flag", Self::BLUE),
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
            let settled =
                Alert { title: format!("{outcome}: {}", alert.title), takes_reply: false, ..alert.clone() };
            (Style::SETTLED, Texts::of(&settled))
        }
    }
}
