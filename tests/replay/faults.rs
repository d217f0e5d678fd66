//! Kills, failing reads and writes, held locks, jumps of the clock and odd answers, mixed at random.
//! `HOOKHAIL_SEEDS` sets how many runs there are.

use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use fastrand::Rng;
use hookhail::model::{Outcome, Reason, Reply, SessionKey};
use hookhail_channels::{Failure, Kind, Severity};

use crate::outages::{NO_DESKTOP, PHONE_ONLY, offline, unanswered, unavailable_for_a_day};
use crate::simulation::*;

const STRIDE: Millis = 5 * SECOND;
/// Two minutes, and the strides that its job may have spent unreadable or its session locked.
const ANNOUNCED_WITHIN: Millis = 2 * MINUTE + 6 * STRIDE;

/// A session with one alert.
struct Case {
    session: String,
    is_urgent: bool,
    /// How long the courier has run since the alert was raised, or since the clock was set back.
    waited: Millis,
    is_answered: bool,
    /// What any hook has shown since it was raised.
    told: String,
    /// What the phone's server did after it was raised.
    met: Vec<Failure>,
}

struct Run {
    simulation: Simulation,
    rng: Rng,
    cases: Vec<Case>,
    /// How many late alerts were checked.
    late: usize,
}

impl Run {
    fn raise(&mut self) {
        let (session, is_urgent) = (format!("s{}", self.cases.len()), self.rng.bool());
        let reply = self.simulation.event(&session, &if is_urgent { request("make") } else { stop("done") });
        let met = self.simulation.fault.iter().cloned().collect();
        self.cases.push(Case { session, is_urgent, waited: 0, is_answered: false, told: String::new(), met });
        self.show(&reply);
    }

    fn answer(&mut self, index: usize) {
        self.cases[index].is_answered = true;
        let reply = self.simulation.event(&self.cases[index].session, &prompt());
        self.show(&reply);
    }

    fn show(&mut self, reply: &Reply) {
        for case in &mut self.cases {
            case.told += &reply.message_text();
        }
    }

    fn change_server(&mut self) {
        self.simulation.fault = match self.rng.usize(..8) {
            0 | 1 => Some(offline()),
            2 => Some(unavailable_for_a_day()),
            3 => Some(Failure::rate_limited(Some(Duration::from_secs(600)))),
            4 => Some(unanswered()),
            5 => Some(Failure::rejected("the topic is forbidden", "Check the token")),
            _ => None,
        };
        for case in &mut self.cases {
            case.met.extend(self.simulation.fault.clone());
        }
    }

    fn stride(&mut self) {
        self.simulation.now += STRIDE;
        self.simulation.rescan();
        self.simulation.step();
        for case in &mut self.cases {
            case.waited += STRIDE;
        }
    }

