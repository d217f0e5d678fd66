//! The files that were read, where each setting came from, and whether a secret could leak from one.

use std::path::Path;

use hookhail_config::{Channels, Content, Environment, Location, Sourced};

use super::findings::{Findings, Level};
use crate::actions::git::{Standing, standing};
use crate::clock;

pub async fn check(channels: &Channels<'_>, env: &Environment, findings: &mut Findings<'_>) {
    let (config, places) = (channels.config, &channels.config.places);
    let (user_env, project_envs) = (places.user_env(), places.project.env_files());
    let env_files = [&user_env].into_iter().chain(&project_envs).map(|path| path.as_path());
    for path in config.files().map(|(_, path)| path).chain(env_files) {
        findings.ok(format!("{} {}", if path.is_file() { "read" } else { "there is no" }, path.display()));
    }
    let content = |content| if content == Content::None { "none" } else { "summary" }.to_owned();
    let preferences = config.preferences();
    if preferences.quiet_hours.is_some() && clock::known_zone().is_none() {
        findings.add(
            Level::problem_if(env.has("TZ")),
            "the time zone is not known, so quiet hours follow UTC",
            "Set TZ to your zone's name, such as Europe/Paris",
        );
    }
    let settings = [
        setting("content", config.content(), content),
        setting("quiet_hours", preferences.quiet_hours, |hours| hours.to_string()),
        setting("grace", preferences.grace, |span| span.to_string()),
        setting("away_after", preferences.away_after, |span| span.to_string()),
        setting("sound", preferences.sound, |sound| serde_json::to_string(&sound).unwrap_or_default()),
    ];
    settings.into_iter().flatten().for_each(|text| findings.ok(text));
    config.routes().for_each(|(_, route)| findings.ok(format!("a route, from {}", route.location)));
    config.guards().for_each(|(_, guard)| findings.ok(format!("a guard, from {}", guard.location)));
    for problem in &channels.problems {
        findings.problem(format!("{}: {}", problem.location, problem.cause), &problem.cure);
    }
    for placeholder in &channels.placeholders {
        let text = format!("{}: {}", placeholder.location, placeholder.cause);
        findings.note(text, "Fill it in if it is for hookhail, and leave it if it is the application's own");
    }

    if is_readable_by_others(&user_env) {
        findings.note(
            format!("other users may read {}", user_env.display()),
            format!("Run `chmod 600 {}`", user_env.display()),
        );
    }
    for path in [project_envs, places.project.local_files()].concat().iter().filter(|path| path.is_file()) {
        let (level, name) = (Level::problem_if(defines_channel(channels, path)), path.display());
        match standing(path, env).await {
            Some(Standing::Tracked) => findings.add(
                level,
                format!("git tracks {name}"),
                format!(
                    "Run `git rm --cached {name}` and `hookhail init`, and replace any secret that was pushed"
                ),
            ),
            Some(Standing::Unignored) => {
                findings.note(format!("git does not ignore {name}"), "Run `hookhail init`")
            }
            Some(Standing::Ignored) | None => {}
        }
    }
}

fn setting<T>(name: &str, set: Option<Sourced<T>>, show: impl Fn(T) -> String) -> Option<String> {
    set.map(|Sourced { value, location }| format!("{name} is {}, from {location}", show(value)))
}

fn defines_channel(channels: &Channels, file: &Path) -> bool {
    let defined = channels
        .slots
        .iter()
        .filter_map(|slot| slot.ready())
        .chain(channels.trust_items.iter().filter_map(|item| item.destination()));
    let mut locations = defined
        .flat_map(|one| one.variables.iter().map(|variable| &variable.location).chain([&one.location]));
    locations.any(|location| matches!(location, Location::File { path, .. } if path == file))
}

#[cfg(unix)]
fn is_readable_by_others(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o044 != 0)
}

#[cfg(not(unix))]
fn is_readable_by_others(_path: &Path) -> bool {
    false
}
