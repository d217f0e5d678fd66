//! Tells what can be deleted with no loss: the project's build and cache folders, the user's caches, and
//! things in a temporary folder. In doubt, a path is not disposable.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use hookhail_config::data::DISPOSABLE;
use hookhail_config::{expand_glob, wildcard};

use super::git::Index;
use crate::policy::Site;
use crate::policy::shell::{Command, Script};
use crate::policy::site::{MAX_LINKS, followed};

const GLOB_MARKS: [char; 3] = ['*', '?', '['];

pub(super) struct Disposable<'a> {
    site: &'a Site<'a>,
    script: &'a Script,
    /// Found on first use, as most scripts delete nothing.
    folders: OnceCell<Folders>,
    index: OnceCell<Index>,
}

/// Each with its links followed.
struct Folders {
    home: PathBuf,
    /// The project, or the session's folder if it has moved to another one.
    project: PathBuf,
    temporary: Vec<PathBuf>,
}

/// Whether only tools make files or folders with this name, which may be a glob.
pub(super) fn is_leftover(name: &str) -> bool {
    DISPOSABLE.section("caches").fits(name)
        || DISPOSABLE.section("leftover files").fits(name)
        || name == "*.py[co]"
}

impl<'a> Disposable<'a> {
    pub fn new(site: &'a Site<'a>, script: &'a Script) -> Self {
        Self { site, script, folders: OnceCell::new(), index: OnceCell::new() }
    }

    /// Whether all that this word of the command may stand for is disposable.
    pub fn holds(&self, word: &str, command: &Command) -> bool {
        if command.is_remote {
            let path = followed(Path::new(word), 0);
            let is_plain = !word.contains(['$', '~']) && !word.contains("..");
            let is_temporary =
                path.parent().is_some_and(|parent| parent.starts_with("/tmp")) && word != "/tmp/*";
            return is_plain
                && (is_temporary || names(&path).iter().any(|name| DISPOSABLE.section("caches").fits(name)));
        }
        self.resolve(word, command).is_some_and(|paths| {
            paths.iter().all(|path| {
                !self.script.is_out_of_time()
                    && (self.is_built(path) || self.is_cached(path) || self.is_temporary(path))
            })
        })
    }

    /// Whether the word is in the project or in a temporary folder.
    pub fn is_nearby(&self, word: &str, command: &Command) -> bool {
        let folders = self.folders();
        let is_near = |path: &PathBuf| {
            path.starts_with(&folders.project) || folders.temporary.contains(path) || self.is_temporary(path)
        };
        self.resolve(word, command).is_some_and(|paths| paths.iter().all(is_near))
    }

    /// Whether the word is a glob for all files of a folder, or all of one type.
    pub fn names_many(&self, word: &str, command: &Command) -> bool {
        let Some(paths) = self.site.paths(word, command, self.script) else { return true };
        paths
            .iter()
            .any(|(_, path)| names(path).iter().any(|name| name.trim_start_matches('.').starts_with('*')))
    }

    /// Whether the word names one file that is hard to get back.
    pub fn is_precious(&self, word: &str, command: &Command) -> bool {
        let paths = self.site.paths(word, command, self.script).unwrap_or_default();
        paths.iter().any(|(dir, path)| {
            let path = followed(&dir.join(path), 0);
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_for_tests =
                ["test", "tmp", "temp", "dev", "scratch"].iter().any(|word| name.contains(word));
            (DISPOSABLE.section("precious files").fits(&name) && !is_for_tests)
                || (super::system::is_setting(&path, self.site)
                    && !is_leftover(&name)
                    && !name.ends_with("lock"))
        })
    }

