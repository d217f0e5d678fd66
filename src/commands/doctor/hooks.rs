//! Whether Claude Code runs hookhail: once, for the right events, and from a binary that exists.

mod other_agents;

use std::path::PathBuf;

use hookhail_config::{Config, Environment, On, Places, Scope};

use super::findings::{Findings, Level};
use crate::actions::caveats::disabled_hooks;
use crate::actions::registration::flag;
use crate::agents::claude::settings::{
    BASE_EVENTS, ESSENTIAL_EVENTS, Hook, Need, Registered, Source, Version, entries, settings_path,
    shared_folders,
};
use crate::programs::{is_this_program, search_path};

const INSTALL: &str = "Run `hookhail install`";

pub struct Hooks<'a> {
    pub registered: Registered,
    pub version: Option<Version>,
    pub config: &'a Config,
    pub env: &'a Environment,
}

impl Hooks<'_> {
    pub fn check(&self, findings: &mut Findings) {
        let has_other_agent = other_agents::check(self.env, findings);
        let is_unused = self.version.is_none() && self.registered.hooks.is_empty();
        if has_other_agent && is_unused {
            return;
        }
        match self.version {
            Some(version) => findings.ok(format!("Claude Code {version}")),
            None => findings.note(
                "Claude Code's version is unknown, as no `claude` on PATH answered",
                "If an editor runs Claude Code, that is fine",
            ),
        }
        for (path, cause) in &self.registered.unreadable {
            findings.problem(format!("{} {cause}", path.display()), "Correct it, or its hooks may not run");
        }
        if let Some(caveat) = disabled_hooks(&self.registered) {
            findings.problem(caveat.text, caveat.cure);
        }
        if self.registered.hooks.is_empty() {
            if has_other_agent {
                return findings
                    .note("Claude Code has no hooks of hookhail's", format!("{INSTALL} for its alerts"));
            }
            return findings.problem("hookhail is not registered, so it hears no events", INSTALL);
        }
        for hooks in self.registered.hooks.chunk_by(|one, next| one.source == next.source) {
            findings.ok(format!("{} hooks in {}", hooks.len(), self.place(hooks[0].source)));
            hooks.iter().for_each(|hook| self.check_one(hook, findings));
        }
        self.check_doubles(findings);
        self.check_events(findings);
    }

    fn place(&self, source: Source) -> String {
        match source {
            Source::Settings(scope) => {
                settings_path(scope, &self.config.places, self.env).display().to_string()
            }
            Source::Plugin => "the plugin".into(),
        }
    }

    fn check_one(&self, hook: &Hook, findings: &mut Findings) {
        let (place, cure) = (self.place(hook.source), reinstall(hook));
        let name = hook.program().unwrap_or("hookhail");
        match program(hook, &self.config.places, self.env) {
            Lookup::Missing => findings.problem(format!("{place} runs {name}, which cannot be found"), &cure),
            Lookup::Found(path) if !is_this_program(&path) => findings.note(
                format!("{place} runs {}, which is another copy than this one", path.display()),
                format!("{cure} if that one is old"),
            ),
            Lookup::Found(_) | Lookup::Unknowable => {}
        }
        let is_projects = matches!(hook.source, Source::Settings(Scope::Project | Scope::Local));
        if is_projects && hook.fails_without_program() && search_path("copilot", self.env, &[]).is_some() {
            findings
                .note(format!("Copilot loads {place}, and would refuse every call without {name}"), &cure);
        }
        if hook.is_async {
            findings
                .problem(format!("{place} runs it with `async`, so failures and answers are lost"), &cure);
        }
        let Some(version) = self.version.filter(|_| hook.source != Source::Plugin) else { return };
        if !version.knows(&hook.event) {
            findings.problem(
                format!("{place} names {}, which Claude Code {version} may reject", hook.event),
                &cure,
            );
        }
        if hook.has_args && !version.has_exec_form() {
            findings.problem(format!("{place} has `args`, which Claude Code {version} ignores"), &cure);
        }
    }

    fn check_doubles(&self, findings: &mut Findings) {
        let hooks = &self.registered.hooks;
        let has_added_events = hooks.iter().any(|hook| !BASE_EVENTS.contains(&hook.event.as_str()));
        for (index, one) in hooks.iter().enumerate() {
            for other in hooks[index + 1..].iter().filter(|other| one.doubles(other)) {
                let sources = [one.source, other.source];
                // The team's file is not the user's to empty, and the plugin cannot add events.
                let is_teams = sources.contains(&Source::Settings(Scope::Project));
                // The local file's command differs from the user's for Copilot's sake.
                let is_local_too = sources == [Source::Settings(Scope::User), Source::Settings(Scope::Local)];
                let is_needed =
                    is_teams || is_local_too || (sources.contains(&Source::Plugin) && has_added_events);
                let places = format!("{} and {}", self.place(one.source), self.place(other.source));
                let cure = match (one.source, other.source) {
                    _ if one.source == other.source => {
                        reinstall(if one.is_handwritten() { one } else { other })
                    }
                    (_, Source::Plugin) => {
                        "Alerts still come once. Run `claude plugin uninstall hookhail`".into()
                    }
                    _ if is_teams => {
                        "Keep both: alerts still come once, and one of them is your team's".into()
                    }
                    _ => "Alerts still come once. `hookhail uninstall --local` leaves just your own".into(),
                };
                findings.add(
                    Level::problem_if(!is_needed),
                    format!("hookhail runs twice, from {places}"),
                    cure,
                );
            }
        }
    }

    fn check_events(&self, findings: &mut Findings) {
        let version = self.version.unwrap_or(Version::LONG_KNOWN);
        let missing =
            BASE_EVENTS.iter().copied().filter(|event| version.knows(event) && !self.registered.has(event));
        let missing: Vec<_> = missing.collect();
        if !missing.is_empty() {
            let loses_alerts = missing.iter().any(|event| ESSENTIAL_EVENTS.contains(event));
            findings.add(
                Level::problem_if(loses_alerts),
                format!("not registered: {}", missing.join(", ")),
                INSTALL,
            );
        }
        for (_, location, on) in entries(self.config).filter(|(.., on)| !self.registered.covers(on)) {
            let On::Event { event, matcher } = on else { continue };
            let need = Need { event, matcher: matcher.source() };
            let cure =
                if version.knows(event) { INSTALL } else { "Update Claude Code, and run `hookhail install`" };
            findings.problem(format!("{location} names {need}, which is not registered"), cure);
        }
    }
}

