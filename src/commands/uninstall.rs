//! `uninstall`: takes hookhail's hooks out of an agent's settings, and says what stays.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Context, Result};
use hookhail_config::{Environment, Places, Scope};

use crate::actions::other_agents::{self, Choice};
use crate::actions::registration::{Place, flag, shown};
use crate::agents::claude::permissions::Added;
use crate::agents::claude::settings::{self, Memory, Registered, Source, settings_path};
use crate::agents::settings::{Change, is_installed};
use crate::store::Store;
use crate::{clock, platform, ui};

/// How long `--purge` waits for the couriers to leave, so that none writes to the folder afterwards.
const COURIER_PATIENCE: Duration = Duration::from_secs(12);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    place: Place,
    /// Also remove the state folder: history, approvals, and alerts that have not gone out
    #[arg(long)]
    purge: bool,
    /// Show the hooks that would be left, and change nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: Args, env: &Environment) -> Result<bool> {
    let places = &Places::find(env);
    let store = &Store::open(&places.state_dir);
    let agent = args.choice.agent();
    args.place.check_is_for(agent)?;
    if agent.registration().is_some() {
        other_agents::uninstall(agent, args.dry_run, env)?;
    } else {
        unregister(&args, places, store, env)?;
    }
    if args.dry_run {
        return Ok(true);
    }
    // The mod serves every project, so it stays for as long as the user's own settings run hookhail.
    let is_users = |hook: &settings::Hook| hook.source == Source::Settings(Scope::User);
    if agent.registration().is_none() && !Registered::find(places, env).hooks.iter().any(is_users) {
        crate::actions::replies::remove_mod(env)?;
    }
    for remark in remaining_hooks(places, env) {
        ui::error(&remark);
    }

    let leftovers = leftovers(places, store, args.purge, env);
    if args.purge && store.dir.exists() {
        purge(store).with_context(|| format!("{} cannot be removed", shown(&store.dir)))?;
        ui::say(format!("{} {}", ui::good("Removed"), shown(&store.dir)));
    }
    if !leftovers.is_empty() {
        ui::say("These stay:");
    }
    for line in leftovers {
        ui::say(format!("  {line}"));
    }
    Ok(true)
}

fn unregister(args: &Args, places: &Places, store: &Store, env: &Environment) -> Result<()> {
    let mut file = args.place.open(places, env)?;
    let memory = Memory::read(store, &file.path);
    settings::unregister(&mut file.settings, &memory.kept);
    let may_remove = memory.give_back(&mut file);
    let change = Change::Settings { file: Box::new(file), memory: Memory::default(), may_remove };
    other_agents::remove(&change, args.dry_run, store)
}

fn remaining_hooks(places: &Places, env: &Environment) -> BTreeSet<String> {
    let mut remarks = BTreeSet::new();
    for hook in Registered::find(places, env).hooks {
        let Source::Settings(scope) = hook.source else {
            remarks.insert("the plugin still runs hookhail. Run `claude plugin uninstall hookhail`.".into());
            continue;
        };
        let cure = if hook.is_handwritten() {
            "Remove your own command there by hand".into()
        } else if scope == Scope::Project {
            "Your team shares that file: `hookhail uninstall --project` would end their alerts too".into()
        } else {
            format!("Run `hookhail uninstall{}`", flag(scope))
        };
        remarks
            .insert(format!("{} still runs hookhail. {cure}.", settings_path(scope, places, env).display()));
    }
    for agent in other_agents::all().filter(|agent| is_installed(*agent, env)) {
        let (title, name) = (agent.title(), agent.name());
        remarks.insert(format!("{title} still runs hookhail. Run `hookhail uninstall --agent {name}`."));
    }
    remarks
}

fn leftovers(places: &Places, store: &Store, purges: bool, env: &Environment) -> Vec<String> {
    let mut lines = Vec::new();
    if places.user_env().is_file() {
        lines.push(format!("{} has your channels' secrets.", shown(&places.user_env())));
    }
    if places.user_config().is_file() {
        lines.push(format!("{} has your config.", shown(&places.user_config())));
    }
    if store.dir.is_dir() && !purges {
        lines.push(format!(
            "{} has the history, with the commands that you were asked about, and your approvals. \
             `hookhail uninstall --purge` removes it.",
            shown(&store.dir),
        ));
    }
    // A record names its settings file only by a fingerprint, so the projects that are known are tried.
    let mut projects: BTreeSet<_> = store.waits().map(|waited| waited.project_dir).collect();
    projects.insert(places.project.root.clone());
    let mut files = BTreeSet::new();
    for root in projects {
        let project = hookhail_config::Project::at(root, &places.home);
        files.insert(settings_path(Scope::Local, &Places { project, ..places.clone() }, env));
    }
    for (name, added) in store.read_all::<Added>(Added::FOLDER) {
        let known = added.file.as_ref().or(files.iter().find(|file| Added::name(file) == name));
        let cure = if purges { "Remove them by hand" } else { "`hookhail allow --undo` there removes them" };
        if !added.rules.is_empty() {
            let file = known.map_or("A project's .claude/settings.local.json".into(), |file| shown(file));
            lines
                .push(format!("{file} has rules from `hookhail allow`: {}. {cure}.", added.rules.join(", ")));
        }
    }
    lines
}

fn purge(store: &Store) -> std::io::Result<()> {
    // A courier lets go of the jobs whose files are gone, and then leaves.
    let mut contexts = BTreeSet::new();
    for name in store.job_names() {
        let _ = store.remove_job(&name);
        contexts.insert(name.context);
    }
    for context in &contexts {
        platform::wake(&store.waker_path(context));
    }
    clock::wait_until(COURIER_PATIENCE, || {
        !contexts.iter().any(|context| store.has_courier(context).unwrap_or(false))
    });
    // A courier takes one more look after it has let go of its lock, and on Windows that prevents a removal.
    let mut removed = Ok(());
    clock::wait_until(Duration::from_secs(1), || {
        removed = std::fs::remove_dir_all(&store.dir);
        removed.is_ok()
    });
    removed
}
