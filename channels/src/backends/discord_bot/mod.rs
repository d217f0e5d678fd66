//! A Discord bot, which can hear replies and reactions. Its messages look like the webhook's.

mod answers;
mod check;
mod message;
mod round;

use std::time::Duration;

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, USER_AGENT};
use reqwest::{Method, RequestBuilder};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::discord::{Discord, Mention, SUPPRESS_NOTIFICATIONS, UNKNOWN_MESSAGE};
use crate::http::{Refusal, Response, exchange, exchange_listing};
use crate::reactions;
use crate::registry::Backend;
use crate::render::markdown;
use crate::setting::{Id, Server};
use crate::text::Limit;
use crate::{
    Alert, Channel, Checked, Failure, Http, Introduce, Invalid, Listen, Offer, Receipt, Secret, Spec,
    Withdraw,
};

pub(super) static SPEC: Spec = Spec {
    body_room: 3000,
    can_be_silent: true,
    is_personal: |settings| settings["channel"].is_null(),
    ..Spec::of::<DiscordBot>(
        "discord-bot",
        "A Discord bot, which can take your answers and replies.",
        r#"{"token": "aB3dE5fG7hJ9kL1m.nP2qR4", "channel": "1100000000000000001", "server": "{server}"}"#,
    )
};

/// Discord wants a bot's requests to name their program in this form.
const BOT_AGENT: &str = concat!("DiscordBot (hookhail, ", env!("CARGO_PKG_VERSION"), ")");
/// An embed holds 4,096 characters, of which a fence takes a few.
const REQUEST_CHARS: usize = 4000;
const INVITE: &str =
    "Invite the bot with the link that `hookhail setup discord-bot` shows, and let it into the channel";
const REFUSALS: &[Refusal] = &[
    (&["10003"], "there is no such channel", "Check `channel`"),
    (&["10013", "50033"], "there is no such person", "Check `user_id`"),
    (&["50001"], "the bot cannot see the channel", INVITE),
    (&["50013", "160002"], "the bot lacks a permission in the channel", INVITE),
    (
        &["50007", "50278"],
        "the bot may not write to you",
        "Invite it to a server that you are in, and allow direct messages from that server",
    ),
    (
        &["200000", "240000"],
        "the server's filter blocked the message",
        "Ask a moderator to exempt the channel",
    ),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DiscordBot {
    /// The bot's token, from the Bot page of its application in Discord's developer portal.
    token: Secret,
    /// The ID of the channel to write to. Left out, the bot sends direct messages to `user_id`.
    channel: Option<Id>,
    /// Who to ping on urgent alerts: a user ID, `&` and a role ID, `here` or `everyone`.
    mention: Option<Mention>,
    /// Whether alerts carry reactions that answer the request.
    #[serde(default)]
    answer: bool,
    /// Whether your reply to an alert goes to its session, where it can run code.
    #[serde(default)]
    reply: bool,
    /// The user ID of the one person who may answer and reply.
    user_id: Option<Id>,
    /// The server's address. Left out, it is https://discord.com.
    #[serde(default = "discord_com")]
    server: Server,
}

fn discord_com() -> Server {
    Server::hosted("https://discord.com")
}

impl Backend for DiscordBot {
    fn validated(self) -> Result<Self, Invalid> {
        for (key, id) in [("channel", &self.channel), ("user_id", &self.user_id)] {
            if id.as_ref().is_some_and(|id| !Id::is_made_of(id.as_str(), |c| c.is_ascii_digit())) {
                return Err(Invalid::new(
                    key,
                    "must be an ID of digits, which Discord copies in Developer Mode",
                ));
            }
        }
        match (&self.channel, &self.user_id) {
            (_, None) if self.listens() => Err(Invalid::missing_user_id()),
            (None, None) => {
                Err(Invalid::new("channel", "is missing: give it, or `user_id` for direct messages"))
            }
            _ => Ok(self),
        }
    }
}

fn fits(offer: &Offer) -> bool {
    let size = Limit::Chars(REQUEST_CHARS).size_of(&markdown::escape_code(&offer.request));
    offer.can_be_shown() && size <= REQUEST_CHARS
}

/// A `Receipt::message`. It names the channel, which for direct messages takes a call to find.
fn message_name(channel: &str, message: impl std::fmt::Display) -> String {
    format!("{channel}/{message}")
}

fn failure(response: Response) -> Failure {
    if response.status == 401 {
        return Failure::rejected(
            "the bot's token was refused (401)",
            "Reset it on the application's Bot page",
        );
    }
    let response = response.with_delay_at("/retry_after", 1.0);
    response.explain(&response.field("/code").unwrap_or_default(), REFUSALS)
}

/// The id of what a good answer describes.
fn id_in(response: Response) -> Result<String, Failure> {
    response.created_id("/id").ok_or_else(|| failure(response))
}

/// The object or list that a request reads.
async fn fetch(request: RequestBuilder) -> Result<Value, Failure> {
    let response = exchange_listing(request).await?;
    match response.json() {
        answer if response.is_success() && !answer.is_null() => Ok(answer),
        _ => Err(failure(response)),
    }
}

impl DiscordBot {
    fn listens(&self) -> bool {
        self.answer || self.reply
    }

    fn offer<'a>(&self, alert: &'a Alert) -> Option<&'a Offer> {
        alert.offer.as_ref().filter(|offer| self.listens() && fits(offer))
    }

    fn request(&self, method: Method, path: &[&str], http: &Http) -> Result<RequestBuilder, Failure> {
        let request = http.request(method, self.server.join(&[&["api", "v10"], path].concat()))?;
        Ok(request
            .header(AUTHORIZATION, format!("Bot {}", self.token.expose()))
            .header(USER_AGENT, BOT_AGENT))
    }

    /// The channel to write to. Asked for a direct chat that exists already, Discord names that one.
    async fn channel_id(&self, http: &Http) -> Result<String, Failure> {
        if let Some(channel) = &self.channel {
            return Ok(channel.as_str().into());
        }
        let recipient = json!({ "recipient_id": self.user_id.as_ref().map(Id::as_str) });
        let request = self.request(Method::POST, &["users", "@me", "channels"], http)?.json(&recipient);
        // No message has gone out yet, whatever became of this request.
        id_in(exchange(request).await.map_err(|failure| Failure { may_have_arrived: false, ..failure })?)
    }

    fn first_message(&self, alert: &Alert, channel: &str) -> Value {
        let offer = self.offer(alert);
        let mut message = Discord::message(alert, self.mention.as_ref(), None);
        if let (Some(legend), Some(embeds)) =
            (offer.and_then(reactions::legend), message["embeds"].as_array_mut())
        {
            embeds.push(json!({ "description": markdown::escape(&legend) }));
        }
        if alert.is_silent() {
            message["flags"] = SUPPRESS_NOTIFICATIONS.into();
        }
        // For a few minutes, Discord posts a nonce only once. It has 25 characters at most.
        let digest = Sha256::digest(format!("{channel} {}", alert.id));
        message["nonce"] = URL_SAFE_NO_PAD.encode(&digest[..18]).into();
        message["enforce_nonce"] = true.into();
        message
    }

    fn offer_reactions(&self, alert: &Alert, channel: &str, id: &str, http: &Http) -> Result<(), Failure> {
        static QUEUE: reactions::Queue = reactions::Queue::new(Duration::from_millis(260));
        let mut requests = Vec::new();
        for emoji in reactions::emojis(self.offer(alert)) {
            let path = ["channels", channel, "messages", id, "reactions", emoji.text, "@me"];
            requests.push(self.request(Method::PUT, &path, http)?.header(CONTENT_LENGTH, 0));
        }
        QUEUE.add(requests, |response| if response.is_success() { Ok(()) } else { Err(failure(response)) });
        Ok(())
    }
}

