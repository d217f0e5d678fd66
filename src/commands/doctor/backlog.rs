//! The state folder: mutes, the outbox and stored failures.

use hookhail_config::{Channels, Environment};
use jiff::tz::TimeZone;

use super::findings::{Findings, Level};
use crate::clock::{self, MINUTE, Millis};
use crate::commands::status::pending;
use crate::courier::{Context, Target};
use crate::platform;
use crate::state::State;

pub fn check(state: &State, channels: &Channels, env: &Environment, now: Millis, findings: &mut Findings) {
    let folder = state.dir.display();
    match platform::create_private_dir(&state.dir).and_then(|()| tempfile::tempfile_in(&state.dir)) {
        Ok(_) => findings.ok(format!("{folder} can be written")),
        Err(error) => findings.problem(
            format!("{folder} cannot be written ({})", error.kind()),
            "Make room or correct its permissions, or set XDG_STATE_HOME",
        ),
    }

    let project = channels.config.places.project.identity();
    for (_, until) in state.mute().active(now).filter(|(muted, _)| muted.is_none_or(|muted| muted == project))
    {
        let end =
            until.map(|until| format!(" until {}", clock::time_of_day(until, now, &TimeZone::system())));
        findings.note(
            format!("alerts are muted{}", end.unwrap_or_default()),
            "Run `hookhail unmute` to end that",
        );
    }

    let pending = pending(state);
    findings.ok(match pending.len() {
        0 => "the outbox is empty".into(),
        count => format!("deliveries in the outbox: {count}"),
    });
    for one in pending.iter().filter(|one| one.state == "retrying") {
        let text = format!("alerts for {} are being retried: {}", one.channel, one.reason);
        findings.problem(text, "They go out once it works again. `hookhail log` shows each");
    }
    let has_courier = state.job_names().any(|name| state.is_locked(&name.context).unwrap_or(false));
    if !has_courier
        && pending.iter().any(|one| one.state == "queued" && clock::passed(one.since, MINUTE, now))
    {
        findings.problem("alerts wait, and no courier runs", "Claude Code's next event starts one");
    }

    let context = Context::of(env);
    for report in state.failures().failing(now) {
        let mut ready = channels.slots.iter().filter_map(|slot| slot.ready());
        let here = ready.find(|channel| context.failure_key(&Target::of(channel).id) == report.key);
        let cure = match here {
            Some(channel) => format!("Once it is mended, `hookhail test-send {}` clears this", channel.name),
            None => "It is from another project or session, or from earlier settings".into(),
        };
        let age = clock::length(now.saturating_sub(report.at));
        findings.add(Level::problem_if(here.is_some()), format!("{age} ago, {}", report.text), cure);
    }
}
