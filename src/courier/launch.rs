//! Starts couriers. There is no service to install: any hook starts one where there is work.

use std::collections::HashSet;
use std::io::{Error, Result};
use std::process::Command;

use super::{COMMAND, Context, Job};
use crate::platform;
use crate::state::{JobName, State};

pub(super) const FROM_STDIN: &str = "-";

/// What is left to do once a hook has decided.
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
    /// Sees that the job's courier runs, or with no job, that some courier runs if the outbox has any.
    /// That one resumes the other contexts.
    pub fn start(&self, state: &State) -> Result<()> {
        self.wake_or_prepare(state)?.map_or(Ok(()), Launch::start)
    }

    /// The same without waiting, for a hook that is about to exit: see `platform::spawn_in_background`.
    pub fn start_in_background(&self, state: &State, on_failure: impl FnOnce(Error)) {
        match self.wake_or_prepare(state) {
            Ok(Some(launch)) => {
                platform::spawn_in_background(launch.command, launch.input.as_deref(), on_failure)
            }
            Ok(None) => {}
            Err(error) => on_failure(error),
        }
    }

    fn wake_or_prepare(&self, state: &State) -> Result<Option<Launch>> {
        match self {
            Self::Nothing => state.job_names().next().map_or(Ok(None), |name| resume(state, &name)),
            Self::Stored(context) if wake(state, &context.id)? => Ok(None),
            Self::Stored(context) => Launch::new(state, context, &context.id, None).map(Some),
            Self::Unstored(job) => {
                Launch::new(state, &job.context, FROM_STDIN, Some(serde_json::to_vec(job)?)).map(Some)
            }
        }
    }
}

/// Wakes or starts the courier of every context in the outbox, except `own`.
pub fn resume_all(state: &State, own: &str) {
    let mut contexts = HashSet::from([own.to_owned()]);
    for name in state.job_names().filter(|name| contexts.insert(name.context.clone())) {
        if let Ok(Some(launch)) = resume(state, &name) {
            let _ = launch.start();
        }
    }
}

fn resume(state: &State, name: &JobName) -> Result<Option<Launch>> {
    if wake(state, &name.context)? {
        return Ok(None);
    }
    // The job named may be damaged, and its neighbours must still go with their own variables.
    let context = state
        .job_names()
        .filter(|other| other.context == name.context)
        .find_map(|other| state.job(&other).ok());
    Launch::new(state, &context.map(|job| job.context).unwrap_or_default(), &name.context, None).map(Some)
}

/// Wakes the context's courier, and says whether there is one.
fn wake(state: &State, context: &str) -> Result<bool> {
    let is_running = state.is_locked(context)?;
    if is_running {
        platform::wake(&state.bell_path(context));
    }
    Ok(is_running)
}

/// A courier that is ready to be started.
struct Launch {
    command: Command,
    input: Option<Vec<u8>>,
}

impl Launch {
    fn new(state: &State, context: &Context, argument: &str, input: Option<Vec<u8>>) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(COMMAND).arg(&state.dir).arg(argument).env_clear().envs(&context.variables);
        Ok(Self { command, input })
    }

    fn start(self) -> Result<()> {
        platform::spawn_detached(self.command, self.input.as_deref())
    }
}
