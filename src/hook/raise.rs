//! Gives each channel its share of an alert: the terminal and audit logs now, the rest through the outbox.

use std::path::Path;

use hookhail_channels::text::{Limit, cut, join, one_line};
use hookhail_channels::{Alert, Kind, Origin, Reach};
use hookhail_config::{Channels, Circumstances, Occurrence, Sessions};

use super::handle::{Handled, Heard};
use super::messages;
use super::waiting::Asked;
use crate::alerts::{Notice, Planned, Planner, Question, new_id};
use crate::claude::{self, Agent, Mode, Signal};
use crate::courier::{Context, Delivery, Handover, Job, Target};
use crate::platform::{self, Process};
use crate::session::{Details, Offering, Raise, Session, Standing};
use crate::state::{Entry, Outcome, Record, session_key};

pub fn origin(channels: &Channels, dir: Option<&Path>, session: &str, session_id: &str) -> Origin {
    let project = &channels.config.places.project;
    let clean = |text: &str| cut(&one_line(&channels.masker.mask(text)), Limit::Chars(60));
    Origin {
        project: clean(&project.name()),
        branch: clean(&project.branch(dir).unwrap_or_default()),
        host: platform::host_name(),
        session: clean(session),
        session_id: session_id.into(),
    }
}

/// The terminal channel's alert where no Claude Code is there to write a sequence.
pub fn plain_text(alert: &Alert) -> String {
    join([alert.title.as_str(), &alert.text(), &alert.footer()], "\n") + "\n"
}

pub(super) struct Raiser<'a, 'h> {
    heard: &'a Heard<'h>,
    session: &'a mut Session,
    wait: Option<u64>,
    is_new_wait: bool,
    notice: Notice,
    alert: Alert,
}

impl<'a, 'h> Raiser<'a, 'h> {
    pub fn new(heard: &'a Heard<'h>, session: &'a mut Session, raise: &Raise) -> Self {
        let wait = if let Raise::Opened(id) | Raise::Joined(id) = raise { Some(*id) } else { None };
        let (mut notice, raised_at) = match wait.map(|id| session.standing(id)) {
            Some(Standing::Open(wait)) => (wait.notice.clone(), wait.opened_at),
            _ => (heard.notice(), heard.now),
        };
        if heard.signal == Signal::Idle && notice.kind == Kind::Done {
            (notice.kind, notice.what) = (Kind::Waiting, Kind::Waiting.words().into());
        }
        let alert = notice.alert(&session.origin, !heard.config.hides_content());
        let alert = Alert { id: new_id(heard.now), event: heard.event.name.into(), raised_at, ..alert };
        Self { heard, session, wait, is_new_wait: matches!(raise, Raise::Opened(_)), notice, alert }
    }

    pub fn raise(mut self, occurrence: &Occurrence, handled: &mut Handled) {
        let Heard { env, mode, now, .. } = *self.heard;
        let occurrence = &self.notice.named(occurrence.clone());
        let channels = (self.heard.channels)();
        let context = Context::of(env);
        let desktop = channels
            .slot("desktop")
            .and_then(|slot| slot.ready())
            .filter(|_| claude::has_desktop(env))
            .map(Target::of);
        let is_failing = |desktop: &Target| {
            let key = context.failure_key(&desktop.id);
            handled.state.failures().failing(now).any(|report| report.key == key)
        };
        let circumstances = Circumstances {
            sessions: if mode == Mode::Unattended { Sessions::Unattended } else { Sessions::Interactive },
            turn_millis: self.notice.turn_millis,
            has_desktop: claude::has_desktop(env),
            desktop_failing: desktop.as_ref().is_some_and(is_failing),
        };
        let (notice, alert) = (self.notice.clone(), self.alert.clone());
        let mut plans =
            Planner { channels, notice: &notice, alert: &alert, mode }.route(occurrence, circumstances);
        for (_, plan) in &mut plans {
            if let Some(reason) = plan.as_ref().ok().and_then(|planned| self.repeats(planned)) {
                *plan = Err(reason.into());
            }
        }
        self.session.subagent_told |= self.notice.kind == Kind::Subagent;
        handled.question = self.ask(plans.iter_mut().filter_map(|(_, plan)| plan.as_mut().ok()));

        let (mut entries, mut deliveries) = (Vec::new(), Vec::new());
        for (channel, plan) in plans {
            let (outcome, reason) = plan.map_or_else(
                |reason| (Outcome::Skipped, reason),
                |planned| self.serve(planned, &context, &mut deliveries, handled),
            );
            entries.push(Entry::new(channel, outcome, reason));
        }
        let record = Record::of(&self.alert, entries, now);
        // Before the job, so that no step of a courier's can come before its event in the history.
        handled.state.record(&record);
        handled.record = Some(record);
        if !deliveries.is_empty() {
            let job = Job {
                id: self.alert.id.clone(),
                context,
                session_id: self.heard.event.session_id.clone(),
                wait: self.wait,
                project_dir: self.session.project_dir.clone(),
                mode,
                deliveries,
                fallback: desktop,
            };
            self.queue(job, handled);
        }
    }

