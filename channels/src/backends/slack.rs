//! Slack incoming webhooks.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::http::{Refusal, exchange};
use crate::registry::Backend;
use crate::render::slack::{Mention, SECTION_CHARS, message};
use crate::{Alert, Channel, Checked, EnvName, Failure, Http, Invalid, Receipt, SecretUrl, Spec};

pub(super) static SPEC: Spec = Spec {
    env: &[EnvName { name: "SLACK_WEBHOOK_URL", key: "url" }],
    body_room: SECTION_CHARS,
    ..Spec::of::<Slack>(
        "slack",
        "A Slack incoming webhook.",
        r#"{"url": "{server}/services/T1/B1/aB3dE5fG7hJ9kL1m"}"#,
    )
};

const NEW_WEBHOOK: &str = "Make a new one on the Slack app's Incoming Webhooks page";
const REFUSALS: &[Refusal] = &[
    (&["no_service", "no_service_id", "no_active_hooks"], "the webhook was revoked", NEW_WEBHOOK),
    (&["invalid_token"], "the webhook's URL is wrong or has expired", NEW_WEBHOOK),
    (&["no_team", "team_disabled"], "the webhook's workspace is gone", "Make a webhook in an active one"),
    (&["channel_not_found"], "the webhook's channel is gone", "Make a webhook for another channel"),
    (&["channel_is_archived"], "the channel is archived", "Unarchive it, or make a webhook for another"),
    (
        &["action_prohibited", "posting_to_general_channel_denied"],
        "an admin has restricted posting there",
        "Ask an admin, or make a webhook for another channel",
    ),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Slack {
    /// The webhook's URL, from the Incoming Webhooks page of a Slack app.
    url: SecretUrl,
    /// Who to ping on urgent alerts: a member ID such as U024BE7LH, a group ID, `here` or `channel`.
    mention: Option<Mention>,
}

impl Backend for Slack {
    fn validated(self) -> Result<Self, Invalid> {
        if ["/triggers/", "/workflows/"].iter().any(|start| self.url.expose().path().starts_with(start)) {
            let reason = "belongs to Workflow Builder, which takes no message: use the type `webhook` for it";
            return Err(Invalid::new("url", reason));
        }
        Ok(self)
    }
}

#[async_trait]
impl Channel for Slack {
    fn address(&self) -> String {
        self.url.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.url.secrets()
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let message = message(alert, self.mention.as_ref(), None);
        let response = exchange(http.post(self.url.expose().clone())?.json(&message)).await?;
        if response.is_cut_success() {
            return Ok(Receipt::default());
        }
        match response.body.trim() {
            "ok" if response.is_success() => Ok(Receipt::default()),
            word => Err(response.explain(word, REFUSALS)),
        }
    }

    /// Slack looks the webhook up before it misses the message, so an empty request tests the URL.
    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        let response = exchange(http.get(self.url.expose().clone())?).await?;
        match (response.status, response.body.trim()) {
            (400, "invalid_payload" | "no_text") => Ok(Checked::Credential),
            (200, "ok") | (405 | 501, _) => Ok(Checked::Reachable),
            (_, word) => Err(response.explain(word, REFUSALS)),
        }
    }
}
