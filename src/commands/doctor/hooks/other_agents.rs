//! Whether each agent other than Claude Code runs hookhail.

use hookhail_config::Environment;

use super::super::findings::Findings;
use crate::actions::other_agents::{all, program_of};
use crate::agents::settings::{Installed, inspect};
use crate::agents::{Agent, Approval};
use crate::programs::{is_this_program, search_path};

/// Says whether any of them has the hooks.
pub fn check(env: &Environment, findings: &mut Findings) -> bool {
    let mut has_any = false;
    for agent in all() {
        let (title, is_here) = (agent.title(), program_of(agent, env).is_some());
        match inspect(agent, env) {
            Ok(Some(installed)) => {
                has_any = true;
                check_installed(agent, &installed, env, findings);
            }
            Ok(None) if is_here => findings.note(
                format!("{title} is on PATH, and has no hooks of hookhail's"),
                format!("{} for its alerts", install(agent)),
            ),
            Err(error) if is_here => findings.problem(format!("{title}: {error:#}"), install(agent)),
            Ok(None) | Err(_) => {}
        }
    }
    has_any
}

fn install(agent: &dyn Agent) -> String {
    format!("Run `hookhail install --agent {}`", agent.name())
}

fn check_installed(agent: &dyn Agent, installed: &Installed, env: &Environment, findings: &mut Findings) {
    let Installed { path, program, is_current, switched_off_by } = installed;
    let (title, place, cure) = (agent.title(), path.display(), install(agent));
    findings.ok(format!("{title}'s hooks in {place}"));
    match which::which(program).ok().or_else(|| search_path("hookhail", env, &[])) {
        None => findings.problem(format!("{place} runs {program}, which cannot be found"), &cure),
        Some(found) if !is_this_program(&found) => findings.note(
            format!("{place} runs {}, which is another copy than this one", found.display()),
            format!("{cure} if that one is old"),
        ),
        Some(_) => {}
    }
    if !is_current {
        findings.problem(format!("the hooks in {place} are not those that this version needs"), &cure);
    }
    if let Some(setting) = switched_off_by {
        findings.problem(format!("`{setting}` in {place} stops every hook"), "Remove it");
    }
    let Some(agents_program) = program_of(agent, env) else { return };
    let approve = format!("Start {title}, and approve them when it asks or under /hooks");
    match agent.approval(&agents_program, env) {
        Approval::NotNeeded => {}
        Approval::Given => findings.ok(format!("you have approved the hooks in {title}")),
        Approval::Missing(count) => {
            findings
                .problem(format!("{title} skips {count} of the hooks, which lack your approval"), approve);
        }
        Approval::Unknown => {
            findings.note(format!("{title} did not tell whether it runs the hooks"), approve)
        }
    }
}
