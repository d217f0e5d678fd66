//! Failed deliveries, kept until a hook runs on an event whose messages the agent shows.

use std::io::Result;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::time::{MINUTE, format_length, minutes};
use crate::model::{SessionKey, Timestamp, keep_last};

const FILE: &str = "failures.jsonl";
const KEPT_FOR: Duration = minutes(7 * 24 * 60);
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
    pub at: Timestamp,
    /// An alert was lost to it, so it is shown even if the destination has recovered.
    pub lost: bool,
    pub recovered: bool,
    /// It has been announced on another channel.
    announced: bool,
    /// The sessions that it hit, and whether each has shown it.
    sessions: Vec<(SessionKey, bool)>,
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
    pub fn failing(&self, now: Timestamp) -> impl Iterator<Item = &Report> {
        self.reports.iter().filter(move |report| !report.recovered && now.since(report.at) < KEPT_FOR)
    }

    /// Notes a failure. With `lost`, it was final.
    pub fn report(&mut self, key: &str, text: &str, session: &SessionKey, lost: bool, now: Timestamp) {
        self.reports.retain(|report| now.since(report.at) < KEPT_FOR);
        let mut report = Report::default();
        if let Some(index) = self.reports.iter().position(|earlier| earlier.key == key) {
            let earlier = self.reports.remove(index);
            // A recovery, or the step from retrying to giving up, makes it news again.
            if !earlier.recovered && (earlier.lost || !lost) {
                report = earlier;
            }
        }
        if !report.sessions.iter().any(|(known, _)| known == session) {
            report.sessions.push((session.clone(), false));
            keep_last(&mut report.sessions, MAX_SESSIONS);
        }
        report.key = key.into();
        report.text = text.into();
        report.at = now;
        report.lost |= lost;
        self.reports.push(report);
        keep_last(&mut self.reports, MAX_REPORTS);
    }

    /// Whether this failure is yet to be announced on another channel. Remembers that it will be.
    pub fn announce(&mut self, key: &str) -> bool {
        let report = self.reports.iter_mut().find(|report| report.key == key);
        report.is_some_and(|report| !std::mem::replace(&mut report.announced, true))
    }

    /// Notes a loss that is already over. It is shown once, and nothing counts as failing.
    pub fn report_loss(&mut self, key: &str, text: &str, session: &SessionKey, now: Timestamp) {
        self.report(key, text, session, true, now);
        self.recover(key);
    }

    pub fn recover(&mut self, key: &str) {
        for report in self.reports.iter_mut().filter(|report| report.key == key) {
            report.recovered = true;
        }
        let is_owed = |report: &Report| !report.seen || report.sessions.iter().any(|(_, shown)| !shown);
        self.reports.retain(|report| !report.recovered || (report.lost && is_owed(report)));
    }

    /// What `session` should show now: its own failures, and with `for_all`, those that nobody has seen.
    pub fn take_unshown(&mut self, session: &SessionKey, for_all: bool, now: Timestamp) -> Vec<String> {
        let mut texts = Vec::new();
        for report in &mut self.reports {
            let age = now.since(report.at);
            let is_owed = report.sessions.iter().any(|(known, shown)| known == session && !shown);
            if age >= KEPT_FOR || !(is_owed || (for_all && !report.seen)) {
                continue;
            }
            report.sessions.retain(|(known, _)| known != session);
            report.sessions.push((session.clone(), true));
            report.seen = true;
            if age < 2 * MINUTE {
                texts.push(report.text.clone());
            } else {
                texts.push(format!("{} ({} ago)", report.text, format_length(minutes(age.as_secs() / 60))));
            }
        }
        texts
    }

    /// Whether `key` has never been said. Remembers it.
    pub fn say_once(&mut self, key: &str) -> bool {
        if self.was_said(key) {
            return false;
        }
        self.said.push(key.into());
        keep_last(&mut self.said, MAX_SAID);
        true
    }

    pub fn was_said(&self, key: &str) -> bool {
        self.said.iter().any(|said| said == key)
    }

    pub fn unsay(&mut self, key: &str) {
        self.said.retain(|said| said != key);
    }
}

impl Store {
    pub fn failures(&self) -> Failures {
        self.read(FILE)
    }

    /// Takes the lock only if `change` changes something, which it seldom does.
    pub fn edit_failures<R>(&self, change: impl Fn(&mut Failures) -> R) -> Result<R> {
        let before = self.failures();
        let mut after = before.clone();
        let result = change(&mut after);
        if after == before { Ok(result) } else { self.edit(FILE, change) }
    }
}
