//! `allow`: proposes rules for Claude Code's `permissions.allow`, and writes the chosen ones.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use hookhail_channels::text::one_line;
use hookhail_config::{Config, Environment, Places, Project, Scope};

use crate::agents::claude::permissions::{self, Added, Preset, Prompt, Rule};
use crate::agents::claude::settings::{SettingsFile, settings_path};
use crate::store::Store;
use crate::ui::{self, counting};

#[derive(clap::Args)]
pub struct Args {
    /// Propose these ready-made rules, in place of those from your past prompts
    #[arg(value_name = "PRESET", ignore_case = true)]
    presets: Vec<Preset>,
    /// Add every proposal without asking
    #[arg(short, long)]
    yes: bool,
    /// Add this proposal without asking; may be repeated
    #[arg(long, value_name = "RULE", conflicts_with = "yes")]
    only: Vec<String>,
    /// How often a prompt must have been approved
    #[arg(long, value_name = "COUNT", default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    min: u16,
    /// Show what would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove the rules that `allow` has added in this project
    #[arg(long, conflicts_with_all = ["presets", "only", "min"])]
    undo: bool,
}

pub fn run(mut args: Args, env: &Environment) -> Result<bool> {
    let places = Places::find(env);
    if places.home.starts_with(&places.project.root) {
        bail!("rules belong to a project, and this folder is none. Go to the project first");
    }
    let store = Store::open(&places.state_dir);
    let path = rules_path(&places, env);
    if args.undo {
        // The first release wrote to the worktree's own file.
        let own = settings_path(Scope::Local, &places, env);
        if own != path && !store.read::<Added>(&Added::name(&own)).rules.is_empty() {
            undo(&own, &store, args.dry_run)?;
        }
        undo(&path, &store, args.dry_run)?;
        return Ok(true);
    }
    args.presets.sort();
    args.presets.dedup();
    let proposals = propose(&args, &places, env, &store)?;
    let chosen = choose(&args, proposals)?;
    if !chosen.is_empty() {
        add(&path, &store, &chosen, args.dry_run)?;
    }
    Ok(true)
}

/// The main checkout's file serves all of its worktrees. A project in a subfolder keeps its own, as its
/// rules would mean something else in the rest of the repository.
fn rules_path(places: &Places, env: &Environment) -> PathBuf {
    let mut places = places.clone();
    if places.project.identity() == places.project.repository() {
        places.project = Project::at(places.project.identity().into(), &places.home);
    }
    settings_path(Scope::Local, &places, env)
}

/// Prints the proposals, and gives them in that order.
fn propose(args: &Args, places: &Places, env: &Environment, store: &Store) -> Result<Vec<Rule>> {
    let project = &places.project;
    let config = Config::load(places.clone());
    let masker = config.channels(env, &store.approvals()).masker;
    let mut prompts = Vec::new();
    for mut waited in store.waits().filter(|waited| waited.project_dir == project.identity()) {
        // A secret may have become known since the prompt was stored, and must not get into a rule.
        waited.target = masker.mask(&waited.target);
        prompts.extend(Prompt::of(&waited, project));
    }
    let candidates = match args.presets.as_slice() {
        [] => permissions::learn(&prompts, args.min.into()),
        presets => presets.iter().flat_map(|preset| preset.rules(&project.root)).collect(),
    };
    let present = present_rules(places, env)?;
    let in_force = [present.as_slice(), &candidates].concat();
    let new = candidates.into_iter().filter(|rule| !present.iter().any(|known| known.covers(rule)));
    let mut counted: Vec<_> = new
        .map(|rule| (permissions::spared(&prompts, &in_force, std::slice::from_ref(&rule)), rule))
        .collect();
    counted.retain(|(spared, _)| *spared > 0 || !args.presets.is_empty());
    counted.sort_by_key(|(spared, _)| Reverse(*spared));
    if counted.is_empty() {
        ui::say(nothing_to_propose(args, prompts.len()));
        return Ok(Vec::new());
    }

    let heading = vec![ui::strong("Rule"), ui::strong("Would have spared")];
    let rows = counted.iter().map(|(spared, rule)| vec![rule.to_string(), counting(*spared, "prompt")]);
    ui::table(&[heading].into_iter().chain(rows).collect::<Vec<_>>());
    let proposals: Vec<_> = counted.into_iter().map(|(_, rule)| rule).collect();
    let spared = permissions::spared(&prompts, &in_force, &proposals);
    ui::say(format!("\nIn all, {spared} of {} in this project.", counting(prompts.len(), "past prompt")));
    args.presets.iter().for_each(|preset| ui::say(preset.permits()));
    if lets_any_code_run(&in_force) {
        ui::say(ui::notable(
            "Edits and a build together permit any code: Claude can change a test and run it.",
        ));
    }
    Ok(proposals)
}

