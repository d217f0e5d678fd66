//! Failed deliveries, kept until a hook runs on an event where Claude Code shows a message.

use std::io::Result;

use serde::{Deserialize, Serialize};

use super::{State, journal};
use crate::clock::{self, DAY, MINUTE, Millis};
use crate::session::keep_last;

const KEPT_FOR: Millis = 7 * DAY;
const MAX_REPORTS: usize = 30;
const MAX_SESSIONS: usize = 200;
const MAX_SAID: usize = 500;

/// The latest failure of one destination.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub key: String,
    /// The channel, the cause and the cure.
    pub text: String,
    pub at: Millis,
    /// An alert was lost to it, so it is shown even if the destination has recovered.
    pub lost: bool,
    pub recovered: bool,
    /// It has been announced on another channel.
    announced: bool,
    /// The sessions that it hit, and whether each has shown it.
    sessions: Vec<(String, bool)>,
    seen: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failures {
    reports: Vec<Report>,
    /// The messages that are shown only once, ever.
    said: Vec<String>,
}

impl Failures {
    pub fn failing(&self, now: Millis) -> impl Iterator<Item = &Report> {
        self.reports
            .iter()
            .filter(move |report| !report.recovered && now.saturating_sub(report.at) < KEPT_FOR)
    }

    /// Notes a failure, and says whether it is final and yet to be announced on another channel.
    pub fn report(&mut self, key: &str, text: String, session: &str, lost: bool, now: Millis) -> bool {
        self.reports.retain(|report| now.saturating_sub(report.at) < KEPT_FOR);
        let earlier =
            self.reports.iter().position(|report| report.key == key).map(|at| self.reports.remove(at));
        // A recovery, or the step from retrying to giving up, makes it news again.
        let mut report =
            earlier.filter(|report| !report.recovered && (report.lost || !lost)).unwrap_or_default();
        if !report.sessions.iter().any(|(known, _)| known == session) {
            keep_last(&mut report.sessions, MAX_SESSIONS);
            report.sessions.push((session.into(), false));
        }
        let is_news = lost && !report.announced;
        keep_last(&mut self.reports, MAX_REPORTS);
        self.reports.push(Report {
            key: key.into(),
            text,
            at: now,
            lost: lost || report.lost,
            announced: lost || report.announced,
            ..report
        });
        is_news
    }

    pub fn recover(&mut self, key: &str) {
        self.reports.retain_mut(|report| {
            report.recovered |= report.key == key;
            !report.recovered || (report.lost && !report.seen)
        });
    }

    /// What `session` should show now: its own failures, and with `for_all`, those that nobody has seen.
    pub fn take_unshown(&mut self, session: &str, for_all: bool, now: Millis) -> Vec<String> {
        let mut texts = Vec::new();
        for report in self.reports.iter_mut().filter(|report| now.saturating_sub(report.at) < KEPT_FOR) {
            let is_owed = report.sessions.iter().any(|(known, shown)| known == session && !shown);
            if is_owed || (for_all && !report.seen) {
                report.sessions.retain(|(known, _)| known != session);
                report.sessions.push((session.into(), true));
                report.seen = true;
                texts.push(match now.saturating_sub(report.at) {
                    age if age < 2 * MINUTE => report.text.clone(),
                    age => format!("{} ({} ago)", report.text, clock::length(age / MINUTE * MINUTE)),
                });
            }
        }
        texts
    }

    /// Whether `key` has never been said. Remembers it.
    pub fn say_once(&mut self, key: &str) -> bool {
        let is_new = !self.said.iter().any(|said| said == key);
        if is_new {
            keep_last(&mut self.said, MAX_SAID);
            self.said.push(key.into());
        }
        is_new
    }

    pub fn unsay(&mut self, key: &str) {
        self.said.retain(|said| said != key);
    }
}

impl State {
    pub fn failures(&self) -> Failures {
        journal::read(&self.dir.join("failures.jsonl")).unwrap_or_default()
    }

    /// Takes the lock only if `change` changes something, which it seldom does.
    pub fn edit_failures<R>(&self, change: impl Fn(&mut Failures) -> R) -> Result<R> {
        let before = self.failures();
        let mut after = before.clone();
        let result = change(&mut after);
        if after == before { Ok(result) } else { journal::edit(&self.dir.join("failures.jsonl"), change) }
    }
}
