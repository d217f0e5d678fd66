//! Waits for a bot's messages and presses, and tells the person what came of them.

use async_trait::async_trait;
use serde_json::{Value, json};

use super::update::{ReplyTo, answer_in, is_edited_in, message_in, sender, split_bot_name};
use super::{Telegram, result_of, says};
use crate::http::items;
use crate::render::disarm_mentions;
use crate::text::{Limit, cut, fit, one_line, printable};
use crate::{Abilities, Content, Failure, Http, Interest, Listen, Poll, Replies};

/// The poll's end is the only sign of life, so this also bounds how long a dead connection goes unnoticed.
const POLL_SECONDS: u64 = 25;
const MOST_BUTTONS: usize = 20;

impl Telegram {
    pub(super) async fn bot_name(&self, http: &Http) -> Result<String, Failure> {
        let bot = result_of(&self.call("getMe", &json!({}), http).await?)?;
        Ok(bot["username"].as_str().unwrap_or_default().into())
    }

    /// Whether `chat_id` is the @name of the chat that `update` comes from.
    fn names_chat_of(&self, update: &Value) -> bool {
        match (self.chat_id.as_str().strip_prefix('@'), message_in(update)["chat"]["username"].as_str()) {
            (Some(ours), Some(theirs)) => ours.eq_ignore_ascii_case(theirs),
            _ => false,
        }
    }
}

#[async_trait]
impl Listen for Telegram {
    fn abilities(&self) -> Abilities {
        Abilities {
            answers: self.answer,
            replies: if self.reply { Replies::Text } else { Replies::None },
            most_buttons: MOST_BUTTONS,
            is_polled: false,
            command_prefix: '/',
        }
    }

    fn stream_name(&self) -> String {
        self.server.join(&[self.token.expose()]).into()
    }

    fn chat(&self) -> String {
        self.chat_id.as_str().into()
    }

    fn answerer(&self) -> Option<String> {
        self.person().map(sender)
    }

    async fn listen(&self, cursor: &str, interest: &Interest, http: &Http) -> Result<Poll, Failure> {
        let arguments = json!({
            "offset": cursor.parse::<i64>().unwrap_or(0), "timeout": POLL_SECONDS,
            // Telegram stores this list for the bot. An empty one restores the default, which has all we need.
            "allowed_updates": [],
        });
        let updates = result_of(&self.call("getUpdates", &arguments, http).await?)?;
        let mut poll = Poll { answers: Vec::new(), cursor: cursor.into() };
        for update in items(&updates) {
            if let Some(id) = update["update_id"].as_i64() {
                poll.cursor = id.saturating_add(1).to_string();
            }
            let Some(mut answer) = answer_in(update) else { continue };
            // Telegram's times are whole seconds.
            let is_old = answer.written_at.is_some_and(|time| time / 1000 < interest.since / 1000);
            if (cursor.is_empty() && is_old) || is_edited_in(update, items(&updates)) {
                continue;
            }
            if let Content::Text { text, .. } = &mut answer.content
                && let Some((bot, command)) = split_bot_name(text)
            {
                if !bot.eq_ignore_ascii_case(&self.bot_name(http).await?) {
                    continue;
                }
                *text = command;
            }
            if self.names_chat_of(update) {
                answer.chat = self.chat();
            }
            poll.answers.push(answer);
        }
        Ok(poll)
    }

    async fn acknowledge(&self, reply_to: &str, taken: bool, text: &str, http: &Http) -> Result<(), Failure> {
        let reply_to: ReplyTo = serde_json::from_str(reply_to).unwrap_or_default();
        // Even with nothing to say, a press must be answered, or its button goes on spinning.
        if let Some(press) = &reply_to.press {
            let text = cut(&one_line(text), Limit::Chars(200));
            let toast = json!({ "callback_query_id": press, "text": text, "show_alert": !taken });
            let response = self.call("answerCallbackQuery", &toast, http).await?;
            if !says(&response, "query is too old") {
                return result_of(&response).map(drop);
            }
            // A press gets one toast, and only at once. A later refusal must still be seen, so it is written.
            if taken {
                return Ok(());
            }
        }
        if text.is_empty() || reply_to.chat.is_none() {
            return Ok(());
        }
        let mut message = json!({
            "chat_id": reply_to.chat,
            "text": fit(&printable(text), Limit::Chars(4096), disarm_mentions),
            "reply_parameters": { "message_id": reply_to.message, "allow_sending_without_reply": true },
            "link_preview_options": { "is_disabled": true },
            "disable_notification": true,
        });
        if let Some(topic) = reply_to.topic {
            message["message_thread_id"] = topic.into();
        }
        result_of(&self.call("sendMessage", &message, http).await?).map(drop)
    }
}
