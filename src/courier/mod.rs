//! The courier: a detached process that holds, sends, retries and withdraws the deliveries of one
//! context. It reads no config, and lives only while something is pending or watched.
//!
//! `schedule` (why is it held?) and `fold` are pure. `dispatcher` applies them to the outbox, `results` takes
//! in what came of each request, and `run` and `listen` do the I/O.

mod batch;
mod dispatcher;
mod fold;
mod listen;
mod results;
mod run;
mod schedule;
mod watch;

pub use dispatcher::{Action, Dispatcher, Request};
pub use results::RequestResult;
pub use run::run;
