//! The relay's behaviour, through the binary.

#[path = "../support/mod.rs"]
mod support;

mod answers;
mod away;
#[cfg(unix)]
mod children;
mod commands;
mod config;
#[cfg(target_os = "linux")]
mod couriers;
mod defaults;
mod delivery;
mod env_file;
mod input;
#[cfg(target_os = "linux")]
mod limits;
mod log;
mod masking;
#[cfg(target_os = "linux")]
mod network;
mod odd_answers;
mod one_alert;
#[cfg(target_os = "linux")]
mod reliability;
mod replies;
mod route_rules;
mod routes;
#[cfg(target_os = "linux")]
mod secrets;
mod sessions;
mod stored;
mod templates;
mod trust;
mod trust_changes;
#[cfg(target_os = "linux")]
mod upgrade;
mod wording;
