//! Whether a reply can reach a session of Claude Code's.

use hookhail_config::{Channels, Environment};

use super::findings::Findings;
use crate::actions::other_agents;
use crate::actions::replies::channels_with_replies;
use crate::agents::claude::reply_mod::{self, NEEDS_VERSION};
use crate::agents::claude::settings::Version;
use crate::agents::settings::is_installed;
use crate::alerts::overview::live_sessions;
use crate::model::{Role, Timestamp};
use crate::store::Store;
use crate::{agents, programs};

pub fn check(
    channels: &Channels,
    version: Option<Version>,
    store: &Store,
    env: &Environment,
    now: Timestamp,
    findings: &mut Findings,
) {
    let names = channels_with_replies(channels).join(", ");
    let uses_only_others = version.is_none()
        && !reply_mod::folder(env).exists()
        && other_agents::all().any(|agent| is_installed(agent, env));
    if names.is_empty() || uses_only_others {
        return;
    }
    if let Some(version) = version.filter(|version| *version < NEEDS_VERSION) {
        let cause =
            format!("replies from {names} need Claude Code {NEEDS_VERSION} or later, and this is {version}");
        return findings.problem(cause, "Update Claude Code");
    }
    if !programs::this_program(env).is_ok_and(|program| reply_mod::is_current(&program, env)) {
        let cause = format!("the mod that takes replies from {names} is missing or out of date");
        return findings.problem(cause, "Run `hookhail install`");
    }
    findings
        .ok(format!("the mod that takes replies from {names} is in {}", reply_mod::folder(env).display()));
    for live in live_sessions(store, now) {
        let session = &live.session;
        let is_claude = agents::of(session).name() == agents::default_agent().name();
        if is_claude && session.role() == Role::Attended && !agents::takes_prompts(session, store) {
            findings.note(
                format!("no mod listens in {} ({}), so its alerts offer no reply", live.name, live.project),
                "Run /reload-plugins there. Mods are off under disableAllHooks, --bare, --safe-mode and some \
                 company policies; `claude plugin test` tells which",
            );
        }
    }
}
