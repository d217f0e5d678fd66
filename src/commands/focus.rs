//! `focus`: goes to the terminal of the session that needs you most, or of one that you name.

use anyhow::{Context, Result};
use hookhail_channels::text::{join, one_line};
use hookhail_config::Environment;

use crate::alerts::overview::{LiveSession, Need, live_sessions};
use crate::model::Role;
use crate::{actions, clock, focus, ui};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  hookhail focus          The session that needs you most
  hookhail focus oauth    The session on the branch feat/oauth-login")]
pub struct Args {
    /// A session's name, branch or project, a part of one of these, or the start of its id
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    session: Option<String>,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let mut sessions = live_sessions(&actions::open_store(env), clock::now());
    sessions.retain(|live| live.session.role() != Role::Unattended);
    let chosen = match &args.session {
        Some(wanted) => Some(named(&sessions, wanted).with_context(|| {
            format!("no live session is called `{}`. `hookhail status` lists them", one_line(wanted))
        })?),
        None => sessions.first().filter(|live| live.state < Need::Working),
    };
    let Some(live) = chosen else {
        ui::say("No session needs you.");
        return Ok(true);
    };
    let report = focus::switch_to(&live.session);
    let title = one_line(&join([live.session.origin.place().as_str(), &live.name], " · "));
    ui::say(join([ui::strong(&title).as_str(), &one_line(&live.what)], ": "));
    report.steps.iter().for_each(|step| ui::say(format!("  {}", ui::good(&one_line(step)))));
    report.errors.iter().for_each(|error| ui::error(&one_line(&format!("{error:#}."))));
    Ok(!report.steps.is_empty())
}

/// The most exact kind of match wins, and within it the session that needs the user most.
fn named<'a>(sessions: &'a [LiveSession], wanted: &str) -> Option<&'a LiveSession> {
    let lowercase = wanted.to_lowercase();
    let has_part = |text: &str| text.to_lowercase().contains(&lowercase);
    let exactness = |live: &LiveSession| {
        [
            live.name == wanted,
            live.branch == wanted,
            live.project == wanted,
            live.session_id.starts_with(wanted),
            has_part(&live.name),
            has_part(&live.branch),
            has_part(&live.project),
        ]
        .iter()
        .position(|matches| *matches)
    };
    sessions.iter().filter(|live| exactness(live).is_some()).min_by_key(|live| exactness(live))
}
