//! The courier: a detached process that holds, sends, retries and withdraws the deliveries of one
//! context. It reads no config, and lives only while something is pending or watched.

mod context;
mod dispatcher;
mod fold;
mod job;
mod launch;
mod listen;
mod outcomes;
mod retry;
mod run;
mod schedule;
mod watch;

pub use context::Context;
pub use dispatcher::{Dispatcher, Errand, Task};
pub use job::{Delivery, Hold, Job, Role, Stage, Target, Timing};
pub use launch::{Handover, resume_all};
pub use outcomes::Done;
pub use run::run;

/// The hidden subcommand. Its arguments are the state folder and the context's id, or `-` for a job on stdin.
pub const COMMAND: &str = "courier";
