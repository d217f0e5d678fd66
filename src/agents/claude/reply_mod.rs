//! The mod through which a reply becomes a session's next prompt. It is a plugin in the user's skills folder.

use std::path::PathBuf;

use anyhow::{Context, Result};
use hookhail_config::{Environment, read_text};
use serde_json::json;

use super::runtime::config_dir;
use super::settings::Version;
use crate::user_file::replace_file;

const NAME: &str = "hookhail-replies";
const SOURCE: &str = include_str!("mod/register.js");
const PROGRAMS: &str = r#"["hookhail"]"#;

/// The first version that runs mods.
pub const NEEDS_VERSION: Version = Version::new(2, 1, 287);

pub fn folder(env: &Environment) -> PathBuf {
    config_dir(env).join("skills").join(NAME)
}

/// Each file's path within the folder, and its text. `program` is this program's path.
fn files(program: &str) -> [(&'static str, String); 3] {
    let manifest = json!({
        "name": NAME,
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Passes your replies to hookhail's alerts on to this session.",
    });
    [
        (".claude-plugin/plugin.json", format!("{manifest:#}\n")),
        ("hooks/hooks.json", format!("{:#}\n", json!({ "modules": ["./register.js"] }))),
        ("hooks/register.js", SOURCE.replacen(PROGRAMS, &json!([program, "hookhail"]).to_string(), 1)),
    ]
}

/// Whether the mod is there, as this program would write it. Its stated version makes no difference.
pub fn is_current(program: &str, env: &Environment) -> bool {
    let [_, hooks, script] = files(program);
    [hooks, script].iter().all(|(path, text)| {
        read_text(&folder(env).join(path)).is_ok_and(|found| found.as_ref() == Some(text))
    })
}

pub fn install(program: &str, env: &Environment) -> Result<()> {
    for (path, text) in files(program) {
        replace_file(&folder(env).join(path), &text, false)?;
    }
    Ok(())
}

/// Says whether there was one.
pub fn remove(env: &Environment) -> Result<bool> {
    let folder = folder(env);
    if !folder.exists() {
        return Ok(false);
    }
    std::fs::remove_dir_all(&folder).with_context(|| format!("{} cannot be removed", folder.display()))?;
    // This fails, as it should, if the user has skills of their own.
    let _ = std::fs::remove_dir(config_dir(env).join("skills"));
    Ok(true)
}
