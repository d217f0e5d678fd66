//! Types of settings that several backends share.

use std::borrow::Cow;
use std::net::IpAddr;

use reqwest::Url;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use crate::{Secret, SecretUrl};

/// A service's base address. It may lack a scheme, and may have a sub-path.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, description = "")]
pub(crate) struct Server(SecretUrl);

impl Server {
    /// The address of a hosted service, as a setting's default.
    pub fn hosted(url: &'static str) -> Self {
        Self::try_from(url.to_owned()).expect("a service's own address is a URL")
    }

    pub fn host(&self) -> String {
        self.0.host()
    }

    pub fn join(&self, segments: &[&str]) -> Url {
        self.0.join(segments)
    }

    /// `others`, and the login that the address itself may hold.
    pub fn secrets_with<'a>(&'a self, others: impl IntoIterator<Item = &'a Secret>) -> Vec<&'a str> {
        let url = self.0.expose();
        let query = url.query().filter(|query| query.len() >= 12);
        others.into_iter().map(Secret::expose).chain(url.password()).chain(query).collect()
    }
}

impl TryFrom<String> for Server {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = Secret::try_from(text)?.expose().to_owned();
        if text.contains("://") {
            return text.try_into().map(Self);
        }
        let secure = SecretUrl::try_from(format!("https://{text}"))?;
        let host = secure.expose().host_str().unwrap_or_default().trim_matches(['[', ']']);
        // A server on this machine rarely has a certificate.
        if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
            return format!("http://{text}").try_into().map(Self);
        }
        Ok(Self(secure))
    }
}

/// An id or a name, written as a number or as text: a value from a variable is always text.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Id(String);

impl Id {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is not empty and `allowed` holds for each character.
    pub fn is_made_of(text: &str, allowed: impl Fn(char) -> bool) -> bool {
        !text.is_empty() && text.chars().all(allowed)
    }
}

impl TryFrom<Value> for Id {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::Number(number) if !number.is_f64() => Ok(Self(number.to_string())),
            Value::String(text) if text.len() > 255 => Err("is too long"),
            Value::String(text) => Ok(Self(Secret::try_from(text)?.expose().into())),
            _ => Err("must be a whole number or text"),
        }
    }
}

impl JsonSchema for Id {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Id".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "integer"] })
    }
}
