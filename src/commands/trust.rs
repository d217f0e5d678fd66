//! `trust`: approves the destinations that a project's files or the environment name.

use anyhow::{Context, Result};
use hookhail_config::{Config, Defined, Environment};

use crate::state::State;
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// Take the approval of the destinations found here back
    #[arg(long)]
    revoke: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let (config, state) = super::load(env);
    let channels = config.channels(env, &state.approvals());
    channels.problems.iter().for_each(|problem| ui::error(&problem.to_string()));
    let approved: Vec<_> =
        channels.slots.iter().filter(|slot| slot.approved).filter_map(|slot| slot.ready()).collect();
    let all: Vec<_> =
        approved.iter().copied().chain(channels.unapproved.iter().filter(|_| !args.revoke)).collect();
    if all.is_empty() {
        ui::say(if args.revoke { "Nothing is approved here." } else { "Nothing here needs approval." });
        return Ok(true);
    }
    if args.revoke {
        state
            .edit_approvals(|approvals| all.iter().for_each(|channel| approvals.revoke(&channel.id())))
            .with_context(|| cannot_store(&state))?;
    } else {
        approve(&all, &state)?;
    }
    ui::say(if args.revoke { "No longer approved:" } else { "Approved:" });
    show(&all);
    Ok(true)
}

/// On a terminal, shows what waits for approval and asks. Says whether it was approved.
pub fn offer(config: &Config, state: &State, env: &Environment) -> Result<bool> {
    let channels = config.channels(env, &state.approvals());
    let waiting: Vec<_> = channels.unapproved.iter().collect();
    if waiting.is_empty() || !ui::can_ask() {
        return Ok(false);
    }
    ui::say("These destinations are named here. They may be the application's own:");
    show(&waiting);
    let agreed = ui::confirm("Send your Claude Code alerts there?", false)?;
    if agreed {
        approve(&waiting, state)?;
    }
    Ok(agreed)
}

pub fn approve(channels: &[&Defined], state: &State) -> Result<()> {
    let ids: Vec<_> = channels.iter().map(|channel| channel.id()).collect();
    state
        .edit_approvals(|approvals| ids.iter().for_each(|id| approvals.approve(id.clone())))
        .with_context(|| cannot_store(state))?;
    // If the approval is ever lost, that must be told afresh.
    Ok(state.edit_failures(|failures| ids.iter().for_each(|id| failures.unsay(id)))?)
}

fn cannot_store(state: &State) -> String {
    format!("cannot store approvals in {}", state.dir.display())
}

fn show(channels: &[&Defined]) {
    let row = |channel: &&Defined| {
        let address = channel.address();
        vec![
            format!("  {}", ui::strong(&channel.name)),
            channel.destination.kind.clone(),
            address,
            ui::faint(&format!("from {}", channel.source())),
        ]
    };
    ui::table(&channels.iter().map(row).collect::<Vec<_>>());
}
