//! Puts hookhail's hooks into one of Claude Code's settings files.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use hookhail_channels::text::one_line;
use hookhail_config::{Config, Environment, On, Places, Project, Scope};

use super::caveats::disabled_hooks;
use crate::agents::Agent;
use crate::agents::claude::settings::{
    self, Form, Memory, Need, Registered, SettingsFile, Version, entries, settings_path,
};
use crate::programs;
use crate::store::Store;
use crate::ui;

#[derive(clap::Args)]
pub struct Place {
    /// Edit .claude/settings.json, which the team shares, in place of your own settings
    #[arg(long, conflicts_with = "local")]
    project: bool,
    /// Edit .claude/settings.local.json: only you, only this project
    #[arg(long)]
    local: bool,
}

#[derive(clap::Args)]
pub struct Target {
    #[command(flatten)]
    place: Place,
    /// Start only this binary, with no shell. That is faster, but fails in a container that shares the settings
    #[arg(long, conflicts_with = "project")]
    exact_path: bool,
    /// Register for this version of Claude Code [default: ask the `claude` on PATH]
    #[arg(long, value_name = "VERSION")]
    claude_version: Option<Version>,
}

impl Target {
    pub fn version(&self, env: &Environment) -> Result<Option<Version>> {
        match self.claude_version {
            Some(version) => Ok(Some(version)),
            None => super::block_on(Version::installed(env)),
        }
    }

    pub fn check_is_for(&self, agent: &dyn Agent) -> Result<()> {
        self.place.check_is_for(agent)?;
        refuse_for_other_agent(self.exact_path || self.claude_version.is_some(), agent)
    }
}

/// The other agents have one file each, and one way to run the hook.
fn refuse_for_other_agent(has_flags: bool, agent: &dyn Agent) -> Result<()> {
    if has_flags && agent.registration().is_some() {
        bail!(
            "--project, --local, --exact-path and --claude-version are for Claude Code alone. \
             {}'s hooks go into your own settings, so leave the flag out",
            agent.title()
        );
    }
    Ok(())
}

impl Place {
    pub fn check_is_for(&self, agent: &dyn Agent) -> Result<()> {
        refuse_for_other_agent(self.project || self.local, agent)
    }

    fn scope(&self) -> Scope {
        match (self.project, self.local) {
            (true, _) => Scope::Project,
            (_, true) => Scope::Local,
            _ => Scope::User,
        }
    }

    pub fn open(&self, places: &Places, env: &Environment) -> Result<SettingsFile> {
        let path = settings_path(self.scope(), places, env);
        if self.project && path == settings_path(Scope::User, places, env) {
            bail!("this is your home folder and no project. Go to the project, or leave --project out");
        }
        SettingsFile::open(path)
    }
}

/// The flag that picks this scope's file, with its space.
pub fn flag(scope: Scope) -> &'static str {
    match scope {
        Scope::User => "",
        Scope::Project => " --project",
        Scope::Local => " --local",
    }
}

/// Edits the file, and says what it did.
pub fn register(
    target: &Target,
    found: Option<Version>,
    dry_run: bool,
    config: &Config,
    env: &Environment,
) -> Result<()> {
    let (places, scope) = (&config.places, target.place.scope());
    let store = &Store::open(&places.state_dir);
    let mut file = target.place.open(places, env)?;
    let mut memory = Memory::read(store, &file.path);
    memory.keep_empty_places(&file);
    let version = found.unwrap_or(Version::LONG_KNOWN);
    let version = if target.place.project { version.min(Version::LONG_KNOWN) } else { version };
    let (needs, mut unknown): (Vec<_>, Vec<_>) =
        needs(scope, config, &mut memory).into_iter().partition(|need| version.knows(need.event));
    if needs.is_empty() {
        bail!("Claude Code {version} has no hooks. Update it first");
    }
    let program = programs::this_program(env).context("this program cannot be found")?;
    // A user who keeps hookhail on PATH may do so in a container too, where it has another path.
    let is_on_path = programs::search_path("hookhail", env, &[]).is_some();
    let form = match scope {
        Scope::Project => Form::Team,
        Scope::Local if cfg!(unix) && !target.exact_path => Form::ShellOrNothing(program.clone()),
        _ if cfg!(unix) && is_on_path && !target.exact_path => Form::ShellOrPath(program.clone()),
        _ if version.has_exec_form() => Form::Exec(program.clone()),
        _ => Form::Shell(program.clone()),
    };
    settings::register(&mut file.settings, &needs, &form, &memory.kept)
        .map_err(|cause| anyhow!("{}: {cause}. Correct it first", file.path.display()))?;
    memory.keep_spacing(&file);
    if dry_run {
        preview(&file);
    } else {
        file.save()?;
        let done = if file.is_changed() { "Registered" } else { "Already registered:" };
        ui::say(format!("{} {} hooks in {}", ui::good(done), needs.len(), shown(&file.path)));
        super::replies::update_mod(&program, config, store, env)?;
        // The hooks work without either, so a read-only state folder only earns a remark.
        let linked = if target.place.project { link(&program, places) } else { Ok(()) };
        if let Err(error) = memory.write(store, &file.path).and(linked) {
            ui::error(&format!("{error:#}"));
        }
    }
    let registered = Registered::find(places, env);
    unknown.retain(|need| !registered.has(need.event));
    left_out(&unknown, found, version).iter().for_each(|remark| ui::error(remark));
    config.problems().for_each(|problem| ui::error(&problem.to_string()));
    if let Some(caveat) = disabled_hooks(&registered) {
        ui::error(&format!("{}. {}.", caveat.text, caveat.cure));
    }
    Ok(())
}

