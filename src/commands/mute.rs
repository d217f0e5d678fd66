//! `mute` and `unmute`.

use anyhow::{Context, Result};
use hookhail_config::{Environment, Places, Span};
use jiff::tz::TimeZone;

use crate::store::Store;
use crate::{alerts, clock, ui};

#[derive(clap::Args)]
pub struct Args {
    /// How long, such as 30m or 2h [default: until `unmute`]
    duration: Option<Span>,
    /// Only this project, with its worktrees
    #[arg(long)]
    project: bool,
}

#[derive(clap::Args)]
pub struct UnmuteArgs {
    /// End only this project's mute
    #[arg(long)]
    project: bool,
}

pub fn mute(args: Args, env: &Environment) -> Result<bool> {
    let (places, now) = (Places::find(env), clock::now());
    let project = args.project.then(|| places.project.identity().to_owned());
    let until = args.duration.map(|span| now + span.0);
    let store = Store::open(&places.state_dir);
    let stored = store.edit_mute(now, |mute| {
        mute.spans.retain(|(muted, until)| *muted != project && until.is_none_or(|until| now < until));
        mute.spans.push((project, until));
    });
    stored.with_context(|| format!("cannot write to {}", store.dir.display()))?;
    let what = if args.project {
        hookhail_channels::text::one_line(&places.project.name())
    } else {
        "all projects".into()
    };
    let until =
        until.map_or("`hookhail unmute`".into(), |until| clock::time_of_day(until, now, &TimeZone::system()));
    ui::say(format!("Muted {what} until {until}. One alert will then list what happened."));
    Ok(true)
}

pub fn unmute(args: UnmuteArgs, env: &Environment) -> Result<bool> {
    let (places, now) = (Places::find(env), clock::now());
    let (store, project) = (Store::open(&places.state_dir), places.project.identity());
    let (was_muted, is_muted) = store.edit_mute(now, |mute| {
        let was_muted = mute.active(now).next().is_some();
        mute.spans.retain(|(muted, _)| args.project && muted.as_deref() != Some(project));
        (was_muted, mute.covers(project, now))
    })?;
    alerts::resume_all(&store, None);
    ui::say(match (was_muted, is_muted) {
        (_, true) => "All projects are still muted. Run `hookhail unmute` without --project.",
        (true, _) => "Unmuted.",
        (false, _) => "Nothing was muted.",
    });
    Ok(true)
}
