//! Many sessions at once, with events heard twice and near-simultaneous ones out of order.

use std::collections::HashMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::simulation::*;

const SEEDS: u64 = 30;
const SESSIONS: usize = 8;

enum Moment {
    Event(Value),
    Status(&'static str),
}

/// How many waits bear one mark, and whether the last of them is never answered.
#[derive(Default)]
struct Waits {
    count: usize,
    unanswered: bool,
}

/// One session's story, as it really happens.
struct Script<'a> {
    rng: &'a mut Rng,
    name: String,
    now: Millis,
    moments: Vec<(Millis, Moment)>,
    waits: &'a mut HashMap<String, Waits>,
}

impl Script<'_> {
    /// A hook takes a while to get the session's lock, and may be registered twice.
    fn event(&mut self, after: Millis, payload: Value) {
        let at = self.now + after + self.rng.u64(..300);
        if self.rng.u8(..4) == 0 {
            self.moments.push((at + self.rng.u64(..20), Moment::Event(payload.clone())));
        }
        self.moments.push((at, Moment::Event(payload)));
    }

    fn status(&mut self, after: Millis, status: &'static str) {
        self.moments.push((self.now + after, Moment::Status(status)));
    }

    fn new_mark(&self) -> String {
        format!("<{}-{}>", self.name, self.moments.len())
    }

    fn note_wait(&mut self, mark: &str, unanswered: bool) {
        let waits = self.waits.entry(mark.into()).or_default();
        *waits = Waits { count: waits.count + 1, unanswered };
    }

    /// Says whether the session goes on.
    fn dialog(&mut self, mark: &str) -> bool {
        let is_ignored = self.rng.u8(..6) == 0;
        // Some are answered just as their Notification leaves.
        let open_for = [self.rng.u64(1500..5000), self.rng.u64(5900..6200), self.rng.u64(7000..40_000)]
            [self.rng.usize(..3)];
        let (opening, kind, answer) = match self.rng.u8(..4) {
            0 => (
                json!({ "hook_event_name": "Elicitation", "message": mark }),
                "elicitation_dialog",
                json!({ "hook_event_name": "ElicitationResult", "content": mark }),
            ),
            1 => (by_subagent(request(mark)), "permission_prompt", by_subagent(result(mark))),
            _ => (request(mark), "permission_prompt", result(mark)),
        };
        self.note_wait(mark, is_ignored);
        self.event(0, opening);
        self.status(150, "waiting");
        let noise = self.rng.u64(..open_for);
        self.event(noise, by_subagent(result("another tool")));
        if (is_ignored || open_for > 6 * SECOND) && self.rng.u8(..5) > 0 {
            self.event(6 * SECOND, notification(kind, mark));
        }
        if !is_ignored {
            self.now += open_for;
            self.status(0, "busy");
            self.event(0, answer);
            self.now += 100;
        }
        !is_ignored
    }

    fn turn(&mut self, is_last: bool) -> bool {
        self.event(0, prompt());
        self.status(0, "busy");
        self.now += self.rng.u64(700..5000);
        let mut mark = self.new_mark();
        for _ in 0..self.rng.usize(..4) {
            if self.rng.bool() {
                mark = self.new_mark();
            }
            if !self.dialog(&mark.clone()) {
                return false;
            }
        }
        let (mark, idle_for) = (format!("{}done", self.new_mark()), self.rng.u64(2000..100_000));
        self.note_wait(&mark, is_last);
        self.event(0, stop(&mark));
        self.status(320, "idle");
        if is_last || idle_for > MINUTE + SECOND {
            self.event(MINUTE, notification("idle_prompt", &mark));
        }
        self.now += idle_for;
        true
    }
}

#[test]
fn no_unanswered_wait_lacks_an_alert_and_no_wait_has_two() {
    let mut unanswered = 0;
    for seed in 0..SEEDS {
        let (mut rng, mut waits, mut moments) = (Rng::with_seed(seed), HashMap::new(), Vec::new());
        for session in 0..SESSIONS {
            let (name, now, has_status_file, turns) =
                (format!("s{session}"), rng.u64(..3000), rng.bool(), rng.usize(1..4));
            let mut script =
                Script { rng: &mut rng, name: name.clone(), now, moments: Vec::new(), waits: &mut waits };
            (1..=turns).all(|turn| script.turn(turn == turns));
            let heard = script
                .moments
                .into_iter()
                .filter(|(_, moment)| has_status_file || matches!(moment, Moment::Event(_)));
            moments.extend(heard.map(|(at, moment)| (at, name.clone(), moment)));
        }
        moments.sort_by_key(|(at, ..)| *at);
        let mut simulation = Simulation::new(["", "away_after = '0s'"][seed as usize % 2]);
        let end = moments.last().unwrap().0;
        for (at, session, moment) in moments {
            simulation.run_to(at);
            match moment {
                Moment::Event(payload) => drop(simulation.event(&session, &payload)),
                Moment::Status(status) => simulation.status(&session, status),
            }
        }
        simulation.stride_to(end + 20 * MINUTE, 30 * SECOND);
        for (mark, waits) in &waits {
            unanswered += usize::from(waits.unanswered);
            for channel in ["desktop", "phone"] {
                let alerts: Vec<_> = simulation
                    .on(channel)
                    .into_iter()
                    .filter(|sent| sent.alert.text().ends_with(mark))
                    .collect();
                assert!(alerts.len() <= waits.count, "seed {seed}: {mark} twice on {channel}: {alerts:#?}");
                let stands = alerts.last().is_some_and(|sent| sent.withdrawn_at.is_none());
                assert!(
                    stands || !waits.unanswered,
                    "seed {seed}: {mark} is missed on {channel}: {alerts:#?}"
                );
            }
        }
    }
    assert_eq!(unanswered, SEEDS as usize * SESSIONS, "each session ends on one wait that nobody answers");
}
