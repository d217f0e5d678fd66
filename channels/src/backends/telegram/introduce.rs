//! Names the bot for `setup`, and reads the chat and the person from a first message.

use async_trait::async_trait;

use super::Telegram;
use super::update::{ReplyTo, user_id_of};
use crate::{Answer, Bot, Failure, Http, Introduce};

#[async_trait]
impl Introduce for Telegram {
    async fn bot(&self, http: &Http) -> Result<Bot, Failure> {
        let name = self.bot_name(http).await?;
        Ok(Bot { link: format!("https://t.me/{name}"), name, owner: None })
    }

    fn settings_for(&self, answer: &Answer) -> Vec<(&'static str, String)> {
        let mut settings = vec![("chat_id", answer.chat.clone())];
        let reply_to: ReplyTo = serde_json::from_str(&answer.reply_to).unwrap_or_default();
        if let Some(topic) = reply_to.topic {
            settings.push(("thread_id", topic.to_string()));
        }
        if !answer.is_private
            && let Some(user_id) = answer.from.as_deref().and_then(user_id_of)
        {
            settings.push(("user_id", user_id.into()));
        }
        settings
    }
}
