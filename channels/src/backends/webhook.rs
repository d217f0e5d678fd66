//! Any HTTP endpoint: the versioned JSON or a body of the user's own, optionally signed.

use std::collections::BTreeMap;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use sha2::Sha256;

use crate::http::{exchange, probe};
use crate::registry::Backend;
use crate::render::Escape;
use crate::render::record::Record;
use crate::setting::secrets_in;
use crate::template::{self, Template};
use crate::text::escape_markup;
use crate::{Alert, Channel, Checked, Failure, Http, Invalid, Receipt, Secret, SecretUrl, Spec};

pub(super) static SPEC: Spec = Spec::of::<Webhook>(
    "webhook",
    "A POST to any URL, as JSON or in a form of your own.",
    r#"{"url": "{server}/hooks/aB3dE5fG7hJ9kL1m"}"#,
)
.for_programs();

const JSON: &str = "application/json";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Webhook {
    /// The URL to post to.
    url: SecretUrl,
    /// Text with `{name}` fields, to send in place of the alert's JSON.
    body: Option<String>,
    /// The media type of `body`, which decides how its fields are escaped. Left out, it is application/json.
    content_type: Option<String>,
    /// More headers to send. Their values count as secrets.
    #[serde(default)]
    headers: BTreeMap<String, Secret>,
    /// A Standard Webhooks key (`whsec_` and Base64) to sign each request with.
    secret: Option<Secret>,
    /// `body`, parsed.
    #[serde(skip)]
    template: Option<Template>,
}

impl Backend for Webhook {
    fn validated(self) -> Result<Self, Invalid> {
        for name in self.headers.keys() {
            match HeaderName::try_from(name) {
                Ok(CONTENT_TYPE) => {
                    return Err(Invalid::new("headers", "sets Content-Type: use `content_type`"));
                }
                Ok(_) => {}
                Err(_) => return Err(Invalid::new("headers", "has a name that HTTP does not allow")),
            }
        }
        if HeaderValue::try_from(self.content_type()).is_err() || !self.content_type().contains('/') {
            return Err(Invalid::new("content_type", "must be a media type, such as text/plain"));
        }
        if self.secret.is_some() && self.signing_key().is_none() {
            return Err(Invalid::new("secret", "must be whsec_ and a key in Base64"));
        }
        let Some(body) = &self.body else {
            let reason = "needs a `body`, as the alert itself is sent as JSON";
            return if self.is("json") { Ok(self) } else { Err(Invalid::new("content_type", reason)) };
        };
        let template = template::payload("body", body)?;
        // A field outside quotes would let an alert's text write JSON of its own.
        let sample = template.fill(|_| "x".into());
        if self.is("json") && serde_json::from_str::<Value>(&sample).is_err() {
            return Err(Invalid::new(
                "body",
                "must be JSON with each field in quotes, or have a `content_type`",
            ));
        }
        Ok(Self { template: Some(template), ..self })
    }
}

impl Webhook {
    fn content_type(&self) -> &str {
        self.content_type.as_deref().unwrap_or(JSON)
    }

    fn is(&self, format: &str) -> bool {
        self.content_type().split(';').next().unwrap_or_default().to_ascii_lowercase().contains(format)
    }

    fn escape(&self) -> Escape {
        if self.is("json") {
            |text| {
                let quoted = Value::from(text).to_string();
                quoted[1..quoted.len() - 1].into()
            }
        } else if self.is("urlencoded") {
            |text| form_urlencoded::byte_serialize(text.as_bytes()).collect()
        } else if self.is("xml") || self.is("html") {
            |text| escape_markup(text).replace('"', "&quot;").replace('\'', "&#39;")
        } else {
            str::to_owned
        }
    }

    fn encoded_key(&self) -> Option<&str> {
        self.secret.as_ref().map(|secret| secret.expose().trim_start_matches("whsec_"))
    }

    fn signing_key(&self) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.encoded_key()?).ok().filter(|key| !key.is_empty())
    }
}

fn signature(key: &[u8], id: &str, seconds: i64, body: &str) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.update(format!("{id}.{seconds}.{body}").as_bytes());
    format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
}

#[async_trait]
impl Channel for Webhook {
    fn address(&self) -> String {
        self.url.host()
    }

    fn secrets(&self) -> Vec<&str> {
        let key = self.secret.iter().map(Secret::expose).chain(self.encoded_key());
        self.url.secrets().into_iter().chain(secrets_in(self.headers.values())).chain(key).collect()
    }

    async fn send(&self, alert: &Alert, http: &Http) -> Result<Receipt, Failure> {
        let body = match &self.template {
            Some(template) => template.render(alert, self.escape()),
            None => Record::of(alert).line(),
        };
        let mut request = http.post(self.url.expose().clone())?;
        request = request.header(CONTENT_TYPE, self.content_type()).header("webhook-id", &alert.id);
        for (name, value) in &self.headers {
            request = request.header(name, value.expose());
        }
        if let Some(key) = self.signing_key() {
            let now = jiff::Timestamp::now().as_second();
            let signature = signature(&key, &alert.id, now, &body);
            request = request.header("webhook-timestamp", now).header("webhook-signature", signature);
        }
        let response = exchange(request.body(body)).await?;
        response.accepted()?;
        Ok(Receipt { answer: response.body, ..Receipt::default() })
    }

    async fn check(&self, http: &Http) -> Result<Checked, Failure> {
        probe(self.url.expose(), http).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_matches_the_standard_webhooks_test_vector() {
        let key = BASE64_STANDARD.decode("MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw").unwrap();
        let signed =
            signature(&key, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1_614_265_330, r#"{"test": 2432232314}"#);
        assert_eq!(signed, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }
}
