//! Shows what needs the user's approval, asks for it, and stores the answers.

use anyhow::{Context, Result};
use hookhail_config::{Approvals, Channels, Config, Environment, State as SlotState, Subject, TrustItem};

use crate::alerts::approval_hint;
use crate::store::Store;
use crate::ui;

/// Asks where there is a person to ask, and otherwise says how to approve.
pub fn seek(may_ask: bool, config: &Config, store: &Store, env: &Environment) -> Result<()> {
    if may_ask && ui::can_ask() {
        return ask_for_each(config, store, env);
    }
    let channels = config.channels(env, &store.approvals());
    for item in channels.pending() {
        ui::error(&approval_hint(item, &channels));
    }
    Ok(())
}

/// Shows all that waits for approval, and then asks for each. Both a Yes and a No are remembered.
pub fn ask_for_each(config: &Config, store: &Store, env: &Environment) -> Result<()> {
    let channels = config.channels(env, &store.approvals());
    let pending: Vec<_> = channels.pending().collect();
    if pending.is_empty() {
        return Ok(());
    }
    ui::say("These need your approval. A destination may be the application's own:");
    show(&pending, &channels);
    // An answer can make a later question needless, so the list is made anew each time.
    loop {
        let channels = config.channels(env, &store.approvals());
        let Some(item) = channels.pending().next() else { return Ok(()) };
        if !pending.iter().any(|shown| shown.key == item.key) {
            show(&[item], &channels);
        }
        if ui::confirm(&question(item), false)? {
            approve(&[item], store)?;
        } else {
            save(store, |approvals| approvals.decline(item))?;
        }
    }
}

fn question(item: &TrustItem) -> String {
    match &item.subject {
        Subject::Destination { defined, .. } => {
            format!("Send your Claude Code alerts to `{}` ({})?", item.name, defined.address())
        }
        Subject::Change(_) => format!("Let this project change your channel `{}` as shown?", item.name),
    }
}

pub fn approve(items: &[&TrustItem], store: &Store) -> Result<()> {
    save(store, |approvals| {
        for item in items {
            approvals.approve(item);
        }
    })?;
    // If the approval is ever lost, that must be told afresh.
    store.edit_failures(|failures| {
        for item in items {
            failures.unsay(&item.key);
        }
    })?;
    Ok(())
}

pub fn save(store: &Store, change: impl FnOnce(&mut Approvals)) -> Result<()> {
    store.edit_approvals(change).with_context(|| format!("cannot store approvals in {}", store.dir.display()))
}

pub fn show(items: &[&TrustItem], channels: &Channels) {
    for item in items {
        let name = ui::strong(&item.name);
        match &item.subject {
            Subject::Destination { defined, replaces_own } => {
                let place = if *replaces_own {
                    format!(", in place of your own `{}`", item.name)
                } else {
                    String::new()
                };
                let source = ui::faint(&format!("from {}", defined.source()));
                ui::say(format!(
                    "  {name}  {} at {}{place}  {source}",
                    defined.destination.kind,
                    defined.address()
                ));
                if defined.exports_environment() {
                    let warning =
                        "It sends a variable of your environment to a host that this project chose.";
                    ui::say(format!("    {}", ui::notable(warning)));
                }
            }
            Subject::Change(change) => {
                let is_in_use = channels
                    .slot(&item.name)
                    .is_some_and(|slot| !matches!(slot.state, SlotState::Unapproved));
                ui::say(format!(
                    "  {name}  changes to {} channel",
                    if is_in_use { "your own" } else { "this" }
                ));
                for effect in &change.effects {
                    let text = hookhail_channels::text::one_line(&channels.masker.mask(&effect.value));
                    ui::say(format!("    {text}  {}", ui::faint(&format!("from {}", effect.location))));
                }
            }
        }
    }
}
