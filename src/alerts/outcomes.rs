//! For a caller that stays to see its alert go out: waiting for that, and what came of it.

use std::io::{BufRead, BufReader, PipeReader};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use crate::clock;
use crate::model::time::SECOND;
use crate::model::{Delivery, Entry, Job, JobName, Outcome, Record};
use crate::store::{JobError, Store};

pub const DELIVERY_PATIENCE: Duration = Duration::from_secs(5);
pub const STILL_TRYING: &str = "the server has not answered yet. It keeps trying; `hookhail log` will tell.";

/// Follows a courier's work: in the state folder, or through a pipe where that cannot be written.
pub struct Tracker {
    store: Store,
    pipe: Option<Receiver<Entry>>,
    /// The channels on which the piped courier has not finished.
    unfinished: Vec<String>,
    /// What the piped courier has said, the latest first.
    heard: Vec<Entry>,
}

impl Tracker {
    pub fn new(store: &Store) -> Self {
        Self { store: store.clone(), pipe: None, unfinished: Vec::new(), heard: Vec::new() }
    }

    pub(super) fn listen_to(&mut self, courier: PipeReader, job: &Job) {
        let (sender, receiver) = channel();
        // A read cannot be given a deadline, but a channel can.
        std::thread::spawn(move || {
            for line in BufReader::new(courier).lines().map_while(Result::ok) {
                let _ = serde_json::from_str(&line).map(|entry| sender.send(entry));
            }
        });
        self.pipe = Some(receiver);
        self.unfinished = job.deliveries.iter().map(|delivery| delivery.target.channel.clone()).collect();
    }

    /// Returns once none of these jobs has a delivery that `is_pending`, or when `patience` ends.
    pub fn wait(
        &mut self,
        is_awaited: impl Fn(&JobName) -> bool,
        is_pending: impl Fn(&Delivery) -> bool,
        patience: Duration,
    ) {
        let Some(pipe) = &self.pipe else {
            let is_unfinished = |name: JobName| match self.store.job(&name) {
                Ok(job) => job.deliveries.iter().any(&is_pending),
                // On Windows a job cannot be read for a moment while the courier replaces it.
                Err(error) => matches!(error, JobError::Unreadable(_)),
            };
            return clock::wait_until(patience, || {
                !self.store.job_names().filter(&is_awaited).any(is_unfinished)
            });
        };
        let start = Instant::now();
        while !self.unfinished.is_empty()
            && let Ok(entry) = pipe.recv_timeout(patience.saturating_sub(start.elapsed()))
        {
            if entry.outcome != Outcome::Retrying {
                self.unfinished.retain(|channel| *channel != entry.channel);
            }
            self.heard.insert(0, entry);
        }
    }

    /// Each channel's latest word on this alert.
    pub fn outcomes_of(&self, record: &Record) -> Vec<Entry> {
        let mut steps = self.heard.clone();
        let recent = self.store.history().take_while(|step| step.at + SECOND >= record.at);
        steps.extend(recent.filter(|step| step.id == record.id).flat_map(|step| step.channels));
        let mut outcomes = Vec::new();
        for first in &record.channels {
            let latest = steps.iter().find(|step| step.channel == first.channel).unwrap_or(first);
            if latest.outcome == Outcome::Queued {
                outcomes.push(Entry::new(&latest.channel, Outcome::Retrying, STILL_TRYING));
            } else {
                outcomes.push(latest.clone());
            }
        }
        outcomes
    }
}
