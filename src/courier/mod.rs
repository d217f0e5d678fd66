//! The courier: a detached process that holds, sends, retries and withdraws the deliveries of one
//! context. It reads no config, and lives only while something is pending or watched.
//!
//! `schedule` (why is it held?) and `fold` are pure. `dispatcher` applies them to the jobs that `intake` reads,
//! `lane` and `batch` choose each destination's next request, and `results` and `trouble` take in what came
//! of it. `run` is the process, and `serve` and `listen` do its I/O. `posts`, `answers` and `receipts` are
//! the way of a reply: its alert is noted, it is taken to its session, and its writer is told what came of it.

mod answers;
mod batch;
mod dispatcher;
mod fold;
mod intake;
mod lane;
mod listen;
mod posts;
mod receipts;
mod results;
mod run;
mod schedule;
mod serve;
mod trouble;
mod watch;

pub use dispatcher::{Action, Dispatcher, Request};
pub use results::RequestResult;
pub use run::run;
