//! For which events and matchers Claude Code runs hookhail. It reads four small files at most and starts
//! nothing, so the hook may ask.

use std::path::{Path, PathBuf};

use hookhail_config::{Environment, Matcher, On, Places, Scope, events, read_text};
use serde_json::{Map, Value};

use super::handler::{Runs, is_quiet, recognise};
use super::needs::as_claude_spells;
use super::{BASE_EVENTS, settings_path};
use crate::agents::settings::parse;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Settings(Scope),
    Plugin,
}

/// One handler that runs hookhail.
#[derive(Clone, Debug)]
pub struct Hook {
    pub source: Source,
    pub event: String,
    pub matcher: Matcher,
    /// Claude Code ignores an asynchronous hook's decision, and never shows its messages.
    pub is_async: bool,
    pub has_args: bool,
    is_quiet: bool,
    runs: Runs,
}

impl Hook {
    /// The program as written, unless the handler looks for one by itself.
    pub fn program(&self) -> Option<&str> {
        match &self.runs {
            Runs::Program(program) | Runs::ProgramOrPath(program) => Some(program),
            Runs::Shared | Runs::Within => None,
        }
    }

    /// Whether it runs the `hookhail` on PATH where its `program` is missing.
    pub fn falls_back_to_path(&self) -> bool {
        matches!(self.runs, Runs::ProgramOrPath(_))
    }

    /// Whether it ends in an error where its program is missing.
    pub fn fails_without_program(&self) -> bool {
        self.program().is_some() && !self.is_quiet
    }

    /// Whether a person wrote it into a longer command, which `install` and `uninstall` leave alone.
    pub fn is_handwritten(&self) -> bool {
        self.runs == Runs::Within
    }

    /// Whether one event can start both. Claude Code runs equal commands in its settings only once.
    pub fn doubles(&self, other: &Self) -> bool {
        let is_equal = (&self.runs, self.has_args, self.is_quiet)
            == (&other.runs, other.has_args, other.is_quiet)
            && (self.source == Source::Plugin) == (other.source == Source::Plugin);
        let overlaps = |one: &Self, other: &Self| match &one.matcher {
            Matcher::Any => true,
            Matcher::Exact(words) => words.iter().any(|word| other.takes(word)),
            Matcher::Containing(_) | Matcher::Regex(_) => one.matcher.source() == other.matcher.source(),
        };
        self.event == other.event && !is_equal && (overlaps(self, other) || overlaps(other, self))
    }

    /// Whether Claude Code runs it for this tool, agent type or other subject.
    fn takes(&self, subject: &str) -> bool {
        match &self.matcher {
            Matcher::Exact(words) => words.iter().any(|word| word == as_claude_spells(subject)),
            other => other.matches(subject),
        }
    }
}

#[derive(Debug, Default)]
pub struct Registered {
    pub hooks: Vec<Hook>,
    /// The file whose `disableAllHooks` is in force.
    pub disabled_by: Option<PathBuf>,
    /// Settings files that cannot be read, each with the cause.
    pub unreadable: Vec<(PathBuf, String)>,
}

impl Registered {
    pub fn find(places: &Places, env: &Environment) -> Self {
        let mut found = Self::default();
        let user_file = settings_path(Scope::User, places, env);
        let mut has_plugin = false;
        for scope in [Scope::User, Scope::Project, Scope::Local] {
            let path = settings_path(scope, places, env);
            // In the home folder, the project's file is the user's.
            let is_repeat = scope != Scope::User && path == user_file;
            let Some(settings) = (!is_repeat).then(|| found.read(&path)).flatten() else { continue };
            found.add(&settings, Source::Settings(scope));
            has_plugin = plugin_switch(&settings).unwrap_or(has_plugin);
            if let Some(disabled) = settings.get("disableAllHooks").and_then(Value::as_bool) {
                found.disabled_by = disabled.then_some(path);
            }
        }
        let plugin_file = env.folder("CLAUDE_PLUGIN_ROOT").map(|root| root.join("hooks").join("hooks.json"));
        match plugin_file.and_then(|path| found.read(&path)) {
            Some(settings) => found.add(&settings, Source::Plugin),
            None if has_plugin => found.hooks.extend(BASE_EVENTS.iter().map(|event| Hook {
                source: Source::Plugin,
                event: event.to_string(),
                matcher: Matcher::Any,
                is_async: false,
                has_args: false,
                is_quiet: true,
                runs: Runs::Shared,
            })),
            None => {}
        }
        found
    }

    /// Whether the event is registered, with any matcher.
    pub fn has(&self, event: &str) -> bool {
        self.hooks.iter().any(|hook| hook.event == event)
    }

    /// Whether hookhail hears all that a route's or guard's entry names.
    pub fn covers(&self, on: &On) -> bool {
        let On::Event { event, matcher } = on else { return true };
        let hooks = || self.hooks.iter().filter(|hook| hook.event == *event);
        let is_covered = match matcher {
            Matcher::Exact(words) => words.iter().all(|word| hooks().any(|hook| hook.takes(word))),
            _ => hooks()
                .any(|hook| [matcher.source().as_str(), "", ".*"].contains(&hook.matcher.source().as_str())),
        };
        is_covered || events::find(event).is_none()
    }

    fn read(&mut self, path: &Path) -> Option<Map<String, Value>> {
        let text = read_text(path).map_err(|error| format!("cannot be read: {error}"));
        let settings = text.and_then(|text| text.as_deref().map(parse).transpose());
        settings.map_err(|cause| self.unreadable.push((path.into(), cause))).ok()?
    }

    fn add(&mut self, settings: &Map<String, Value>, source: Source) {
        for (event, groups) in settings.get("hooks").and_then(Value::as_object).into_iter().flatten() {
            for group in groups.as_array().into_iter().flatten() {
                let handlers = group["hooks"].as_array().into_iter().flatten();
                self.hooks.extend(handlers.filter_map(|handler| {
                    Some(Hook {
                        runs: recognise(handler)?,
                        matcher: Matcher::parse(group["matcher"].as_str().unwrap_or_default()).ok()?,
                        is_quiet: is_quiet(handler),
                        source,
                        event: event.clone(),
                        is_async: handler["async"] == true,
                        has_args: handler["args"].is_array(),
                    })
                }));
            }
        }
    }
}

/// Whether these settings turn the hookhail plugin on or off, from whichever marketplace.
fn plugin_switch(settings: &Map<String, Value>) -> Option<bool> {
    let plugins = settings.get("enabledPlugins")?.as_object()?;
    plugins.iter().filter(|(name, _)| name.starts_with("hookhail@")).filter_map(|(_, on)| on.as_bool()).max()
}
