//! What needs a look at the repository: whether `git checkout` is given a path, and what git tracks.

use std::path::{Path, PathBuf};

use hookhail_config::{CommandPattern, checkout, read_text};

use super::Mark;
use crate::policy::Site;
use crate::policy::shell::{Command, Script, is_option};

pub(super) const CHECKOUT: CommandPattern =
    CommandPattern("git checkout !-b|-B|--orphan|-t|--track|--detach|--ours|--theirs|-p|--patch");
const MAX_INDEX_BYTES: u64 = 32 * 1024 * 1024;

/// `git checkout NAME` switches to a branch, but overwrites the changes to a path.
pub(super) fn mark(command: &Command, script: &Script, site: &Site) -> Option<Mark> {
    if !command.fits(CHECKOUT) {
        return None;
    }
    let words: Vec<_> = command.arguments.iter().skip_while(|word| *word != "checkout").skip(1).collect();
    let operands: Vec<_> = words.iter().filter(|word| !is_option(word)).collect();
    let names_path = match operands[..] {
        [] => false,
        [name] => words.first().is_some_and(|word| *word == "--") || is_path(name, command, script, site),
        _ => true,
    };
    names_path.then_some("changes discarded")
}

fn is_path(name: &str, command: &Command, script: &Script, site: &Site) -> bool {
    // No branch may have such a name.
    if name.starts_with(['.', '/', ':']) || name.ends_with(['/', '\\']) || name.contains('*') {
        return true;
    }
    let paths = site.paths(name, command, script).unwrap_or_default();
    paths.iter().any(|(dir, path)| {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        // A version, such as `v1.2` or `release/2.x`, is no file's name.
        let looks_like_file = (1..=6).contains(&extension.len())
            && extension != "x"
            && extension.bytes().all(|byte| byte.is_ascii_alphabetic());
        (looks_like_file || dir.join(path).exists()) && !is_branch(&path.to_string_lossy(), dir)
    })
}

fn is_branch(name: &str, dir: &Path) -> bool {
    let Some((_, own)) = checkout(dir) else { return false };
    let read = |path: PathBuf| read_text(&path).ok().flatten().unwrap_or_default();
    let shared = own.join(read(own.join("commondir")).trim());
    let packed = read(shared.join("packed-refs"));
    ["refs/heads", "refs/remotes/origin"].iter().any(|refs| {
        let reference = format!("{refs}/{name}");
        shared.join(&reference).is_file() || packed.lines().any(|line| line.ends_with(&reference))
    })
}

/// Git's list of tracked files. It is searched as it is, since starting git would cost the hook too much.
pub(super) enum Index {
    /// There is no repository, or nothing has been added to it.
    Empty,
    Listing {
        top: PathBuf,
        bytes: Vec<u8>,
    },
    /// It is too large, or of version 4, which shortens each path by the one before it.
    Unreadable,
}

impl Index {
    pub fn above(folder: &Path) -> Self {
        let Some((top, git_dir)) = checkout(folder) else { return Self::Empty };
        let file = git_dir.join("index");
        let Ok(metadata) = file.metadata() else { return Self::Empty };
        if !metadata.is_file() || metadata.len() > MAX_INDEX_BYTES {
            return Self::Unreadable;
        }
        match std::fs::read(file) {
            Ok(bytes) if matches!(bytes.get(..8), Some(b"DIRC\0\0\0\x02" | b"DIRC\0\0\0\x03")) => {
                Self::Listing { top: top.into(), bytes }
            }
            _ => Self::Unreadable,
        }
    }

    /// False only if git tracks neither this path nor anything below it, but for placeholders.
    pub fn may_track(&self, path: &Path) -> bool {
        let (top, bytes) = match self {
            Self::Empty => return false,
            Self::Unreadable => return true,
            Self::Listing { top, bytes } => (top, bytes),
        };
        let Ok(inside) = path.strip_prefix(top) else { return true };
        let name = inside.to_string_lossy().replace('\\', "/");
        memchr::memmem::find_iter(bytes, &name).any(|at| {
            let entry = bytes[at..].split(|byte| *byte == 0).next().unwrap_or_default();
            // An entry's path follows its flags, which end in its length. Two more bytes may stand between.
            let has_length = |back: usize| {
                at >= back
                    && usize::from(u16::from_be_bytes([bytes[at - back], bytes[at - back + 1]]) & 0xFFF)
                        == entry.len()
            };
            let is_placeholder =
                [".gitkeep", ".keep", ".gitignore"].iter().any(|end| entry.ends_with(end.as_bytes()));
            (has_length(2) || has_length(4))
                && matches!(entry.get(name.len()), None | Some(b'/'))
                && !is_placeholder
        })
    }
}
