//! `listen`: an agent's plugin starts this, and is given that agent's replies on stdout, one JSON object a line.
//! It is hidden, as no user starts it.

use std::io::{Read, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use hookhail_channels::text::{Limit, cut, one_line};
use hookhail_config::Environment;
use serde::Deserialize;
use serde_json::json;

use crate::model::{InstructionState, Order, Process, Refused, Session, SessionKey};
use crate::platform::{self, Waker};
use crate::store::Store;
use crate::{actions, alerts, clock};

/// An agent that is killed cannot end its listener, so the listener looks this often whether it is gone.
const LOOK_EVERY: Duration = Duration::from_secs(10);
const MAX_REPORT_BYTES: u64 = 64 * 1024;

#[derive(clap::Args)]
pub struct Args {
    /// Read what came of one reply on stdin, and exit
    #[arg(long)]
    report: bool,
}

#[derive(Deserialize)]
struct Report {
    id: String,
    session: String,
    outcome: Outcome,
    /// The agent's own words for a failure.
    #[serde(default)]
    reason: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Done,
    /// The agent has gone on to another conversation.
    Cleared,
    Failed,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let store = actions::open_store(env);
    if args.report {
        return report(&store);
    }
    let agent = platform::parent_of(std::process::id())
        .and_then(platform::find_process)
        .context("the agent's process is not known")?;
    // A plugin that is loaded again starts a second listener while the first is still leaving.
    let mut lock = None;
    clock::wait_until(Duration::from_secs(2), || {
        lock = store.become_listener(&agent).ok().flatten();
        lock.is_some()
    });
    let _lock = lock.context("another listener serves this agent, or the state folder cannot be written")?;
    actions::block_on(listen(&store, &agent))??;
    Ok(true)
}

async fn listen(store: &Store, agent: &Process) -> std::io::Result<()> {
    let [pipe, work] = store.listener_paths(agent);
    let mut waker = Waker::new(&pipe);
    let mut seen = None;
    let mut looked_at = clock::now();
    loop {
        let asked = work.metadata().and_then(|file| file.modified()).ok();
        let was_woken = std::mem::replace(&mut seen, asked) != asked;
        if was_woken {
            hand_over(store, agent)?;
        }
        if looked_at.is_older_than(LOOK_EVERY, clock::now()) {
            if !platform::is_alive(agent) {
                return Ok(());
            }
            // An idle session runs no hook, so nothing else would replace a courier that was killed.
            alerts::resume_all(store, None);
            looked_at = clock::now();
        }
        let _ = tokio::time::timeout(LOOK_EVERY, waker.wait()).await;
    }
}

fn hand_over(store: &Store, agent: &Process) -> std::io::Result<()> {
    let has_work = |session: &Session| {
        session.process == Some(*agent)
            && session.instructions.iter().any(|one| one.state == InstructionState::Waiting)
    };
    for key in store.session_keys().filter(|key| store.session(key).is_some_and(|session| has_work(&session)))
    {
        let Ok((lock, Some(mut session))) = store.lock_session(&key) else { continue };
        let orders = session.hand_over(clock::now());
        // Unless it is stored that they were handed over, they could be run twice.
        if store.save_session(lock, &mut session).is_err() {
            continue;
        }
        for (id, order) in orders {
            let mut line = json!({ "id": id, "session": session.origin.session_id });
            match order {
                Order::Prompt(text) => line["text"] = text.into(),
                Order::Stop => line["stop"] = true.into(),
            }
            writeln!(std::io::stdout(), "{line}")?;
        }
    }
    Ok(())
}

fn report(store: &Store) -> Result<bool> {
    let report: Report = serde_json::from_reader(std::io::stdin().take(MAX_REPORT_BYTES))?;
    let failure = match report.outcome {
        Outcome::Done => None,
        Outcome::Cleared => Some(Refused::SessionEnded.to_string()),
        Outcome::Failed => {
            let reason = cut(one_line(&report.reason).trim_end_matches('.'), Limit::Chars(200));
            Some(format!("the agent did not take it ({reason})"))
        }
    };
    store.edit_session(&SessionKey::of(&report.session), |session| session.report(&report.id, failure));
    // The courier that sends the receipt may have been killed.
    alerts::resume_all(store, None);
    Ok(true)
}
