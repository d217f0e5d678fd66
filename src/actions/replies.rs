//! Keeps Claude Code's mod for replies in step with the config: it is there only if a channel takes replies.

use anyhow::Result;
use hookhail_channels::Replies;
use hookhail_config::{Channels, Config, Environment, Slot};

use super::registration::shown;
use crate::agents::claude::reply_mod;
use crate::store::Store;
use crate::ui;

/// The names of the channels with `reply = true`.
pub fn channels_with_replies<'a>(channels: &'a Channels) -> Vec<&'a str> {
    let mut names = Vec::new();
    for channel in channels.slots.iter().filter_map(Slot::ready) {
        if channel.connection.listener().is_some_and(|listener| listener.abilities().replies != Replies::None)
        {
            names.push(channel.name.as_str());
        }
    }
    names
}

/// `program` is this program's path.
pub fn update_mod(program: &str, config: &Config, store: &Store, env: &Environment) -> Result<()> {
    // The user's own config decides, so that a project that turns a channel off takes nothing from the others.
    let own = Config::load_own(config.places.clone());
    if channels_with_replies(&own.channels(env, &store.approvals())).is_empty() {
        return remove_mod(env);
    }
    if !reply_mod::is_current(program, env) {
        reply_mod::install(program, env)?;
        ui::say(format!(
            "{} the mod for replies in {}. Sessions that are open need /reload-plugins.",
            ui::good("Installed"),
            shown(&reply_mod::folder(env)),
        ));
    }
    Ok(())
}

pub fn remove_mod(env: &Environment) -> Result<()> {
    if reply_mod::remove(env)? {
        ui::say(format!("{} the mod for replies, {}", ui::good("Removed"), shown(&reply_mod::folder(env))));
    }
    Ok(())
}
