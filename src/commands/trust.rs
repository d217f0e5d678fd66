//! `trust`: approves the destinations that a project or the environment names, and what a project's config
//! changes about the user's own channels.

use std::time::Duration;

use anyhow::{Result, bail};
use hookhail_channels::text::one_line;
use hookhail_config::{Channels, Config, Consent, Defined, Environment, TrustItem};

use crate::actions::{self, approval};
use crate::model::{DestinationId, Stage};
use crate::store::Store;
use crate::{alerts, clock, ui};

/// How long `--revoke` waits for the couriers to drop what they hold for a revoked destination.
const CANCEL_PATIENCE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// Only these channels, with no question, even after an earlier No [default: ask for each]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Take the approvals back, and cancel the alerts that wait for those destinations
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let (config, store) = actions::load(env);
    let channels = config.channels(env, &store.approvals());
    for problem in &channels.problems {
        ui::error(&problem.to_string());
    }
    for name in &args.names {
        if !channels.trust_items.iter().any(|item| item.name.eq_ignore_ascii_case(name.trim())) {
            bail!(
                "nothing called `{}` needs approval here. `hookhail doctor` lists what does",
                one_line(name)
            );
        }
    }
    let is_chosen = |item: &TrustItem| {
        args.names.is_empty() || args.names.iter().any(|name| item.name.eq_ignore_ascii_case(name.trim()))
    };
    if args.revoke {
        let approved = channels.trust_items.iter().filter(|item| item.consent == Consent::Approved);
        revoke(&approved.filter(|item| is_chosen(item)).collect::<Vec<_>>(), &channels, &store)?;
        return Ok(true);
    }
    if !args.names.is_empty() {
        approve_all(&config, &store, env, |item| is_chosen(item) && item.consent != Consent::Approved)?;
    } else if ui::can_ask() {
        approval::ask_for_each(&config, &store, env)?;
    } else {
        approve_all(&config, &store, env, |item| {
            item.consent == Consent::Pending && !item.destination().is_some_and(Defined::exports_environment)
        })?;
    }
    report(&config.channels(env, &store.approvals()), is_chosen);
    Ok(true)
}

/// One at a time, as approving a destination can change what else needs approval.
fn approve_all(
    config: &Config,
    store: &Store,
    env: &Environment,
    wanted: impl Fn(&TrustItem) -> bool,
) -> Result<()> {
    loop {
        let channels = config.channels(env, &store.approvals());
        let Some(item) = channels.trust_items.iter().find(|item| wanted(item)) else { return Ok(()) };
        approval::approve(&[item], store)?;
    }
}

fn report(channels: &Channels, is_chosen: impl Fn(&TrustItem) -> bool) {
    if channels.trust_items.is_empty() {
        ui::say("Nothing here needs approval.");
    }
    let headings = [
        (Consent::Approved, "Approved:"),
        (Consent::Declined, "You said No to these. `hookhail trust NAME` approves one:"),
        (Consent::Pending, "Passed over, as nobody is here to ask. `hookhail trust NAME` approves one:"),
    ];
    for (consent, heading) in headings {
        let items = channels.trust_items.iter().filter(|item| item.consent == consent && is_chosen(item));
        let items: Vec<_> = items.collect();
        if !items.is_empty() {
            ui::say(heading);
            approval::show(&items, channels);
        }
    }
}

fn revoke(items: &[&TrustItem], channels: &Channels, store: &Store) -> Result<()> {
    if items.is_empty() {
        ui::say("Nothing is approved here.");
        return Ok(());
    }
    let now = clock::now();
    approval::save(store, |approvals| {
        for item in items {
            approvals.revoke(item, now.as_millis());
        }
    })?;
    // Only a courier may change a job, so each is woken to cancel its own.
    alerts::resume_all(store, None);
    let ids: Vec<_> = items.iter().filter_map(|item| item.destination()).map(DestinationId::of).collect();
    clock::wait_until(CANCEL_PATIENCE, || {
        let mut deliveries = store.jobs(|_| true).flat_map(|job| job.deliveries);
        !deliveries.any(|delivery| delivery.stage == Stage::Unsent && ids.contains(&delivery.target.id))
    });
    ui::say("No longer approved:");
    approval::show(items, channels);
    Ok(())
}
