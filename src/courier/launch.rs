//! Starts couriers. There is no service to install: any hook starts one where there is work.

use std::collections::HashSet;
use std::io::{Result, Write};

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
        match self {
            Self::Nothing => state.job_names().next().map_or(Ok(()), |name| resume(state, &name)),
            Self::Stored(context) if rouse(state, &context.id)? => Ok(()),
            Self::Stored(context) => spawn(state, context, &context.id, None),
            Self::Unstored(job) => {
                let (reader, mut writer) = std::io::pipe()?;
                spawn(state, &job.context, FROM_STDIN, Some(reader))?;
                writer.write_all(&serde_json::to_vec(job)?)
            }
        }
    }
}

/// Wakes or starts the courier of every context in the outbox, except `own`.
pub fn resume_all(state: &State, own: &str) {
    let mut contexts = HashSet::from([own.to_owned()]);
    for name in state.job_names().filter(|name| contexts.insert(name.context.clone())) {
        let _ = resume(state, &name);
    }
}

fn resume(state: &State, name: &JobName) -> Result<()> {
    if rouse(state, &name.context)? {
        return Ok(());
    }
    // The job named may be damaged, and its neighbours must still go with their own variables.
    let context = state
        .job_names()
        .filter(|other| other.context == name.context)
        .find_map(|other| state.job(&other).ok());
    spawn(state, &context.map(|job| job.context).unwrap_or_default(), &name.context, None)
}

/// Wakes the context's courier, and says whether there is one.
fn rouse(state: &State, context: &str) -> Result<bool> {
    let is_running = state.is_locked(context)?;
    if is_running {
        platform::ring(&state.bell_path(context));
    }
    Ok(is_running)
}

fn spawn(state: &State, context: &Context, argument: &str, input: Option<std::io::PipeReader>) -> Result<()> {
    let args = [COMMAND.as_ref(), state.dir.as_os_str(), argument.as_ref()];
    platform::spawn_detached(&std::env::current_exe()?, &args, &context.variables, input)
}
