//! A Telegram bot, with buttons and replies that count from only one person.

mod answers;
mod introduce;
mod update;

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{Response, TIMEOUT, exchange, exchange_listing};
use crate::registry::Backend;
use crate::render::{Marks, Markup, disarm_mentions, mention_for, present, wrap};
use crate::setting::{Handle, Id, Server};
use crate::text::{Limit, cut, escape_markup, join};
use crate::{
    Alert, Channel, Checked, Failure, Http, Introduce, Invalid, Listen, Offer, Receipt, Secret, Severity,
    Spec, Withdraw,
};

pub(super) static SPEC: Spec = Spec {
    body_room: 2480,
    can_be_silent: true,
    is_personal: |settings| Id::deserialize(&settings["chat_id"]).is_ok_and(|chat| positive(&chat).is_some()),
    ..Spec::of::<Telegram>(
        "telegram",
        "Messages from a Telegram bot.",
        r#"{"token": "123456:aB3dE5fG7hJ9kL1m", "chat_id": 987654321, "server": "{server}"}"#,
    )
};

const REMOVE_WEBHOOK: &str = "Remove it with deleteWebhook, or make another bot";
/// A part of Telegram's description, which has no codes, with the cause and the cure.
const REFUSALS: &[(&str, &str, &str)] = &[
    ("Unauthorized", "the bot's token was refused", "Get it again from @BotFather"),
    ("chat not found", "the bot does not know the chat", "Check `chat_id`, and send the bot a message first"),
    ("can't initiate", "the bot may not write first", "Open the bot's chat and press Start"),
    ("blocked by the user", "the bot is blocked", "Unblock it in Telegram"),
    ("kicked", "the bot was removed from the group", "Add it again"),
    ("thread not found", "the group's topic is gone", "Correct `thread_id`"),
    ("webhook is active", "the bot's answers go to a webhook", REMOVE_WEBHOOK),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Telegram {
    /// The bot's token, from @BotFather.
    token: Secret,
    /// The chat to write to: your user ID, a group's ID, or a channel's @name.
    chat_id: Id,
    /// The topic to write to, in a group that has topics.
    thread_id: Option<Id>,
    /// Who to ping on urgent alerts: a username or a user ID.
    mention: Option<Handle>,
    /// Whether alerts carry buttons that answer the request. Each computer needs a bot of its own.
    #[serde(default)]
    answer: bool,
    /// Whether your reply to an alert goes to its session, where it can run code.
    #[serde(default)]
    reply: bool,
    /// The ID of the one person who may answer and reply. A group needs it; in a private chat it is `chat_id`.
    user_id: Option<Id>,
    /// The server's address. Left out, it is https://api.telegram.org.
    #[serde(default = "bot_api")]
    server: Server,
}

const MARKUP: Markup = Markup { text: prose, bold: Some(Marks::new("<b>", "</b>", prose)), ..Markup::HTML };

fn prose(text: &str) -> String {
    disarm_mentions(&escape_markup(text))
}

fn bot_api() -> Server {
    Server::hosted("https://api.telegram.org")
}

/// Groups' ids are negative.
fn positive(id: &Id) -> Option<u64> {
    id.as_str().parse().ok()
}

impl Backend for Telegram {
    fn validated(self) -> Result<Self, Invalid> {
        if self.chat_id.as_str().parse::<i64>().is_err() && !self.chat_id.as_str().starts_with('@') {
            return Err(Invalid::new("chat_id", "must be a number, or a channel's @name"));
        }
        for (key, id) in [("thread_id", &self.thread_id), ("user_id", &self.user_id)] {
            if id.as_ref().is_some_and(|id| positive(id).is_none()) {
                return Err(Invalid::new(key, "must be a positive number"));
            }
        }
        if self.listens() && self.person().is_none() {
            return Err(Invalid::new(
                "user_id",
                "is missing: in a group, `answer` and `reply` need to know who may answer",
            ));
        }
        if self.reply && self.chat_id.as_str().starts_with('@') {
            return Err(Invalid::new("chat_id", "must be the chat's number for `reply`, not its @name"));
        }
        Ok(self)
    }
}

impl Telegram {
    fn listens(&self) -> bool {
        self.answer || self.reply
    }

    /// Who may answer.
    fn person(&self) -> Option<u64> {
        positive(self.user_id.as_ref().unwrap_or(&self.chat_id))
    }

    fn offer<'a>(&self, alert: &'a Alert) -> Option<&'a Offer> {
        alert.offer.as_ref().filter(|offer| self.listens() && offer.can_be_shown())
    }

    fn chat_value(&self) -> Value {
        self.chat_id.as_str().parse::<i64>().map_or_else(|_| self.chat_id.as_str().into(), Value::from)
    }

    async fn call(&self, method: &str, arguments: &Value, http: &Http) -> Result<Response, Failure> {
        let url = self.server.join(&[&format!("bot{}", self.token.expose()), method]);
        let poll = Duration::from_secs(arguments["timeout"].as_u64().unwrap_or(0));
        let request = http.post(url)?.timeout(TIMEOUT + poll).json(arguments);
        let response =
            if method == "getUpdates" { exchange_listing(request).await? } else { exchange(request).await? };
        Ok(response.with_delay_at("/parameters/retry_after", 1.0))
    }

    fn message(&self, alert: &Alert, outcome: Option<&str>) -> Value {
        let (style, texts) = present(alert, outcome);
        let ping = mention_for(self.mention.as_ref(), alert, outcome).map(Handle::as_str);
        let ping = ping.map(|name| match name.parse::<u64>() {
            Ok(id) => format!(" <a href=\"tg://user?id={id}\">for you</a>"),
            Err(_) => format!(" @{}", cut(name, Limit::Bytes(32))),
        });
        let title = format!("{} <b>{}</b>{}", style.emoji, prose(&texts.title), ping.unwrap_or_default());
        // The limit of 4,096 counts what is shown, so a request's escapes cost nothing.
        let body = match alert.request() {
            Some(request) => wrap("<pre>", &escape_markup(request), "</pre>"),
            None => MARKUP.render(&texts.passages, Limit::Chars(3100), 600),
        };
        let footer = wrap("<i>", &prose(&texts.footer), "</i>");
        json!({
            "chat_id": self.chat_value(),
            "text": join([title.as_str(), &body, &footer], "\n"),
            "parse_mode": "HTML",
            "link_preview_options": { "is_disabled": true },
        })
    }
}

