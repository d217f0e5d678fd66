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

#[derive(Clone, Debug)]
pub struct Project {
    pub root: PathBuf,
    /// The same folder in the main checkout, if this is a linked git worktree.
    pub main_checkout: Option<PathBuf>,
}

impl Project {
    fn find(env: &Environment, home: &Path) -> Self {
        let is_marked =
            |dir: &&Path| *dir != home && (dir.join(".claude").is_dir() || dir.join(".git").exists());
        let root = env.var("CLAUDE_PROJECT_DIR").map(|dir| env.working_dir.join(dir)).unwrap_or_else(|| {
            env.working_dir.ancestors().find(is_marked).unwrap_or(&env.working_dir).to_owned()
        });
        Self { main_checkout: main_checkout(&root), root }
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

    /// Git does not copy ignored files into a worktree, so those of the main checkout stand in.
    fn own_or_main(&self, name: &Path) -> PathBuf {
        let own = self.root.join(name);
        let in_main = self.main_checkout.as_ref().map(|main| main.join(name));
        in_main.filter(|path| !own.is_file() && path.is_file()).unwrap_or(own)
    }

    /// The folders whose `.env*` files hold this project's secrets.
    pub fn env_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.root.clone()];
        folders.extend(self.main_checkout.clone());
        folders
    }
}

/// The top of the checkout that holds `dir`, and its git folder.
fn checkout(dir: &Path) -> Option<(&Path, PathBuf)> {
    dir.ancestors().find_map(|top| {
        let dot_git = top.join(".git");
        if dot_git.metadata().ok()?.is_dir() {
            return Some((top, dot_git));
        }
        Some((top, top.join(read_text(&dot_git).ok()??.strip_prefix("gitdir:")?.trim())))
    })
}

fn main_checkout(root: &Path) -> Option<PathBuf> {
    let (top, git_dir) = checkout(root).filter(|(_, git_dir)| !git_dir.ends_with(".git"))?;
    let common = read_text(&git_dir.join("commondir")).ok()??;
    let common = git_dir.join(common.trim());
    // On Windows a canonical path starts with `\\?\`, and so would never equal the main checkout's own.
    let common = if cfg!(windows) { std::path::absolute(common) } else { common.canonicalize() };
    let common = common.ok().filter(|dir| dir.ends_with(".git"))?;
    Some(common.parent()?.join(root.strip_prefix(top).ok()?).components().collect())
}
