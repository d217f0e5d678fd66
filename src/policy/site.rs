//! Where a call runs, and which files the words of its commands stand for there.

use std::path::{Component, Path, PathBuf};

use hookhail_config::{Environment, Places};

use super::shell::{Command, Language, Script, TEMPORARY};

/// As in Linux.
pub(super) const MAX_LINKS: usize = 40;
/// How many steps the braces and variables of one word may take to expand.
const MAX_EXPANSIONS: usize = 200;
const MAX_PATH_BYTES: usize = 4096;
const TEMP_VARIABLES: [&str; 3] = ["TMPDIR", "TEMP", "TMP"];

pub struct Site<'a> {
    pub(super) places: &'a Places,
    pub(super) env: &'a Environment,
    pub(super) working_dir: PathBuf,
}

impl<'a> Site<'a> {
    /// `working_dir` is the event's, if it has one.
    pub fn new(places: &'a Places, env: &'a Environment, working_dir: Option<&Path>) -> Self {
        Self { places, env, working_dir: env.working_dir.join(working_dir.unwrap_or(Path::new(""))) }
    }

    /// The file that a call means by `path`.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.working_dir.join(self.with_home(path))
    }

    /// That path as a person would write it: from the project's root, or else from the home folder.
    pub fn shown_path(&self, path: &str) -> String {
        let path = self.resolve(path);
        match (path.strip_prefix(&self.places.project.root), path.strip_prefix(&self.places.home)) {
            (Ok(within), _) => within.display().to_string(),
            (_, Ok(within)) => Path::new("~").join(within).display().to_string(),
            _ => path.display().to_string(),
        }
    }

    /// The working directory, unless it is the project's root.
    pub fn other_folder(&self) -> Option<String> {
        let folder = self.shown_path("");
        let folder = folder.trim_end_matches(['/', '\\']);
        (self.working_dir != self.places.project.root)
            .then(|| if folder.is_empty() { "/" } else { folder }.into())
    }

    pub(super) fn temp_folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::from(["/tmp", "/var/tmp", "/private/tmp", "/dev/shm"].map(PathBuf::from));
        folders.extend(TEMP_VARIABLES.iter().filter_map(|name| self.env.folder(name)));
        folders.retain(|folder| folder.parent().is_some());
        folders
    }

    /// Each path that a command's word may stand for, with the folder that it starts from. Globs stay, and
    /// so do variables that are not known. `None` if there are too many.
    pub(super) fn paths(
        &self,
        word: &str,
        command: &Command,
        script: &Script,
    ) -> Option<Vec<(PathBuf, PathBuf)>> {
        let mut paths = Vec::new();
        let words = self.expand(word, command, script)?;
        for dir in self.expand(&command.dir.to_string_lossy(), command, script)? {
            paths.extend(words.iter().map(|word| (self.working_dir.join(&dir), word.into())));
        }
        (paths.len() <= MAX_EXPANSIONS).then_some(paths)
    }

    /// The path with a leading `~` filled in.
    pub(super) fn with_home(&self, path: &str) -> PathBuf {
        match Path::new(path).strip_prefix("~") {
            Ok(rest) => self.places.home.join(rest),
            Err(_) => path.into(),
        }
    }

    fn expand(&self, word: &str, command: &Command, script: &Script) -> Option<Vec<String>> {
        let mut done = Vec::new();
        let mut pending = vec![word.to_owned()];
        for _ in 0..MAX_EXPANSIONS {
            let Some(mut word) = pending.pop() else { return Some(done) };
            if word.len() > MAX_PATH_BYTES || pending.len() > MAX_EXPANSIONS {
                return None;
            }
            if command.language != Language::Posix {
                word = word.replace('\\', "/");
            }
            if let Some((before, reference, after)) = split_variable(&word, command.language)
                && let values = self.values_of(reference, after, command, script)
                && !values.is_empty()
            {
                pending.extend(
                    values.iter().take(MAX_EXPANSIONS + 1).map(|value| format!("{before}{value}{after}")),
                );
            } else if let Some((before, rest)) = word.split_once('{')
                && let Some((choices, after)) = rest.split_once('}')
                && choices.contains(',')
            {
                let choices = choices.split(',').take(MAX_EXPANSIONS + 1);
                pending.extend(choices.map(|choice| format!("{before}{choice}{after}")));
            } else {
                done.push(self.with_home(&word).to_string_lossy().into_owned());
            }
        }
        None
    }

    /// What may stand for a variable that is followed by `after`. Empty if that is not known.
    fn values_of(&self, reference: &str, after: &str, command: &Command, script: &Script) -> Vec<String> {
        let text = |path: &Path| vec![path.to_string_lossy().into_owned()];
        let reference =
            reference.strip_prefix("env:").or(reference.strip_prefix("Env:")).unwrap_or(reference);
        let (name, fallback) = reference.split_once(':').unwrap_or((reference, ""));
        let assigned = script.values_of(name, command.position);
        if !assigned.is_empty() {
            return assigned.into_iter().map(String::from).collect();
        }
        let is_temp = TEMP_VARIABLES.iter().any(|known| known.eq_ignore_ascii_case(name));
        match name {
            "PWD" => vec![".".into()],
            "HOME" | "USERPROFILE" => text(&self.places.home),
            // These make a name unique, and lead into no other folder.
            "$" | "RANDOM" | "PID" | "UID" | "USER" => vec!["0".into()],
            _ if TEMPORARY.contains(&format!("{{{name}}}")) => vec!["/tmp/mktemp".into()],
            _ => match self.env.folder(name) {
                Some(folder) => text(&folder),
                None if is_temp && fallback.starts_with('-') => vec![fallback[1..].into()],
                // Windows always has one. Elsewhere the variable may be empty, and `$TMPDIR/x` is then `/x`.
                None if is_temp && (command.language != Language::Posix || is_missing(after)) => {
                    vec!["/tmp".into()]
                }
                None => Vec::new(),
            },
        }
    }
}

