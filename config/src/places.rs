//! Where the user's and the project's files are.

use std::path::{Path, PathBuf};

use crate::{Environment, read_text};

#[derive(Clone, Debug)]
pub struct Places {
    pub home: PathBuf,
    pub user_dir: PathBuf,
    pub state_dir: PathBuf,
    pub project: Project,
}

impl Places {
    pub fn find(env: &Environment) -> Self {
        let home = env.home();
        let base = |xdg, windows, usual: &str| {
            let native = || if cfg!(windows) { env.folder(windows) } else { None };
            env.folder(xdg).or_else(native).unwrap_or_else(|| home.join(usual)).join("hookhail")
        };
        Self {
            user_dir: base("XDG_CONFIG_HOME", "APPDATA", ".config"),
            state_dir: base("XDG_STATE_HOME", "LOCALAPPDATA", ".local/state"),
            project: Project::find(env, &home),
            home,
        }
    }

    pub fn user_config(&self) -> PathBuf {
        self.user_dir.join("config.toml")
    }

    pub fn user_env(&self) -> PathBuf {
        self.user_dir.join(".env")
    }
}

#[derive(Clone, Debug, Default)]
pub struct Project {
    /// Where the agent was started.
    pub root: PathBuf,
    /// The same folder in the main checkout, if this is a linked git worktree.
    pub main_checkout: Option<PathBuf>,
    /// How many folders above `root` the repository starts. Their files count too.
    depth: usize,
}

impl Project {
    fn find(env: &Environment, home: &Path) -> Self {
        if let Some(dir) = env.var("CLAUDE_PROJECT_DIR") {
            return Self::at(env.working_dir.join(dir), home);
        }
        let is_marked =
            |dir: &&Path| *dir != home && (dir.join(".claude").is_dir() || dir.join(".git").exists());
        Self::at(env.working_dir.ancestors().find(is_marked).unwrap_or(&env.working_dir).into(), home)
    }

    pub fn at(root: PathBuf, home: &Path) -> Self {
        let checkout = checkout(&root);
        // A home folder is often a repository of dotfiles, and its `.claude` is the user's.
        let above = || root.ancestors().take_while(|dir| *dir != home);
        let in_repository = checkout.as_ref().and_then(|(top, _)| above().position(|dir| dir == *top));
        let depth = in_repository.or_else(|| above().position(|dir| dir.join(".claude").is_dir()));
        let main_checkout = checkout.and_then(|(top, git_dir)| main_checkout(&root, top, &git_dir));
        Self { main_checkout, depth: depth.unwrap_or(0), root }
    }

    /// This project and those around it, from the top of the repository down.
    fn levels(&self) -> Vec<Self> {
        let mut levels = Vec::new();
        for (up, root) in self.root.ancestors().enumerate().take(self.depth + 1) {
            let main_checkout = self.main_checkout.as_ref().and_then(|main| main.ancestors().nth(up));
            let level = Self {
                root: root.into(),
                main_checkout: main_checkout.map(Into::into),
                depth: self.depth - up,
            };
            levels.insert(0, level);
        }
        levels
    }

    /// The project around this one whose folder is `folder`, in this checkout or the main one. With none
    /// such, it is this one.
    pub(crate) fn enclosing(&self, folder: Option<&Path>) -> Self {
        let is_it = |level: &Self| folder == Some(&level.root) || folder == Some(level.identity());
        self.levels().into_iter().find(is_it).unwrap_or_else(|| self.clone())
    }

    /// The top of the repository, which is the same for all of its worktrees and subfolders.
    pub fn repository(&self) -> &Path {
        self.identity().ancestors().nth(self.depth).unwrap_or(self.identity())
    }

    /// The folder that stands for the project in all its worktrees.
    pub fn identity(&self) -> &Path {
        self.main_checkout.as_deref().unwrap_or(&self.root)
    }

    pub fn name(&self) -> String {
        let folder = self.identity();
        folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into_owned()
    }

    /// The branch, or short commit, checked out at `dir`: Claude may have entered another worktree.
    pub fn branch(&self, dir: Option<&Path>) -> Option<String> {
        let (_, git_dir) = dir.and_then(checkout).or_else(|| checkout(&self.root))?;
        let head = read_text(&git_dir.join("HEAD")).ok()??;
        match head.trim().strip_prefix("ref: refs/heads/") {
            // A reftable repository keeps this stand-in in HEAD.
            Some(".invalid") => None,
            Some(branch) => Some(branch.into()),
            None => Some(head.chars().take_while(char::is_ascii_hexdigit).take(7).collect()),
        }
    }

    pub fn config_file(&self) -> PathBuf {
        self.root.join(".claude").join("hookhail.toml")
    }

    pub fn local_file(&self) -> PathBuf {
        self.own_or_main(&Path::new(".claude").join("hookhail.local.toml"))
    }

    pub fn env_file(&self) -> PathBuf {
        self.own_or_main(Path::new(".env"))
    }

    /// Those of each folder from the top of the repository down, whether they exist or not.
    pub fn config_files(&self) -> Vec<PathBuf> {
        self.levels().iter().map(Self::config_file).collect()
    }

    pub fn local_files(&self) -> Vec<PathBuf> {
        self.levels().iter().map(Self::local_file).collect()
    }

    pub fn env_files(&self) -> Vec<PathBuf> {
        self.levels().iter().map(Self::env_file).collect()
    }

    /// Each of the project's folders up to the top of the repository, here and in the main checkout.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for level in self.levels() {
            folders.push(level.root);
            folders.extend(level.main_checkout);
        }
        folders
    }

    /// Git does not copy ignored files into a worktree, so those of the main checkout stand in.
    fn own_or_main(&self, name: &Path) -> PathBuf {
        let own = self.root.join(name);
        let in_main = self.main_checkout.as_ref().map(|main| main.join(name));
        in_main.filter(|path| !own.is_file() && path.is_file()).unwrap_or(own)
    }
}

/// The top of the checkout that holds `dir`, and its git folder.
pub fn checkout(dir: &Path) -> Option<(&Path, PathBuf)> {
    dir.ancestors().find_map(|top| {
        let dot_git = top.join(".git");
        if dot_git.metadata().ok()?.is_dir() {
            return Some((top, dot_git));
        }
        Some((top, top.join(read_text(&dot_git).ok()??.strip_prefix("gitdir:")?.trim())))
    })
}

fn main_checkout(root: &Path, top: &Path, git_dir: &Path) -> Option<PathBuf> {
    if git_dir.ends_with(".git") {
        return None;
    }
    let common = read_text(&git_dir.join("commondir")).ok()??;
    let common = git_dir.join(common.trim());
    // On Windows a canonical path starts with `\\?\`, and so would never equal the main checkout's own.
    let common = if cfg!(windows) { std::path::absolute(common) } else { common.canonicalize() };
    let common = common.ok().filter(|dir| dir.ends_with(".git"))?;
    Some(common.parent()?.join(root.strip_prefix(top).ok()?).components().collect())
}
