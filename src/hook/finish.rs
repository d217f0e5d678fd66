//! Carries a response out: starts the courier and prints the reply. Only where no session will stay around,
//! or where the phone may answer, does the hook also wait.

use std::io::Write;
use std::time::Duration;

use super::submit::Awaited;
use super::{Response, output};
use crate::alerts::{DELIVERY_PATIENCE, STILL_TRYING, Tracker, read_presence, resume_all};
use crate::focus::{self, Desk};
use crate::model::time::minutes;
use crate::model::{
    Decision, Delivery, EventKind, Hold, JobName, Messages, Outcome, Role, Stage, Timestamp, WaitId,
};
use crate::{clock, platform};

/// An agent ends its last hook after 1.5 s.
const EXIT_PATIENCE: Duration = Duration::from_millis(1100);
const ANSWER_POLL: Duration = Duration::from_millis(100);
const POLLS_BETWEEN_CHECKS: u64 = 20;
/// A dialog that the hook hides is shown after this, whether or not the user is back.
const HIDE_DIALOG_FOR: Duration = minutes(10);

impl Response<'_> {
    /// Gives the exit status.
    pub(super) fn finish(mut self) -> u8 {
        let role = self.outcome.role;
        let is_last = self.event.powers.messages == Messages::ShownAsError;
        let ends_unattended_turn =
            role == Role::Unattended && matches!(self.event.kind, EventKind::TurnEnded(_));
        if role != Role::ByHand && !is_last && !ends_unattended_turn && self.outcome.awaited.is_none() {
            self.print();
            self.outcome
                .submitted
                .handover
                .start_in_background(&self.store, |error| self.store_no_courier(&error));
            self.start_watcher();
            platform::exit_at_once();
        }
        let mut tracker = self.outcome.submitted.handover.start(&self.store).unwrap_or_else(|error| {
            self.reply.messages.push(no_courier(&error));
            Tracker::new(&self.store)
        });
        if role == Role::ByHand {
            self.report_by_hand(tracker);
        } else if is_last {
            return self.report_at_exit(tracker);
        } else if let Some(awaited) = self.outcome.awaited.take() {
            self.reply.decision = self.await_answer(awaited);
        } else {
            let key = self.event.session_key();
            tracker.wait(|name| name.session == key, Delivery::is_under_way, DELIVERY_PATIENCE);
        }
        self.print();
        0
    }

    fn print(&self) {
        output::print(self.agent.render(&self.reply, Some(&self.event)));
    }

    /// The hook has exited by now, so the session's next event will tell.
    fn store_no_courier(&self, error: &std::io::Error) {
        let session = self.event.session_key();
        let _ = self.store.edit_failures(|failures| {
            failures.report_loss("courier", &no_courier(error), &session, clock::now())
        });
    }

    /// Says on stderr what a person who has piped an event in would want to know.
    fn report_by_hand(&mut self, mut tracker: Tracker) {
        let submitted = &self.outcome.submitted;
        let is_own = |name: &JobName| name.alert_id == submitted.record.id;
        tracker.wait(is_own, Delivery::is_under_way, DELIVERY_PATIENCE);
        let entries = tracker.outcomes_of(&submitted.record);
        for entry in entries.iter().filter(|entry| entry.outcome.is_failure()) {
            self.reply.messages.push(format!("{}: {}", entry.channel, entry.reason));
        }
        let mut report = submitted.terminal_text.clone();
        if !entries.iter().any(|entry| matches!(entry.outcome, Outcome::Delivered | Outcome::Written)) {
            report.push_str(format!("hookhail: nothing was sent: {}", submitted.record.note).trim_end());
            report.push('\n');
            for entry in &entries {
                report.push_str(&format!(
                    "  {}: {}, {}\n",
                    entry.channel,
                    entry.outcome.word(),
                    entry.reason
                ));
            }
        }
        let _ = std::io::stderr().write_all(report.as_bytes());
    }

    /// The machine may be gone once the session is, so this is the last chance to deliver and to tell.
    fn report_at_exit(&mut self, mut tracker: Tracker) -> u8 {
        // What was held for a person at the desk is about to be let go.
        let is_pending = |delivery: &Delivery| {
            delivery.stage == Stage::Unsent
                && matches!(delivery.hold, None | Some(Hold::Grace | Hold::Working))
        };
        let key = self.event.session_key();
        tracker.wait(|name| name.session == key, is_pending, EXIT_PATIENCE);
        // Not stored: nobody may read this, so an attended session must still show these failures.
        let mut troubles = self.store.failures().take_unshown(&key, false, clock::now());
        let deliveries = self.store.jobs(|name| name.session == key).flat_map(|job| job.deliveries);
        for delivery in deliveries.filter(Delivery::is_under_way) {
            let prefix = format!("{}: ", delivery.target.channel);
            if !troubles.iter().any(|trouble| trouble.starts_with(&prefix)) {
                troubles.push(prefix + delivery.retry.as_ref().map_or(STILL_TRYING, |retry| &retry.cause));
            }
        }
        self.reply.messages.extend(troubles);
        if self.reply.messages.is_empty() {
            return 0;
        }
        let _ = writeln!(std::io::stderr(), "{}", self.reply.message_text());
        1
    }

    /// The decision from the phone. Anything else, from the terminal's own answer to an error, gives none.
    fn await_answer(&self, awaited: Awaited) -> Option<Decision> {
        let key = self.event.session_key();
        let started_at = clock::now();
        let mut last_size = 0;
        for poll in 1.. {
            std::thread::sleep(ANSWER_POLL);
            let size = self.store.session_path(&key).metadata().ok()?.len();
            let checks_courier = poll % POLLS_BETWEEN_CHECKS == 0;
            let lets_go = awaited.hides_dialog.as_ref().is_some_and(|context| {
                let desk = if checks_courier { focus::desk(&context.variables) } else { Desk::default() };
                self.must_show_dialog(desk, started_at)
            });
            if lets_go {
                return self.stop_waiting(awaited.wait);
            }
            if size == last_size && !checks_courier {
                continue;
            }
            last_size = size;
            // The job ends only after its answer has been stored, so it is looked for before the session is read.
            let job_is_gone =
                checks_courier && !self.store.job_names().any(|name| name.alert_id == awaited.alert_id);
            let session = self.store.session(&key)?;
            let wait = session.wait(awaited.wait)?;
            if let Some(decision) = &wait.offering.as_ref()?.decision {
                return Some(decision.clone());
            }
            if !wait.is_open() || session.ended.is_some() || job_is_gone {
                break;
            }
            if checks_courier {
                resume_all(&self.store, None);
            }
        }
        None
    }

    fn must_show_dialog(&self, desk: Desk, hidden_since: Timestamp) -> bool {
        let now = clock::now();
        let presence = read_presence(&self.store, self.event.runtime.pid, desk, now);
        presence.seen_at() > Some(hidden_since) || hidden_since.is_older_than(HIDE_DIALOG_FOR, now)
    }

    /// Under the session's lock, so that an answer is either taken here or refused to its writer.
    fn stop_waiting(&self, wait: WaitId) -> Option<Decision> {
        self.store.edit_session(&self.event.session_key(), |session| {
            let offering = session.wait_mut(wait)?.offering.as_mut()?;
            offering.waiter = None;
            offering.decision.clone()
        })?
    }
}

fn no_courier(error: &std::io::Error) -> String {
    format!("the courier cannot be started ({error}), so alerts wait in the outbox. Run `hookhail doctor`.")
}
