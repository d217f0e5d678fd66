//! Reads settings into their type, and says what is wrong without repeating a value.

use serde::de::DeserializeOwned;
use serde_json::Value;

/// A setting that cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub struct Invalid {
    /// The key at fault, or empty where it is the table as a whole.
    pub key: String,
    /// Follows the key's name: `is empty`.
    pub reason: String,
    /// For a word that is not known: that word, and those that are.
    pub unknown: Option<(String, Vec<String>)>,
}

impl Invalid {
    pub fn new(key: &str, reason: impl Into<String>) -> Self {
        Self { key: key.into(), reason: reason.into(), unknown: None }
    }

    pub(crate) fn missing_user_id() -> Self {
        Self::new("user_id", "is missing: `answer` and `reply` need to know who may answer")
    }
}

pub fn read_settings<T: DeserializeOwned>(settings: &Value) -> Result<T, Invalid> {
    serde_path_to_error::deserialize(settings).map_err(|error| {
        let path = error.path().to_string();
        explain(path.split(['.', '[']).next().unwrap_or_default(), &error.inner().to_string())
    })
}

/// Rewords serde's messages, which quote the value that they refuse.
fn explain(key: &str, message: &str) -> Invalid {
    let mut quoted = message.split('`').skip(1).step_by(2).map(String::from);
    let mut unknown = |reason: &str| Invalid {
        unknown: Some((quoted.next().unwrap_or_default(), quoted.by_ref().collect())),
        ..Invalid::new(key, reason)
    };
    if message.starts_with("unknown field") {
        unknown("is not a known key")
    } else if message.starts_with("unknown variant") {
        unknown("has a value that is not known")
    } else if message.starts_with("missing field") {
        Invalid::new(&quoted.next().unwrap_or_default(), "is missing")
    } else if let Some((_, expected)) = message.rsplit_once(", expected ") {
        Invalid::new(key, format!("must be {}", expected.replace("a sequence", "a list")))
    } else {
        Invalid::new(key, message)
    }
}
