//! `completions`, `man` and `schema`.

use anyhow::{Result, bail};
use hookhail_config::Environment;

#[derive(clap::Args)]
pub struct Args {}

pub fn completions(_args: Args, _env: &Environment) -> Result<bool> {
    bail!("not built yet")
}

pub fn man() -> Result<bool> {
    bail!("not built yet")
}

pub fn schema() -> Result<bool> {
    bail!("not built yet")
}
