//! The marks of commands that harm the machine: its disks, its settings and its permissions.

use std::path::Path;

use hookhail_config::CommandPattern;
use hookhail_config::data::{DISPOSABLE, PROGRAMS};

use super::Mark;
use crate::policy::Site;
use crate::policy::shell::{Access, Command, Script, Source};
use crate::policy::site::followed;

const PERMISSIONS: CommandPattern = CommandPattern("chmod|chown|chgrp -R|--recursive");
const EMPTYING: CommandPattern = CommandPattern("truncate -s|--size|-s0");

pub(super) fn may_have_marks(source: &Source) -> bool {
    PERMISSIONS.may_match(&source.prefilter)
        || EMPTYING.may_match(&source.prefilter)
        || source.prefilter.may_have_name_after("/dev/", holds_data)
        || (source.prefilter.may_have_word(">")
            && setting_names().any(|name| source.prefilter.may_have_word(name)))
}

fn setting_names() -> impl Iterator<Item = &'static str> {
    let in_home = DISPOSABLE.section("settings in the home folder").words();
    DISPOSABLE.section("system folders").words().chain(in_home)
}

pub(super) fn marks_of_writes(command: &Command, script: &Script, site: &Site) -> Vec<Mark> {
    let mut marks = Vec::new();
    if command.written().iter().any(|written| written.path.strip_prefix("/dev/").is_some_and(holds_data)) {
        marks.push("write to a device");
    }
    for redirect in command.redirects.iter().filter(|redirect| redirect.access == Access::Overwrite) {
        // The prefilter knows only what is spelt out, so no other path may count.
        if setting_names().any(|name| redirect.path.contains(name))
            && any_path(&redirect.path, command, script, site, |path| is_setting(path, site))
        {
            marks.push("settings overwritten");
        }
    }
    if command.fits(EMPTYING) {
        let is_precious = |path: &Path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            is_setting(path, site) || DISPOSABLE.section("precious files").fits(&name)
        };
        if command.operands().any(|word| any_path(word, command, script, site, is_precious)) {
            marks.push("file emptied");
        }
    }
    marks
}

/// A recursive change outside the project, or one that opens or closes everything in it.
pub(super) fn mark_of_permissions(command: &Command, script: &Script, site: &Site) -> Option<Mark> {
    if !command.fits(PERMISSIONS) {
        return None;
    }
    let mut operands = command.operands();
    let is_extreme = matches!(operands.next()?, "777" | "0777" | "000" | "0000" | "a+rwx");
    let project = &site.places.project.root;
    let is_wide = |path: &Path| {
        let path = if path.ends_with("*") { path.parent().unwrap_or(path) } else { path };
        let is_near_root = path.components().count() <= 2 && !command.is_remote;
        site.places.home.starts_with(path)
            || is_near_root
            || is_system(path)
            || (is_extreme && (project.starts_with(path) || is_setting(path, site)))
    };
    operands.any(|word| any_path(word, command, script, site, is_wide)).then_some("permissions changed")
}

/// Whether the path is one of the system's, or one of the user's own settings and keys.
pub(super) fn is_setting(path: &Path, site: &Site) -> bool {
    let mut settings = DISPOSABLE.section("settings in the home folder").words();
    let is_own = path.starts_with(&site.places.project.root)
        && !site.places.home.starts_with(&site.places.project.root);
    !is_own && (is_system(path) || settings.any(|name| path.starts_with(site.places.home.join(name))))
}

fn is_system(path: &Path) -> bool {
    DISPOSABLE.section("system folders").words().any(|folder| path.starts_with(folder))
}

fn any_path(
    word: &str,
    command: &Command,
    script: &Script,
    site: &Site,
    holds: impl Fn(&Path) -> bool,
) -> bool {
    let paths = site.paths(word, command, script).unwrap_or_default();
    paths.iter().any(|(dir, path)| holds(&followed(&dir.join(path), 0)))
}

/// For the text that follows `/dev/`.
fn holds_data(device: &str) -> bool {
    let name = device.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    !PROGRAMS.section("harmless devices").has(name)
}
