//! The state folder: mutes, the outbox and stored failures.

use hookhail_config::{Channels, Environment};
use jiff::tz::TimeZone;

use super::findings::{Findings, Level};
use crate::actions::overview::pending;
use crate::alerts::context_of;
use crate::model::time::{MINUTE, format_length};
use crate::model::{DestinationId, Outcome, Timestamp};
use crate::store::Store;
use crate::{clock, platform};

pub fn check(store: &Store, channels: &Channels, env: &Environment, now: Timestamp, findings: &mut Findings) {
    let folder = store.dir.display();
    match platform::create_private_dir(&store.dir).and_then(|()| tempfile::tempfile_in(&store.dir)) {
        Ok(_) => findings.ok(format!("{folder} can be written")),
        Err(error) => findings.problem(
            format!("{folder} cannot be written ({})", error.kind()),
            "Make room or correct its permissions, or set XDG_STATE_HOME",
        ),
    }

    let project = channels.config.places.project.identity();
    for (_, until) in store.mute().active(now).filter(|(muted, _)| muted.is_none_or(|muted| muted == project))
    {
        let end =
            until.map(|until| format!(" until {}", clock::time_of_day(until, now, &TimeZone::system())));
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
    let has_courier = store.job_names().any(|name| store.has_courier(&name.context).unwrap_or(false));
    if !has_courier
        && pending.iter().any(|one| one.state == Outcome::Queued && one.since.is_older_than(MINUTE, now))
    {
        findings.problem("alerts wait, and no courier runs", "Claude Code's next event starts one");
    }

    let context = context_of(env);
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
