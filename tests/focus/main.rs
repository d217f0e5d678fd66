//! `focus` and the look at the user's focus, against stand-ins for each terminal's control program;
//! and what must hold on every operating system.

#[path = "../support/mod.rs"]
mod support;

mod choosing;
#[cfg(target_os = "linux")]
mod desk;
#[cfg(unix)]
mod going;
mod portability;
#[cfg(unix)]
mod stand_in;
#[cfg(target_os = "linux")]
mod watching;
