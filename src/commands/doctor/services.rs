//! Whether each channel can take an alert. Nothing is posted, and nothing unapproved is contacted.

use futures_util::future::join_all;
use hookhail_channels::{Checked, Http, Reach};
use hookhail_config::{Channels, Defined, Environment, Location, State};

use super::findings::{Findings, Level};
use super::routes::{Row, reaches};
use crate::claude::has_desktop;
use crate::courier::Context;
use crate::registration::{ask, search_path};

pub async fn check(channels: &Channels<'_>, table: &[Row], env: &Environment, findings: &mut Findings<'_>) {
    let http = Http::default();
    let is_checked = |channel: &&Defined| match channel.connection.spec.reach {
        Reach::Desktop => has_desktop(env),
        reach => reach != Reach::Terminal,
    };
    let ready = channels.slots.iter().filter_map(|slot| slot.ready()).filter(is_checked);
    let results = join_all(ready.map(async |channel| (channel, channel.connection.check(&http).await))).await;
    for (channel, result) in results {
        let approved = channels.slot(&channel.name).is_some_and(|slot| slot.approved);
        let what = describe(channel, if approved { ", approved" } else { "" });
        match result {
            Ok(Checked::Credential) => findings.ok(format!("{what}: the credential is good")),
            Ok(Checked::Reachable) if channel.connection.spec.reach == Reach::Remote => {
                findings.ok(format!("{what}: reachable; only `hookhail test-send` can try more"))
            }
            Ok(Checked::Reachable) => findings.ok(format!("{what}: ready")),
            Err(failure) => findings.problem(format!("{what}: {}", failure.cause), failure.cure),
        }
        if !reaches(table, &channel.name) {
            findings
                .note(format!("{} gets none of the events below", channel.name), "Name it in a route's `to`");
        }
    }
    for channel in &channels.unapproved {
        let text = format!("{}: not approved, so it gets no alerts", describe(channel, ""));
        // It may be the application's own webhook, and turning the name off would take the user's with it.
        if channels.slot(&channel.name).is_some_and(|slot| slot.ready().is_some()) {
            findings.note(text, "Yours stays in force. Run `hookhail trust` to use this one in its place");
        } else {
            let off = format!("`channels.{}.enabled = false` in .claude/hookhail.local.toml", channel.name);
            findings.problem(text, format!("Run `hookhail trust` to use it, or else put {off}"));
        }
    }
    for slot in &channels.slots {
        if let State::Disabled(location) = &slot.state {
            findings.ok(format!("{} is turned off in {location}", slot.name));
        }
    }
    if table.iter().all(|row| row.channels.iter().all(|cell| cell.sessions.is_empty())) {
        findings.problem("no alert goes to any channel", "Run `hookhail setup`, or add a route");
    }
    if !has_desktop(env) {
        findings.ok("there is no desktop here, so the terminal stands in");
    }
    if tmux_blocks_sequences(env).await == Some(true) {
        findings.add(
            Level::problem_if(reaches(table, "terminal")),
            "tmux lets only the bell of a terminal alert through",
            "Put `set -g allow-passthrough on` in ~/.tmux.conf, and run `tmux source ~/.tmux.conf`",
        );
    }
    // Only the names, as a proxy's address can hold a password.
    let names = Context::of(env).variables.into_keys();
    let names: Vec<_> =
        names.filter(|name| name.starts_with("SSL_") || name.to_lowercase().ends_with("_proxy")).collect();
    if !names.is_empty() {
        findings.ok(format!("requests follow {}", names.join(", ")));
    }
}

fn describe(channel: &Defined, remark: &str) -> String {
    match channel.location {
        Location::BuiltIn => channel.name.clone(),
        _ => format!("{} ({}, from {}{remark})", channel.name, channel.address(), channel.source()),
    }
}

/// A tmux too old to know the option blocks nothing.
async fn tmux_blocks_sequences(env: &Environment) -> Option<bool> {
    let tmux = env.var("TMUX").and_then(|_| search_path("tmux", env, &[]))?;
    let value = ask(&tmux, &["show-options", "-Apv", "allow-passthrough"], &env.working_dir).await.ok()?;
    Some(value.starts_with("off"))
}
