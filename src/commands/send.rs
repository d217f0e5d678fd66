//! `send`: an alert from a script, through the outbox like any other.

use std::io::{IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use hookhail_channels::{Kind, Urgency};
use hookhail_config::Environment;

use crate::actions::channel_choice::chosen;
use crate::alerts::{self, Audience, DELIVERY_PATIENCE, Draft, Situation, Source};
use crate::model::{Delivery, JobName, Outcome, Role};
use crate::{actions, clock, focus, ui};

const MAX_STDIN_BYTES: u64 = 1024 * 1024;

#[derive(clap::Args)]
#[command(after_help = "\
The alert follows no routes. The exit status is 1 if a channel has not taken it within 5 seconds.

Examples:
  make; hookhail send 'The build has ended'
  make 2>&1 | tail | hookhail send --to phone --urgent")]
pub struct Args {
    /// The alert's text. Without it, or with `-`, the text is read from stdin
    text: Option<String>,
    /// Send only to this channel. Repeat it for several [default: every channel]
    #[arg(long, value_name = "CHANNEL", value_delimiter = ',')]
    to: Vec<String>,
    /// Send with high urgency, as for a session that waits
    #[arg(long)]
    urgent: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let text = match args.text {
        Some(text) if text != "-" => text,
        Some(_) => read_stdin()?,
        None => {
            ensure!(
                !std::io::stdin().is_terminal(),
                "there is no text. Give it as an argument, or pipe it in"
            );
            read_stdin()?
        }
    };
    let (config, store) = actions::load(env);
    let channels = config.channels(env, &store.approvals());
    for problem in &channels.problems {
        ui::error(&problem.to_string());
    }
    for item in channels.pending() {
        ui::error(&alerts::approval_hint(item, &channels));
    }
    let now = clock::now();
    let urgency = if args.urgent { Urgency::High } else { Urgency::Normal };
    let draft = Draft {
        id: alerts::new_alert_id(now),
        event: "send",
        notice: alerts::describe_message(Kind::Message.words(), &text, urgency, &channels.masker),
        origin: alerts::origin_of(&channels, None, "", ""),
        raised_at: now,
    };
    let audience = Audience::Chosen(chosen(&channels, &args.to, env)?);
    let situation = Situation { has_desktop: focus::has_desktop(env), ..Situation::default() };
    let mut plan = alerts::route(&draft, audience, &situation, &channels);
    // The exit status tells of a failure, so no other channel needs to step in.
    plan.fallback = None;
    let project_dir = config.places.project.identity();
    let source =
        Source { role: Role::ByHand, wait: None, call: None, project_dir, masker: &channels.masker, env };
    let submitted = alerts::submit(plan, &source, &store, now);

    eprint!("{}", submitted.terminal_text);
    if let Some(error) = &submitted.store_error {
        ui::error(&store.explain(error));
    }
    let mut tracker = submitted.handover.start(&store)?;
    let is_own = |name: &JobName| name.alert_id == draft.id;
    ui::with_progress("Sending", || tracker.wait(is_own, Delivery::is_under_way, DELIVERY_PATIENCE));
    let mut succeeded = true;
    for entry in tracker.outcomes_of(&submitted.record) {
        if !entry.reason.is_empty() && entry.outcome != Outcome::Delivered {
            ui::error(&format!("{}: {}, {}", entry.channel, entry.outcome.word(), entry.reason));
        }
        // Each of these channels was asked for, so one that is skipped cannot be used.
        succeeded &= !entry.outcome.is_failure() && entry.outcome != Outcome::Skipped;
    }
    Ok(succeeded)
}

/// Another program's output as plain text. It may have colours, or be UTF-16 with a byte-order mark.
fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_STDIN_BYTES + 1).read_to_end(&mut bytes).context("stdin cannot be read")?;
    ensure!(
        bytes.len() as u64 <= MAX_STDIN_BYTES,
        "stdin holds more than the limit of 1 MiB. Pipe it through `tail` first"
    );
    let (decoded, ..) = encoding_rs::UTF_8.decode(&bytes);
    let text = console::strip_ansi_codes(&decoded).replace("\r\n", "\n");
    ensure!(
        !text.trim().is_empty(),
        "there is no text, as stdin is empty. Give it as an argument, or pipe it in"
    );
    Ok(text)
}