/// A shared file gets only what the shared config needs. The user's file serves every project in which
/// `install` has been run, and `memory` is brought up to date with those.
fn needs(scope: Scope, config: &Config, memory: &mut Memory) -> Vec<Need> {
    let mut wanted = entries_of(config, |layer| scope != Scope::Project || layer == Scope::Project);
    if scope == Scope::User {
        memory.projects.insert(config.places.project.root.clone());
        memory.projects.retain(|root| {
            let project = Project::at(root.clone(), &config.places.home);
            let config = Config::load(Places { project, ..config.places.clone() });
            let added = entries_of(&config, |layer| layer != Scope::User);
            wanted.extend(added.iter().cloned());
            config.lost_guard() || settings::needs(&added) != settings::base_needs()
        });
    }
    settings::needs(&wanted)
}

fn entries_of(config: &Config, counts: impl Fn(Scope) -> bool) -> Vec<On> {
    entries(config).filter(|(layer, ..)| counts(*layer)).map(|(.., on)| on.clone()).collect()
}

fn left_out(unknown: &[Need], found: Option<Version>, assumed: Version) -> Option<String> {
    let mut names: Vec<_> = unknown.iter().map(|need| need.event).collect();
    names.dedup();
    let names = names.join(", ");
    match found {
        _ if unknown.is_empty() => None,
        None => Some(format!(
            "no `claude` on PATH answered, so Claude Code {assumed} or later is assumed. Left out: {names}. \
             `hookhail install --claude-version VERSION` registers what yours knows."
        )),
        Some(found) if found > assumed => Some(format!(
            "shared settings name only what Claude Code {assumed} knows, as a teammate's may be old. \
             Left out: {names}. `hookhail install` registers them for you alone."
        )),
        Some(found) => Some(format!(
            "left out, as Claude Code {found} may not know them: {names}. Run `hookhail install` again after an update."
        )),
    }
}

/// Shared settings name no path, so they find a binary that is not on PATH through this link.
#[cfg(unix)]
fn link(program: &str, places: &Places) -> Result<()> {
    let [.., folder] = settings::shared_folders(places);
    let make = || -> std::io::Result<()> {
        crate::platform::create_private_dir(&folder)?;
        if Path::new(program).starts_with(&folder) {
            return Ok(());
        }
        let link =
            tempfile::Builder::new().make_in(&folder, |path| std::os::unix::fs::symlink(program, path))?;
        Ok(link.persist(folder.join("hookhail"))?)
    };
    make().with_context(|| format!("keep hookhail on PATH, as no link can be made in {}", folder.display()))
}

/// Making a link takes special rights on Windows.
#[cfg(not(unix))]
fn link(_program: &str, _places: &Places) -> Result<()> {
    Ok(())
}

/// Only the hooks are shown, as other settings can hold secrets.
pub fn preview(file: &SettingsFile) {
    let verdict = if file.is_changed() { "would have these hooks" } else { "would stay as it is" };
    ui::error(&format!("{} {verdict}:", file.path.display()));
    let _ = ui::json(
        &serde_json::json!({ "hooks": file.settings.get("hooks").cloned().unwrap_or(serde_json::json!({})) }),
    );
}

pub fn shown(path: &Path) -> String {
    one_line(&path.to_string_lossy())
}
