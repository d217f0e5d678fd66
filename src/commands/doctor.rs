//! `doctor`.

use anyhow::{Result, bail};
use hookhail_config::Environment;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _env: &Environment) -> Result<bool> {
    bail!("not built yet")
}
