//! The state folder: mutes, the outbox and stored failures.

use hookhail_config::{Channels, Environment};

use super::findings::{Findings, Level};
use crate::alerts::overview::pending;
use crate::alerts::{context_of, resume_all, stalled_warning};
use crate::clock;
use crate::model::time::format_length;
use crate::model::{DestinationId, Outcome, Timestamp};
use crate::store::Store;

pub fn check(store: &Store, channels: &Channels, env: &Environment, now: Timestamp, findings: &mut Findings) {
    let folder = store.dir.display();
    let context = context_of(env);
    match store.check(&context.id) {
        Ok(()) => findings.ok(format!("{folder} can be written")),
        Err(error) => findings.problem(
            format!("{folder} cannot be written or locked ({})", error.kind()),
            "Make room or correct its permissions, or set XDG_STATE_HOME",
        ),
    }

    let project = channels.config.places.project.identity();
    for (_, until) in
        store.mute(now).active(now).filter(|(muted, _)| muted.is_none_or(|muted| muted == project))
    {
        let end = until.map(|until| format!(" until {}", clock::time_of_day(until, now, &clock::zone())));
        findings.note(
            format!("alerts are muted{}", end.unwrap_or_default()),
            "Run `hookhail unmute` to end that",
        );
    }

    let pending = pending(store);
    findings.ok(match pending.len() {
        0 => "the outbox is empty".into(),
        count => format!("deliveries in the outbox: {count}"),
    });
    for one in pending.iter().filter(|one| one.state == Outcome::Retrying) {
        let text = format!("alerts for {} are being retried: {}", one.channel, one.reason);
        findings.problem(text, "They go out once it works again. `hookhail log` shows each");
    }
    if let Some((cause, cure)) = stalled_warning(store, now) {
        findings.problem(cause, cure);
    }
    resume_all(store, None);

    for report in store.failures().failing(now) {
        let mut ready = channels.slots.iter().filter_map(|slot| slot.ready());
        let here = ready.find(|channel| context.failure_key(&DestinationId::of(channel)) == report.key);
        let cure = match here {
            Some(channel) => format!("Once it is mended, `hookhail test-send {}` clears this", channel.name),
            None => "It is from another project or session, or from earlier settings".into(),
        };
        let age = format_length(now.since(report.at));
        findings.add(Level::problem_if(here.is_some()), format!("{age} ago, {}", report.text), cure);
    }
}
