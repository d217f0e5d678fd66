//! `install`: registers the hooks, and asks about what needs approval.

use anyhow::Result;
use hookhail_config::Environment;

use crate::actions::registration::{Target, register};
use crate::actions::{self, approval};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Print the hooks as they would be, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let (config, store) = actions::load(env);
    register(&args.target, args.target.version(env)?, args.dry_run, &config, env)?;
    approval::seek(!args.dry_run, &config, &store, env)?;
    Ok(true)
}
