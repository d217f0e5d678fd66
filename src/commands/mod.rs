//! One file for each command. Each `run` says whether the command succeeded.
//!
//! Commands share code through `actions` and the layers below, and never through each other.

pub mod allow;
pub mod away;
pub mod doctor;
pub mod focus;
pub mod generate;
pub mod init;
pub mod install;
pub mod listen;
pub mod log;
pub mod mute;
pub mod send;
pub mod setup;
pub mod stats;
pub mod status;
pub mod test_send;
pub mod trust;
pub mod uninstall;
