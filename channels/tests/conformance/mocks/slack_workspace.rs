//! A Slack conversation that keeps its messages, with paging and the limit on each method's calls.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::slack::{bot_error, fault};
use super::{items, merged, now, parameter, text_of};
use crate::server::{Reply, Request, Server};

pub const BOT_USER: &str = "U0000000B0T";
pub const CONVERSATION: &str = "C0123456789";
/// Each test is shorter than the minute that Slack counts in.
const CALLS_A_MINUTE: usize = 50;
const LARGEST_PAGE: usize = 200;

#[derive(Default)]
pub struct State {
    pub messages: Vec<Value>,
    pub calls: HashMap<String, usize>,
    pub scopes: &'static str,
    last_stamp: u64,
}

pub struct Workspace {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl Workspace {
    pub fn start() -> Self {
        let state = State { scopes: "chat:write,reactions:write,channels:history", ..State::default() };
        let state = Arc::new(Mutex::new(state));
        let shared = state.clone();
        Self { server: Server::start(move |request| shared.lock().unwrap().answer(request)), state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl State {
    /// Adds a message, and gives its `ts`.
    pub fn write(&mut self, message: Value) -> String {
        self.stamped(|state, stamp| state.messages.push(merged(message, json!({ "ts": stamp }))))
    }

    pub fn edit(&mut self, edited: &str) {
        self.stamped(|state, stamp| state.find(edited)["edited"] = json!({ "ts": stamp }));
    }

    fn stamped(&mut self, change: impl FnOnce(&mut Self, &str)) -> String {
        self.last_stamp = (self.last_stamp + 1).max(now() * 1000);
        let stamp = format!("{}.{:06}", self.last_stamp / 1_000_000, self.last_stamp % 1_000_000);
        change(self, &stamp);
        stamp
    }

    /// `message` is a `ts`, or a receipt that ends in one.
    pub fn find(&mut self, message: &str) -> &mut Value {
        self.messages.iter_mut().find(|found| message.ends_with(text_of(&found["ts"]))).unwrap()
    }

    /// Adds the reaction, or takes it away if it is there.
    pub fn toggle(&mut self, message: &str, user: &str, name: &str) {
        let message = self.find(message);
        let mut reactions = items(&message["reactions"]).to_vec();
        if !reactions.iter().any(|reaction| reaction["name"] == name) {
            reactions.push(json!({ "name": name, "users": [] }));
        }
        let reaction = reactions.iter_mut().find(|reaction| reaction["name"] == name).unwrap();
        let users = reaction["users"].as_array_mut().unwrap();
        match users.iter().position(|other| other == user) {
            Some(place) => drop(users.remove(place)),
            None => users.push(user.into()),
        }
        message["reactions"] = reactions.into();
    }

    fn answer(&mut self, request: &Request) -> Reply {
        let method = request.path.trim_start_matches("/api/");
        let calls = self.calls.entry(method.into()).or_default();
        *calls += 1;
        if *calls > CALLS_A_MINUTE && method.starts_with("conversations.") {
            return Reply::json(429, json!({ "ok": false, "error": "ratelimited" }))
                .header("Retry-After", "30");
        }
        let body = request.json();
        let ok = |answer: Value| Reply::json(200, merged(answer, json!({ "ok": true })));
        match method {
            "auth.test" => ok(json!({ "user_id": BOT_USER })).header("X-OAuth-Scopes", self.scopes),
            "chat.postMessage" => {
                if let Some(word) = fault(&body) {
                    return bot_error(word);
                }
                let stamp = self.write(merged(body, json!({ "user": BOT_USER, "bot_id": "B1" })));
                ok(json!({ "channel": CONVERSATION, "ts": stamp }))
            }
            "reactions.add" if !self.scopes.contains("reactions:write") => bot_error("missing_scope"),
            "reactions.add" => {
                self.toggle(text_of(&body["timestamp"]), BOT_USER, text_of(&body["name"]));
                ok(json!({}))
            }
            _ if parameter(request, "channel").as_deref() != Some(CONVERSATION) => {
                bot_error("channel_not_found")
            }
            "conversations.history" => {
                let is_shown =
                    |message: &&Value| message["thread_ts"].is_null() || message["reply_broadcast"] == true;
                ok(self.page(self.messages.iter().rev().filter(is_shown).collect(), request))
            }
            "conversations.replies" => {
                let root = parameter(request, "ts").unwrap();
                if !self.messages.iter().any(|message| message["ts"] == root) {
                    return bot_error("thread_not_found");
                }
                let is_in_thread = |message: &&Value| message["ts"] == root || message["thread_ts"] == root;
                ok(self.page(self.messages.iter().filter(is_in_thread).collect(), request))
            }
            _ => bot_error("unknown_method"),
        }
    }

    fn page(&self, mut listed: Vec<&Value>, request: &Request) -> Value {
        let number = |name| parameter(request, name).map(|value| value.parse::<usize>().unwrap());
        let oldest = parameter(request, "oldest").unwrap_or_default();
        let is_inclusive = parameter(request, "inclusive").is_some();
        listed.retain(|message| {
            text_of(&message["ts"]) > oldest.as_str() || (is_inclusive && message["ts"] == oldest)
        });
        let start = number("cursor").unwrap_or(0);
        let end = listed.len().min(start + number("limit").unwrap_or(100).min(LARGEST_PAGE));
        let mut messages = Vec::new();
        for message in &listed[start..end] {
            let mut message = (*message).clone();
            if let Some(latest) = self.messages.iter().rfind(|reply| reply["thread_ts"] == message["ts"]) {
                message["latest_reply"] = latest["ts"].clone();
                message["thread_ts"] = message["ts"].clone();
            }
            messages.push(message);
        }
        let next = if end < listed.len() { end.to_string() } else { String::new() };
        json!({ "messages": messages, "has_more": end < listed.len(), "response_metadata": { "next_cursor": next } })
    }
}
