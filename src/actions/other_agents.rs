//! Registers the hooks with the agents other than Claude Code, and removes them.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::PossibleValuesParser;
use hookhail_config::{Environment, Places};

use super::registration::{preview, shown};
use crate::agents::settings::{Change, is_installed, plan_install, plan_uninstall};
use crate::agents::{self, Agent, REGISTRY};
use crate::store::Store;
use crate::{programs, ui};

#[derive(clap::Args)]
pub struct Choice {
    /// The agent [default: claude]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    #[arg(value_parser = PossibleValuesParser::new(REGISTRY.iter().map(|agent| agent.name())))]
    agent: Option<String>,
}

impl Choice {
    pub fn agent(&self) -> &'static dyn Agent {
        self.agent.as_deref().and_then(agents::named).unwrap_or_else(agents::default_agent)
    }
}

pub fn all() -> impl Iterator<Item = &'static dyn Agent> {
    REGISTRY.iter().copied().filter(|agent| agent.registration().is_some())
}

/// The agent's program, if it is on PATH.
pub fn program_of(agent: &dyn Agent, env: &Environment) -> Option<PathBuf> {
    agent.registration()?.programs.iter().find_map(|name| programs::search_path(name, env, &[]))
}

/// Asks, for each agent on PATH that lacks the hooks, whether to register them. With nobody to ask, it
/// only says how.
pub fn offer_each(may_ask: bool, env: &Environment) -> Result<()> {
    for agent in all().filter(|agent| program_of(*agent, env).is_some() && !is_installed(*agent, env)) {
        let (title, name) = (agent.title(), agent.name());
        if !may_ask {
            ui::say(format!("{title} is here too. `hookhail install --agent {name}` adds its alerts."));
        } else if ui::confirm(&format!("{title} is here too. Get its alerts as well?"), true)?
            && let Err(error) = install(agent, false, env)
        {
            // One agent's broken settings must not keep the others from being offered.
            ui::error(&format!("{error:#}"));
        }
    }
    Ok(())
}

/// Edits the agent's file, and says what it did.
pub fn install(agent: &dyn Agent, dry_run: bool, env: &Environment) -> Result<()> {
    let store = &Store::open(Places::find(env).state_dir);
    let program = programs::this_program(env).context("this program cannot be found")?;
    let change = plan_install(agent, &program, store, env)?;
    if dry_run {
        show(&change);
        return Ok(());
    }
    change.make(store)?;
    let done = if change.changes_file() { "Registered" } else { "Already registered:" };
    ui::say(format!("{} {}'s hooks in {}", ui::good(done), agent.title(), shown(change.path())));
    if let Some(registration) = agent.registration()
        && change.changes_file()
    {
        ui::say(format!("{}.", registration.next_step));
    }
    Ok(())
}

pub fn uninstall(agent: &dyn Agent, dry_run: bool, env: &Environment) -> Result<()> {
    let store = &Store::open(Places::find(env).state_dir);
    remove(&plan_uninstall(agent, store, env)?, dry_run, store)
}

/// Makes a change that takes the hooks out, and says what it did.
pub fn remove(change: &Change, dry_run: bool, store: &Store) -> Result<()> {
    if dry_run {
        show(change);
        return Ok(());
    }
    change.make(store)?;
    if change.changes_file() {
        ui::say(format!("{} the hooks from {}", ui::good("Removed"), shown(change.path())));
    } else {
        ui::say(format!("No hooks to remove in {}", shown(change.path())));
    }
    Ok(())
}

fn show(change: &Change) {
    match change {
        Change::Settings { file, .. } => preview(file),
        _ if !change.changes_file() => ui::error(&format!("{} would stay as it is.", shown(change.path()))),
        Change::Plugin { after: None, .. } => {
            ui::error(&format!("{} would be removed.", shown(change.path())))
        }
        Change::Plugin { after: Some(text), .. } => {
            ui::error(&format!("{} would be:", shown(change.path())));
            ui::say(text.trim_end());
        }
    }
}