/// A broken shared file is `doctor`'s to report, and at worst a rule in it is proposed again.
fn present_rules(places: &Places, env: &Environment) -> Result<Vec<Rule>> {
    let open = |scope| SettingsFile::open(settings_path(scope, places, env));
    let shared =
        [Scope::User, Scope::Project].into_iter().filter_map(|scope| Some((scope, open(scope).ok()?)));
    let mut present = Vec::new();
    for (scope, file) in shared.chain([(Scope::Local, SettingsFile::open(rules_path(places, env))?)]) {
        // In the user's file, a path does not start from the project.
        let applies = |rule: &Rule| scope != Scope::User || !rule.is_for_files();
        present.extend(permissions::allowed_in(&file.settings).filter_map(Rule::parse).filter(applies));
    }
    Ok(present)
}

fn lets_any_code_run(rules: &[Rule]) -> bool {
    let runs_a_program =
        |rule: &Rule| rule.program().is_some_and(|name| !matches!(name, "mkdir" | "git" | "gh"));
    rules.iter().any(Rule::is_for_files) && rules.iter().any(runs_a_program)
}

fn nothing_to_propose(args: &Args, prompts: usize) -> String {
    if !args.presets.is_empty() {
        return "Nothing to add: these rules are in place, or the project has no build tool that hookhail knows."
            .into();
    }
    format!(
        "No new rule follows from {} in this project: one needs {} and no denial.\n\
         `hookhail allow build project-edits` proposes ready-made rules.",
        counting(prompts, "past prompt"),
        counting(args.min.into(), "approval"),
    )
}

fn choose(args: &Args, mut proposals: Vec<Rule>) -> Result<Vec<Rule>> {
    let texts: Vec<_> = proposals.iter().map(Rule::to_string).collect();
    if let Some(unknown) = args.only.iter().find(|text| !texts.contains(text)) {
        bail!("{} is not among the proposals. Give one exactly as it is shown", one_line(unknown));
    }
    if !args.only.is_empty() {
        proposals.retain(|rule| args.only.contains(&rule.to_string()));
    }
    if args.yes || args.dry_run || !args.only.is_empty() || proposals.is_empty() {
        Ok(proposals)
    } else if !ui::can_ask() {
        ui::say("Nothing was written. `--yes` adds them all, and `--only RULE` one.");
        Ok(Vec::new())
    } else {
        let question = dialoguer::MultiSelect::new()
            .with_prompt("Add which? Space marks a rule, `a` all, Enter writes and Esc leaves")
            .items(&texts)
            .defaults(&vec![!args.presets.is_empty(); texts.len()])
            .report(false);
        let marked = question.interact_opt()?.unwrap_or_default();
        if marked.is_empty() {
            ui::say("Nothing was written.");
        }
        Ok(marked.into_iter().map(|index| proposals[index].clone()).collect())
    }
}

fn add(path: &Path, store: &Store, rules: &[Rule], dry_run: bool) -> Result<()> {
    let what = format!("{} to {}", counting(rules.len(), "rule"), one_line(&path.to_string_lossy()));
    if dry_run {
        ui::say(format!("Would add {what}"));
        return Ok(());
    }
    edit(path, store, |file, added| {
        added.file = Some(path.into());
        added.made_file |= !file.existed();
        let result = added.add(&mut file.settings, rules);
        result.map_err(|cause| anyhow!("{}: {cause}. Correct it first", path.display()))?;
        file.save()
    })?;
    ui::say(format!("{} {what}\n`hookhail allow --undo` removes what it added.", ui::good("Added")));
    Ok(())
}

fn undo(path: &Path, store: &Store, dry_run: bool) -> Result<()> {
    let removed = if dry_run {
        store.read::<Added>(&Added::name(path)).remove(&mut SettingsFile::open(path.into())?.settings)
    } else {
        edit(path, store, |file, added| {
            let removed = added.remove(&mut file.settings);
            if std::mem::take(added).made_file { file.save_or_remove() } else { file.save() }?;
            Ok(removed)
        })?
    };
    removed.iter().for_each(|rule| ui::say(one_line(rule)));
    let done = if dry_run { "Would remove".into() } else { ui::good("Removed") };
    ui::say(format!("{done} {} from {}", counting(removed.len(), "rule"), one_line(&path.to_string_lossy())));
    Ok(())
}

/// The record is locked first, so that no rule is written that could not be undone. It changes only if
/// `change` succeeds.
fn edit<R>(
    path: &Path,
    store: &Store,
    change: impl FnOnce(&mut SettingsFile, &mut Added) -> Result<R>,
) -> Result<R> {
    let edited = store.edit(&Added::name(path), |stored: &mut Added| {
        let mut added = stored.clone();
        let result = change(&mut SettingsFile::open(path.into())?, &mut added)?;
        *stored = added;
        Ok(result)
    });
    edited.with_context(|| format!("the record for `--undo` cannot be kept in {}", store.dir.display()))?
}
