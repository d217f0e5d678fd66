//! Writes a plan out: the terminal's and audit logs' shares now, the others as a job in the outbox.

use std::path::Path;
use std::time::Duration;

use hookhail_channels::{Alert, Reach};
use hookhail_config::{Environment, Masker};

use super::{Handover, Plan, Planned, Share, context_of, plain_text};
use crate::model::{
    Call, Context, DestinationId, Entry, Job, Outcome, Reason, Record, Role, SessionKey, Timestamp, WaitId,
};
use crate::store::Store;

/// Where an alert comes from.
pub struct Source<'a> {
    pub role: Role,
    pub wait: Option<WaitId>,
    /// For an audit log, which records its whole input.
    pub call: Option<&'a Call<'a>>,
    pub project_dir: &'a Path,
    pub masker: &'a Masker,
    pub env: &'a Environment,
}

#[derive(Default)]
pub struct Submitted {
    /// What went into the history.
    pub record: Record,
    pub handover: Handover,
    /// The destinations that now have the alert, or will.
    pub served: Vec<DestinationId>,
    /// The terminal's alert for the agent to write, or as plain text where there is no agent.
    pub terminal_sequence: String,
    pub terminal_text: String,
    /// Why the outbox could not be written.
    pub store_error: Option<std::io::Error>,
}

pub fn submit(plan: Plan, source: &Source, store: &Store, now: Timestamp) -> Submitted {
    let context = context_of(source.env);
    let mut submitted =
        Submitted { record: Record::of(&plan.alert, Vec::new(), now), ..Submitted::default() };
    if plan.has_no_channel() && source.role == Role::Attended {
        submitted.record.note = Reason::NoChannel.to_string();
    }
    let mut deliveries = Vec::new();
    for Share { channel, outcome } in plan.shares {
        let planned = match outcome {
            Ok(planned) => planned,
            Err(reason) => {
                submitted.record.channels.push(Entry::new(channel, Outcome::Skipped, reason));
                continue;
            }
        };
        submitted.served.push(planned.delivery.target.id.clone());
        let entry = match planned.reach() {
            Reach::Remote | Reach::Desktop => {
                deliveries.push(planned.delivery);
                Entry::new(channel, Outcome::Queued, "")
            }
            Reach::Terminal if source.role == Role::ByHand => {
                submitted.terminal_text = plain_text(&planned.delivery.alert);
                Entry::new(channel, Outcome::Written, "")
            }
            Reach::Terminal | Reach::Audit => match write_now(&planned, source, &context, store, now) {
                Ok(sequence) => {
                    submitted.terminal_sequence.push_str(&sequence);
                    Entry::new(channel, Outcome::Written, "")
                }
                Err(reason) => Entry::new(channel, Outcome::Rejected, reason),
            },
        };
        submitted.record.channels.push(entry);
    }
    // This comes before the job, so that no step of a courier's can precede its event in the history.
    store.record(&submitted.record);
    if deliveries.is_empty() {
        return submitted;
    }
    let job = Job {
        id: submitted.record.id.clone(),
        context,
        session_id: plan.alert.origin.session_id,
        wait: source.wait,
        project_dir: source.project_dir.into(),
        role: source.role,
        deliveries,
        fallback: plan.fallback,
    };
    // Where no courier can take its lock, a job in the outbox would stay there.
    match store.has_courier(&job.context.id).and_then(|_| store.write_job(&job.name(), &job)) {
        Ok(()) => submitted.handover = Handover::Stored(job.context),
        Err(error) => {
            submitted.store_error = Some(error);
            submitted.handover = Handover::Unstored(Box::new(without_waiting(job)));
        }
    }
    submitted
}

/// With no state, neither an answer nor the user's presence can be known, so nothing waits for them.
fn without_waiting(mut job: Job) -> Job {
    job.wait = None;
    for delivery in &mut job.deliveries {
        delivery.timing.grace = Duration::ZERO;
        for message in delivery.parts.iter_mut().chain([&mut delivery.alert]) {
            message.takes_reply = false;
            if let Some(offer) = &mut message.offer {
                offer.choices.clear();
            }
        }
    }
    job
}

/// Gives the escape sequence that the agent must write, if any, or the cause and cure of a failure.
fn write_now(
    planned: &Planned,
    source: &Source,
    context: &Context,
    store: &Store,
    now: Timestamp,
) -> Result<String, String> {
    let target = &planned.delivery.target;
    let mut alert: Alert = planned.delivery.alert.clone();
    if planned.reach() == Reach::Audit {
        alert.tool =
            source.call.map(|call| (call.tool.clone(), source.masker.mask_json(&call.input.whole())));
    }
    let writer = planned.channel.connection.writer().expect("terminal and audit channels write");
    let key = context.failure_key(&target.id);
    match writer.write(&alert) {
        Ok(receipt) => {
            let _ = store.edit_failures(|failures| failures.recover(&key));
            Ok(receipt.sequence.unwrap_or_default())
        }
        Err(failure) => {
            let reason = target.explain(&failure);
            let text = format!("{}: {reason}", target.channel);
            let session = SessionKey::of(&alert.origin.session_id);
            let _ = store.edit_failures(|failures| failures.report(&key, &text, &session, true, now));
            Err(reason)
        }
    }
}
