//! Slack incoming webhooks.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::http::exchange;
use crate::registry::Backend;
use crate::text::{Limit, escape_markup, fit};
use crate::{Alert, Channel, Checked, EnvName, Failure, Http, Receipt, SecretUrl, Spec};

pub(super) static SPEC: Spec = Spec {
    env: &[EnvName { name: "SLACK_WEBHOOK_URL", key: "url" }],
    ..Spec::of::<Slack>(
        "slack",
        "A Slack incoming webhook.",
        r#"{"url": "{server}/services/T1/B1/aB3dE5fG7hJ9kL1m"}"#,
    )
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Slack {
    /// The webhook's URL, from the Incoming Webhooks page of a Slack app.
    url: SecretUrl,
}

impl Backend for Slack {}

#[async_trait]
impl Channel for Slack {
    fn address(&self) -> String {
        self.url.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.url.secrets()
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let text = fit(&format!("{}\n{}", alert.title, alert.text()), Limit::Chars(3000), escape_markup);
        let response = exchange(http.post(self.url.expose().clone())?.json(&json!({ "text": text }))).await?;
        match response.body.trim() {
            "ok" if response.is_success() => Ok(Receipt::default()),
            word => Err(response.failure(word)),
        }
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        exchange(http.get(self.url.expose().clone())?).await.map(|_| Checked::Reachable)
    }
}
