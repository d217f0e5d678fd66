//! The outbox: one file for each alert, with its deliveries. It is the only place that holds secrets.
//! A file appears and changes by rename. The hook only adds files, and only their courier changes them.

use std::io::{Error, Result, Write};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::{LIVE, Store, Versioned, files_in, open};
use crate::model::{AlertId, ContextId, Job, JobName, SessionKey};
use crate::platform;

/// The extension of a job's file while it is being written.
pub(super) const DRAFT: &str = "draft";

#[derive(Debug)]
pub enum JobError {
    /// Another try may succeed.
    Unreadable(Error),
    /// It is whole, but another version of hookhail wrote it.
    Unknown,
    /// A power cut can leave a file empty or cut off, since nothing is synced.
    Damaged,
}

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

    pub fn job(&self, name: &JobName) -> std::result::Result<Job, JobError> {
        let bytes = std::fs::read(self.job_path(name)).map_err(JobError::Unreadable)?;
        let is_usable = |job: &Job| job.deliveries.iter().all(|delivery| delivery.target.spec().is_some());
        match LIVE.decode(&bytes).filter(is_usable) {
            Some(job) => Ok(job),
            None if serde_json::from_slice::<Versioned<IgnoredAny>>(&bytes).is_ok() => Err(JobError::Unknown),
            None => Err(JobError::Damaged),
        }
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
