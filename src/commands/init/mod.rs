//! `init`: a commented project config, and a `.gitignore` that keeps the personal files out of git.

use anyhow::{Result, bail};
use hookhail_config::{Environment, Places};

use crate::actions::{
    self,
    git::{Standing, standing},
};
use crate::ui;
use crate::user_file::{read_for_edit, replace_file, with_line};

const TEMPLATE: &str = include_str!("hookhail.toml");
const PERSONAL: [&str; 2] = [".env", ".claude/hookhail.local.toml"];

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, env: &Environment) -> Result<bool> {
    let Places { project, home, .. } = Places::find(env);
    if project.root == home {
        bail!("this is your home folder and no project. `hookhail setup` writes your own config");
    }
    let config = project.config_file();
    if config.symlink_metadata().is_ok() {
        ui::say("Kept .claude/hookhail.toml as it is");
    } else {
        replace_file(&config, TEMPLATE, false)?;
        ui::say(format!("{} .claude/hookhail.toml", ui::good("Wrote")));
    }

    let ignore_file = project.root.join(".gitignore");
    if ignore_file.is_symlink() {
        bail!("git does not follow a .gitignore that is a link. Make it a file, and run this again");
    }
    let text = read_for_edit(&ignore_file)?.unwrap_or_default();
    let is_listed = |name: &&str| text.lines().any(|line| line.trim_end().trim_start_matches('/') == *name);
    let missing: Vec<_> = PERSONAL.into_iter().filter(|name| !is_listed(name)).collect();
    if !missing.is_empty() {
        replace_file(&ignore_file, &missing.iter().fold(text, |text, name| with_line(text, name)), false)?;
        ui::say(format!("{} {} to .gitignore", ui::good("Added"), missing.join(" and ")));
    }

    for name in PERSONAL {
        if actions::block_on(standing(&project.root.join(name), env))? == Some(Standing::Tracked) {
            ui::error(&format!(
                "git already tracks {name}. Run `git rm --cached {name}` before a secret goes in."
            ));
        }
    }
    if actions::block_on(standing(&config, env))? == Some(Standing::Ignored) {
        ui::error("git ignores the new config. To share it, run `git add -f .claude/hookhail.toml`.");
    }
    ui::say(ui::faint("Next: edit the config, and run `hookhail install --project`."));
    Ok(true)
}
