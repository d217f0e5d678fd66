//! A Slack bot, which keeps a thread for each session and edits an alert once it is answered.

mod answers;
mod check;
mod manifest;
mod message;
mod progress;

use std::time::Duration;

use async_trait::async_trait;
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub use self::manifest::{slack_manifest, slack_manifest_link};
use crate::http::{Refusal, Response, exchange, exchange_listing};
use crate::reactions;
use crate::registry::Backend;
use crate::render::slack::{Mention, SECTION_CHARS, message};
use crate::setting::{Id, Server};
use crate::text::{Limit, escape_markup};
use crate::{
    Alert, Channel, Checked, Failure, Http, Invalid, Listen, Offer, Receipt, Secret, Spec, Withdraw,
};

pub(super) static SPEC: Spec = Spec {
    body_room: SECTION_CHARS,
    is_personal: |settings| settings["channel"].as_str().is_some_and(is_direct_message),
    ..Spec::of::<SlackBot>(
        "slack-bot",
        "A Slack bot, with a thread for each session and edits once you answer.",
        r#"{"token": "xoxb-aB3dE5fG7hJ9kL1m", "channel": "C0123456789", "server": "{server}"}"#,
    )
};

const REFUSALS: &[Refusal] = &[
    (
        &["not_authed", "invalid_auth", "token_revoked", "token_expired", "account_inactive"],
        "the bot's token was refused",
        "Copy the bot token from the Slack app's OAuth & Permissions page",
    ),
    (&["missing_scope"], "the bot may not post", "Add the scope chat:write and install the app again"),
    (&["channel_not_found"], "the bot cannot see the channel", "Check `channel`, and invite the bot to it"),
    (&["not_in_channel"], "the bot is not in the channel", "Invite it with /invite"),
    (&["is_archived"], "the channel is archived", "Unarchive it, or choose another"),
];
const FAULTS: [&str; 4] = ["service_unavailable", "request_timeout", "fatal_error", "internal_error"];
const THREAD_IS_GONE: [&str; 4] =
    ["thread_not_found", "invalid_thread_ts", "cannot_reply_to_message", "restricted_action_thread_locked"];

/// Slack's ids for people start with U or W, and those for a chat with one person start with D.
fn is_direct_message(channel: &str) -> bool {
    is_member(channel) || (is_id(channel) && channel.starts_with('D'))
}

fn is_member(text: &str) -> bool {
    is_id(text) && text.starts_with(['U', 'W'])
}

fn is_id(text: &str) -> bool {
    text.len() >= 9 && text.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit())
}

/// A request is shown as code, which gets one section with a fence at each end.
fn fits(offer: &Offer) -> bool {
    let size = Limit::Chars(SECTION_CHARS).size_of(&escape_markup(&offer.request));
    offer.can_be_shown() && size + "``````".len() <= SECTION_CHARS
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SlackBot {
    /// The bot's token (`xoxb-…`), with the scope chat:write.
    token: Secret,
    /// The ID of a channel that the bot is in, or your member ID for direct messages.
    channel: Id,
    /// Who to ping on urgent alerts: a member ID such as U024BE7LH, a group ID, `here` or `channel`.
    mention: Option<Mention>,
    /// Whether alerts carry reactions that answer the request.
    #[serde(default)]
    answer: bool,
    /// Whether your reply in an alert's thread goes to its session, where it can run code.
    #[serde(default)]
    reply: bool,
    /// The member ID of the one person who may answer and reply. If `channel` is a member ID, it is that.
    user_id: Option<Id>,
    /// The server's address. Left out, it is https://slack.com.
    #[serde(default = "slack_com")]
    server: Server,
}

fn slack_com() -> Server {
    Server::hosted("https://slack.com")
}

impl SlackBot {
    fn listens(&self) -> bool {
        self.answer || self.reply
    }

    /// Who may answer.
    fn person(&self) -> Option<&str> {
        let person = self.user_id.as_ref().unwrap_or(&self.channel).as_str();
        is_member(person).then_some(person)
    }

    /// The ID that the channel's messages are read by, where `channel` is not a member ID or a name.
    fn conversation(&self) -> Option<&str> {
        let channel = self.channel.as_str();
        (is_id(channel) && !is_member(channel)).then_some(channel)
    }

    fn offer<'a>(&self, alert: &'a Alert) -> Option<&'a Offer> {
        alert.offer.as_ref().filter(|offer| self.listens() && fits(offer))
    }

    fn request(&self, method: &str, arguments: &Value, http: &Http) -> Result<RequestBuilder, Failure> {
        let request = http.post(self.server.join(&["api", method]))?.bearer_auth(self.token.expose());
        Ok(request.header(CONTENT_TYPE, "application/json; charset=utf-8").json(arguments))
    }

    async fn call(&self, method: &str, arguments: &Value, http: &Http) -> Result<Response, Failure> {
        exchange(self.request(method, arguments, http)?).await
    }

    /// A page of messages. The methods that read take no JSON. A thread that was deleted is empty.
    async fn read(&self, method: &str, query: &[(&str, &str)], http: &Http) -> Result<Value, Failure> {
        let request = http.get(self.server.join(&["api", method]))?.bearer_auth(self.token.expose());
        let response = exchange_listing(request.query(query)).await?;
        let page = response.json();
        match page["error"].as_str() {
            None if response.is_success() && page["ok"] == true => Ok(page),
            Some("thread_not_found") => Ok(Value::Null),
            Some("missing_scope") => Err(check::missing_scopes(&self.history_scopes().join(" or "))),
            _ => ensure_ok(&response).map(|()| page),
        }
    }

    fn offer_reactions(&self, alert: &Alert, channel: &str, stamp: &str, http: &Http) -> Result<(), Failure> {
        static QUEUE: reactions::Queue = reactions::Queue::new(Duration::ZERO);
        let mut requests = Vec::new();
        for emoji in reactions::emojis(self.offer(alert)) {
            let reaction = json!({ "channel": channel, "timestamp": stamp, "name": emoji.slack_name });
            requests.push(self.request("reactions.add", &reaction, http)?);
        }
        QUEUE.add(requests, |response| ensure_ok(&response));
        Ok(())
    }

    async fn post(&self, alert: &Alert, thread: Option<&str>, http: &Http) -> Result<Response, Failure> {
        let offer = self.offer(alert);
        let mut message = message(alert, self.mention.as_ref(), None);
        let legend = offer.and_then(reactions::legend);
        if let (Some(legend), Some(blocks)) = (&legend, message["blocks"].as_array_mut()) {
            let text = json!({ "type": "plain_text", "text": escape_markup(legend), "emoji": false });
            blocks.push(json!({ "type": "section", "text": text }));
        }
        message["channel"] = self.channel.as_str().into();
        if let Some(thread) = thread {
            // A reply notifies only those whom it mentions, so any other is shown in the channel too.
            let pings = alert.calls_for_mention() && self.mention.as_ref().is_some_and(Mention::is_member);
            message["thread_ts"] = thread.into();
            // So is one with reactions, because one call for the channel then finds those of every session.
            message["reply_broadcast"] = (legend.is_some() || (!pings && !alert.is_silent())).into();
        }
        self.call("chat.postMessage", &message, http).await
    }
}

