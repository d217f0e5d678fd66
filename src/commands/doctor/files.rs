//! The files that were read, where each setting came from, and whether a secret could leak from one.

use std::path::Path;

use hookhail_config::{Channels, Content, Environment, Sourced};

use super::findings::{Findings, Level};
use crate::actions::caveats::{ExposedFile, exposed_files};
use crate::clock;

pub async fn check(channels: &Channels<'_>, env: &Environment, findings: &mut Findings<'_>) {
    let (config, places) = (channels.config, &channels.config.places);
    let (user_env, project_envs) = (places.user_env(), places.project.env_files());
    let env_files = [&user_env].into_iter().chain(&project_envs).map(|path| path.as_path());
    let mut files: Vec<_> = config.files().map(|(_, path)| path).chain(env_files).collect();
    files.retain(|path| path.is_file());
    if files.is_empty() {
        findings.ok("no config file or .env was found, so the defaults apply");
    }
    for path in files {
        findings.ok(format!("read {}", path.display()));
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
    for ExposedFile { caveat, is_tracked, defines_channel } in exposed_files(channels, env).await {
        findings.add(Level::problem_if(is_tracked && defines_channel), caveat.text, caveat.cure);
    }
}

fn setting<T>(name: &str, set: Option<Sourced<T>>, show: impl Fn(T) -> String) -> Option<String> {
    set.map(|Sourced { value, location }| format!("{name} is {}, from {location}", show(value)))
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
