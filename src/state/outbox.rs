//! The outbox: one file for each alert, with its deliveries. It is the only place that holds secrets.
//! A file appears and changes by rename. The hook only adds files, and only their courier changes them.

use std::fmt;
use std::io::{Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

use super::sessions::files;
use super::{State, decode, encode, open};
use crate::courier::Job;
use crate::platform;

const DRAFT: &str = "draft";

/// Says whose job it is without opening the file. Names sort by age within a context.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobName {
    pub context: String,
    pub alert_id: String,
    pub session: String,
}

impl JobName {
    fn of(path: &Path) -> Option<Self> {
        let [context, alert_id, session, "json"] =
            path.file_name()?.to_str()?.split('.').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self { context: context.into(), alert_id: alert_id.into(), session: session.into() })
    }
}

impl fmt::Display for JobName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}.json", self.context, self.alert_id, self.session)
    }
}

impl State {
    fn job_path(&self, name: &JobName) -> PathBuf {
        self.dir.join("outbox").join(name.to_string())
    }

    pub fn job_names(&self) -> impl Iterator<Item = JobName> + use<> {
        files(&self.dir.join("outbox")).filter_map(|path| JobName::of(&path))
    }

    /// `InvalidData` means that the file is damaged.
    pub fn job(&self, name: &JobName) -> Result<Job> {
        decode(&std::fs::read(self.job_path(name))?).ok_or_else(|| Error::from(ErrorKind::InvalidData))
    }

    pub fn write_job(&self, name: &JobName, job: &Job) -> Result<()> {
        let path = self.job_path(name);
        let draft = path.with_extension(DRAFT);
        let mut file = open(&draft, platform::private_file().write(true).create(true).truncate(true))?;
        let written = file.write_all(&encode(job)?).and_then(|()| platform::replace(&draft, &path));
        written.inspect_err(|_| drop(std::fs::remove_file(&draft)))
    }

    pub fn remove_job(&self, name: &JobName) -> Result<()> {
        let path = self.job_path(name);
        // A courier that was killed while it rewrote the job has left its secrets here too.
        let _ = std::fs::remove_file(path.with_extension(DRAFT));
        std::fs::remove_file(path)
    }

    pub(super) fn remove_drafts(&self, is_abandoned: impl Fn(&Path) -> bool) {
        let drafts =
            files(&self.dir.join("outbox")).filter(|path| path.extension().is_some_and(|end| end == DRAFT));
        drafts.filter(|path| is_abandoned(path)).for_each(|path| drop(std::fs::remove_file(path)));
    }
}
