//! Mattermost incoming webhooks.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::http::{exchange, probe};
use crate::registry::Backend;
use crate::render::markdown::{escape_code, escape_with_mentions, fence};
use crate::render::{mention_for, present, wrap};
use crate::setting::Handle;
use crate::text::{Limit, join};
use crate::{Alert, Channel, Checked, Failure, Http, Receipt, SecretUrl, Spec};

pub(super) static SPEC: Spec = Spec {
    body_room: 3000,
    ..Spec::of::<Mattermost>(
        "mattermost",
        "A Mattermost incoming webhook.",
        r#"{"url": "{server}/hooks/ab3de5fg7hj9kl1mab3de5fg7h"}"#,
    )
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Mattermost {
    /// The webhook's URL, from Integrations, Incoming Webhooks.
    url: SecretUrl,
    /// Who to ping on urgent alerts: a username, a group, `here` or `channel`.
    mention: Option<Handle>,
}

impl Mattermost {
    fn text(&self, alert: &Alert) -> String {
        let (style, texts) = present(alert, None);
        let ping = wrap(" @", mention_for(self.mention.as_ref(), alert, None).map_or("", Handle::as_str), "");
        let title = format!("{} **{}**{ping}", style.emoji, escape_with_mentions(&texts.title));
        let (code, body) = texts.share(Limit::Chars(6000), 2000, escape_code, escape_with_mentions);
        let footer = wrap("*", &escape_with_mentions(&texts.footer), "*");
        join([title.as_str(), &fence(&code), &body, &footer], "\n\n")
    }
}

impl Backend for Mattermost {}

#[async_trait]
impl Channel for Mattermost {
    fn address(&self) -> String {
        self.url.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.url.secrets()
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let message = json!({ "text": self.text(alert) });
        match exchange(http.post(self.url.expose().clone())?.json(&message)).await? {
            response if response.is_success() && response.body.trim() == "ok" => Ok(Receipt::default()),
            response if response.is_cut_success() => Ok(Receipt::default()),
            // The server hides the reason unless it runs in developer mode.
            response if matches!(response.status, 400 | 404 | 501) && response.field("/id").is_some() => {
                Err(Failure::rejected(
                    format!("the webhook was refused ({})", response.status),
                    "Check that it and its channel still exist, and that incoming webhooks are enabled",
                ))
            }
            response => Err(response.failure("")),
        }
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        probe(self.url.expose(), http).await
    }
}
