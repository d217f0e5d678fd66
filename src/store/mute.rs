//! `mute`, for everything or for single projects.

use std::io::Result;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mute {
    /// The project, or `None` for all, and the end, or `None` for until `unmute`.
    pub spans: Vec<(Option<PathBuf>, Option<Timestamp>)>,
}

impl Mute {
    /// The mutes in force.
    pub fn active(&self, now: Timestamp) -> impl Iterator<Item = (Option<&Path>, Option<Timestamp>)> {
        let spans = self.spans.iter().map(|(project, until)| (project.as_deref(), *until));
        spans.filter(move |(_, until)| until.is_none_or(|until| now < until))
    }

    pub fn covers(&self, project: &Path, now: Timestamp) -> bool {
        self.active(now).any(|(muted, _)| muted.is_none_or(|muted| muted == project))
    }
}

impl Store {
    pub fn mute(&self) -> Mute {
        self.read("mute.jsonl")
    }

    pub fn edit_mute<R>(&self, change: impl FnOnce(&mut Mute) -> R) -> Result<R> {
        self.edit("mute.jsonl", change)
    }
}
