//! Starts couriers. There is no service to install: any hook starts one where there is work.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{Error, Result};
use std::process::{Command, Stdio};

use super::Tracker;
use crate::model::{Context, ContextId, Job, JobName};
use crate::store::Store;
use crate::{clock, platform};

/// The hidden subcommand. Its arguments are the state folder, and the context's id or `FROM_STDIN`.
pub const COURIER_COMMAND: &str = "courier";
/// The courier reads its one job from stdin, and prints each step of it as a line of JSON.
pub const FROM_STDIN: &str = "-";

/// What is left to do once an alert has been submitted.
#[derive(Default)]
pub enum Handover {
    #[default]
    Nothing,
    /// This context's courier has work.
    Stored(Context),
    /// The outbox cannot be written, so a courier must be given this job directly.
    Unstored(Box<Job>),
}

impl Handover {
    /// Sees that the job's courier runs. With no job, it sees that some courier runs if the outbox has
    /// work, and that one resumes the other contexts.
    pub fn start(&self, store: &Store) -> Result<Tracker> {
        let mut tracker = Tracker::new(store);
        if let Some(launch) = self.wake_or_prepare(store)? {
            let mut command = launch.command(store)?;
            if let Self::Unstored(job) = self {
                let (reader, writer) = std::io::pipe()?;
                command.stdout(writer);
                tracker.listen_to(reader, job);
            }
            platform::spawn_detached(command, launch.input.as_deref())?;
        }
        Ok(tracker)
    }

    /// The same without waiting, for a hook that is about to exit: see `platform::spawn_in_background`.
    pub fn start_in_background(&self, store: &Store, on_failure: impl FnOnce(Error)) {
        match self.wake_or_prepare(store) {
            Ok(Some(launch)) => {
                platform::spawn_in_background(|| launch.command(store), launch.input.as_deref(), on_failure)
            }
            Ok(None) => {}
            Err(error) => on_failure(error),
        }
    }

    fn wake_or_prepare(&self, store: &Store) -> Result<Option<Launch<'_>>> {
        match self {
            Self::Nothing => {
                let mut names = store.job_names().peekable();
                let first = names.peek().cloned();
                let ours = names.find(|name| !is_of_other_host(name));
                match ours.or_else(|| first.filter(|name| may_resume(store, name))) {
                    Some(name) => resume(store, &name.context),
                    None => Ok(None),
                }
            }
            Self::Stored(context) if wake(store, &context.id)? => Ok(None),
            Self::Stored(context) => Ok(Some(Launch { context: Cow::Borrowed(context), input: None })),
            Self::Unstored(job) => Ok(Some(Launch {
                context: Cow::Borrowed(&job.context),
                input: Some(serde_json::to_vec(job)?),
            })),
        }
    }
}

/// Wakes or starts the courier of every context in the outbox, but for the caller's own.
pub fn resume_all(store: &Store, own: Option<&ContextId>) {
    let mut seen: HashSet<_> = own.cloned().into_iter().collect();
    for name in store.job_names() {
        if seen.insert(name.context.clone())
            && may_resume(store, &name)
            && let Ok(Some(launch)) = resume(store, &name.context)
            && let Ok(command) = launch.command(store)
        {
            let _ = platform::spawn_detached(command, None);
        }
    }
}

fn is_of_other_host(job: &JobName) -> bool {
    job.context.host().is_other_than(platform::host_id())
}

/// Another host sends its own alerts. But a container can be gone for good, so what it has left is taken over.
fn may_resume(store: &Store, job: &JobName) -> bool {
    !is_of_other_host(job) || store.is_stalled(job, clock::now())
}

fn resume(store: &Store, id: &ContextId) -> Result<Option<Launch<'static>>> {
    if wake(store, id)? {
        return Ok(None);
    }
    // If every job is damaged, a courier must still start, to say so.
    let context = store.jobs(|name| name.context == *id).next().map(|job| job.context).unwrap_or_default();
    Ok(Some(Launch { context: Cow::Owned(Context { id: id.clone(), ..context }), input: None }))
}

/// Wakes the context's courier, and says whether there is one.
fn wake(store: &Store, context: &ContextId) -> Result<bool> {
    let is_running = store.has_courier(context)?;
    if is_running {
        platform::wake(&store.waker_path(context));
    }
    Ok(is_running)
}

/// A courier that must be started.
struct Launch<'a> {
    context: Cow<'a, Context>,
    /// Its one job, if that is not in the outbox.
    input: Option<Vec<u8>>,
}

impl Launch<'_> {
    fn command(&self, store: &Store) -> Result<Command> {
        let work = if self.input.is_some() { FROM_STDIN } else { &self.context.id.0 };
        let mut command = Command::new(platform::own_program()?);
        command.arg(COURIER_COMMAND).arg(&store.dir).arg(work).env_clear().envs(&self.context.variables);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        Ok(command)
    }
}
