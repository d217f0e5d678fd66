//! hookhail relays a coding agent's hook events to people. This library is the inside of the `hookhail`
//! program and promises no stable interface; ARCHITECTURE.md is its map.

mod actions;
pub mod agents;
pub mod alerts;
mod cli;
pub mod clock;
mod commands;
pub mod courier;
pub mod focus;
pub mod hook;
pub mod model;
pub mod platform;
pub mod policy;
mod programs;
pub mod store;
mod ui;
mod user_file;

use std::ffi::OsString;
use std::io::IsTerminal;

/// Runs the program and gives its exit status, which is never 2: to an agent that means "block".
pub fn main() -> u8 {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    // The hook and the courier go round the argument parser, which would take a tenth of their time.
    match args.split_first() {
        None if !std::io::stdin().is_terminal() => hook::run(agents::default_agent()),
        Some((command, [])) if command == "hook" => hook::run(agents::default_agent()),
        Some((command, [flag, name])) if command == "hook" && flag == "--agent" => {
            match name.to_str().and_then(agents::named) {
                Some(agent) => hook::run(agent),
                None => cli::run(&args),
            }
        }
        Some((command, rest)) if command == alerts::COURIER_COMMAND => courier::run(rest),
        Some((command, rest)) if command == hook::WATCHER_COMMAND => hook::watch(rest),
        _ => cli::run(&args),
    }
}
