//! A Slack bot, which keeps a thread for each session and edits an alert once it is answered.

use async_trait::async_trait;
use reqwest::header::CONTENT_TYPE;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{Refusal, Response, exchange};
use crate::registry::Backend;
use crate::render::slack::{Mention, SECTION_CHARS, message};
use crate::setting::{Id, Server};
use crate::{Alert, Channel, Checked, Failure, Http, Receipt, Secret, Spec, Withdraw};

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
    let is_id = channel.len() >= 9 && channel.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit());
    is_id && channel.starts_with(['U', 'W', 'D'])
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
    /// The server's address. Left out, it is https://slack.com.
    #[serde(default = "slack_com")]
    server: Server,
}

fn slack_com() -> Server {
    Server::hosted("https://slack.com")
}

impl SlackBot {
    async fn call(&self, method: &str, arguments: &Value, http: &Http) -> Result<Response, Failure> {
        let request = http.post(self.server.join(&["api", method]))?.bearer_auth(self.token.expose());
        exchange(request.header(CONTENT_TYPE, "application/json; charset=utf-8").json(arguments)).await
    }

    async fn post(&self, alert: &Alert, thread: Option<&str>, http: &Http) -> Result<Response, Failure> {
        let mut message = message(alert, self.mention.as_ref(), None);
        message["channel"] = self.channel.as_str().into();
        if let Some(thread) = thread {
            // A reply notifies only those whom it mentions, so any other is shown in the channel too.
            let pings = alert.calls_for_mention() && self.mention.as_ref().is_some_and(Mention::is_member);
            message["thread_ts"] = thread.into();
            message["reply_broadcast"] = (!pings && !alert.is_silent()).into();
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

impl Backend for SlackBot {}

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
        Ok(Receipt { thread: thread.or(response.field("/ts")), ..Receipt::of(format!("{channel}/{stamp}")) })
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        ensure_ok(&self.call("auth.test", &json!({}), http).await?).map(|()| Checked::Credential)
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        Some(self)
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
