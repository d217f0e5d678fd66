//! Whether each channel can take an alert. Nothing is posted, and nothing unapproved is contacted.

use futures_util::future::join_all;
use hookhail_channels::{Checked, Http, Reach};
use hookhail_config::{Channels, Consent, Defined, Environment, Location, State, Subject, TrustItem};

use super::findings::{Findings, Level};
use crate::actions::caveats::{self, TmuxBlock};
use crate::actions::route_table::{Row, reaches};
use crate::alerts::{context_of, hides_content, unreachable_warning};
use crate::focus::{has_desktop, prefers_terminal};

const CERTIFICATE_VARIABLES: [&str; 2] = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"];

pub async fn check(channels: &Channels<'_>, table: &[Row], env: &Environment, findings: &mut Findings<'_>) {
    let http = Http::default();
    let is_checked = |channel: &&Defined| match channel.connection.spec.reach {
        Reach::Desktop => has_desktop(env),
        reach => reach != Reach::Terminal,
    };
    let ready = channels.slots.iter().filter_map(|slot| slot.ready()).filter(is_checked);
    let results = join_all(ready.map(async |channel| (channel, channel.connection.check(&http).await))).await;
    for (channel, result) in results {
        let approved = channels
            .trust_items
            .iter()
            .any(|item| item.destination().is_some_and(|own| std::ptr::eq(own, channel)));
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
    for item in &channels.trust_items {
        check_approval(item, channels, findings);
    }
    if let Some((cause, cure)) = unreachable_warning(channels) {
        findings.problem(cause, cure);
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
    if let Some(TmuxBlock { caveat, is_curable }) = caveats::tmux_block(env).await {
        findings.add(Level::problem_if(is_curable && reaches(table, "terminal")), caveat.text, caveat.cure);
    }
    if prefers_terminal(env) {
        findings.ok("the terminal's own notification takes the place of Script Editor's, where it can");
    }
    let ready = channels.slots.iter().filter_map(|slot| slot.ready());
    let remote = ready.filter(|channel| channel.connection.spec.reach == Reach::Remote);
    for channel in caveats::local_channel(channels, env).into_iter().chain(remote) {
        for caveat in caveats::of(channel, channels, env) {
            findings.note(format!("{}: {}", channel.name, caveat.text), caveat.cure);
        }
    }
    for name in CERTIFICATE_VARIABLES {
        if env.var(name).is_some_and(|path| !env.working_dir.join(path).is_file()) {
            findings.note(format!("{name} names no file"), "Correct it, or unset it");
        }
    }
    // Only the names, as a proxy's address can hold a password.
    let names = context_of(env).variables.into_keys();
    let names: Vec<_> = names
        .filter(|name| {
            name.starts_with("SSL_")
                || CERTIFICATE_VARIABLES.contains(&name.as_str())
                || name.to_lowercase().ends_with("_proxy")
        })
        .collect();
    if !names.is_empty() {
        findings.ok(format!("requests follow {}", names.join(", ")));
    }
}

fn check_approval(item: &TrustItem, channels: &Channels, findings: &mut Findings) {
    let what = match &item.subject {
        Subject::Destination { defined, .. } => describe(defined, ""),
        Subject::Change(change) => format!("the changes to {} in {}", item.name, change.effects[0].location),
    };
    // An unapproved name may be the application's own webhook, which costs nothing while the user's works.
    let is_harmless =
        channels.slot(&item.name).is_some_and(|slot| slot.ready().is_some() && !slot.hides_content);
    let effect = match &item.subject {
        _ if hides_content(item, channels) => "your own channel gets this project's alerts with no content",
        Subject::Destination { .. } => "it gets no alerts",
        Subject::Change(_) => "they have no effect",
    };
    match item.consent {
        Consent::Approved if item.destination().is_some() => {}
        Consent::Approved => findings.ok(format!("{what}: approved")),
        Consent::Declined => findings.ok(format!("{what}: you said No, so {effect}")),
        Consent::Pending => findings.add(
            Level::problem_if(!is_harmless),
            format!("{what}: not approved, so {effect}"),
            "Run `hookhail trust`, and say Yes or No",
        ),
    }
}

fn describe(channel: &Defined, remark: &str) -> String {
    match channel.location {
        Location::BuiltIn => channel.name.clone(),
        _ => format!("{} ({}, from {}{remark})", channel.name, channel.address(), channel.source()),
    }
}
