//! What `install` and `uninstall` would do to the file that an agent's `Registration` names.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use hookhail_config::Environment;
use serde_json::{Value, json};

use super::launcher::program_of;
use super::{Hooks, Launcher, Layout, Memory, Method, Registration, SettingsFile, edit};
use crate::agents::Agent;
use crate::store::Store;
use crate::user_file::{read_for_edit, replace_file};

const PROGRAM_LINE: &str = "const PROGRAM = ";
/// In `Memory::kept`: the user's file had a version and nothing else of note.
const VERSION: &str = "/version";

/// A change to a file, not yet made.
pub enum Change {
    Settings { file: Box<SettingsFile>, memory: Memory, may_remove: bool },
    Plugin { path: PathBuf, before: Option<String>, after: Option<String> },
}

impl Change {
    pub fn path(&self) -> &Path {
        match self {
            Self::Settings { file, .. } => &file.path,
            Self::Plugin { path, .. } => path,
        }
    }

    pub fn changes_file(&self) -> bool {
        match self {
            Self::Settings { file, .. } => file.is_changed(),
            Self::Plugin { before, after, .. } => before != after,
        }
    }

    pub fn make(&self, store: &Store) -> Result<()> {
        match self {
            Self::Settings { file, memory, may_remove } => {
                if *may_remove { file.save_or_remove() } else { file.save() }?;
                // Without it, `uninstall` at worst takes an empty list of the user's along.
                let _ = memory.clone().write(store, &file.path);
                Ok(())
            }
            Self::Plugin { .. } if !self.changes_file() => Ok(()),
            Self::Plugin { path, after: Some(text), .. } => replace_file(path, text, false),
            Self::Plugin { path, after: None, .. } => {
                std::fs::remove_file(path).with_context(|| format!("{} cannot be removed", path.display()))
            }
        }
    }
}

/// What an agent's file holds of hookhail.
pub struct Installed {
    pub path: PathBuf,
    pub program: String,
    /// False if `install` would write something else for that program.
    pub is_current: bool,
    /// The setting that stops every hook.
    pub switched_off_by: Option<String>,
}

fn registration_of(agent: &dyn Agent, env: &Environment) -> Result<(&'static Registration, PathBuf)> {
    let registration =
        agent.registration().with_context(|| format!("{} has no single file", agent.title()))?;
    Ok((registration, registration.file.split('/').fold(agent.config_dir(env), |path, name| path.join(name))))
}

fn open(hooks: &Hooks, path: PathBuf) -> Result<SettingsFile> {
    if hooks.allows_comments { SettingsFile::open_with_comments(path) } else { SettingsFile::open(path) }
}

pub fn plan_install(agent: &dyn Agent, program: &str, store: &Store, env: &Environment) -> Result<Change> {
    let (registration, path) = registration_of(agent, env)?;
    match &registration.method {
        Method::Plugin(source) => {
            let before = read_plugin(&path)?;
            Ok(Change::Plugin { path, before, after: Some(plugin_for(program, source)) })
        }
        Method::Hooks(hooks) => {
            let mut file = open(hooks, path)?;
            let mut memory = Memory::read(store, &file.path);
            memory.keep_empty_places(&file);
            if file.settings.contains_key("version") && programs_in(&file, agent).is_empty() {
                memory.kept.push(VERSION.into());
            }
            register(&mut file, hooks, &Launcher { program, agent: agent.name() }, &memory.kept)?;
            memory.keep_spacing(&file);
            Ok(Change::Settings { file: Box::new(file), memory, may_remove: false })
        }
    }
}

