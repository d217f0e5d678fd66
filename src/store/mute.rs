//! `mute`, for everything or for single projects.

use std::io::Result;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::{ClockReading, Timestamp};
use crate::platform;

const FILE: &str = "mute.jsonl";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mute {
    /// The project, or `None` for all, and the end, or `None` for until `unmute`.
    pub spans: Vec<(Option<PathBuf>, Option<Timestamp>)>,
    /// When the ends were written.
    #[serde(default)]
    written: Option<ClockReading>,
}

impl Mute {
    /// Moves each end with the clock if that was set back, so that no mute lasts longer than was asked.
    fn follow_clock(&mut self, clocks: ClockReading) {
        let Some(written) = self.written.replace(clocks) else { return };
        let set_back = clocks.set_back_since(written).unwrap_or(Duration::MAX);
        for until in self.spans.iter_mut().filter_map(|(_, until)| until.as_mut()) {
            *until = *until - set_back;
        }
    }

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
    pub fn mute(&self, now: Timestamp) -> Mute {
        let mut mute: Mute = self.read(FILE);
        if mute.spans.iter().any(|(_, until)| until.is_some()) {
            mute.follow_clock(platform::read_clocks(now));
        }
        mute
    }

    pub fn edit_mute<R>(&self, now: Timestamp, change: impl FnOnce(&mut Mute) -> R) -> Result<R> {
        self.edit(FILE, |mute: &mut Mute| {
            mute.follow_clock(platform::read_clocks(now));
            change(mute)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::HostId;
    use crate::model::time::minutes;

    #[test]
    fn a_mute_lasts_as_long_as_was_asked_whatever_the_clock_is_set_to() {
        let at = |minute| Timestamp::default() + minutes(minute);
        let clocks =
            |wall, uptime| ClockReading { wall: at(wall), uptime: minutes(uptime), host: HostId::default() };
        let covers = |wall, uptime| {
            let mut mute = Mute { spans: vec![(None, Some(at(1030)))], written: Some(clocks(1000, 100)) };
            mute.follow_clock(clocks(wall, uptime));
            mute.covers(Path::new("/shop"), at(wall))
        };
        assert!(covers(1029, 129) && !covers(1030, 130));
        assert!(covers(1024, 129) && !covers(1025, 130), "set back by five minutes");
        assert!(covers(969, 129) && !covers(970, 130), "set back by an hour");
        assert!(covers(1010, 3) && !covers(990, 3), "restarted, and then set back too");
    }
}