    /// With a folder in its place, a job can be neither read, written nor removed.
    fn break_a_job(&mut self) {
        let outbox = self.simulation.state.dir.join("v2/outbox");
        let mut jobs: Vec<PathBuf> =
            outbox.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).collect();
        // By the time in their names, so that a seed always means the same run.
        jobs.sort();
        let Some(job) = jobs.pop() else { return };
        let content = std::fs::read(&job).unwrap();
        std::fs::remove_file(&job).unwrap();
        std::fs::create_dir(&job).unwrap();
        if self.rng.bool() {
            self.simulation.restart();
        } else {
            self.change_server();
        }
        self.stride();
        std::fs::remove_dir(&job).unwrap();
        std::fs::write(&job, content).unwrap();
        if self.rng.bool() {
            self.simulation.restart();
        }
    }

    fn hold_a_lock(&mut self) {
        let Some(case) = self.cases.last() else { return };
        let lock = File::open(self.simulation.state.session_path(&SessionKey::of(&case.session))).unwrap();
        lock.lock().unwrap();
        self.stride();
        self.stride();
    }

    fn has_reached(&self, case: &Case, channel: &str) -> bool {
        let is_it =
            |sent: &&Sent| sent.alert.origin.session_id == case.session && sent.alert.kind != Kind::Message;
        self.simulation.on(channel).iter().any(is_it) || self.was_folded(case, channel)
    }

    fn was_folded(&self, case: &Case, channel: &str) -> bool {
        let lists_it = |sent: &&Sent| sent.alert.kind == Kind::Digest;
        self.simulation.on(channel).iter().any(lists_it)
            && self.steps(case, channel).iter().any(|(_, reason)| reason.starts_with("folded"))
    }

    /// The latest first.
    fn steps(&self, case: &Case, channel: &str) -> Vec<(Outcome, String)> {
        let history: Vec<_> = self.simulation.state.history().collect();
        let id = &history.iter().rfind(|record| record.session_id == case.session).unwrap().id;
        let entries = history.iter().filter(|record| record.id == *id).flat_map(|record| &record.channels);
        entries
            .filter(|entry| entry.channel == channel)
            .map(|entry| (entry.outcome, entry.reason.clone()))
            .collect()
    }

    fn check_late_alerts(&mut self, seed: u64) {
        for index in 0..self.cases.len() {
            let case = &self.cases[index];
            if !case.is_urgent
                || case.is_answered
                || case.waited < ANNOUNCED_WITHIN
                || self.has_reached(case, "phone")
            {
                continue;
            }
            self.late += 1;
            let is_on_desktop = self.has_reached(case, "desktop");
            self.answer(index);
            let Case { session, told, .. } = &self.cases[index];
            let has_desktop = seed.is_multiple_of(2);
            let is_announced = if has_desktop { is_on_desktop } else { told.contains("phone: ") };
            assert!(is_announced, "seed {seed}: nobody heard that {session} is late");
        }
    }

    fn check_ends(&self, seed: u64) {
        for case in &self.cases {
            let steps = self.steps(case, "phone");
            let met = |is_it: fn(&Failure) -> bool| case.met.iter().any(is_it);
            let is_true = match &steps[0] {
                (Outcome::Delivered | Outcome::Withdrawn, _) => self.has_reached(case, "phone"),
                (Outcome::Cancelled, reason) => {
                    case.is_answered && *reason == Reason::AnsweredFirst.to_string()
                }
                (Outcome::Rejected, _) => met(|failure| failure.severity == Severity::Permanent),
                (Outcome::Expired, reason) => {
                    reason.contains("may or may not") && met(|failure| failure.may_have_arrived)
                }
                _ => false,
            };
            assert!(is_true, "seed {seed}: {} ended as {steps:?}", case.session);
        }
        let mut recorded = HashSet::new();
        for sent in self.simulation.sent.iter().filter(|sent| sent.alert.kind != Kind::Digest) {
            let key = (&sent.channel, &sent.alert.id);
            assert!(!recorded.contains(&key), "seed {seed}: {key:?} was sent again");
            if sent.was_recorded {
                recorded.insert(key);
            }
        }
        for case in &self.cases {
            let count = self
                .steps(case, "phone")
                .iter()
                .filter(|(outcome, reason)| {
                    *outcome == Outcome::Delivered && !reason.starts_with("but not withdrawn")
                })
                .count();
            assert!(count <= 1, "seed {seed}: {} was delivered {count} times", case.session);
        }
    }
}

fn run(seed: u64) -> usize {
    fastrand::seed(seed);
    let simulation = Simulation::new(if seed.is_multiple_of(2) { PHONE_ONLY } else { NO_DESKTOP });
    let mut run = Run { simulation, rng: Rng::with_seed(seed), cases: Vec::new(), late: 0 };
    for _ in 0..200 {
        match run.rng.usize(..100) {
            0..10 => run.raise(),
            10..15 => run.change_server(),
            15..19 => run.simulation.restart(),
            19..22 => run.simulation.dies_in_flight = true,
            22..27 => run.break_a_job(),
            27 => run.hold_a_lock(),
            28 => run.simulation.now += run.rng.u64(MINUTE..10 * HOUR),
            29 => {
                run.simulation.now -= run.rng.u64(MINUTE..HOUR);
                run.cases.iter_mut().for_each(|case| case.waited = 0);
            }
            30..32 if !run.cases.is_empty() => {
                let index = run.rng.usize(..run.cases.len());
                run.answer(index);
            }
            _ => {}
        }
        run.stride();
        run.check_late_alerts(seed);
    }
    run.simulation.fault = None;
    for _ in 0..11 * MINUTE / STRIDE {
        run.stride();
    }
    run.check_ends(seed);
    for index in 0..run.cases.len() {
        run.answer(index);
    }
    run.stride();
    assert!(run.simulation.is_idle(), "seed {seed}: something is stranded");
    run.late
}

#[test]
fn every_alert_arrives_or_ends_with_a_true_reason_none_repeats_and_each_late_one_is_announced() {
    let seeds = std::env::var("HOOKHAIL_SEEDS").map_or(12, |count| count.parse().unwrap());
    let late: usize = (0..seeds).map(run).sum();
    assert!(late >= 10, "only {late} alerts were late");
}
