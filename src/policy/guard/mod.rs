//! Applies the `[[guard]]`s: refuses a tool call, or warns when a session starts.

mod files;

use std::cell::LazyCell;
use std::path::Path;

use files::{Disk, Touched};
use hookhail_config::{CommandPattern, Config, Environment, Guard, Target};

use super::danger::{self, Shell};
use crate::model::{Event, EventKind};

const UNCHECKED: &str = "The command is too long or too deeply nested to check: split it up.";

/// One tool call, as far as some guard has asked about it.
struct Inspection<'a> {
    disk: &'a Disk<'a>,
    shell: Option<&'a Shell>,
    /// `None` if the command could not be read to its end.
    touched: &'a dyn Fn() -> Option<&'a [Touched]>,
}

/// Why the event's call is refused, if it is. The text quotes nothing of the call, which may hold a secret.
/// `agent_dir` is the folder of the agent's own settings.
pub fn refusal(config: &Config, event: &Event, agent_dir: &Path, env: &Environment) -> Option<String> {
    let guards: Vec<_> = in_force(config, event, env).collect();
    if event.kind != EventKind::BeforeCall || guards.is_empty() {
        return None;
    }
    let call = event.call.as_ref()?;
    let shell = Shell::of(call);
    let disk = Disk::new(&config.places, env, agent_dir, event.working_dir.as_deref());
    let touched = LazyCell::new(|| match &shell {
        Some(shell) => disk.written_by(shell),
        None => disk.named_by(call),
    });
    let inspection = Inspection { disk: &disk, shell: shell.as_ref(), touched: &|| touched.as_deref() };
    for guard in guards {
        if let Some(detail) = inspection.offence(guard) {
            return Some(
                format!("Refused by a hookhail guard: {} {detail}", guard.reason).trim_end().to_owned(),
            );
        }
    }
    None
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
        .filter(|guard| !guard.unless_env.as_ref().is_some_and(|name| env.has(name)))
}

fn has_file(guard: &Guard, folder: &Path) -> bool {
    guard.unless_file.as_ref().is_some_and(|name| folder.join(name).exists())
}

impl Inspection<'_> {
    /// If the guard refuses this call: what Claude is told after the guard's reason, which may be nothing.
    fn offence(&self, guard: &Guard) -> Option<String> {
        let detail = match &guard.target {
            Target::Paths(patterns) => {
                let Some(touched) = (self.touched)() else { return Some(UNCHECKED.into()) };
                let is_lifted =
                    |file: &Touched| file.name.path.parent().is_some_and(|beside| has_file(guard, beside));
                let is_refused = touched
                    .iter()
                    .any(|file| self.disk.is_named(file, patterns, &guard.project) && !is_lifted(file));
                return is_refused.then(String::new);
            }
            Target::Every => String::new(),
            Target::Commands(patterns) => offending_command(self.shell?, patterns)?.into(),
            Target::Dangerous => match danger::marks_in(self.shell?).as_slice() {
                [] => return None,
                [danger::UNCHECKED] => UNCHECKED.into(),
                marks => format!("Found: {}.", marks.join(", ")),
            },
        };
        (!has_file(guard, &guard.project.root)).then_some(detail)
    }
}

fn offending_command(shell: &Shell, patterns: &[String]) -> Option<&'static str> {
    let patterns = patterns.iter().map(|text| CommandPattern(text));
    let suspects: Vec<_> = patterns.filter(|pattern| pattern.may_match(&shell.prefilter)).collect();
    let script = (!suspects.is_empty()).then(|| shell.script())?;
    if script.commands.iter().any(|command| suspects.iter().any(|pattern| command.fits(*pattern))) {
        Some("")
    } else {
        (!script.is_whole).then_some(UNCHECKED)
    }
}
