//! Applies the `[[guard]]`s: refuses a tool call, or warns when a session starts.

mod files;

use std::cell::OnceCell;
use std::path::Path;

use files::{Disk, Touched};
use hookhail_config::{CommandPattern, Config, Environment, Guard, PathPattern, Target};

use super::Site;
use super::danger::{self, Exceptions};
use super::shell::Source;
use crate::model::{Call, Event, EventKind};

const UNCHECKED: &str = "The command cannot be checked, as it is malformed, encoded, too long or too deeply \
                         nested, or names too many files: write it plainly and split it up.";
const UNREADABLE: &str = "its input has a form that hookhail cannot read, or too many fields";

/// One tool call, as far as some guard has asked about it.
struct Inspection<'a> {
    call: &'a Call<'a>,
    sources: &'a [Source],
    site: &'a Site<'a>,
    disk: Disk<'a>,
    /// `None` inside if the call is past a limit.
    touched: OnceCell<Option<Vec<Touched>>>,
}

/// Why the event's call is refused, if it is. The text quotes nothing of the call, which may hold a secret.
/// `agent_dir` is the folder that `<claude>` stands for in a path.
pub fn refusal(config: &Config, event: &Event, agent_dir: &Path, env: &Environment) -> Option<String> {
    if event.kind != EventKind::BeforeCall {
        return None;
    }
    let Some(call) = &event.call else { return refusal_unread(config, "it names no tool", env) };
    let guards: Vec<_> = in_force(config, event, env).collect();
    if guards.is_empty() {
        return None;
    }
    let Some(sources) = Source::all_of(call) else { return refusal_unread(config, UNREADABLE, env) };
    let site = Site::new(&config.places, env, event.working_dir.as_deref());
    let disk = Disk::new(&site, agent_dir);
    let inspection = Inspection { call, sources: &sources, site: &site, disk, touched: OnceCell::new() };
    for guard in guards {
        if let Some(detail) = inspection.offence(guard) {
            return Some(
                format!("Refused by a hookhail guard: {} {detail}", guard.reason).trim_end().to_owned(),
            );
        }
    }
    None
}

/// The refusal of a call that could not be checked at all, if any guard on calls is in force.
pub fn refusal_unread(config: &Config, cause: &str, env: &Environment) -> Option<String> {
    let mut guards = config.guards().map(|(_, guard)| &guard.value);
    let is_guarded = guards.any(|guard| guard.is_on_calls() && !is_lifted(guard, env));
    is_guarded.then(|| format!("Refused by a hookhail guard, which could not check this call: {cause}."))
}

/// What the guards on the start of a session have to tell the user.
pub fn warnings(config: &Config, event: &Event, env: &Environment) -> Vec<String> {
    if event.kind == EventKind::BeforeCall {
        return Vec::new();
    }
    let unmet = in_force(config, event, env).filter(|guard| !has_file(guard, &guard.project.root));
    unmet.map(|guard| guard.reason.clone()).collect()
}

/// The guards for this event that no variable lifts.
fn in_force<'a>(config: &'a Config, event: &Event, env: &Environment) -> impl Iterator<Item = &'a Guard> {
    let guards = config.guards().map(|(_, guard)| &guard.value);
    guards
        .filter(|guard| event.route_names.iter().any(|(name, subject)| guard.is_on(name, subject)))
        .filter(|guard| !is_lifted(guard, env))
}

fn is_lifted(guard: &Guard, env: &Environment) -> bool {
    guard.unless_env.as_ref().is_some_and(|name| env.has(name))
}

fn has_file(guard: &Guard, folder: &Path) -> bool {
    guard.unless_file.as_ref().is_some_and(|name| folder.join(name).exists())
}

impl Inspection<'_> {
    /// If the guard refuses this call: what the model is told after the guard's reason, which may be nothing.
    fn offence(&self, guard: &Guard) -> Option<String> {
        let exceptions = Exceptions(guard.excepted_commands());
        let detail = match &guard.target {
            Target::Paths(patterns) => return self.offending_file(guard, patterns).map(String::from),
            Target::Every => String::new(),
            Target::Commands(patterns) => self
                .sources
                .iter()
                .find_map(|source| offending_command(source, patterns, &exceptions))?
                .into(),
            Target::Dangerous => {
                match danger::find_in_call(self.call, self.sources, self.site, &exceptions).marks[..] {
                    [] => return None,
                    [danger::UNCHECKED] => UNCHECKED.into(),
                    ref marks => format!("Found: {}.", marks.join(", ")),
                }
            }
        };
        (!has_file(guard, &guard.project.root)).then_some(detail)
    }

    fn offending_file(&self, guard: &Guard, patterns: &[PathPattern]) -> Option<&'static str> {
        let Some(touched) = self.touched.get_or_init(|| self.disk.touched_by(self.call, self.sources)) else {
            return Some(UNCHECKED);
        };
        for file in touched {
            if file.is_first_copy && guard.allows_first_copy() {
                continue;
            }
            if self.disk.is_named(file, patterns, &guard.project)
                && !file.name.path.parent().is_some_and(|beside| has_file(guard, beside))
            {
                return Some("");
            }
            if self.sources.iter().any(Source::is_out_of_time) {
                return Some(UNCHECKED);
            }
        }
        None
    }
}

fn offending_command(source: &Source, patterns: &[String], exceptions: &Exceptions) -> Option<&'static str> {
    let patterns = patterns.iter().map(|text| CommandPattern(text));
    let suspects: Vec<_> = patterns.filter(|pattern| pattern.may_match(&source.prefilter)).collect();
    if suspects.is_empty() {
        return None;
    }
    let script = source.script();
    for command in &script.commands {
        if suspects.iter().any(|pattern| command.fits(*pattern)) && !exceptions.cover(command, script) {
            return Some("");
        }
    }
    (!script.is_whole).then_some(UNCHECKED)
}
