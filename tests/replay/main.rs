//! The real hook and dispatcher, on real files, with a simulated clock and no network.

mod clocks;
mod interleaving;
#[cfg(unix)]
mod sessions;
mod simulation;
mod timelines;
