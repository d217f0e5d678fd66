//! `install` and `uninstall`.

use anyhow::{Result, bail};
use hookhail_config::Environment;

#[derive(clap::Args)]
pub struct Args {}

pub fn install(_args: Args, _env: &Environment) -> Result<bool> {
    bail!("not built yet")
}

pub fn uninstall(_args: Args, _env: &Environment) -> Result<bool> {
    bail!("not built yet")
}
