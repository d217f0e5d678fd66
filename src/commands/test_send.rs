//! `test-send`: a sample through the hook's own config, wording and channels, at once.

use anyhow::{Result, anyhow, bail};
use hookhail_config::{Environment, Matcher, On};

use crate::actions::trial::{self, Trial};
use crate::actions::{self, approval};
use crate::ui;

#[derive(clap::Args)]
pub struct Args {
    /// The channels to try [default: every channel]
    channels: Vec<String>,
    /// Send this alert and follow the routes: permission, done, or any other name that a route's `on` takes
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// The sample's text
    #[arg(long, value_name = "TEXT")]
    message: Option<String>,
    /// Show where it would go, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let (config, store) = actions::load(env);
    let event = args.event.as_deref().map(parse_event).transpose()?;
    if !args.json && !args.dry_run && ui::can_ask() {
        approval::ask_for_each(&config, &store, env)?;
    }
    let wanted = Trial {
        channels: args.channels,
        event,
        message: args.message,
        dry_run: args.dry_run,
        ..Trial::default()
    };
    let report = trial::run(&wanted, &config, &store, env)?;
    if args.json {
        ui::json(&report)?;
    } else {
        report.print();
    }
    Ok(report.ok)
}

fn parse_event(name: &str) -> Result<On> {
    let entries = On::parse(name).map_err(|(cause, cure)| anyhow!("--event {cause}. {cure}"))?;
    match &entries[..] {
        [On::Event { matcher: Matcher::Exact(words), .. }] if words.len() > 1 => {}
        [on @ (On::Word(_) | On::Event { .. })] => return Ok(on.clone()),
        _ => {}
    }
    bail!("--event takes one name, such as done or permission")
}
