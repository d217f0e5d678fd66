//! `away` and `back`.

use anyhow::{Context, Result};
use hookhail_config::{Environment, Span};

use crate::{actions, alerts, clock, ui};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  hookhail away 1h    # off to lunch")]
pub struct Args {
    /// How long, such as 30m or 2h [default: until `back`, or your next typed prompt]
    duration: Option<Span>,
}

pub fn away(args: Args, env: &Environment) -> Result<bool> {
    let (store, now) = (actions::open_store(env), clock::now());
    let until = args.duration.map(|span| now + span.0);
    let stored = store.edit_away(|away| {
        away.is_declared = true;
        away.until = until;
    });
    stored.with_context(|| format!("cannot write to {}", store.dir.display()))?;
    // What was held for you at the desk goes out now.
    alerts::resume_all(&store, None);
    let until = until
        .map(|until| format!("{}, ", clock::time_of_day(until, now, &clock::zone())))
        .unwrap_or_default();
    ui::say(format!("Alerts now go out at once, until {until}`hookhail back` or your next typed prompt."));
    Ok(true)
}

pub fn back(env: &Environment) -> Result<bool> {
    let store = actions::open_store(env);
    store.end_away().with_context(|| format!("cannot write to {}", store.dir.display()))?;
    store.note_sign_of_life(clock::now(), clock::now());
    ui::say("Welcome back. Remote alerts wait for you at the desk again.");
    Ok(true)
}