pub fn plan_uninstall(agent: &dyn Agent, store: &Store, env: &Environment) -> Result<Change> {
    let (registration, path) = registration_of(agent, env)?;
    let Method::Hooks(hooks) = &registration.method else {
        return Ok(Change::Plugin { before: read_plugin(&path)?, path, after: None });
    };
    let mut file = open(hooks, path)?;
    let memory = Memory::read(store, &file.path);
    edit::unregister(
        &mut file.settings,
        &|handler| program_of(handler, agent.name()).is_some(),
        &memory.kept,
    );
    let has_only_version = file.settings.len() == 1 && file.settings.contains_key("version");
    if file.is_changed() && has_only_version && !memory.kept.iter().any(|place| place == VERSION) {
        file.settings.clear();
    }
    let may_remove = memory.give_back(&mut file);
    Ok(Change::Settings { file: Box::new(file), memory: Memory::default(), may_remove })
}

/// `None` if the agent's file does not run hookhail.
pub fn inspect(agent: &dyn Agent, env: &Environment) -> Result<Option<Installed>> {
    let (registration, path) = registration_of(agent, env)?;
    match &registration.method {
        Method::Plugin(source) => {
            let Some(text) = read_plugin(&path)? else { return Ok(None) };
            let program = program_in_plugin(&text).unwrap_or_default();
            let is_current = text == plugin_for(&program, source);
            Ok(Some(Installed { path, program, is_current, switched_off_by: None }))
        }
        Method::Hooks(hooks) => {
            let mut file = open(hooks, path.clone())?;
            let Some(program) = programs_in(&file, agent).pop() else { return Ok(None) };
            let settings = Value::Object(file.settings.clone());
            let off_switch =
                hooks.off_switch.filter(|(place, off)| settings.pointer(place) == Some(&json!(off)));
            let switched_off_by = off_switch.map(|(place, _)| place[1..].replace('/', "."));
            register(&mut file, hooks, &Launcher { program: &program, agent: agent.name() }, &[])?;
            Ok(Some(Installed { path, program, is_current: !file.is_changed(), switched_off_by }))
        }
    }
}

pub fn is_installed(agent: &dyn Agent, env: &Environment) -> bool {
    matches!(inspect(agent, env), Ok(Some(Installed { switched_off_by: None, .. })))
}

fn register(file: &mut SettingsFile, hooks: &Hooks, launcher: &Launcher, kept: &[String]) -> Result<()> {
    if hooks.layout == Layout::Flat && file.settings.is_empty() {
        file.settings.insert("version".into(), json!(1));
    }
    let mut entries = Vec::new();
    for event in hooks.events {
        let handler = (hooks.handler)(event, launcher);
        entries.push((
            *event,
            if hooks.layout == Layout::Flat { handler } else { json!({ "hooks": [handler] }) },
        ));
    }
    let is_ours = |handler: &Value| program_of(handler, launcher.agent).is_some();
    edit::register(&mut file.settings, &entries, &is_ours, kept)
        .map_err(|cause| anyhow!("{}: {cause}. Correct it first", file.path.display()))
}

fn programs_in(file: &SettingsFile, agent: &dyn Agent) -> Vec<String> {
    let mut programs = Vec::new();
    for entries in
        file.settings.get("hooks").and_then(Value::as_object).into_iter().flat_map(|all| all.values())
    {
        for entry in entries.as_array().into_iter().flatten() {
            let handlers = entry["hooks"].as_array().into_iter().flatten().chain([entry]);
            programs.extend(handlers.filter_map(|handler| program_of(handler, agent.name())));
        }
    }
    programs
}

/// A file of that name which the user wrote is refused.
fn read_plugin(path: &Path) -> Result<Option<String>> {
    let text = read_for_edit(path)?;
    if text.as_ref().is_some_and(|text| program_in_plugin(text).is_none()) {
        bail!("{} was not written by hookhail, so it is left as it is. Give it another name", path.display());
    }
    Ok(text)
}

fn plugin_for(program: &str, source: &str) -> String {
    source.replacen(&format!("{PROGRAM_LINE}\"hookhail\""), &format!("{PROGRAM_LINE}{}", json!(program)), 1)
}

fn program_in_plugin(text: &str) -> Option<String> {
    let value = text.lines().find_map(|line| line.strip_prefix(PROGRAM_LINE))?;
    serde_json::from_str(value.trim_end().strip_suffix(';')?).ok()
}