/// A `Receipt::message`. Each chat counts its messages from 1, so the number alone would not be unique.
fn message_name(chat: &Value, message_id: &Value) -> String {
    format!("{chat}/{message_id}")
}

fn says(response: &Response, words: &str) -> bool {
    response.field("/description").is_some_and(|description| description.contains(words))
}

fn result_of(response: &Response) -> Result<Value, Failure> {
    let mut answer = response.json();
    if response.is_success() && answer["ok"] == true {
        return Ok(answer["result"].take());
    }
    let status = response.status;
    if let Some(id) = answer["parameters"]["migrate_to_chat_id"].as_i64() {
        return Err(Failure::rejected("the group has a new ID", format!("Set `chat_id` to {id}")));
    }
    Err(match REFUSALS.iter().find(|(words, ..)| says(response, words)) {
        Some((_, cause, cure)) => Failure::rejected(format!("{cause} ({status})"), *cure),
        None if status == 409 => Failure {
            // Asking again at once would only end the other reader's poll in turn.
            severity: Severity::Temporary(Some(Duration::from_secs(5))),
            ..Failure::temporary(
                "another program reads this bot's answers (409)",
                "Give each computer a bot of its own, and do not share it with Claude Code's Telegram plugin",
            )
        },
        None => response.failure(""),
    })
}

#[async_trait]
impl Channel for Telegram {
    fn address(&self) -> String {
        self.server.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.server.secrets_with([&self.token])
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let mut message = self.message(alert, None);
        message["disable_notification"] = alert.is_silent().into();
        if let Some(thread) = self.thread_id.as_ref().and_then(positive) {
            message["message_thread_id"] = thread.into();
        }
        if let Some(offer) = self.offer(alert).filter(|offer| !offer.choices.is_empty()) {
            let buttons = offer
                .choices
                .iter()
                .map(|choice| json!({ "text": choice.button_label(), "callback_data": choice.token }));
            // More than two in a row would have their labels cut.
            let in_a_row = if offer.choices.len() == 2 { 2 } else { 1 };
            let rows: Vec<Value> = Vec::from_iter(buttons).chunks(in_a_row).map(Value::from).collect();
            message["reply_markup"] = json!({ "inline_keyboard": rows });
        }
        let response = self.call("sendMessage", &message, http).await?;
        if response.is_cut_success() {
            return Ok(Receipt::default());
        }
        let sent = result_of(&response)?;
        let chat = sent["chat"]["id"].as_i64().map_or_else(|| self.chat_value(), Value::from);
        Ok(Receipt::of(message_name(&chat, &sent["message_id"])))
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        result_of(&self.call("getChat", &json!({ "chat_id": self.chat_value() }), http).await?)?;
        if self.listens() {
            let webhook = result_of(&self.call("getWebhookInfo", &json!({}), http).await?)?;
            if webhook["url"].as_str().is_some_and(|url| !url.is_empty()) {
                return Err(Failure::rejected(
                    "the bot has a webhook, which takes its answers",
                    REMOVE_WEBHOOK,
                ));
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
impl Withdraw for Telegram {
    async fn withdraw(
        &self,
        alert: &Alert,
        sent: &Receipt,
        outcome: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        let mut edit = self.message(alert, Some(outcome));
        // A receipt that version 0.1.0 stored has only the number.
        let number = sent.message.rsplit('/').next().unwrap_or_default();
        edit["message_id"] = number.parse::<i64>().ok().into();
        edit["reply_markup"] = json!({ "inline_keyboard": [] });
        match self.call("editMessageText", &edit, http).await? {
            response if says(&response, "not modified") || says(&response, "to edit not found") => Ok(()),
            response => result_of(&response).map(drop),
        }
    }
}
