//! Reads one of Telegram's updates as an answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::message_name;
use crate::{About, Answer, Content};

const SENDER_PREFIX: &str = "Telegram user ";
/// What a person can send in place of text. A message with none of these tells of a join, a pin or the like.
const NOT_TEXT: &[(&str, &str)] = &[
    ("photo", "a picture"),
    ("sticker", "a sticker"),
    ("voice", "a voice message"),
    ("audio", "a recording"),
    ("video", "a video"),
    ("video_note", "a video"),
    ("animation", "a video"),
    ("document", "a file"),
    ("location", "a place"),
    ("contact", "a contact"),
    ("poll", "a poll"),
    ("checklist", "a checklist"),
    ("story", "a story"),
    ("dice", "a throw of dice"),
];

/// An `Answer::reply_to`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct ReplyTo {
    pub press: Option<String>,
    pub chat: Option<i64>,
    /// The person's message, or the one whose button they pressed.
    pub message: Option<i64>,
    pub topic: Option<i64>,
}

pub(super) fn sender(user_id: u64) -> String {
    format!("{SENDER_PREFIX}{user_id}")
}

pub(super) fn user_id_of(sender: &str) -> Option<&str> {
    sender.strip_prefix(SENDER_PREFIX)
}

/// The message that was written or edited, or whose button was pressed.
pub(super) fn message_in(update: &Value) -> &Value {
    update.get("message").or(update.get("edited_message")).unwrap_or(&update["callback_query"]["message"])
}

/// Whether `update` brings a message that one of `others` edits.
pub(super) fn is_edited_in(update: &Value, others: &[Value]) -> bool {
    let Some(message) = update.get("message") else { return false };
    let mut edits = others.iter().filter_map(|other| other.get("edited_message"));
    edits.any(|edit| {
        edit["message_id"] == message["message_id"] && edit["chat"]["id"] == message["chat"]["id"]
    })
}

pub(super) fn answer_in(update: &Value) -> Option<Answer> {
    let message = message_in(update);
    let press = update.get("callback_query");
    let from = &press.unwrap_or(message)["from"];
    if from["is_bot"] == true {
        return None;
    }
    let (content, seconds) = match press {
        Some(press) => (Content::Press { token: press["data"].as_str()?.into() }, None),
        None => {
            let is_edit = update.get("edited_message").is_some();
            (content_of(message, is_edit)?, message["edit_date"].as_u64().or(message["date"].as_u64()))
        }
    };
    let reply_to = ReplyTo {
        press: update["callback_query"]["id"].as_str().map(String::from),
        chat: message["chat"]["id"].as_i64(),
        message: message["message_id"].as_i64(),
        topic: topic_of(message),
    };
    Some(Answer {
        id: update["update_id"].to_string(),
        from: Some(sender(from["id"].as_u64()?)),
        chat: reply_to.chat.map(|chat| chat.to_string()).unwrap_or_default(),
        is_private: message["chat"]["type"] == "private",
        written_at: seconds.map(|seconds| seconds.saturating_mul(1000)),
        content,
        reply_to: serde_json::to_string(&reply_to).ok()?,
    })
}

fn topic_of(message: &Value) -> Option<i64> {
    if message["is_topic_message"] == true { message["message_thread_id"].as_i64() } else { None }
}

fn content_of(message: &Value, is_edit: bool) -> Option<Content> {
    let about = about(message);
    let has = |key: &str| message.get(key).is_some();
    let what = if is_edit || has("edit_date") {
        "an edit"
    } else if has("forward_origin") || has("forward_date") {
        "a forward"
    } else if has("via_bot") {
        "a message that another bot wrote"
    } else if let Some(text) = message["text"].as_str() {
        return Some(Content::Text { text: text.into(), about });
    } else {
        NOT_TEXT.iter().find(|(key, _)| has(key))?.1
    };
    Some(Content::Unusable { what, about })
}

fn about(message: &Value) -> About {
    let parent = &message["reply_to_message"];
    let Some(parent_id) = parent["message_id"].as_i64() else { return About::Nothing };
    // Telegram gives each plain message in a topic as a reply to the message that opened the topic.
    if parent.get("forum_topic_created").is_some() || topic_of(message) == Some(parent_id) {
        return About::Nothing;
    }
    About::Message(message_name(&message["chat"]["id"], &parent["message_id"]))
}

/// For `/status@some_bot now`: the bot's name, and the text without it.
pub(super) fn split_bot_name(text: &str) -> Option<(&str, String)> {
    let word = text.split(char::is_whitespace).next()?;
    let (command, bot) = word.strip_prefix('/')?.split_once('@')?;
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_command = is_name(command) && is_name(bot) && bot.to_ascii_lowercase().ends_with("bot");
    is_command.then(|| (bot, format!("/{command}{}", &text[word.len()..])))
}
