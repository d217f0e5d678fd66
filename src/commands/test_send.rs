//! `test-send`: a sample through the hook's own config, wording and channels, at once.

use anyhow::{Result, anyhow, bail};
use hookhail_config::{Environment, Matcher, On};

use crate::actions::trial::{self, Trial};
use crate::actions::{self, approval, caveats};
use crate::ui;

#[derive(clap::Args)]
#[command(after_help = "\
The sample goes out at once. A real alert to a phone or a chat may wait while you are at the desk.

Examples:
  hookhail test-send                           Try every channel
  hookhail test-send phone                     Try one channel
  hookhail test-send --event done --dry-run    Where would a finished turn go?")]
pub struct Args {
    /// The channels to try [default: every channel]
    channels: Vec<String>,
    /// Send a sample of this alert to where your routes lead: permission, done, or another name that `on` takes
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Send this text in place of the sample's own
    #[arg(long, value_name = "TEXT")]
    message: Option<String>,
    /// Show where the sample would go, and send nothing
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
    let mut report = trial::run(&wanted, &config, &store, env)?;
    report.caveats.extend(caveats::missing_hooks(&config.places, env));
    let channels = config.channels(env, &store.approvals());
    for file in actions::block_on(caveats::exposed_files(&channels, env))? {
        if file.defines_channel {
            report.caveats.push(file.caveat);
        }
    }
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
