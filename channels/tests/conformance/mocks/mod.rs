//! A mock of each HTTP service, with its documented limits and errors, and what its reader would see.

pub mod chat;
pub mod discord_server;
mod markup;
pub mod push;
mod slack;
pub mod slack_workspace;

use hookhail_channels::{REGISTRY, Severity};
use serde_json::Value;

use crate::server::{Reply, Request};

/// The channels that speak no HTTP. The module `local` tests them.
const LOCAL: [&str; 4] = ["desktop", "terminal", "command", "file"];
const MOCKS: &[Mock] = &[
    slack::WEBHOOK,
    slack::BOT,
    chat::DISCORD,
    chat::DISCORD_BOT,
    chat::TELEGRAM,
    chat::TEAMS,
    chat::MATRIX,
    chat::MATTERMOST,
    chat::GOOGLE_CHAT,
    push::NTFY,
    push::PUSHOVER,
    push::GOTIFY,
    push::WEBHOOK,
];

pub struct Mock {
    pub kind: &'static str,
    /// The service's answer to any request.
    pub answer: fn(&Request) -> Reply,
    /// Reads a message as the service's client would. It panics at markup that a channel never means.
    pub shown: fn(&Request) -> Shown,
    /// The answer to a credential that is no longer good.
    pub revoked: fn() -> Reply,
    /// The answer to too many requests, and what it must be read as.
    pub limited: fn() -> (Reply, Severity),
    /// A value for `mention`, where the channel has it.
    pub mention: Option<&'static str>,
}

#[derive(Debug, Default)]
pub struct Shown {
    pub text: String,
    pub pings: usize,
    pub is_silent: bool,
}

pub fn of(kind: &str) -> &'static Mock {
    MOCKS.iter().find(|mock| mock.kind == kind).unwrap_or_else(|| panic!("the channel `{kind}` has no mock"))
}

/// The mock of every registered HTTP channel.
pub fn all() -> impl Iterator<Item = &'static Mock> {
    REGISTRY.iter().filter(|spec| !LOCAL.contains(&spec.kind)).map(|spec| of(spec.kind))
}

/// One value of a request's query, decoded.
pub fn parameter(request: &Request, name: &str) -> Option<String> {
    form_urlencoded::parse(request.query.as_bytes())
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into())
}

/// The present, in milliseconds since the epoch.
pub fn now() -> u64 {
    jiff::Timestamp::now().as_millisecond().try_into().unwrap()
}

/// `base` with the keys of `changes` on top.
pub fn merged(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

fn wait_seconds(seconds: f64) -> Severity {
    Severity::RateLimited(Some(std::time::Duration::from_secs_f64(seconds)))
}

fn limited_by_header() -> (Reply, Severity) {
    (Reply::text(429, "rate_limited").header("Retry-After", "7"), wait_seconds(7.0))
}

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn chars(value: &Value) -> usize {
    text_of(value).encode_utf16().count()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
