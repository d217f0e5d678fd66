//! A Gotify server's push messages.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{Response, exchange};
use crate::registry::Backend;
use crate::render::Texts;
use crate::setting::Server;
use crate::text::Limit;
use crate::{Alert, Channel, Checked, Failure, Http, Receipt, Secret, Spec, Urgency};

pub(super) static SPEC: Spec = Spec {
    body_room: 3000,
    can_be_silent: true,
    is_personal: |_| true,
    ..Spec::of::<Gotify>(
        "gotify",
        "Push messages through your own Gotify server.",
        r#"{"server": "{server}", "token": "AB3dE5fG7hJ9kL1"}"#,
    )
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Gotify {
    /// Your Gotify server's address.
    server: Server,
    /// An application's token, from the server's Apps page.
    token: Secret,
}

impl Gotify {
    async fn post(&self, message: &Value, http: &Http) -> Result<Response, Failure> {
        let request = http.post(self.server.join(&["message"]))?.header("X-Gotify-Key", self.token.expose());
        exchange(request.json(message)).await
    }
}

fn failure(response: &Response) -> Failure {
    match response.status {
        status @ (401 | 403) => Failure::rejected(
            format!("the token was refused ({status})"),
            "Copy an application's token, not a client's, from the server's Apps page",
        ),
        _ => response.failure(""),
    }
}

impl Backend for Gotify {}

#[async_trait]
impl Channel for Gotify {
    fn address(&self) -> String {
        self.server.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.server.secrets_with([&self.token])
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let texts = Texts::of(alert);
        // The Android app makes a sound from 4, and pops over from 8.
        let priority = match alert.urgency {
            _ if alert.is_silent() => 2,
            Urgency::Low | Urgency::Normal => 5,
            Urgency::High => 8,
            Urgency::Critical => 10,
        };
        let text = texts.plain(Limit::Chars(4500), 1000);
        let response =
            self.post(&json!({ "title": texts.title, "message": text, "priority": priority }), http).await?;
        if response.is_cut_success() {
            return Ok(Receipt::default());
        }
        response.created_id("/id").map(Receipt::of).ok_or_else(|| failure(&response))
    }

    /// An application's token can only post. The server checks it before it refuses an empty message.
    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        match self.post(&json!({}), http).await? {
            response if response.field("/errorCode").as_deref() == Some("400") => Ok(Checked::Credential),
            response => Err(failure(&response)),
        }
    }
}
