//! The outbox: one file for each alert, with its deliveries. It is the only place that holds secrets.
//! A file appears and changes by rename. The hook only adds files, and only their courier changes them.

use std::io::{Error, ErrorKind, Result, Write};
use std::path::{Path, PathBuf};

use super::{LIVE, Store, files_in, open};
use crate::model::{AlertId, ContextId, Job, JobName, SessionKey};
use crate::platform;

/// The extension of a job's file while it is being written.
pub(super) const DRAFT: &str = "draft";

pub(super) fn parse_name(path: &Path) -> Option<JobName> {
    let parts: Vec<_> = path.file_name()?.to_str()?.split('.').collect();
    let [context, alert_id, session, "json"] = parts[..] else { return None };
    Some(JobName {
        context: ContextId(context.into()),
        alert_id: AlertId(alert_id.into()),
        session: SessionKey(session.into()),
    })
}

impl Store {
    pub(super) fn job_path(&self, name: &JobName) -> PathBuf {
        self.live_dir("outbox").join(format!("{}.{}.{}.json", name.context, name.alert_id, name.session))
    }

    pub fn job_names(&self) -> impl Iterator<Item = JobName> + use<> {
        files_in(&self.live_dir("outbox")).filter_map(|path| parse_name(&path))
    }

    /// `InvalidData` means that the file is damaged.
    pub fn job(&self, name: &JobName) -> Result<Job> {
        LIVE.decode(&std::fs::read(self.job_path(name))?).ok_or_else(|| Error::from(ErrorKind::InvalidData))
    }

    /// Each job that can be read and whose name is wanted.
    pub fn jobs(&self, is_wanted: impl Fn(&JobName) -> bool) -> impl Iterator<Item = Job> {
        self.job_names().filter(move |name| is_wanted(name)).filter_map(|name| self.job(&name).ok())
    }

    pub fn write_job(&self, name: &JobName, job: &Job) -> Result<()> {
        let path = self.job_path(name);
        let draft = path.with_extension(DRAFT);
        let mut file = open(&draft, platform::private_file().write(true).create(true).truncate(true))?;
        let written = file.write_all(&LIVE.encode(job)?).and_then(|()| platform::replace(&draft, &path));
        if written.is_err() {
            let _ = std::fs::remove_file(&draft);
        }
        written
    }

    pub fn remove_job(&self, name: &JobName) -> Result<()> {
        let path = self.job_path(name);
        // A courier that was killed while it rewrote the job has left its secrets here too.
        let _ = std::fs::remove_file(path.with_extension(DRAFT));
        std::fs::remove_file(path)
    }
}
