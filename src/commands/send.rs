//! `send`: an alert from a script, through the outbox like any other.

use anyhow::{Result, bail};
use hookhail_channels::{Alert, Kind, Reach, Urgency};
use hookhail_config::{Channels, Environment, Slot};

use crate::alerts::{Notice, Planner, approval_hint, new_id};
use crate::claude::{self, Mode};
use crate::courier::{Context, Handover, Job};
use crate::state::{Entry, Outcome, Record};
use crate::{clock, hook, ui};

#[derive(clap::Args)]
pub struct Args {
    /// What to say
    text: String,
    /// Only to this channel; may be given again [default: every channel]
    #[arg(long, value_name = "CHANNEL", value_delimiter = ',')]
    to: Vec<String>,
    /// Send at high urgency
    #[arg(long)]
    urgent: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let ((config, state), now) = (super::load(env), clock::now());
    let channels = config.channels(env, &state.approvals());
    channels.problems.iter().for_each(|problem| ui::error(&problem.to_string()));
    channels.pending().for_each(|item| ui::error(&approval_hint(item, &channels)));
    let urgency = if args.urgent { Urgency::High } else { Urgency::Normal };
    let notice =
        Notice { body: args.text, urgency, ..Notice::of(Kind::Message) }.cleaned(&channels.masker, 2000);
    // The user wrote this text for the alert, so `content = "none"` leaves it in.
    let alert = notice.alert(&hook::origin(&channels, None, "", ""), !config.hides_content());
    let alert = Alert { id: new_id(now), event: "send".into(), raised_at: now, ..alert };
    let planner = Planner { channels: &channels, notice: &notice, alert: &alert, mode: Mode::ByHand };

    let (mut entries, mut deliveries) = (Vec::new(), Vec::new());
    for slot in chosen(&channels, &args.to, env)? {
        let name = &slot.name;
        let planned = match channels.pick(slot) {
            Ok(pick) => planner.plan(pick),
            Err(skip) => {
                entries.push(Entry::new(name, Outcome::Rejected, skip.to_string()));
                continue;
            }
        };
        let (channel, alert) = (planned.channel, planned.delivery.alert.clone());
        entries.push(match planned.reach() {
            Reach::Terminal => {
                eprint!("{}", hook::plain_text(&alert));
                Entry::new(name, Outcome::Written, "")
            }
            Reach::Audit => match channel.connection.writer().expect("an audit channel writes").write(&alert)
            {
                Ok(_) => Entry::new(name, Outcome::Written, ""),
                Err(failure) => Entry::new(name, Outcome::Rejected, failure.to_string()),
            },
            Reach::Remote | Reach::Desktop => {
                deliveries.push(planned.delivery);
                Entry::new(name, Outcome::Queued, "")
            }
        });
    }
    let record = Record::of(&alert, entries, now);
    state.record(&record);
    if !deliveries.is_empty() {
        let project_dir = config.places.project.identity().into();
        let job = Job {
            id: alert.id.clone(),
            context: Context::of(env),
            project_dir,
            deliveries,
            ..Job::default()
        };
        let handover = match state.write_job(&job.name(), &job) {
            Ok(()) => Handover::Stored(job.context),
            Err(error) => {
                ui::error(&state.explain(&error));
                Handover::Unstored(Box::new(job))
            }
        };
        handover.start(&state)?;
        ui::with_progress("Sending", || {
            hook::until_delivered(
                &state,
                &handover,
                |name| name.alert_id == alert.id,
                hook::BY_HAND_PATIENCE,
            );
        });
    }
    let outcomes = hook::outcomes_of(&state, &record);
    for entry in
        outcomes.iter().filter(|entry| !entry.reason.is_empty() && entry.outcome != Outcome::Delivered)
    {
        ui::error(&format!("{}: {}, {}", entry.channel, entry.outcome.word(), entry.reason));
    }
    Ok(!outcomes.iter().any(|entry| entry.outcome.is_failure()))
}

/// The channels named, or else all that could take an alert here, usable or not.
pub(super) fn chosen<'a>(
    channels: &'a Channels,
    named: &[String],
    env: &Environment,
) -> Result<Vec<&'a Slot>> {
    let mut wanted = Vec::new();
    for name in named {
        match channels.slot(name.trim()) {
            Some(slot) => wanted.push(slot),
            None => bail!("there is no channel `{name}`. {}", channels.suggest(name)),
        }
    }
    if named.is_empty() {
        wanted.extend(channels.slots.iter().filter(|slot| !slot.is_stand_in() && !slot.is_unwanted()));
    }
    let terminal = channels.slot("terminal").filter(|slot| slot.ready().is_some());
    let mut unique: Vec<&Slot> = Vec::new();
    for slot in wanted {
        let lacks_desktop = slot.reach() == Some(Reach::Desktop) && !claude::has_desktop(env);
        let Some(slot) = (if lacks_desktop { terminal } else { Some(slot) }) else { continue };
        let is_same = |earlier: &&Slot| match (earlier.ready(), slot.ready()) {
            (Some(one), Some(other)) => one.destination == other.destination,
            _ => earlier.name == slot.name,
        };
        if !unique.iter().any(is_same) {
            unique.push(slot);
        }
    }
    if unique.is_empty() {
        bail!("no channel is turned on. Run `hookhail setup`");
    }
    Ok(unique)
}
