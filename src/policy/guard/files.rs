//! The files that a call touches, under each name that they have on this disk.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hookhail_config::{Anchor, Candidate, PathPattern, Project, expand_glob};

use crate::model::Call;
use crate::policy::Site;
use crate::policy::shell::{Command, Script, Source, Written, may_write};
use crate::policy::site::{MAX_LINKS, followed};

/// Each file costs looks at the disk, and each of its folders a match.
const MAX_FILES: usize = 5000;
const MAX_FOLDERS: usize = 256;
/// As in Linux. An agent's longer path may also have been cut when it was read.
const MAX_PATH_BYTES: usize = 4096;
const TEMPLATE_ENDINGS: [&str; 5] = [".example", ".sample", ".template", ".dist", ".defaults"];

pub(super) struct Touched {
    pub name: Candidate,
    is_removed: bool,
    /// It does not exist yet, and is copied from a template, as in `cp .env.example .env`.
    pub is_first_copy: bool,
}

pub(super) struct Disk<'a> {
    site: &'a Site<'a>,
    agent_dir: &'a Path,
    /// Where the links in each anchor's path lead.
    anchors: RefCell<BTreeMap<OsString, PathBuf>>,
}

impl<'a> Disk<'a> {
    pub fn new(site: &'a Site<'a>, agent_dir: &'a Path) -> Self {
        Self { site, agent_dir, anchors: RefCell::default() }
    }

    /// The files that the call names, and those that its commands write. `None` past a limit.
    pub fn touched_by(&self, call: &Call, sources: &[Source]) -> Option<Vec<Touched>> {
        let mut touched = Vec::new();
        for path in call.path().into_iter().chain(call.more_paths.iter().map(String::as_str)) {
            add(&mut touched, &self.site.working_dir.join(self.site.with_home(path)), &Written::default())?;
        }
        for script in sources.iter().filter(|source| may_write(source)).map(Source::script) {
            if !script.is_whole {
                return None;
            }
            for command in &script.commands {
                for written in command.written() {
                    for path in self.paths_of(&written, command, script)? {
                        add(&mut touched, &path, &written)?;
                    }
                }
            }
        }
        Some(touched)
    }

    fn paths_of(&self, written: &Written, command: &Command, script: &Script) -> Option<Vec<PathBuf>> {
        let paths = self.files(written.path, command, script)?;
        let [folder] = paths.as_slice() else { return Some(paths) };
        if written.sources.is_empty() || !(written.path.ends_with('/') || folder.is_dir()) {
            return Some(paths);
        }
        let mut inside = Vec::new();
        for source in &written.sources {
            let files = self.files(source, command, script)?;
            inside.extend(files.iter().map(|file| folder.join(file.file_name().unwrap_or_default())));
            if inside.len() > MAX_FILES {
                return None;
            }
        }
        Some(inside)
    }

    fn files(&self, word: &str, command: &Command, script: &Script) -> Option<Vec<PathBuf>> {
        let mut files = Vec::new();
        for (dir, path) in self.site.paths(word, command, script)? {
            files.extend(expand_glob(&dir, &path)?);
            if files.len() > MAX_FILES || script.is_out_of_time() {
                return None;
            }
        }
        Some(files)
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
            Anchor::Home => is(&self.site.places.home),
            Anchor::ClaudeConfig => is(self.agent_dir),
            Anchor::HookhailConfig => is(&self.site.places.user_dir),
            Anchor::HookhailState => is(&self.site.places.state_dir),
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
        let main = Project::at(folder.into(), &self.site.places.home).main_checkout;
        main.is_some_and(|main| self.is_same(&main, project.identity()))
    }
}

/// Adds the path as it is written, and as its links lead.
fn add(touched: &mut Vec<Touched>, path: &Path, written: &Written) -> Option<()> {
    if touched.len() >= MAX_FILES
        || path.as_os_str().len() > MAX_PATH_BYTES
        || path.components().count() > MAX_FOLDERS
    {
        return None;
    }
    let is_template = |source: &str| TEMPLATE_ENDINGS.iter().any(|ending| source.ends_with(ending));
    let is_first_copy = matches!(written.sources[..], [source] if is_template(source))
        && path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(".env"))
        && path.symlink_metadata().is_err();
    let mut names = vec![followed(path, 0), followed(path, MAX_LINKS)];
    names.dedup();
    for name in names {
        touched.push(Touched { name: name.into(), is_removed: written.is_removed, is_first_copy });
    }
    Some(())
}
