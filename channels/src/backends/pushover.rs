//! Pushover's push messages.

use std::time::Duration;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::http::{Response, exchange};
use crate::registry::Backend;
use crate::render::Texts;
use crate::setting::{Id, Server};
use crate::text::Limit;
use crate::{Alert, Channel, Checked, Failure, Http, Receipt, Secret, Severity, Spec, Urgency};

pub(super) static SPEC: Spec = Spec {
    body_room: 600,
    can_be_silent: true,
    is_personal: |_| true,
    ..Spec::of::<Pushover>(
        "pushover",
        "Push messages to a phone through Pushover.",
        r#"{"token": "aB3dE5fG7hJ9kL1m", "user": "uN2pQ4rS6tU8vW0x", "server": "{server}"}"#,
    )
};

/// The field that Pushover marks as invalid, with the cause and the cure.
const REFUSALS: &[(&str, &str, &str)] = &[
    ("/token", "the application's token was refused", "Copy it from the application's page at pushover.net"),
    ("/user", "the user key was refused", "Copy it from your dashboard, and register a device"),
    ("/device", "the device is not known", "Correct `device`"),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Pushover {
    /// The API token of an application that you made at pushover.net.
    token: Secret,
    /// Your user key, or a group's key.
    user: Secret,
    /// The name of one device to send to. Left out, all of them get it.
    device: Option<Id>,
    /// The server's address. Left out, it is https://api.pushover.net.
    #[serde(default = "pushover_net")]
    server: Server,
}

fn pushover_net() -> Server {
    Server::hosted("https://api.pushover.net")
}

impl Pushover {
    async fn call(&self, path: &[&str], fields: &[(&str, &str)], http: &Http) -> Result<(), Failure> {
        let mut form = vec![("token", self.token.expose()), ("user", self.user.expose())];
        form.extend(self.device.iter().map(|device| ("device", device.as_str())));
        form.extend(fields);
        let response = exchange(http.post(self.server.join(path))?.form(&form)).await?;
        let is_taken = response.created_id("/status").as_deref() == Some("1") || response.is_cut_success();
        if is_taken { Ok(()) } else { Err(failure(&response)) }
    }
}

fn failure(response: &Response) -> Failure {
    if let Some((_, cause, cure)) = REFUSALS.iter().find(|(field, ..)| response.field(field).is_some()) {
        return Failure::rejected(format!("{cause} ({})", response.status), *cure);
    }
    match response.status {
        429 => {
            Failure::rejected("the month's messages are used up (429)", "Wait for next month, or buy more")
        }
        // Pushover asks for 5 s between tries.
        500.. => {
            let delay = response.retry_after.max(Some(Duration::from_secs(5)));
            Failure { severity: Severity::Temporary(delay), ..response.failure("") }
        }
        _ => response.failure(""),
    }
}

impl Backend for Pushover {}

#[async_trait]
impl Channel for Pushover {
    fn address(&self) -> String {
        self.server.host()
    }

    fn secrets(&self) -> Vec<&str> {
        self.server.secrets_with([&self.token, &self.user])
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let texts = Texts::of(alert);
        let message = texts.plain(Limit::Chars(1024), 220);
        // Priority 1 breaks through the quiet hours that are set in Pushover itself.
        let priority = match alert.urgency {
            _ if alert.is_silent() => "-1",
            Urgency::Critical => "1",
            _ => "0",
        };
        let fields = [("title", texts.title.as_str()), ("message", &message), ("priority", priority)];
        self.call(&["1", "messages.json"], &fields, http).await.map(|()| Receipt::default())
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        self.call(&["1", "users", "validate.json"], &[], http).await.map(|()| Checked::Credential)
    }
}
