//! Claude Code's own notifications, which repeat hookhail's in some terminals.

use hookhail_channels::{Caveat, TerminalApp};
use hookhail_config::{Environment, Places, Scope};

use super::{SettingsFile, settings_path};
use crate::agents::claude::runtime;

const KEY: &str = "preferredNotifChannel";

/// What to tell a user who would get each alert from Claude Code as well.
pub fn own_notifications(places: &Places, env: &Environment) -> Option<Caveat> {
    let app = TerminalApp::in_use(|name| env.var(name))?;
    if !matches!(app, TerminalApp::Ghostty | TerminalApp::ITerm2 | TerminalApp::Kitty) {
        return None;
    }
    let [local, project, user] =
        [Scope::Local, Scope::Project, Scope::User].map(|scope| settings_path(scope, places, env));
    // Older versions keep the choice beside their other state.
    let state = [runtime::config_dir(env), places.home.clone()].map(|folder| folder.join(".claude.json"));
    let mut files = [local, project, user.clone()].into_iter().chain(state);
    let chosen = files.find_map(|path| SettingsFile::open(path).ok()?.settings.remove(KEY));
    if chosen.is_some_and(|value| value == "notifications_disabled" || value == "terminal_bell") {
        return None;
    }
    Some(Caveat::new(
        "in this terminal, Claude Code sends a notification of its own as well",
        format!("Set \"{KEY}\": \"notifications_disabled\" in {}", user.display()),
    ))
}
