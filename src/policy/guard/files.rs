//! The files that a call touches, under each name that they have on this disk.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use hookhail_config::{Anchor, Candidate, Environment, PathPattern, Places, Project, expand_glob};

use crate::model::Call;
use crate::policy::danger::{self, Shell, Written};

/// As in Linux.
const MAX_LINKS: usize = 40;
/// Each file costs looks at the disk, and each of its folders a match.
const MAX_FILES: usize = 5000;
const MAX_FOLDERS: usize = 256;

pub(super) struct Touched {
    pub name: Candidate,
    is_removed: bool,
}

pub(super) struct Disk<'a> {
    places: &'a Places,
    env: &'a Environment,
    agent_dir: &'a Path,
    working_dir: PathBuf,
    /// Where the links in each anchor's path lead.
    anchors: RefCell<BTreeMap<OsString, PathBuf>>,
}

impl<'a> Disk<'a> {
    pub fn new(
        places: &'a Places,
        env: &'a Environment,
        agent_dir: &'a Path,
        session_dir: Option<&Path>,
    ) -> Self {
        let working_dir = env.working_dir.join(session_dir.unwrap_or(Path::new("")));
        Self { places, env, agent_dir, working_dir, anchors: RefCell::default() }
    }

    /// `None` if the path is past the limits.
    pub fn named_by(&self, call: &Call) -> Option<Vec<Touched>> {
        let mut touched = Vec::new();
        if let Some(path) = call.path() {
            add(&mut touched, &self.working_dir.join(self.expanded(Path::new(path))), false)?;
        }
        Some(touched)
    }

    /// `None` if the command is past the limits.
    pub fn written_by(&self, shell: &Shell) -> Option<Vec<Touched>> {
        let mut touched = Vec::new();
        if !danger::may_write(shell) {
            return Some(touched);
        }
        let script = Some(shell.script()).filter(|script| script.is_whole)?;
        for command in &script.commands {
            let dir = self.working_dir.join(self.expanded(&command.dir));
            for written in command.written() {
                for path in self.paths_of(&written, &dir) {
                    add(&mut touched, &path, written.is_removed)?;
                }
            }
        }
        Some(touched)
    }

    fn paths_of(&self, written: &Written, dir: &Path) -> Vec<PathBuf> {
        let files = |word: &str| {
            let word = self.expanded(Path::new(word));
            Some(expand_glob(dir, &word))
                .filter(|found| !found.is_empty())
                .unwrap_or_else(|| vec![dir.join(word)])
        };
        let paths = files(written.path);
        match paths.as_slice() {
            [folder] if !written.sources.is_empty() && (written.path.ends_with('/') || folder.is_dir()) => {
                let sources = written.sources.iter().flat_map(|source| files(source));
                sources.map(|source| folder.join(source.file_name().unwrap_or_default())).collect()
            }
            _ => paths,
        }
    }

    /// Fills in a leading `~` or variable that holds a folder.
    fn expanded(&self, path: &Path) -> PathBuf {
        let mut components = path.components();
        let first = components.next().and_then(|first| first.as_os_str().to_str()).unwrap_or_default();
        let folder = match first.strip_prefix('$').map(|name| name.trim_matches(['{', '}'])) {
            Some("PWD") => Some(PathBuf::new()),
            Some(name) => self.env.folder(name),
            None => (first == "~").then(|| self.places.home.clone()),
        };
        folder.map_or_else(|| path.into(), |folder| folder.join(components))
    }

    pub fn is_named(&self, file: &Touched, patterns: &[PathPattern], project: &Project) -> bool {
        let names = |pattern: &PathPattern| {
            let is_anchor = |folder: &Path| self.is_anchor(folder, pattern.anchor, project);
            pattern.covers(&file.name, is_anchor)
                || (file.is_removed && !pattern.is_exception && pattern.is_inside(&file.name, is_anchor))
        };
        let any =
            |is_exception| patterns.iter().filter(|pattern| pattern.is_exception == is_exception).any(names);
        any(false) && !any(true)
    }

    fn is_anchor(&self, folder: &Path, anchor: Anchor, project: &Project) -> bool {
        let is = |known: &Path| self.is_same(folder, known);
        match anchor {
            Anchor::Anywhere => true,
            Anchor::Project => {
                is(&project.root) || is(project.identity()) || self.is_worktree(folder, project)
            }
            Anchor::Root => folder.parent().is_none(),
            Anchor::Home => is(&self.places.home),
            Anchor::ClaudeConfig => is(self.agent_dir),
            Anchor::HookhailConfig => is(&self.places.user_dir),
            Anchor::HookhailState => is(&self.places.state_dir),
        }
    }

    /// `known` may be given through a link, as a home folder often is.
    fn is_same(&self, folder: &Path, known: &Path) -> bool {
        let equals = |known: &Path| folder.as_os_str().eq_ignore_ascii_case(known.as_os_str());
        equals(known)
            || equals(
                self.anchors.borrow_mut().entry(known.into()).or_insert_with(|| followed(known, MAX_LINKS)),
            )
    }

    /// Whether `folder` stands for the project in another of its worktrees.
    fn is_worktree(&self, folder: &Path, project: &Project) -> bool {
        let main = Project::at(folder.into(), &self.places.home).main_checkout;
        main.is_some_and(|main| self.is_same(&main, project.identity()))
    }
}

/// Adds the path as it is written, and as its links lead.
fn add(touched: &mut Vec<Touched>, path: &Path, is_removed: bool) -> Option<()> {
    if touched.len() >= MAX_FILES || path.components().count() > MAX_FOLDERS {
        return None;
    }
    let mut names = vec![followed(path, 0), followed(path, MAX_LINKS)];
    names.dedup();
    touched.extend(names.into_iter().map(|path| Touched { name: path.into(), is_removed }));
    Some(())
}

/// The path without `.` and `..`, through this many links at most. Unlike `canonicalize`, it works for
/// a file that is still to be made, and for a link to one.
fn followed(path: &Path, mut links: usize) -> PathBuf {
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