fn is_missing(path: &str) -> bool {
    let first: PathBuf = Path::new(path).components().take(2).collect();
    first.has_root() && !first.to_string_lossy().contains(['*', '?', '[', '$', '{']) && !first.exists()
}

/// The text before the first variable, what names it, and the text after it.
fn split_variable(word: &str, language: Language) -> Option<(&str, &str, &str)> {
    if language == Language::Cmd {
        let (before, rest) = word.split_once('%')?;
        let (name, after) = rest.split_once('%')?;
        return Some((before, name, after));
    }
    let (before, rest) = word.split_once('$')?;
    if let Some(braced) = rest.strip_prefix('{') {
        let (reference, after) = braced.split_once('}')?;
        return Some((before, reference, after));
    }
    let is_in_name =
        |c: char| c.is_ascii_alphanumeric() || c == '_' || (c == ':' && language != Language::Posix);
    let length = if rest.starts_with('$') { 1 } else { rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()) };
    Some((before, &rest[..length], &rest[length..]))
}

/// The path without `.` and `..`, through this many links at most. Unlike `canonicalize`, it works for
/// a file that is still to be made, and for a link to one.
pub(super) fn followed(path: &Path, mut links: usize) -> PathBuf {
    let (mut done, mut rest) = (PathBuf::new(), path.to_owned());
    loop {
        let mut components = rest.components();
        match components.next() {
            None => return done,
            Some(Component::CurDir) => {}
            Some(Component::ParentDir) => drop(done.pop()),
            Some(name) => done.push(name),
        }
        rest = match (links > 0).then(|| done.read_link().ok()).flatten() {
            Some(target) => {
                links -= 1;
                done.pop();
                target.join(components)
            }
            None => components.as_path().into(),
        };
    }
}
