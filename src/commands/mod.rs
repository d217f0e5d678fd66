//! One file for each command. Each `run` says whether the command succeeded.

pub mod allow;
pub mod doctor;
pub mod focus;
pub mod generate;
pub mod init;
pub mod install;
pub mod log;
pub mod mute;
pub mod send;
pub mod setup;
pub mod stats;
pub mod status;
pub mod test_send;
pub mod trust;
pub mod uninstall;

use hookhail_config::{Config, Environment, Places};

use crate::state::{Outcome, State};
use crate::ui;

fn load(env: &Environment) -> (Config, State) {
    let config = Config::load(Places::find(env));
    let state = State::at(&config.places.state_dir);
    (config, state)
}

fn state(env: &Environment) -> State {
    State::at(Places::find(env).state_dir)
}

/// Runs network requests to their end.
fn block_on<T>(work: impl Future<Output = T>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A frozen desktop daemon can hold a thread for ever.
    runtime.shutdown_background();
    Ok(result)
}

fn painted(outcome: Outcome) -> String {
    let paint = match outcome {
        outcome if outcome.is_failure() => ui::bad,
        Outcome::Delivered | Outcome::Written | Outcome::Answered => ui::good,
        Outcome::Queued | Outcome::Held => ui::notable,
        _ => ui::faint,
    };
    paint(&outcome.word())
}