#[async_trait]
impl Channel for DiscordBot {
    fn address(&self) -> String {
        self.server.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.server.secrets_with([&self.token])
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let channel = self.channel_id(http).await?;
        let request = self.request(Method::POST, &["channels", &channel, "messages"], http)?;
        let response = exchange(request.json(&self.first_message(alert, &channel))).await?;
        if response.is_cut_success() {
            return Ok(Receipt::default());
        }
        let id = id_in(response)?;
        self.offer_reactions(alert, &channel, &id, http)?;
        Ok(Receipt::of(message_name(&channel, id)))
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        let id = self.channel_id(http).await?;
        let channel = fetch(self.request(Method::GET, &["channels", &id], http)?).await?;
        // Direct messages belong to no server, and need neither permissions nor an intent.
        if let Some(guild) = channel["guild_id"].as_str() {
            self.check_permissions(guild, &channel, http).await?;
            if self.reply {
                self.check_intent(http).await?;
            }
        }
        Ok(Checked::Credential)
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        Some(self)
    }

    fn as_introduce(&self) -> Option<&dyn Introduce> {
        Some(self)
    }

    fn as_listen(&self) -> Option<&dyn Listen> {
        if self.listens() { Some(self) } else { None }
    }
}

#[async_trait]
impl Withdraw for DiscordBot {
    async fn withdraw(
        &self,
        alert: &Alert,
        sent: &Receipt,
        outcome: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        let (channel, id) = sent.message.split_once('/').unwrap_or_default();
        let edit = Discord::message(alert, None, Some(outcome));
        let request = self.request(Method::PATCH, &["channels", channel, "messages", id], http)?;
        match exchange(request.json(&edit)).await? {
            response if response.field("/code").as_deref() == Some(UNKNOWN_MESSAGE) => Ok(()),
            response => id_in(response).map(drop),
        }
    }
}
