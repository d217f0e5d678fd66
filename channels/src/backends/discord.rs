//! Discord webhooks.

use async_trait::async_trait;
use reqwest::{Method, RequestBuilder, Url};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{Refusal, Response, exchange};
use crate::registry::Backend;
use crate::render::{markdown, mention_for, present};
use crate::setting::Id;
use crate::text::{Limit, join};
use crate::{Alert, Channel, Checked, EnvName, Failure, Http, Receipt, SecretUrl, Spec, Withdraw};

pub(super) static SPEC: Spec = Spec {
    env: &[EnvName { name: "DISCORD_WEBHOOK_URL", key: "url" }],
    body_room: 3000,
    can_be_silent: true,
    ..Spec::of::<Discord>(
        "discord",
        "A Discord webhook.",
        r#"{"url": "{server}/api/webhooks/1234/aB3dE5fG7hJ9kL1m"}"#,
    )
};

pub(super) const SUPPRESS_NOTIFICATIONS: u32 = 1 << 12;
pub(super) const UNKNOWN_MESSAGE: &str = "10008";
const NEW_WEBHOOK: &str = "Make a new one in the channel's settings, under Integrations";
const REFUSALS: &[Refusal] = &[
    (&["10015"], "the webhook was deleted", NEW_WEBHOOK),
    (&["50027"], "the webhook's token is wrong", NEW_WEBHOOK),
    (&["10003"], "the thread is gone", "Correct `thread_id` in the URL"),
    (
        &["220001"],
        "a forum channel takes messages only in a post",
        "Add ?thread_id= and a post's ID to the URL",
    ),
    (
        &["200000", "240000"],
        "the server's filter blocked the message",
        "Ask a moderator to exempt the channel",
    ),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Discord {
    /// The webhook's URL, from a channel's settings, under Integrations.
    url: SecretUrl,
    /// Who to ping on urgent alerts: a user ID, `&` and a role ID, `here` or `everyone`.
    mention: Option<Mention>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Id")]
#[schemars(inline)]
pub(super) struct Mention {
    text: String,
    /// The `allowed_mentions` that let only this one through.
    allowed: Value,
}

impl TryFrom<Id> for Mention {
    type Error = &'static str;

    fn try_from(id: Id) -> Result<Self, Self::Error> {
        let name = id.as_str().trim_matches(['<', '>', '@']);
        let (list, id) = name.strip_prefix('&').map_or(("users", name), |role| ("roles", role));
        if matches!(name, "here" | "everyone") {
            Ok(Self { text: format!("@{name}"), allowed: json!({ "parse": ["everyone"] }) })
        } else if Id::is_made_of(id, |c| c.is_ascii_digit()) {
            Ok(Self { text: format!("<@{name}>"), allowed: json!({ "parse": [], list: [id] }) })
        } else {
            Err("must be a user ID, & and a role ID, here or everyone")
        }
    }
}

impl Discord {
    /// The title and the first passage go in `content`, which is what a phone previews, and the rest in an embed.
    pub(super) fn message(alert: &Alert, mention: Option<&Mention>, outcome: Option<&str>) -> Value {
        let (style, mut texts) = present(alert, outcome);
        let mention = mention_for(mention, alert, outcome);
        let title = format!("{} **{}**", style.emoji, markdown::escape_with_mentions(&texts.title));
        let title = join([title.as_str(), mention.map_or("", |mention| &mention.text)], " ");
        let lead = texts.take_lead().map(|lead| markdown::DISARMED.fit(&lead, Limit::Chars(1200)));
        let description = markdown::MARKDOWN.render(&texts.passages, Limit::Chars(4096), 1000);

        let mut embed = json!({ "color": style.colour });
        if !description.is_empty() {
            embed["description"] = description.into();
        }
        if !texts.footer.is_empty() {
            embed["footer"] = json!({ "text": texts.footer });
        }
        let has_text = embed.get("description").or(embed.get("footer")).is_some();
        json!({
            "content": join([title.as_str(), &lead.unwrap_or_default()], "\n"),
            "embeds": if has_text { vec![embed] } else { Vec::new() },
            "allowed_mentions": mention.map_or(json!({ "parse": [] }), |mention| mention.allowed.clone()),
        })
    }

    /// Without `wait`, Discord reports success even for a message that it did not save.
    fn waiting_url(&self) -> Url {
        let given = self.url.expose();
        let mut url = given.clone();
        let others = given.query_pairs().filter(|(name, _)| name != "wait");
        url.query_pairs_mut().clear().extend_pairs(others).append_pair("wait", "true");
        url
    }
}

async fn call(request: RequestBuilder) -> Result<Response, Failure> {
    Ok(exchange(request).await?.with_delay_at("/retry_after", 1.0))
}

/// The id of the message or webhook that a good answer describes.
fn id_in(response: &Response) -> Result<String, Failure> {
    let code = || response.field("/code").unwrap_or_default();
    response.created_id("/id").ok_or_else(|| response.explain(&code(), REFUSALS))
}

impl Backend for Discord {}

#[async_trait]
impl Channel for Discord {
    fn address(&self) -> String {
        self.url.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.url.secrets()
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let mut message = Self::message(alert, self.mention.as_ref(), None);
        if alert.is_silent() {
            message["flags"] = SUPPRESS_NOTIFICATIONS.into();
        }
        match call(http.post(self.waiting_url())?.json(&message)).await? {
            response if response.is_cut_success() => Ok(Receipt::default()),
            // A relay that drops `wait` answers as Discord does without it.
            response if response.status == 204 => Ok(Receipt::default()),
            response => id_in(&response).map(Receipt::of),
        }
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        id_in(&call(http.get(self.url.expose().clone())?).await?).map(|_| Checked::Credential)
    }

    fn as_withdraw(&self) -> Option<&dyn Withdraw> {
        Some(self)
    }
}

#[async_trait]
impl Withdraw for Discord {
    async fn withdraw(
        &self,
        alert: &Alert,
        sent: &Receipt,
        outcome: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        let edit = http.request(Method::PATCH, self.url.join(&["messages", &sent.message]))?;
        match call(edit.json(&Self::message(alert, None, Some(outcome)))).await? {
            response if response.field("/code").as_deref() == Some(UNKNOWN_MESSAGE) => Ok(()),
            response => id_in(&response).map(drop),
        }
    }
}
