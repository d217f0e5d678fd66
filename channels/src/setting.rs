//! Types of settings that several backends share.

use std::borrow::Cow;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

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

    /// This address without the last segment of its path, and that segment. The query stays.
    pub fn split_last_segment(&self) -> Option<(Self, String)> {
        let mut url = self.0.expose().clone();
        let mut segments: Vec<&str> =
            self.0.expose().path_segments()?.filter(|part| !part.is_empty()).collect();
        let last = segments.pop()?;
        url.set_path(&segments.join("/"));
        Some((Self::try_from(String::from(url)).ok()?, last.into()))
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

/// Who to ping, as a name that needs no escaping in any service's markup.
#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Id")]
#[schemars(inline, description = "")]
pub(crate) struct Handle(String);

impl Handle {
    /// The name without its `@`.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<Id> for Handle {
    type Error = &'static str;

    fn try_from(id: Id) -> Result<Self, Self::Error> {
        match id.as_str().trim_start_matches('@') {
            name if Id::is_made_of(name, |c| c.is_ascii_alphanumeric() || "._-@:+=/".contains(c)) => {
                Ok(Self(name.into()))
            }
            _ => Err("must be one user's name or ID, with no spaces"),
        }
    }
}

/// `path` with a leading `~` as the home folder.
pub(crate) fn expand_home(path: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| path.into())
}

/// The values of a table of headers or variables, whole and word by word, as `Bearer` may come first.
pub(crate) fn secrets_in<'a>(values: impl IntoIterator<Item = &'a Secret>) -> impl Iterator<Item = &'a str> {
    let values = values.into_iter().map(Secret::expose);
    values.flat_map(|value| value.split(' ').chain([value])).filter(|value| is_maskable(value))
}

/// A short value is a word or a number, and masking it would spoil ordinary text.
pub(crate) fn is_maskable(value: &str) -> bool {
    value.len() >= 8
}
