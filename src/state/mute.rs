//! `mute`, for everything or for single projects.

use std::io::Result;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{State, journal};
use crate::clock::Millis;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mute {
    /// The project, or `None` for all, and the end, or `None` for until `unmute`.
    pub spans: Vec<(Option<PathBuf>, Option<Millis>)>,
}

impl Mute {
    /// The mutes in force.
    pub fn active(&self, now: Millis) -> impl Iterator<Item = (Option<&Path>, Option<Millis>)> {
        let spans = self.spans.iter().map(|(project, until)| (project.as_deref(), *until));
        spans.filter(move |(_, until)| until.is_none_or(|until| now < until))
    }

    pub fn covers(&self, project: &Path, now: Millis) -> bool {
        self.active(now).any(|(muted, _)| muted.is_none_or(|muted| muted == project))
    }
}

impl State {
    pub fn mute(&self) -> Mute {
        journal::read(&self.dir.join("mute.jsonl")).unwrap_or_default()
    }

    pub fn edit_mute<R>(&self, change: impl FnOnce(&mut Mute) -> R) -> Result<R> {
        journal::edit(&self.dir.join("mute.jsonl"), change)
    }
}
