//! What the name of a variable, key, flag or header says about its value.

use super::is_among;
use super::randomness::pieces_of;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A person may have chosen it, so it can be short or made of words.
    Password,
    /// A service issued it.
    Token,
    /// The name is also used for harmless things, as `key` is, so only a long random value counts.
    Ambiguous,
    /// A URL whose path is the credential.
    Webhook,
    /// A list of `name=value`.
    Cookies,
}

/// Every name that has a kind holds one of these, so a search for them finds all such names in a text.
#[rustfmt::skip]
const STEMS: &[&str] = &[
    "pass", "pw", "psk", "secret", "token", "key", "auth", "cred", "bearer", "cookie", "webhook", "sess",
    "sig", "sid", "salt", "pepper", "pat", "jwt", "dsn", "login", "mnemonic", "identified",
];

/// For each pair of letters, a bit for each of `STEMS` that starts with it.
static STEMS_BY_START: [[u32; 32]; 32] = {
    let mut table = [[0; 32]; 32];
    let mut index = 0;
    while index < STEMS.len() {
        let stem = STEMS[index].as_bytes();
        table[letter_number(stem[0])][letter_number(stem[1])] |= 1 << index;
        index += 1;
    }
    table
};

/// The same number for a capital and its small letter.
const fn letter_number(byte: u8) -> usize {
    (byte % 32) as usize
}

pub const MAX_NAME_BYTES: usize = 80;

/// Last parts that leave the meaning as it is: `SECRET_KEY_BASE` is a key.
#[rustfmt::skip]
const NEUTRAL_ENDS: &[&str] = &[
    "value", "string", "str", "text", "plain", "raw", "data", "base", "b", "hex", "v", "old", "new", "prod",
    "production", "staging", "dev", "test", "live", "local", "confirm", "confirmation", "header",
];

/// Last parts that name something about a credential: `TOKEN_FILE` is a file.
#[rustfmt::skip]
const DESCRIBING_ENDS: &[&str] = &[
    "file", "path", "dir", "url", "uri", "endpoint", "host", "domain", "name", "id", "ids", "arn", "ref",
    "type", "hash", "digest", "sha", "checksum", "fingerprint", "version", "prefix", "address", "sock",
    "user", "username", "email", "issuer", "audience", "command", "cmd", "commit", "branch", "tag", "uuid",
    "etag", "alias", "pattern", "regex", "format", "bucket", "pub",
];

/// A key of these sorts is a credential.
#[rustfmt::skip]
const SECRET_SORTS: &[&str] = &[
    "api", "secret", "private", "priv", "access", "master", "license", "licence", "encryption", "auth", "app",
    "application", "account", "admin", "client", "service", "role", "shared", "subscription", "hmac", "jwt",
];

/// A key or token of these sorts is not.
#[rustfmt::skip]
const HARMLESS_SORTS: &[&str] = &[
    "pub", "primary", "foreign", "cache", "sort", "partition", "idempotency", "object", "row", "routing",
    "dedup", "lock", "host", "site", "gpg", "recv", "project", "issue", "page", "next", "continuation",
    "pagination", "starting", "sync", "cursor", "kms",
];

pub(crate) fn is_secret_name(name: &str) -> bool {
    kind_of(name).is_some()
}

/// Where the first of `STEMS` starts in `text`, in any letter case.
pub fn find_stem(text: &[u8]) -> Option<usize> {
    for at in 1..text.len() {
        let mut candidates = STEMS_BY_START[letter_number(text[at - 1])][letter_number(text[at])];
        while candidates != 0 {
            let stem = STEMS[candidates.trailing_zeros() as usize].as_bytes();
            if text[at - 1..].get(..stem.len()).is_some_and(|word| word.eq_ignore_ascii_case(stem)) {
                return Some(at - 1);
            }
            candidates &= candidates - 1;
        }
    }
    None
}

pub fn kind_of(name: &str) -> Option<Kind> {
    if name.len() > MAX_NAME_BYTES {
        return None;
    }
    find_stem(name.as_bytes())?;
    let mut parts: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).flat_map(pieces_of).collect();
    parts.retain(|part| !part.starts_with(|c: char| c.is_ascii_digit()));
    while parts.len() > 1 && parts.last().is_some_and(|last| is_among(last, NEUTRAL_ENDS)) {
        parts.pop();
    }
    let (last, earlier) = parts.split_last()?;
    let before = earlier.last().copied().unwrap_or_default();
    let is_public = earlier.iter().any(|part| is_among(part, &["public", "publishable"]));

    match kind_of_word(last) {
        Some(Kind::Password) if is_among(before, &["no", "ask", "proxy"]) && last.len() <= 4 => {
            Some(Kind::Ambiguous)
        }
        Some(Kind::Ambiguous) if is_public => None,
        Some(Kind::Ambiguous | Kind::Token) if is_harmless_sort(before, last) => None,
        Some(Kind::Ambiguous) if last.eq_ignore_ascii_case("key") && is_among(before, SECRET_SORTS) => {
            Some(Kind::Token)
        }
        Some(kind) => Some(kind),
        None if before.eq_ignore_ascii_case("webhook") && is_among(last, &["url", "uri"]) => {
            Some(Kind::Webhook)
        }
        None if is_public || is_among(last, DESCRIBING_ENDS) => None,
        // The telling word may come first, as in `API_KEY_OPENAI`.
        None => {
            let words = ["password", "passwd", "pass", "secret", "token", "key", "apikey"];
            earlier.iter().any(|part| is_among(part, &words)).then_some(Kind::Ambiguous)
        }
    }
}

/// Whether the two words name something like a cache key or a page token.
pub fn is_harmless_sort(sort: &str, word: &str) -> bool {
    is_among(word, &["key", "keys", "token"])
        && (is_among(sort, HARMLESS_SORTS) || is_among(sort, &["public"]))
}

fn kind_of_word(word: &str) -> Option<Kind> {
    let word = word.to_ascii_lowercase();
    let ends_in = |ends: &[&str]| ends.iter().any(|end| word.ends_with(end));
    match word.as_str() {
        "bypass" | "compass" | "surpass" | "askpass" | "oldpwd" | "monkey" | "hotkey" | "pubkey"
        | "publickey" | "hostkey" | "sitekey" | "signingkey" | "htpasswd" | "chpasswd" => None,
        "pw" | "psk" | "passin" | "passout" | "mnemonic" | "masterauth" => Some(Kind::Password),
        "authorization" | "bearer" | "credential" | "credentials" | "creds" | "pat" | "jwt" => {
            Some(Kind::Token)
        }
        "secrets" | "tokens" | "keys" | "passwords" | "sig" | "signature" | "salt" | "pepper" | "dsn"
        | "login" | "sid" | "sessionid" | "jsessionid" | "phpsessid" => Some(Kind::Ambiguous),
        "webhook" => Some(Kind::Webhook),
        "cookie" | "cookies" => Some(Kind::Cookies),
        _ if ends_in(&["password", "passwd", "passphrase", "passcode", "pass", "pwd"]) => {
            Some(Kind::Password)
        }
        _ if ends_in(&["token", "secret", "apikey", "secretkey", "accesskey", "authkey"]) => {
            Some(Kind::Token)
        }
        _ if ends_in(&["key", "auth"]) => Some(Kind::Ambiguous),
        _ => None,
    }
}
