//! What may go wrong although every channel works: an alert that is not seen, or a secret that leaks.
//! `setup`, `test-send` and `doctor` say it alike.

use std::path::Path;

use hookhail_channels::{Caveat, Reach};
use hookhail_config::{Channels, Defined, Environment, Location, Places, Slot};

use super::git::{Standing, standing};
use crate::agents::claude::settings::{Registered, own_notifications};
use crate::focus;
use crate::programs::{ask, search_path};

/// The first tmux that can pass a hidden window's sequences on.
const PASSES_ALL_SINCE: (u32, u32) = (3, 4);

/// The channel that the hook uses for the screen in front of the user.
pub fn local_channel<'a>(channels: &'a Channels, env: &Environment) -> Option<&'a Defined> {
    let uses_desktop = focus::has_desktop(env) && !focus::prefers_terminal(env);
    channels.slot(if uses_desktop { "desktop" } else { "terminal" }).and_then(Slot::ready)
}

/// The channel's own caveat, and for a local one, that the agent may repeat its alerts.
pub fn of(channel: &Defined, channels: &Channels, env: &Environment) -> Vec<Caveat> {
    let mut caveats = Vec::from_iter(channel.connection.caveat());
    if matches!(channel.connection.spec.reach, Reach::Desktop | Reach::Terminal) {
        caveats.extend(own_notifications(&channels.config.places, env));
    }
    caveats
}

/// That no event would reach hookhail from this project.
pub fn missing_hooks(places: &Places, env: &Environment) -> Option<Caveat> {
    let registered = Registered::find(places, env);
    if let Some(caveat) = disabled_hooks(&registered) {
        return Some(caveat);
    }
    if registered.hooks.is_empty() {
        let text = "no hooks are registered, so Claude Code sends no alerts yet";
        return Some(Caveat::new(text, "Run `hookhail install`"));
    }
    None
}

pub fn disabled_hooks(registered: &Registered) -> Option<Caveat> {
    let path = registered.disabled_by.as_ref()?;
    Some(Caveat::new(format!("`disableAllHooks` in {} stops every hook", path.display()), "Remove it"))
}

/// A project's private file that git tracks, or would take with the next `git add .`.
pub struct ExposedFile {
    pub caveat: Caveat,
    pub is_tracked: bool,
    pub defines_channel: bool,
}

pub async fn exposed_files(channels: &Channels<'_>, env: &Environment) -> Vec<ExposedFile> {
    let project = &channels.config.places.project;
    let mut exposed = Vec::new();
    for path in [project.env_files(), project.local_files()].concat().iter().filter(|path| path.is_file()) {
        let name = path.display();
        let standing = standing(path, env).await;
        let caveat = match standing {
            Some(Standing::Tracked) => Caveat::new(
                format!("git tracks {name}"),
                format!(
                    "Run `git rm --cached {name}` and `hookhail init`, and replace any secret that was pushed"
                ),
            ),
            Some(Standing::Unignored) => {
                Caveat::new(format!("git does not ignore {name}"), "Run `hookhail init`")
            }
            Some(Standing::Ignored) | None => continue,
        };
        let is_tracked = standing == Some(Standing::Tracked);
        exposed.push(ExposedFile { caveat, is_tracked, defines_channel: defines_channel(channels, path) });
    }
    exposed
}

fn defines_channel(channels: &Channels, file: &Path) -> bool {
    let ready = channels.slots.iter().filter_map(Slot::ready);
    let from_project = channels.trust_items.iter().filter_map(|item| item.destination());
    let is_in_file = |location: &Location| matches!(location, Location::File { path, .. } if path == file);
    ready.chain(from_project).any(|channel| {
        is_in_file(&channel.location)
            || channel.variables.iter().any(|variable| is_in_file(&variable.location))
    })
}

/// What tmux keeps from the terminal around it.
pub struct TmuxBlock {
    pub caveat: Caveat,
    /// A setting of this tmux would cure it.
    pub is_curable: bool,
}

/// A tmux too old to know the option has nothing to set.
pub async fn tmux_block(env: &Environment) -> Option<TmuxBlock> {
    let tmux = env.var("TMUX").and_then(|_| search_path("tmux", env, &[]))?;
    let setting = ask(&tmux, &["show-options", "-Apv", "allow-passthrough"], &env.working_dir).await.ok()?;
    // The server is asked, as it may be older than the program on PATH.
    let version = ask(&tmux, &["display-message", "-p", "#{version}"], &env.working_dir).await.ok()?;
    let is_old = parse_version(&version).is_some_and(|version| version < PASSES_ALL_SINCE);
    let is_off = setting.trim() == "off";
    let text = match setting.trim() {
        "off" => "tmux lets only the bell of a terminal alert through",
        "on" => "tmux lets only the bell through from a window that is not in view",
        _ => return None,
    };
    let cure = match (is_old, is_off) {
        (false, _) => {
            "Put `set -g allow-passthrough all` in ~/.tmux.conf, and run `tmux source ~/.tmux.conf`"
        }
        (true, true) => {
            "Put `set -g allow-passthrough on` in ~/.tmux.conf, and run `tmux source ~/.tmux.conf`. \
             Hidden windows need tmux 3.4 and `all`"
        }
        (true, false) => {
            "Update to tmux 3.4 or later, and put `set -g allow-passthrough all` in ~/.tmux.conf"
        }
    };
    Some(TmuxBlock { caveat: Caveat::new(text, cure), is_curable: is_off || !is_old })
}

/// Reads `3.3a` and `next-3.7`.
fn parse_version(text: &str) -> Option<(u32, u32)> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse().ok());
    Some((numbers.next()?, numbers.next()?))
}

/// Wraps a terminal alert as the agent would, so that tmux passes it on. The last bell stays outside.
pub fn through_tmux(sequence: &str, env: &Environment) -> String {
    match sequence.strip_suffix('\x07') {
        Some(notification) if env.has("TMUX") && !notification.is_empty() => {
            format!("\x1bPtmux;{}\x1b\\\x07", notification.replace('\x1b', "\x1b\x1b"))
        }
        _ => sequence.into(),
    }
}