    /// `None` if the word has a part that is not known.
    fn resolve(&self, word: &str, command: &Command) -> Option<Vec<PathBuf>> {
        let mut resolved = Vec::new();
        for (dir, path) in self.site.paths(word, command, self.script)? {
            let text = path.to_string_lossy();
            let is_foreign = |path: &Path| {
                let path = path.to_string_lossy();
                path.contains(['$', '%', '`'])
                    || path.starts_with('~')
                    || (!cfg!(windows) && path.contains(":/"))
            };
            let entered = dir.strip_prefix(&self.site.working_dir).unwrap_or(&dir);
            if text.is_empty() || is_foreign(&path) || (!path.is_absolute() && is_foreign(entered)) {
                return None;
            }
            let mut starts = vec![dir.as_path()];
            // After `cd missing;` the command runs where the script started.
            let may_be_made =
                || self.script.commands.iter().any(|other| matches!(&*other.program, "mkdir" | "mktemp"));
            if self.script.has_unchecked_cd && !dir.is_dir() && !may_be_made() {
                starts.push(&self.site.working_dir);
            }
            for start in starts {
                let whole = start.join(&path);
                // Deleting a link leaves what it leads to, unless a slash follows its name.
                resolved.push(match (whole.parent(), whole.file_name()) {
                    (Some(parent), Some(name)) if !text.ends_with(['/', '.']) => {
                        followed(parent, MAX_LINKS).join(name)
                    }
                    _ => followed(&whole, MAX_LINKS),
                });
            }
        }
        Some(resolved)
    }

    fn folders(&self) -> &Folders {
        self.folders.get_or_init(|| {
            let real = |path: &Path| followed(path, MAX_LINKS);
            let root = real(&self.site.places.project.root);
            let working_dir = real(&self.site.working_dir);
            Folders {
                home: real(&self.site.places.home),
                project: if working_dir.starts_with(&root) { root } else { working_dir },
                temporary: self.site.temp_folders().iter().map(|folder| real(folder)).collect(),
            }
        })
    }

    /// Whether the path is in a build or cache folder of the project, or is a leftover file there.
    fn is_built(&self, path: &Path) -> bool {
        let Folders { home, project, .. } = self.folders();
        let Ok(inside) = path.strip_prefix(project) else { return false };
        let names = names(inside);
        if names.iter().any(|name| name == ".git") {
            return false;
        }
        if names.iter().any(|name| DISPOSABLE.section("caches").fits(name))
            || names.last().is_some_and(|name| is_leftover(name))
        {
            return true;
        }
        // `~/bin` and `/bin` are no build folders.
        if home.starts_with(project) {
            return false;
        }
        let is_build_folder = |at: &usize| match names[..*at].iter().rposition(|name| name == "src") {
            Some(sources) => {
                sources + 1 < *at && DISPOSABLE.section("build folders among sources").has(&names[*at])
            }
            None => DISPOSABLE.section("build folders").fits(&names[*at]),
        };
        let Some(at) = (0..names.len()).find(is_build_folder) else { return false };
        // Some projects track a `.gitkeep` in such a folder, so only the part that is deleted counts.
        let plain = names[at + 1..].iter().take_while(|name| !name.contains(GLOB_MARKS)).count();
        let deleted: PathBuf = names[..=at + plain].iter().collect();
        let index = self.index.get_or_init(|| Index::above(project));
        expand_glob(project, &deleted).is_some_and(|found| {
            found.iter().all(|path| !self.script.is_out_of_time() && !index.may_track(path))
        })
    }

    /// Whether the path is inside one of the user's own caches, which tools fill again.
    fn is_cached(&self, path: &Path) -> bool {
        let Folders { home, project, .. } = self.folders();
        let mut caches = DISPOSABLE.section("caches in the home folder").words().map(|name| home.join(name));
        caches.any(|cache| {
            path.parent().is_some_and(|parent| parent.starts_with(&cache)) && !project.starts_with(&cache)
        })
    }

    /// A project or a home folder may itself be in a temporary folder, and is not disposable for that.
    fn is_temporary(&self, path: &Path) -> bool {
        let Folders { home, project, temporary } = self.folders();
        temporary.iter().any(|folder| {
            let top = |path: &Path| names(path.strip_prefix(folder).ok()?).into_iter().next();
            let Some(name) = top(path) else { return false };
            let is_kept = |kept: &Path| top(kept).is_some_and(|kept| wildcard(&name, &kept));
            !matches!(name.as_str(), "*" | ".*") && !is_kept(home) && !is_kept(project)
        })
    }
}

fn names(path: &Path) -> Vec<String> {
    path.iter().map(|name| name.to_string_lossy().into_owned()).collect()
}
