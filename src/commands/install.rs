//! `install`: registers the hooks, and asks about what needs approval.

use anyhow::Result;
use hookhail_config::Environment;

use crate::actions::other_agents::{self, Choice};
use crate::actions::registration::{Target, register};
use crate::actions::{self, approval};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    target: Target,
    /// Print the hooks as they would be, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let (config, store) = actions::load(env);
    let agent = args.choice.agent();
    args.target.check_is_for(agent)?;
    if agent.registration().is_some() {
        other_agents::install(agent, args.dry_run, env)?;
    } else {
        register(&args.target, args.target.version(env)?, args.dry_run, &config, env)?;
    }
    approval::seek(!args.dry_run, &config, &store, env)?;
    Ok(true)
}
