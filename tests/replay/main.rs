//! The real hook and dispatcher, on real files, with a simulated clock and no network.

mod clocks;
#[cfg(unix)]
mod faults;
mod interleaving;
mod outages;
#[cfg(unix)]
mod sessions;
mod simulation;
mod timelines;