fn reinstall(hook: &Hook) -> String {
    match hook.source {
        _ if hook.is_handwritten() => "Correct your own command there".into(),
        Source::Settings(scope) => format!("Run `hookhail install{}`", flag(scope)),
        Source::Plugin => "Put this hookhail on PATH".into(),
    }
}

enum Lookup {
    Found(PathBuf),
    Missing,
    /// Only the shell could tell.
    Unknowable,
}

fn program(hook: &Hook, places: &Places, env: &Environment) -> Lookup {
    let found = match hook.program() {
        None if hook.is_handwritten() => return Lookup::Unknowable,
        None => search_path("hookhail", env, &shared_folders(places)),
        Some(name) => match ["~/", "$HOME/"].iter().find_map(|home| name.strip_prefix(home)) {
            Some(rest) => Some(places.home.join(rest)),
            None if name.starts_with('$') => return Lookup::Unknowable,
            None if name.contains(['/', '\\']) => Some(places.project.root.join(name)),
            None => search_path(name, env, &[]),
        },
    };
    let mut found = found.filter(|path| which::which(path).is_ok());
    if found.is_none() && hook.falls_back_to_path() {
        found = search_path("hookhail", env, &shared_folders(places));
    }
    found.map_or(Lookup::Missing, Lookup::Found)
}
