//! Listens to a Discord channel, and tells the person what came of their answers.

use async_trait::async_trait;
use reqwest::Method;
use serde_json::json;

use super::round::{Progress, Round};
use super::{DiscordBot, SUPPRESS_NOTIFICATIONS, fits, id_in};
use crate::http::exchange;
use crate::reactions::EMOJIS;
use crate::render::markdown;
use crate::setting::Id;
use crate::text::{Limit, fit, printable};
use crate::{Abilities, Alert, Failure, Http, Interest, Listen, Offer, Poll, Replies};

const SUPPRESS_EMBEDS: u32 = 1 << 2;

pub(super) fn sender(user_id: &str) -> String {
    format!("Discord user {user_id}")
}

#[async_trait]
impl Listen for DiscordBot {
    fn abilities(&self) -> Abilities {
        Abilities {
            answers: self.answer,
            replies: if self.reply { Replies::Text } else { Replies::None },
            most_buttons: EMOJIS.len(),
            is_polled: true,
            command_prefix: '!',
        }
    }

    fn stream_name(&self) -> String {
        let chat = self.channel.as_ref().or(self.user_id.as_ref()).map_or("", Id::as_str);
        self.server.join(&[self.token.expose(), chat]).into()
    }

    fn answerer(&self) -> Option<String> {
        self.user_id.as_ref().map(|user| sender(user.as_str()))
    }

    fn shows_whole(&self, _alert: &Alert, offer: &Offer) -> bool {
        fits(offer)
    }

    async fn listen(&self, cursor: &str, interest: &Interest, http: &Http) -> Result<Poll, Failure> {
        let progress = match serde_json::from_str(cursor) {
            Ok(progress) => progress,
            Err(_) => Progress::new(self.channel_id(http).await?, interest.since),
        };
        Round::run(self, progress, interest, http).await
    }

    /// `reply_to` names the person's message, or the alert that they reacted to.
    async fn acknowledge(
        &self,
        reply_to: &str,
        _taken: bool,
        text: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        if text.is_empty() {
            return Ok(());
        }
        let (channel, id) = reply_to.split_once('/').unwrap_or_default();
        let message = json!({
            "content": fit(&printable(text), Limit::Chars(2000), markdown::escape),
            "message_reference": { "message_id": id, "fail_if_not_exists": false },
            "allowed_mentions": { "parse": [], "replied_user": false },
            "flags": SUPPRESS_NOTIFICATIONS | SUPPRESS_EMBEDS,
        });
        let request = self.request(Method::POST, &["channels", channel, "messages"], http)?;
        id_in(exchange(request.json(&message)).await?).map(drop)
    }
}
