//! Step 4: the alert goes into the history and the outbox, and the session is stored.

use hookhail_channels::Kind;
use hookhail_config::fingerprint;

use super::Hook;
use super::apply::{Applied, OpenSession};
use super::route::Routed;
use crate::alerts::{
    self, Buttons, Handover, Plan, Situation, Source, Submitted, circumstances_of, context_of, new_alert_id,
    readers_of,
};
use crate::model::{
    AlertId, Context, EventKind, Offering, Reason, Recipient, Record, Role, Session, Token, WaitId, Waiting,
};
use crate::platform;

/// What came of the event.
pub(super) struct Outcome {
    pub role: Role,
    pub refusal: Option<String>,
    pub submitted: Submitted,
    /// A request that went out with buttons, whose answer the hook should wait for.
    pub awaited: Option<Awaited>,
    /// The user has just prompted, or this event is the best sign of them that the session gives.
    pub user_is_reading: bool,
}

pub(super) struct Awaited {
    pub wait: WaitId,
    pub alert_id: AlertId,
    /// If the dialog is hidden while the hook waits: the context in which to look for the user's return.
    pub hides_dialog: Option<Context>,
}

impl Hook<'_> {
    pub(super) fn submit(&self, applied: Applied, routed: Result<Routed, Reason>) -> Outcome {
        let Applied { refusal, session, news } = applied;
        let role = self.role(session.as_ref().map(|open| &open.value));
        let Some(OpenSession { value: mut session, lock, is_new, .. }) = session else {
            let submitted = self.note_not_sent(&Session::default(), Reason::NotAnAlert);
            return Outcome { role, refusal, submitted, awaited: None, user_is_reading: false };
        };
        let wait = news.as_ref().ok().and_then(|news| news.wait);
        let mut awaited = None;
        let mut submitted = match routed {
            Err(reason) => self.note_not_sent(&session, reason),
            Ok(Routed { plan, buttons }) => {
                session.turn.has_reported_subagent |= plan.alert.kind == Kind::Subagent;
                let source = Source {
                    role,
                    wait,
                    call: self.event.call.as_ref(),
                    project_dir: &session.project_dir,
                    masker: &self.channels().masker,
                    env: self.env,
                };
                let recipients = recipients_of(&plan);
                let mut submitted = alerts::submit(plan, &source, self.store, self.now);
                if let Some(wait) = wait {
                    let is_awaited = note_alert(&mut session, wait, &submitted, buttons, recipients);
                    let hides_dialog = self.event.powers.waiting == Waiting::HidesDialog;
                    awaited = is_awaited.then(|| Awaited {
                        wait,
                        alert_id: submitted.record.id.clone(),
                        hides_dialog: hides_dialog.then(|| context_of(self.env)),
                    });
                }
                // Sweeping is a courier's work, and a user of the terminal alone would never have one.
                if is_new
                    && matches!(submitted.handover, Handover::Nothing)
                    && self.store.is_sweep_due(self.now)
                {
                    submitted.handover = Handover::Stored(context_of(self.env));
                }
                submitted
            }
        };
        if role == Role::Attended
            && matches!(
                self.event.kind,
                EventKind::SessionStarted | EventKind::Prompt(_) | EventKind::TurnEnded(_)
            )
        {
            let situation = Situation { agent: Some(self.agent.name()), role, ..Situation::default() };
            session.readers = readers_of(self.channels(), circumstances_of(&situation));
        }
        // The job is written before the session, so a kill between the two repeats an alert at worst.
        if let Err(error) = lock.and_then(|lock| self.store.save_session(lock, &mut session)) {
            submitted.store_error.get_or_insert(error);
        }
        let is_typed = matches!(self.event.kind, EventKind::Prompt(_)) && session.attended_at == self.now;
        if is_typed && role == Role::Attended {
            let _ = self.store.end_away();
        }
        let user_is_reading = match self.event.kind {
            EventKind::TurnEnded(_) => !session.hears_prompts,
            _ => is_typed,
        };
        Outcome { role, refusal, submitted, awaited, user_is_reading }
    }

    /// The history has a line for each event that could have alerted, and none for the many others.
    fn note_not_sent(&self, session: &Session, reason: Reason) -> Submitted {
        let record = Record {
            id: new_alert_id(self.now),
            at: self.now,
            event: self.event.name.into(),
            title: session.origin.place(),
            session: session.origin.session.clone(),
            session_id: session.origin.session_id.clone(),
            note: reason.to_string(),
            channels: Vec::new(),
        };
        if reason != Reason::NotAnAlert {
            self.store.record(&record);
        }
        Submitted { record, ..Submitted::default() }
    }
}

/// Who is sent which buttons, so that a press can be judged by whichever channel's listener hears it.
fn recipients_of(plan: &Plan) -> Vec<Recipient> {
    let mut recipients = Vec::new();
    for planned in plan.planned() {
        let Some(listener) = planned.channel.connection.listener() else { continue };
        let offers = planned.delivery.messages().filter_map(|message| message.offer.as_ref());
        let tokens = offers.flat_map(|offer| &offer.choices).filter_map(|choice| Token::parse(&choice.token));
        recipients.push(Recipient {
            channel: planned.channel.name.clone(),
            stream: fingerprint(&listener.stream_name()),
            person: listener.answerer(),
            choices: tokens.map(|token| token.choice).collect(),
        });
    }
    recipients
}

/// Tells the wait which destinations have its alert, and which buttons went with it. Says whether the hook
/// must wait for their answer.
fn note_alert(
    session: &mut Session,
    id: WaitId,
    submitted: &Submitted,
    buttons: Option<Buttons>,
    recipients: Vec<Recipient>,
) -> bool {
    let Some(wait) = session.wait_mut(id) else { return false };
    for destination in &submitted.served {
        if !wait.alerted.contains(destination) {
            wait.alerted.push(destination.clone());
        }
    }
    // With no outbox, the alert goes without its buttons.
    let Some(buttons) = buttons.filter(|_| submitted.store_error.is_none()) else { return false };
    let waiter = if wait.is_dialog() { platform::find_process(std::process::id()) } else { None };
    let alert_id = submitted.record.id.clone();
    wait.offering = Some(Box::new(Offering { alert_id, waiter, recipients, ..buttons.offering }));
    waiter.is_some()
}