    /// Why this destination has heard enough already, if it has.
    fn repeats(&self, planned: &Planned) -> Option<&'static str> {
        let has_heard = |id| matches!(self.session.standing(id), Standing::Open(wait) if wait.alerted.contains(&planned.delivery.target.id));
        let is_unrouted_remote = planned.reach() == Reach::Remote && !planned.has_route;
        if self.wait.is_some_and(has_heard) && (planned.reach() != Reach::Audit || !planned.has_route) {
            Some("it has an alert for this same wait")
        } else if self.notice.kind == Kind::Subagent && is_unrouted_remote && self.session.subagent_told {
            Some("a finished subagent has gone there in this turn")
        } else {
            None
        }
    }

    /// Puts buttons on the deliveries that take answers. A hook that waits would hide a subagent's
    /// dialog, so only the main agent's requests get them.
    fn ask<'p, 'c: 'p>(&mut self, plans: impl Iterator<Item = &'p mut Planned<'c>>) -> Option<Asked> {
        let Heard { event, mode, config, signal, .. } = self.heard;
        let can_wait = *mode == Mode::Interactive
            && self.is_new_wait
            && matches!(signal, Signal::Dialog { agent: Agent::Main, .. });
        let answering = plans.filter(|planned| {
            let sees_request = config.hides_content() || !planned.hides_content;
            can_wait && sees_request && planned.channel.connection.listener().is_some()
        });
        let answering: Vec<_> = answering.collect();
        let tool = event.tool().filter(|_| !answering.is_empty())?;
        let question =
            Question::of(&tool, &self.notice, &(self.heard.channels)().masker, !config.hides_content())?;
        let nonce = format!("{:016x}{:08x}", getrandom::u64().ok()?, getrandom::u32().ok()?);
        let offer = question.offer(&session_key(&event.session_id), &nonce);
        let (labels, decisions) = question.answers.into_iter().unzip();
        let waiter = Process::find(std::process::id())?;
        let wait = self.session.wait_mut(self.wait?)?;
        wait.offering =
            Some(Offering { nonce, alert_id: self.alert.id.clone(), labels, waiter, chosen: None });
        answering.into_iter().for_each(|planned| planned.delivery.alert.offer = Some(offer.clone()));
        Some(Asked { wait: wait.id, alert_id: self.alert.id.clone(), decisions })
    }

    fn serve(
        &mut self,
        planned: Planned,
        context: &Context,
        deliveries: &mut Vec<Delivery>,
        handled: &mut Handled,
    ) -> (Outcome, String) {
        let target_id = planned.delivery.target.id.clone();
        let outcome = match planned.reach() {
            Reach::Terminal => match self.silences_terminal(handled) {
                Some(reason) => return (Outcome::Skipped, reason.into()),
                None if self.heard.mode == Mode::ByHand => {
                    handled.terminal_text = plain_text(&planned.delivery.alert);
                    (Outcome::Written, String::new())
                }
                None => self.write(&planned, planned.delivery.alert.clone(), context, handled),
            },
            Reach::Audit => {
                let masker = &(self.heard.channels)().masker;
                let tool = self
                    .heard
                    .event
                    .tool()
                    .map(|tool| (tool.name, tool.input.to_value(&|text| masker.mask(&text))));
                self.write(&planned, Alert { tool, ..planned.delivery.alert.clone() }, context, handled)
            }
            Reach::Remote | Reach::Desktop => {
                deliveries.push(planned.delivery);
                (Outcome::Queued, String::new())
            }
        };
        if let Some(wait) = self
            .wait
            .and_then(|id| self.session.wait_mut(id))
            .filter(|wait| !wait.alerted.contains(&target_id))
        {
            wait.alerted.push(target_id);
        }
        outcome
    }

    /// The terminal cannot hold an alert. Where it must pass, the wait's next event gives it another turn.
    fn silences_terminal(&self, handled: &Handled) -> Option<&'static str> {
        let Heard { event, mode, now, .. } = self.heard;
        if *mode == Mode::Unattended || (*mode == Mode::Interactive && !event.writes_sequences()) {
            Some("Claude Code writes nothing to a terminal from here")
        } else if handled.question.is_some() {
            Some("the hook waits for an answer, so the Notification will ring")
        } else if self.session.open_waits().any(|wait| Some(wait.id) == self.wait && wait.goes_on) {
            Some("Claude goes on, with a subagent or a queued prompt")
        } else {
            handled.state.mute().covers(&self.session.project_dir, *now).then_some("muted")
        }
    }

    fn write(
        &self,
        planned: &Planned,
        alert: Alert,
        context: &Context,
        handled: &mut Handled,
    ) -> (Outcome, String) {
        let (connection, target) = (&planned.channel.connection, &planned.delivery.target);
        let key = context.failure_key(&target.id);
        match connection.writer().expect("terminal and audit channels write").write(&alert) {
            Ok(receipt) => {
                handled.output.terminal_sequence.extend(receipt.sequence);
                let _ = handled.state.edit_failures(|failures| failures.recover(&key));
                (Outcome::Written, String::new())
            }
            Err(failure) => {
                let (reason, session) = (target.explain(&failure), session_key(&self.heard.event.session_id));
                let text = format!("{}: {reason}", target.channel);
                let _ = handled.state.edit_failures(|failures| {
                    failures.report(&key, text.clone(), &session, true, self.heard.now)
                });
                (Outcome::Rejected, reason)
            }
        }
    }

    /// The job is written before the session, so a kill between the two repeats an alert at worst.
    fn queue(&self, mut job: Job, handled: &mut Handled) {
        handled.handover = match handled.state.write_job(&job.name(), &job) {
            Ok(()) => Handover::Stored(job.context),
            Err(error) => {
                messages::add_state_fault(self.heard, handled, &error);
                // Neither an answer nor the user's presence can be recorded, so nothing waits for them.
                handled.question = None;
                job.wait = None;
                job.deliveries
                    .iter_mut()
                    .for_each(|delivery| (delivery.timing.grace, delivery.alert.offer) = (0, None));
                Handover::Unstored(Box::new(job))
            }
        };
    }
}
