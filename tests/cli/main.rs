//! The relay's behaviour, through the binary.

#[path = "../support/mod.rs"]
mod support;

mod input;
