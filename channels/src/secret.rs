//! Settings that must not be printed. These types have no `Display`, and the schema marks them
//! `writeOnly`, from which `setup` knows to read them without echo.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use reqwest::Url;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Secret {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            "" => Err("is empty"),
            text if is_placeholder(text) => Err("is still a placeholder"),
            text if text.contains(char::is_control) => Err("has a line break or control character in it"),
            text => Ok(Self(text.into())),
        }
    }
}

/// An http or https URL whose path, query or password may be a credential.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct SecretUrl(Url);

impl SecretUrl {
    pub fn expose(&self) -> &Url {
        &self.0
    }

    /// The host, with its port if that is not the usual one.
    pub fn host(&self) -> String {
        let host = self.0.host_str().unwrap_or_default();
        self.0.port().map_or_else(|| host.into(), |port| format!("{host}:{port}"))
    }

    /// This URL with more path segments, each percent-encoded. The query stays.
    pub fn join(&self, segments: &[&str]) -> Url {
        let mut url = self.0.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url
    }

    /// For a webhook: the whole URL, and those parts of it that would be enough to post.
    pub fn secrets(&self) -> Vec<&str> {
        let last_segment = self.0.path().trim_end_matches('/').rsplit('/').next();
        let query_values = self.0.query().into_iter().flat_map(|query| query.split('&'));
        let query_values = query_values.filter_map(|pair| Some(pair.split_once('=')?.1));
        // Shorter parts are words such as `hook` or `true`, which would mask ordinary text.
        let parts = last_segment.into_iter().chain(query_values).filter(|part| part.len() >= 12);
        [self.0.as_str()].into_iter().chain(parts).chain(self.0.password()).collect()
    }
}

impl TryFrom<String> for SecretUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = Secret::try_from(text)?.0;
        if text.contains(char::is_whitespace) {
            return Err("has a space in it");
        }
        match Url::parse(&text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            _ => Err("is not a URL that starts with https:// or http://"),
        }
    }
}

/// The commonest pairs of letters in English. They make up most of a word, and a seventh of random letters.
const COMMON_PAIRS: &str = "th he in er an re on at en nd ti es or te of ed is it al ar st to nt ng se ha as ou io le ve \
    co me de hi ri ro ic ne ea ra ce li ch ll be ma si om ur ca el ta la ns di fo ho pe ec pr no ct us ac ot il tr ly \
    nc et ut ss so rs un lo wa ge ie wh ee wi em ad ol rt po we na ul ni ts mo ow pa im mi ai sh ir su id os iv ia am";

/// Whether a name has an unbroken run that is too long, and too unlike words, dates and the alphabet, to
/// be guessed. Words with hyphens between them never are, but a UUID counts as one run.
pub fn looks_random(name: &str) -> bool {
    let runs: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    runs.iter().any(|run| is_random_run(run)) || runs.windows(5).any(is_random_uuid)
}

fn is_random_uuid(groups: &[&str]) -> bool {
    let digits = groups.concat();
    groups.iter().map(|group| group.len()).eq([8, 4, 4, 4, 12])
        && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
        && is_random_run(&digits)
}

fn is_random_run(run: &str) -> bool {
    let signs = run.as_bytes();
    let pairs = |test: fn(&[u8]) -> bool| signs.windows(2).filter(|pair| test(pair)).count();
    let digit_changes = pairs(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
    let in_order = pairs(|pair| pair[0].abs_diff(pair[1]) <= 1);
    let as_in_words =
        pairs(|pair| COMMON_PAIRS.split(' ').any(|common| pair.eq_ignore_ascii_case(common.as_bytes())));
    let letters = signs.iter().filter(|sign| sign.is_ascii_alphabetic()).count();
    let vowels = signs.iter().filter(|sign| b"aeiouAEIOU".contains(sign)).count();
    let is_mixed = digit_changes >= 5 || (letters >= 18 && vowels * 4 <= letters);
    let variety = signs.iter().collect::<HashSet<_>>().len();
    signs.len() >= 20
        && variety >= 10
        && is_mixed
        && in_order * 2 < signs.len()
        && as_in_words * 3 < signs.len()
}

/// Whether a value was copied from an example and never filled in.
pub fn is_placeholder(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let starts_word = |mark: &str| lower.starts_with(mark) || lower.contains(&format!("/{mark}"));
    text.contains('…')
        || text.ends_with("...")
        || (text.contains('<') && text.contains('>'))
        || text.contains("T00000000/B00000000/XXXXXXXX")
        || ["your/", "your_", "your-webhook", "your-token", "your-topic"].into_iter().any(starts_word)
        || matches!(lower.as_str(), "changeme" | "change_me" | "todo" | "xxx")
}

macro_rules! keep_secret {
    ($($name:ident),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(crate::text::MASK)
            }
        }

        impl JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", "writeOnly": true })
            }
        }
    )*};
}
keep_secret!(Secret, SecretUrl);
