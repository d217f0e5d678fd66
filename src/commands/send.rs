//! `send`: an alert from a script, through the outbox like any other.

use anyhow::{Result, bail};
use hookhail_channels::{Alert, Kind, Reach, Urgency};
use hookhail_config::{Channels, Environment, Pick, State as Slot};

use crate::alerts::{Notice, Planner, new_id};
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
    channels.unapproved.iter().for_each(|channel| ui::error(&hook::approval_hint(channel)));
    let urgency = if args.urgent { Urgency::High } else { Urgency::Normal };
    let notice =
        Notice { body: args.text, urgency, ..Notice::of(Kind::Message) }.cleaned(&channels.masker, 2000);
    // The user wrote this text for the alert, so `content = "none"` leaves it in.
    let alert = notice.alert(&hook::origin(&channels, None, "", ""), !config.hides_content());
    let alert = Alert { id: new_id(now), event: "send".into(), raised_at: now, ..alert };
    let planner = Planner { channels: &channels, notice: &notice, alert: &alert, mode: Mode::ByHand };

    let (mut entries, mut deliveries) = (Vec::new(), Vec::new());
    for name in chosen(&channels, &args.to, env)? {
        let Some(channel) = channels.slot(&name).and_then(|slot| slot.ready()) else {
            entries.push(Entry::new(&name, Outcome::Rejected, unusable(&channels, &name)));
            continue;
        };
        let planned = planner.plan(Pick { channel, route: None });
        entries.push(match planned.reach() {
            Reach::Terminal => {
                eprint!("{}", hook::plain_text(&alert));
                Entry::new(&name, Outcome::Written, "")
            }
            Reach::Audit => match channel.connection.writer().expect("an audit channel writes").write(&alert)
            {
                Ok(_) => Entry::new(&name, Outcome::Written, ""),
                Err(failure) => Entry::new(&name, Outcome::Rejected, failure.to_string()),
            },
            Reach::Remote | Reach::Desktop => {
                deliveries.push(planned.delivery);
                Entry::new(&name, Outcome::Queued, "")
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
pub(super) fn chosen(channels: &Channels, named: &[String], env: &Environment) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for name in named {
        match channels.slot(name.trim()) {
            Some(slot) => names.push(slot.name.clone()),
            None => bail!("there is no channel `{name}`. {}", channels.suggest(name)),
        }
    }
    if named.is_empty() {
        let wanted = channels
            .slots
            .iter()
            .filter(|slot| slot.name != "terminal" && !matches!(slot.state, Slot::Disabled(_)));
        names.extend(wanted.map(|slot| slot.name.clone()));
    }
    let lacks_desktop = |name: &String| {
        channels.slot(name).and_then(|slot| slot.reach()) == Some(Reach::Desktop) && !claude::has_desktop(env)
    };
    let has_terminal = channels.slot("terminal").is_some_and(|slot| slot.ready().is_some());
    let mut unique: Vec<String> = Vec::new();
    for name in names.into_iter().filter_map(|name| {
        if lacks_desktop(&name) { has_terminal.then(|| "terminal".into()) } else { Some(name) }
    }) {
        let destination = |name: &str| {
            channels.slot(name).and_then(|slot| slot.ready()).map(|channel| &channel.destination)
        };
        if !unique.iter().any(|earlier| {
            *earlier == name || destination(earlier).is_some_and(|one| Some(one) == destination(&name))
        }) {
            unique.push(name);
        }
    }
    if unique.is_empty() {
        bail!("no channel is turned on. Run `hookhail setup`");
    }
    Ok(unique)
}

pub(super) fn unusable(channels: &Channels, name: &str) -> String {
    channels.slot(name).and_then(|slot| slot.unusable()).map(|skip| skip.to_string()).unwrap_or_default()
}
