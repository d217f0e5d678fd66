//! hookhail relays Claude Code's hook events to people. This library is the inside of the `hookhail`
//! program and promises no stable interface; ARCHITECTURE.md is its map.

mod actions;
pub mod alerts;
pub mod claude;
mod cli;
pub mod clock;
mod commands;
pub mod courier;
pub mod danger;
pub mod focus;
pub mod guard;
pub mod hook;
pub mod platform;
pub mod registration;
pub mod rules;
pub mod session;
pub mod state;
mod ui;

use std::ffi::OsString;
use std::io::IsTerminal;

/// Runs the program and gives its exit status, which is never 2: to Claude Code that means "block".
pub fn main() -> u8 {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    // The hook and the courier go round the argument parser, which would take a tenth of their time.
    match args.split_first() {
        None if !std::io::stdin().is_terminal() => hook::run(),
        Some((command, [])) if command == "hook" => hook::run(),
        Some((command, rest)) if command == courier::COMMAND => courier::run(rest),
        _ => cli::run(&args),
    }
}
