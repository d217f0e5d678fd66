//! Takes credentials out of alert text before it is cut or stored.

use std::ops::Range;

use hookhail_channels::text::{MASK, hide};

/// The start of a well-known token, and the fewest characters that follow it.
const TOKEN_SHAPES: &[(&str, usize)] = &[
    ("sk-", 20),
    ("sk_live_", 16),
    ("sk_test_", 16),
    ("rk_live_", 16),
    ("whsec_", 16),
    ("ghp_", 20),
    ("gho_", 20),
    ("ghu_", 20),
    ("ghs_", 20),
    ("ghr_", 20),
    ("github_pat_", 20),
    ("glpat-", 16),
    ("xoxb-", 10),
    ("xoxp-", 10),
    ("xapp-", 10),
    ("AKIA", 16),
    ("ASIA", 16),
    ("AIza", 30),
    ("ya29.", 20),
    ("npm_", 30),
    ("pypi-", 30),
    ("hf_", 30),
    ("tk_", 29),
    ("syt_", 20),
    ("eyJ", 30),
];

/// Text after which a credential stands, in lower case.
const LEAD_INS: &[&str] = &[
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "api.telegram.org/bot",
];

/// Headers whose value is a credential, in lower case.
const HEADERS: &[&str] =
    &["authorization", "api-key", "auth-token", "access-token", "private-token", "cookie"];
const AUTH_SCHEMES: &[&str] = &["bearer ", "basic ", "token ", "bot "];

const SECRET_WORDS: &[&str] = &["secret", "token", "passw", "credential", "webhook", "private", "apikey"];
/// These count only as a whole part of a name: `AUTHOR` and `KEYBOARD` are no secrets.
const SECRET_PARTS: &[&str] = &["key", "pass", "auth", "dsn", "salt", "pat"];

pub(crate) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
        || name.split(['_', '-', '.']).any(|part| SECRET_PARTS.contains(&part))
        || name.ends_with("_pwd")
}

#[derive(Default)]
pub struct Masker {
    secrets: Vec<String>,
}

impl Masker {
    pub fn for_project(places: &crate::Places, _env: &crate::Environment) -> Self {
        let mut masker = Self::default();
        for path in places.project.env_files().into_iter().chain([places.user_env()]) {
            let file = crate::dotenv::DotEnv::read(&path, &mut Vec::new());
            masker.add(file.values(is_secret_name).filter(|value| value.chars().count() >= 8));
        }
        masker
    }

    pub(crate) fn add(&mut self, secrets: impl Iterator<Item = String>) {
        // Masking a shorter one would shred ordinary words, and so show what it is.
        self.secrets.extend(secrets.filter(|secret| secret.len() >= 4));
    }

    pub fn mask(&self, text: &str) -> String {
        let text = hide(text, self.secrets.iter().map(String::as_str));
        let lower = text.to_ascii_lowercase();
        let mut spans: Vec<_> = tokens(&text)
            .chain(after_lead_ins(&lower))
            .chain(header_values(&lower))
            .chain(url_passwords(&text))
            .chain(assigned_secrets(&text))
            .chain(private_keys(&text))
            .filter(|span| !span.is_empty())
            .collect();
        spans.sort_by_key(|span| span.start);
        let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
        for span in spans {
            if span.start >= done {
                masked.extend([&text[done..span.start], MASK]);
            }
            done = done.max(span.end);
        }
        masked + &text[done..]
    }
}

/// The credential that starts at `start`. It ends at shell syntax, so that it cannot hide a command,
/// and at 4 KiB, so that crowded text takes linear time.
fn value_at(text: &str, start: usize) -> Range<usize> {
    let is_value = |b: &u8| b.is_ascii_alphanumeric() || b"_-./+=:%~@!*^#?".contains(b);
    start..start + text.as_bytes()[start..].iter().take(4096).take_while(|b| is_value(b)).count()
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.')));
    words.map(|word| word.trim_end_matches('.')).filter(|word| word.len() >= 15).filter_map(move |word| {
        let is_token = |(prefix, least): &(&str, usize)| {
            // Names such as `npm_config_registry` or `sk-learn-tutorial` are all small letters.
            word.strip_prefix(prefix).is_some_and(|rest| {
                rest.len() >= *least && rest.bytes().any(|b| b.is_ascii_digit() || b.is_ascii_uppercase())
            })
        };
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        TOKEN_SHAPES.iter().any(is_token).then_some(start..start + word.len())
    })
}

fn ends_of<'a>(text: &'a str, marks: &'a [&str]) -> impl Iterator<Item = usize> + 'a {
    let present = marks.iter().filter(move |mark| text.contains(**mark));
    present.flat_map(move |mark| text.match_indices(*mark).map(|(at, mark)| at + mark.len()))
}

fn after_lead_ins(lower: &str) -> impl Iterator<Item = Range<usize>> {
    let bearer = ends_of(lower, &["bearer "]).map(|end| value_at(lower, end)).filter(|span| span.len() >= 16);
    ends_of(lower, LEAD_INS).map(|end| value_at(lower, end)).chain(bearer)
}

fn header_values(lower: &str) -> impl Iterator<Item = Range<usize>> {
    ends_of(lower, HEADERS).filter_map(|end| {
        let value = lower[end..]
            .trim_start_matches(['"', '\''])
            .strip_prefix(':')?
            .trim_start_matches([' ', '"', '\'']);
        let after_scheme = AUTH_SCHEMES.iter().find_map(|scheme| value.strip_prefix(scheme));
        let span = value_at(lower, lower.len() - after_scheme.unwrap_or(value).len());
        let is_prose = after_scheme.is_none()
            && lower[span.clone()].bytes().all(|b| b.is_ascii_alphabetic())
            && span.len() < 12;
        (!is_prose).then_some(span)
    })
}

/// `scheme://user:password@host`, and curl's `-u user:password`.
fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    let in_urls = ends_of(text, &["://"]).filter_map(|start| {
        let authority = text[start..].split(|c: char| c.is_whitespace() || c == '/').next()?;
        let (user_info, _) = authority.rsplit_once('@')?;
        Some(start + user_info.find(':')? + 1..start + user_info.len())
    });
    let is_curl = text.contains("curl");
    let in_flags = ends_of(text, &[" -u ", " --user "]).filter(move |_| is_curl).filter_map(|end| {
        let span = value_at(text, text.len() - text[end..].trim_start_matches(['"', '\'']).len());
        Some(span.start + text[span.clone()].find(':')? + 1..span.end)
    });
    in_urls.chain(in_flags)
}

/// `API_TOKEN=…` and `--password=…` in a command.
fn assigned_secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices('=').filter_map(|(at, _)| {
        let name =
            text[..at].rsplit(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '-'))).next()?;
        let start = text.len() - text[at + 1..].trim_start_matches(['"', '\'']).len();
        is_secret_name(name).then(|| value_at(text, start)).filter(|span| span.len() >= 8)
    })
}

fn private_keys(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut ends = ends_of(text, &["PRIVATE KEY-----"]);
    std::iter::from_fn(move || {
        let start = ends.next()?;
        let end = ends
            .next()
            .and_then(|end| text[start..end].rfind("-----END"))
            .map_or(text.len(), |at| start + at);
        Some(start..end)
    })
}
