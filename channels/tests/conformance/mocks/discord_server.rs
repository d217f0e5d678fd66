//! A Discord channel that keeps its messages and reactions, in a server with roles.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::chat::{DISCORD_BOT, discord_error};
use super::{merged, now, parameter};
use crate::server::{Reply, Request, Server};

pub const BOT_USER: &str = "900";
pub const CHANNEL: &str = "1100000000000000001";
pub const GUILD: &str = "800";
/// View Channel, Send Messages, Embed Links, Read Message History and Add Reactions.
const PERMISSIONS: &str = "85056";

#[derive(Default)]
pub struct State {
    pub messages: Vec<Value>,
    /// The message, the emoji and the user.
    pub reactions: Vec<[String; 3]>,
    pub overwrites: Value,
    pub application_flags: u64,
    /// How many more times it says who reacted, before it asks for a pause.
    pub lookups_left: Option<usize>,
    last_id: u64,
}

pub struct Guild {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl Guild {
    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        Self { server: Server::start(move |request| shared.lock().unwrap().answer(request)), state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

/// The ID at the end of a receipt.
pub fn id_of(message: &str) -> &str {
    message.rsplit('/').next().unwrap()
}

impl State {
    /// Adds a message, and gives its ID.
    pub fn write(&mut self, user: &str, message: Value) -> String {
        self.last_id = (self.last_id + 1).max((now() - 1_420_070_400_000) << 22);
        let author = json!({ "id": user, "bot": user == BOT_USER });
        let id = self.last_id.to_string();
        self.messages.push(merged(
            json!({ "id": id, "type": 0, "author": author, "edited_timestamp": null }),
            message,
        ));
        id
    }

    pub fn react(&mut self, message: &str, emoji: &str, user: &str) {
        self.reactions.push([id_of(message), emoji, user].map(String::from));
    }

    fn answer(&mut self, request: &Request) -> Reply {
        let path: String = form_urlencoded::parse(request.path.as_bytes()).next().unwrap().0.into();
        let path: Vec<&str> = path.trim_start_matches("/api/v10/").split('/').collect();
        let ok = |answer: Value| Reply::json(200, answer);
        match (request.method.as_str(), path.as_slice()) {
            ("POST", ["users", "@me", "channels"]) => ok(json!({ "id": CHANNEL })),
            ("GET", ["users", "@me"]) => ok(json!({ "id": BOT_USER })),
            ("GET", ["applications", "@me"]) => {
                ok(json!({ "id": BOT_USER, "flags": self.application_flags }))
            }
            ("GET", ["guilds", GUILD, "members", BOT_USER]) => {
                ok(json!({ "user": { "id": BOT_USER }, "roles": ["7"] }))
            }
            ("GET", ["guilds", GUILD, "roles"]) => ok(json!([
                { "id": GUILD, "permissions": "0" }, { "id": "7", "permissions": PERMISSIONS }, { "id": "8", "permissions": "8" },
            ])),
            ("GET", ["channels", CHANNEL]) => {
                ok(json!({ "id": CHANNEL, "guild_id": GUILD, "permission_overwrites": self.overwrites }))
            }
            ("GET", ["channels", CHANNEL, "messages"]) => self.page(request),
            ("POST", ["channels", CHANNEL, "messages"]) => match (DISCORD_BOT.answer)(request) {
                Reply::Answer { status: 200, .. } => {
                    ok(json!({ "id": self.write(BOT_USER, request.json()) }))
                }
                refusal => refusal,
            },
            ("PUT", ["channels", CHANNEL, "messages", message, "reactions", emoji, "@me"]) => {
                self.react(message, emoji, BOT_USER);
                Reply::text(204, "")
            }
            ("GET", ["channels", CHANNEL, "messages", message, "reactions", emoji]) => {
                if self.lookups_left == Some(0) {
                    return Reply::json(429, json!({ "retry_after": 20.5, "global": false }));
                }
                self.lookups_left = self.lookups_left.map(|left| left - 1);
                ok(self
                    .users(message, emoji)
                    .map(|user| json!({ "id": user, "bot": user == BOT_USER }))
                    .collect())
            }
            _ => discord_error(404, 10003),
        }
    }

    fn users(&self, message: &str, emoji: &str) -> impl Iterator<Item = &str> {
        self.reactions
            .iter()
            .filter(move |[to, with, _]| to == message && with == emoji)
            .map(|[.., user]| user.as_str())
    }

    /// The messages right after `after`, the newest first.
    fn page(&self, request: &Request) -> Reply {
        let [after, limit] =
            ["after", "limit"].map(|name| parameter(request, name).unwrap().parse::<u64>().unwrap());
        if !(1..=100).contains(&limit) {
            return discord_error(400, 50035);
        }
        let mut page = Vec::new();
        for message in &self.messages {
            let id = message["id"].as_str().unwrap();
            if id.parse::<u64>().unwrap() <= after || page.len() as u64 == limit {
                continue;
            }
            let mut counts = Vec::new();
            for [_, emoji, _] in self.reactions.iter().filter(|[to, ..]| to == id) {
                let is_mine = self.users(id, emoji).any(|user| user == BOT_USER);
                let count = json!({ "emoji": { "name": emoji }, "count": self.users(id, emoji).count(), "me": is_mine });
                if !counts.contains(&count) {
                    counts.push(count);
                }
            }
            page.insert(0, merged(message.clone(), json!({ "reactions": counts })));
        }
        Reply::json(200, page.into())
    }
}
