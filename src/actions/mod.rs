//! Steps that several commands take. Unlike the layers below, they may talk to the person at the terminal.

pub mod approval;
pub mod caveats;
pub mod channel_choice;
pub mod git;
pub mod other_agents;
pub mod registration;
pub mod replies;
pub mod route_table;
pub mod sample;
pub mod trial;

use hookhail_config::{Config, Environment, Places};

use crate::store::Store;

pub fn load(env: &Environment) -> (Config, Store) {
    let config = Config::load(Places::find(env));
    let store = Store::open(&config.places.state_dir);
    (config, store)
}

pub fn open_store(env: &Environment) -> Store {
    Store::open(Places::find(env).state_dir)
}

/// Runs network requests to their end.
pub fn block_on<T>(work: impl Future<Output = T>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A frozen desktop daemon can hold a thread for ever.
    runtime.shutdown_background();
    Ok(result)
}
