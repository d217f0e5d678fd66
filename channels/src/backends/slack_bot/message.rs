//! A message as Slack lists it, and what a person meant by it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::http::items;
use crate::reactions::EMOJIS;
use crate::{About, Content, Sign};

/// A message's `ts`, which is both its time and its name: microseconds since the epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Stamp(u64);

impl Stamp {
    pub fn parse(text: &str) -> Option<Self> {
        let (seconds, fraction) = text.split_once('.')?;
        format!("{seconds}{fraction:0<6}").parse().ok().map(Self)
    }

    /// The last stamp before this many milliseconds since the epoch.
    pub fn before(millis: u64) -> Self {
        Self(millis.saturating_mul(1000).saturating_sub(1))
    }

    pub fn millis(self) -> u64 {
        self.0 / 1000
    }

    fn at(value: &Value) -> Option<Self> {
        Self::parse(value.as_str()?)
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:06}", self.0 / 1_000_000, self.0 % 1_000_000)
    }
}

pub(super) struct Message {
    pub stamp: Stamp,
    /// The root of the thread that this message is a reply in.
    pub thread: Option<Stamp>,
    pub edited: Option<Stamp>,
    /// For a thread's root.
    pub latest_reply: Option<Stamp>,
    json: Value,
}

impl Message {
    pub fn all_in(page: &mut Value) -> Vec<Self> {
        let Some(Value::Array(messages)) = page.get_mut("messages").map(Value::take) else {
            return Vec::new();
        };
        messages.into_iter().filter_map(Self::read).collect()
    }

    fn read(json: Value) -> Option<Self> {
        let stamp = Stamp::at(&json["ts"])?;
        Some(Self {
            stamp,
            thread: Stamp::at(&json["thread_ts"]).filter(|root| *root != stamp),
            edited: Stamp::at(&json["edited"]["ts"]),
            latest_reply: Stamp::at(&json["latest_reply"]),
            json,
        })
    }

    /// When it was written or last edited.
    pub fn changed_at(&self) -> Stamp {
        self.edited.unwrap_or_default().max(self.stamp)
    }

    /// The person who wrote it. Nothing for a bot's message, or for Slack's own word of a join or the like.
    pub fn author(&self, own_user: &str) -> Option<&str> {
        let subtype = self.json["subtype"].as_str();
        let is_written = matches!(subtype, None | Some("thread_broadcast" | "file_share" | "me_message"));
        let user = self.json["user"].as_str()?;
        let is_bot = self.json["bot_id"].is_string() || user == own_user || user == "USLACKBOT";
        (is_written && !is_bot).then_some(user)
    }

    pub fn content(&self, own_user: &str) -> Content {
        let about = self.thread.map_or(About::Nothing, |root| About::Thread(root.to_string()));
        let text = self.json["text"].as_str().unwrap_or_default();
        let what = if self.edited.is_some() {
            "an edit"
        } else if items(&self.json["attachments"]).iter().any(|attachment| attachment["is_share"] == true) {
            "a forward"
        } else if !items(&self.json["files"]).is_empty() {
            "a file"
        } else if text.is_empty() {
            "a message that is not text"
        } else {
            let text = text.strip_prefix(&format!("<@{own_user}> ")).unwrap_or(text);
            return Content::Text { text: as_typed(text), about };
        };
        Content::Unusable { what, about }
    }

    /// Each of `signs` that someone other than the bot has put under the message, with who did.
    pub fn reactions(&self, signs: &[Sign], own_user: &str) -> Vec<(Sign, String)> {
        let mut standing = Vec::new();
        for reaction in items(&self.json["reactions"]) {
            let Some(emoji) = EMOJIS.iter().find(|emoji| reaction["name"] == emoji.slack_name) else {
                continue;
            };
            for user in items(&reaction["users"]).iter().filter_map(Value::as_str) {
                if signs.contains(&emoji.sign) && user != own_user {
                    standing.push((emoji.sign, user.into()));
                }
            }
        }
        standing
    }
}

/// Undoes what Slack does to a text: it puts links and mentions in angle brackets, and escapes `&<>`.
fn as_typed(text: &str) -> String {
    let mut typed = String::new();
    let mut rest = text;
    while let Some((before, opened)) = rest.split_once('<')
        && let Some((inside, after)) = opened.split_once('>')
    {
        typed += before;
        typed += &without_markup(inside);
        rest = after;
    }
    typed += rest;
    typed.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// `inside` is what stood between angle brackets.
fn without_markup(inside: &str) -> String {
    let (target, label) = inside.split_once('|').unwrap_or((inside, ""));
    let name = if label.is_empty() { target.get(1..).unwrap_or_default() } else { label };
    match target.chars().next() {
        Some('#') => format!("#{name}"),
        Some('@' | '!') => format!("@{}", name.trim_start_matches('@')),
        _ if label.is_empty() => target.into(),
        // Slack makes a link of whatever looks like an address, such as `main.rs`, and keeps that as its label.
        _ if target.starts_with("tel:") || is_address_of(label, target) => label.into(),
        _ => format!("{label} ({target})"),
    }
}

fn is_address_of(label: &str, target: &str) -> bool {
    matches!(target.strip_suffix(label), Some("" | "http://" | "https://" | "mailto:"))
}
