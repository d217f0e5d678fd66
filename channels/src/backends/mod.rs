//! One file for each service, and the registry that lists them.

mod file;
mod slack;
mod terminal;

use crate::Spec;

pub static REGISTRY: &[&Spec] = &[&terminal::SPEC, &slack::SPEC, &file::SPEC];
