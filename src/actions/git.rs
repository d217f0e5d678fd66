//! Asks git whether a file is, or could be, committed.

use std::path::Path;

use hookhail_channels::program;
use hookhail_config::Environment;

use crate::programs::{ask, search_path};

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Tracked,
    Ignored,
    /// The next `git add .` takes it.
    Unignored,
}

/// `None` outside a repository, or with no git.
pub async fn standing(file: &Path, env: &Environment) -> Option<Standing> {
    let (git, name) = (search_path("git", env, &[])?, file.file_name()?.to_str()?);
    let holds = async |question: [&str; 2]| {
        // A repository's own config could name a program for git to start.
        let args = [&["-c", "core.fsmonitor=false"][..], &question, &["--", name]].concat();
        match ask(&git, &args, file.parent()?).await {
            Ok(_) => Some(true),
            Err(program::Error::Failed(status, _)) if status.code() == Some(1) => Some(false),
            Err(_) => None,
        }
    };
    Some(if holds(["ls-files", "--error-unmatch"]).await? {
        Standing::Tracked
    } else if holds(["check-ignore", "--quiet"]).await? {
        Standing::Ignored
    } else {
        Standing::Unignored
    })
}
