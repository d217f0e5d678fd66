//! A message as Discord lists it, and what a person meant by it.

use serde_json::Value;

use super::message_name;
use crate::http::items;
use crate::reactions::sign_of;
use crate::{About, Content, Sign};

/// An ID starts with the milliseconds since the start of 2015, which is this long after the Unix epoch.
const EPOCH_MS: u64 = 1_420_070_400_000;
const BITS_AFTER_TIME: u32 = 22;
const PLAIN: u64 = 0;
const REPLY: u64 = 19;
const FORWARD_REFERENCE: u64 = 1;
const VOICE_FLAG: u64 = 1 << 13;

/// When an ID was made, in milliseconds since the Unix epoch.
pub(super) fn time_of(id: u64) -> u64 {
    (id >> BITS_AFTER_TIME) + EPOCH_MS
}

/// The highest ID from before that time.
pub(super) fn id_before(millis: u64) -> u64 {
    (millis.saturating_sub(EPOCH_MS) << BITS_AFTER_TIME).saturating_sub(1)
}

pub(super) struct Message {
    pub id: u64,
    json: Value,
}

/// An emoji that someone other than the bot has put under a message.
pub(super) struct Reaction<'a> {
    pub sign: Sign,
    /// As Discord spells it.
    pub emoji: &'a str,
    /// How many did, without the bot.
    pub others: u64,
    /// Discord lists those who sent a super reaction apart from the rest.
    pub has_super: bool,
}

impl Message {
    /// The oldest first.
    pub fn all_in(page: Value) -> Vec<Self> {
        let Value::Array(page) = page else { return Vec::new() };
        let read = |json: Value| Some(Self { id: json["id"].as_str()?.parse().ok()?, json });
        let mut messages: Vec<Self> = page.into_iter().filter_map(read).collect();
        messages.sort_by_key(|message| message.id);
        messages
    }

    /// In milliseconds since the epoch.
    pub fn edited_at(&self) -> Option<u64> {
        let time: jiff::Timestamp = self.json["edited_timestamp"].as_str()?.parse().ok()?;
        time.as_millisecond().try_into().ok()
    }

    /// The person who wrote it. Nothing for a bot's message, or for Discord's own word of a join or the like.
    pub fn author(&self) -> Option<&str> {
        let is_written = matches!(self.json["type"].as_u64().unwrap_or(PLAIN), PLAIN | REPLY);
        let is_bot = self.json["author"]["bot"] == true || self.json["webhook_id"].is_string();
        if is_written && !is_bot { self.json["author"]["id"].as_str() } else { None }
    }

    pub fn content(&self, channel: &str) -> Content {
        let reference = &self.json["message_reference"];
        let is_forward = reference["type"] == FORWARD_REFERENCE;
        let about = match reference["message_id"].as_str() {
            Some(message) if !is_forward => About::Message(message_name(channel, message)),
            _ => About::Nothing,
        };
        let text = self.json["content"].as_str().unwrap_or_default();
        let what = if self.json["edited_timestamp"].is_string() {
            "an edit"
        } else if is_forward {
            "a forward"
        } else if self.json["flags"].as_u64().unwrap_or(0) & VOICE_FLAG != 0 {
            "a voice message"
        } else if !items(&self.json["attachments"]).is_empty() {
            "a file"
        } else if !items(&self.json["sticker_items"]).is_empty() {
            "a sticker"
        } else if text.is_empty() {
            // That is how every message looks to a bot without the Message Content intent.
            "a message with no text that the bot may read"
        } else {
            return Content::Text { text: text.into(), about };
        };
        Content::Unusable { what, about }
    }

    pub fn reactions(&self, signs: &[Sign]) -> Vec<Reaction<'_>> {
        let mut found = Vec::new();
        for reaction in items(&self.json["reactions"]) {
            let Some(emoji) = reaction["emoji"]["name"].as_str() else { continue };
            let Some(sign) = sign_of(emoji) else { continue };
            let others =
                reaction["count"].as_u64().unwrap_or(0).saturating_sub((reaction["me"] == true).into());
            if others > 0 && signs.contains(&sign) {
                let has_super = reaction["count_details"]["burst"].as_u64().unwrap_or(0) > 0;
                found.push(Reaction { sign, emoji, others, has_super });
            }
        }
        found
    }
}