fn error_in(response: &Response) -> String {
    response.field("/error").unwrap_or_default()
}

/// Slack's failures come with status 200.
fn ensure_ok(response: &Response) -> Result<(), Failure> {
    match error_in(response).as_str() {
        _ if response.is_success() && response.json()["ok"] == true => Ok(()),
        "" => Err(response.failure("")),
        "ratelimited" | "rate_limited" => Err(Failure::rate_limited(response.retry_after)),
        word if FAULTS.contains(&word) => {
            Err(Failure::temporary(format!("Slack has a fault ({word})"), "Check its status if this lasts"))
        }
        word if response.is_success() => {
            Err(response.refusal(word, REFUSALS).unwrap_or_else(|| response.refused(word)))
        }
        word => Err(response.explain(word, REFUSALS)),
    }
}

impl Backend for SlackBot {
    fn validated(self) -> Result<Self, Invalid> {
        if self.user_id.as_ref().is_some_and(|user| !is_member(user.as_str())) {
            return Err(Invalid::new("user_id", "must be a member ID such as U024BE7LH"));
        }
        if self.listens() && self.person().is_none() {
            return Err(Invalid::missing_user_id());
        }
        Ok(self)
    }
}

#[async_trait]
impl Channel for SlackBot {
    fn address(&self) -> String {
        self.server.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.server.secrets_with([&self.token])
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let mut thread = alert.thread.clone();
        let mut response = self.post(alert, thread.as_deref(), http).await?;
        if THREAD_IS_GONE.contains(&error_in(&response).as_str()) && thread.take().is_some() {
            response = self.post(alert, None, http).await?;
        }
        if response.is_cut_success() {
            return Ok(Receipt::default());
        }
        ensure_ok(&response)?;
        // An edit needs the channel as Slack names it, which for a direct message is not the member ID.
        let [channel, stamp] = ["/channel", "/ts"].map(|pointer| response.field(pointer).unwrap_or_default());
        self.offer_reactions(alert, &channel, &stamp, http)?;
        Ok(Receipt { thread: thread.or(response.field("/ts")), ..Receipt::of(format!("{channel}/{stamp}")) })
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        let identity = self.call("auth.test", &json!({}), http).await?;
        ensure_ok(&identity)?;
        if self.listens() {
            self.check_listening(&identity, http).await?;
        }
        Ok(Checked::Credential)
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        Some(self)
    }

    fn as_listen(&self) -> Option<&dyn Listen> {
        if self.listens() { Some(self) } else { None }
    }
}

#[async_trait]
impl Withdraw for SlackBot {
    async fn withdraw(
        &self,
        alert: &Alert,
        sent: &Receipt,
        outcome: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        let (channel, stamp) = sent.message.split_once('/').unwrap_or_default();
        let shown = message(alert, None, Some(outcome));
        let edit = json!({
            "channel": channel, "ts": stamp, "text": shown["text"], "blocks": shown["blocks"], "parse": "none",
        });
        match self.call("chat.update", &edit, http).await? {
            response
                if matches!(error_in(&response).as_str(), "message_not_found" | "edit_window_closed") =>
            {
                Ok(())
            }
            response => ensure_ok(&response),
        }
    }
}
