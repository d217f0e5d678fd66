//! The logs: what each event led to on each channel, and how long each wait took.

use super::{Store, lines};
use crate::model::{Record, Waited};

impl Store {
    /// A record that cannot be written must not stop an alert, and the outbox reports the same fault.
    pub fn record(&self, record: &Record) {
        let _ = lines::append(&self.dir.join("history.jsonl"), record);
    }

    /// Newest first.
    pub fn history(&self) -> impl Iterator<Item = Record> + use<> {
        lines::newest_first(&self.dir.join("history.jsonl"))
    }

    pub fn record_wait(&self, waited: &Waited) {
        let _ = lines::append(&self.dir.join("waits.jsonl"), waited);
    }

    /// Finished waits, the latest to finish first.
    pub fn waits(&self) -> impl Iterator<Item = Waited> + use<> {
        lines::newest_first(&self.dir.join("waits.jsonl"))
    }
}
