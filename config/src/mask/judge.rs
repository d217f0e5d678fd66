//! Decides whether a value that stands where a credential could is one, or is a word, a path, a
//! reference or a placeholder.

use hookhail_channels::text::MASK;

use super::names::Kind;
use super::randomness::{looks_random, oddities, pieces_of};
use super::{head, is_among};

/// How firmly the text ties a value to its name. The looser the tie, the more the value must show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tie {
    /// The value is certainly data: `PASSWORD=value`, `"password": "value"`.
    Literal,
    /// It is the value of a variable, and will be masked wherever it stands.
    Stored,
    /// It may be code: `password = value`, `password: value`.
    Loose,
    /// It may be just the next word: "the password is value".
    Prose,
}

/// A value made of words is no credential if one of them is among these: it is a default that
/// everybody knows, a setting, the name of a credential, or a sentence about one.
#[rustfmt::skip]
const ORDINARY_WORDS: &[&str] = &[
    "admin", "root", "guest", "user", "postgres", "postgresql", "mysql", "mariadb", "redis", "mongo",
    "mongodb", "rabbitmq", "minio", "minioadmin", "elastic", "grafana", "keycloak", "oracle", "docker",
    "vagrant", "ubuntu", "android", "localhost", "local", "dev", "development", "test", "testing", "demo",
    "prod", "production", "staging", "default", "app", "db", "database", "tls", "cert", "api", "auth",
    "oauth", "basic", "key", "name", "true", "false", "null", "none", "nil", "undefined", "empty", "unset",
    "enabled", "disabled", "required", "optional", "prompt", "stdin", "string", "text", "hidden", "always",
    "never", "invalid", "wrong", "incorrect", "missing", "expired", "unknown", "unchanged", "include",
    "bcrypt", "scrypt", "keyring", "is", "be", "not", "no", "must", "should", "enter", "please", "too",
    "field", "value", "env", "file", "foobar",
];

/// These make a value ordinary as a part of a word too, as in `mysecretpassword`.
const ORDINARY_STEMS: &[&str] = &["pass", "secret", "token", "credential"];

/// Terms of the trade that mix letters and digits as a password does.
#[rustfmt::skip]
const TERMS: &[&str] = &[
    "sha1", "sha2", "sha3", "sha5", "md5", "argon2", "pbkdf2", "base32", "base64", "utf8", "uint", "int32",
    "int64", "oauth2", "auth0", "25519", "x509", "pkcs", "aes1", "aes2", "rsa2", "rsa4", "hs256", "rs256",
    "es256", "bytes32", "1password", "uuid", "python3", "fido2",
];

#[rustfmt::skip]
const PLACEHOLDER_MARKS: &[&str] = &[
    "xxxxx", "***", "...", "…", "•", "{{", "${", "#{", "your", "example", "changeme", "change-me",
    "change_me", "changeit", "change-this", "replace", "placeholder", "dummy", "fake", "sample", "redacted",
    "_here", "-here", "00000000", MASK,
];

const FILE_ENDINGS: &[&str] = &[
    "json", "yml", "yaml", "toml", "txt", "pem", "key", "pub", "crt", "p8", "p12", "pfx", "jks", "gpg",
    "asc", "env", "csv", "log", "md", "html", "js", "jsx", "ts", "tsx", "py", "rs", "go", "rb", "sh", "sql",
    "png", "jpg", "pdf", "zip", "gz", "tfstate", "parquet", "com", "org", "net", "io",
];

pub fn is_credential(value: &str, kind: Kind, tie: Tie) -> bool {
    // The start of a long value tells enough.
    let value = head(value, 128);
    let least_bytes = match kind {
        Kind::Password => 4,
        Kind::Token => 8,
        Kind::Ambiguous | Kind::Webhook | Kind::Cookies => 16,
    };
    value.len() >= least_bytes
        && is_hard_to_guess(value, kind, tie)
        && !is_reference(value)
        && !is_location(value)
        && !is_placeholder(value)
}

fn is_hard_to_guess(value: &str, kind: Kind, tie: Tie) -> bool {
    if value.contains(' ') {
        return is_passphrase(value, kind, tie);
    }
    let has_letter = value.contains(char::is_alphabetic);
    let is_random = has_letter && looks_random(value) && !is_name_with_id(value);
    match kind {
        Kind::Ambiguous | Kind::Webhook | Kind::Cookies => is_random,
        Kind::Token if tie == Tie::Prose => is_random && value.len() >= 12,
        _ if is_random && value.len() >= 12 => true,
        Kind::Token if is_random || is_garbled(value) => !is_code(value, tie),
        Kind::Token => tie != Tie::Loose && value.matches('-').count() >= 2 && is_unusual_words(value, 16),
        Kind::Password if !has_letter => {
            let least = if tie == Tie::Literal { 6 } else { 8 };
            tie != Tie::Prose && value.len() >= least && value.bytes().all(|b| b.is_ascii_digit())
        }
        Kind::Password if is_random || is_garbled(value) => {
            (tie == Tie::Literal || value.len() >= 6) && !is_code(value, tie)
        }
        Kind::Password => match tie {
            Tie::Literal => is_unusual_words(value, 6),
            Tie::Stored => is_unusual_words(value, 12),
            Tie::Loose | Tie::Prose => value.matches('-').count() >= 2 && is_unusual_words(value, 18),
        },
    }
}

pub fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_wrapped = |open, close| value.starts_with(open) && value.ends_with(close);
    let is_bracketed =
        is_wrapped('<', '>') || is_wrapped('[', ']') || is_wrapped('{', '}') || is_wrapped('%', '%');
    is_bracketed
        || lower.trim_matches('x').is_empty()
        || PLACEHOLDER_MARKS.iter().any(|mark| lower.contains(mark))
}

/// A variable or an option. `$2b$10$…` and `$ecr3t!` are neither.
fn is_reference(value: &str) -> bool {
    if let Some(name) = value.strip_prefix('$') {
        let is_name = name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_:.$/-".contains(&b));
        return is_name && !looks_random(name);
    }
    let is_option = value.starts_with('-') && !looks_random(value);
    is_option
        || ["env:", "file:", "arn:", "sha256:", "sha512-", "ssh-"]
            .iter()
            .any(|start| value.starts_with(start))
}

/// A path, a file name, a host or a URL.
fn is_location(value: &str) -> bool {
    let has_ending = value.rsplit_once('.').is_some_and(|(_, ending)| FILE_ENDINGS.contains(&ending));
    if has_ending || value.contains("://") || ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
    {
        return true;
    }
    // Base64 has slashes too, but hardly ever a word between them.
    let is_word =
        |part: &&str| part.len() >= 3 && part.bytes().all(|b| b.is_ascii_lowercase() || b"-_.".contains(&b));
    let words = value.split(['/', '\\']).filter(is_word).count();
    value.contains(['/', '\\']) && words > 0 && (words > 1 || value.starts_with('/') || !looks_random(value))
}

/// A name that a tool has made unique, such as `shop-token-7f9k2`.
fn is_name_with_id(value: &str) -> bool {
    let parts = || value.split(['-', '_', '/', ':', '.']);
    let is_word =
        |part: &&str| part.len() >= 3 && part.bytes().all(|b| b.is_ascii_lowercase()) && oddities(part) == 0;
    let word_bytes: usize = parts().filter(is_word).map(str::len).sum();
    word_bytes >= 7 && word_bytes * 3 >= value.len() && parts().all(|part| part.len() <= 12)
}

/// A term, a constant's name, or an expression such as `args.pw1`.
fn is_code(value: &str, tie: Tie) -> bool {
    let lower = value.to_ascii_lowercase();
    if !value.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-.:".contains(&b)) {
        return false;
    }
    let is_constant = value.contains('_') && !value.contains(|c: char| c.is_ascii_lowercase());
    if is_constant || TERMS.iter().any(|term| lower.contains(term)) {
        return true;
    }
    let is_variable = value == lower && value.contains('_');
    let is_test = value.starts_with("Test") && !value.ends_with(|c: char| c.is_ascii_digit());
    matches!(tie, Tie::Loose | Tie::Prose)
        && (is_variable || is_test || value.contains('.') || value.contains("::"))
}

/// Whether letters are mixed with digits or signs, as in `hunter2` and `p@ss`, but not `db-v2`.
fn is_garbled(value: &str) -> bool {
    let is_mixed = |run: &str| {
        let is_measure = run.trim_start_matches(|c: char| c.is_ascii_digit()).len() <= 2 && run.len() < 8;
        run.len() >= 4
            && !is_measure
            && run.contains(|c: char| c.is_ascii_digit())
            && run.contains(char::is_alphabetic)
    };
    let has_sign =
        value.trim_end_matches(['!', '?']).contains(['!', '@', '#', '$', '%', '^', '&', '*', '+', ';']);
    let is_capitalised_with_number = value.starts_with(|c: char| c.is_ascii_uppercase())
        && value.contains(|c: char| c.is_ascii_lowercase())
        && value.contains(|c: char| c.is_ascii_digit())
        && value.len() >= 10;
    has_sign || is_capitalised_with_number || value.split(|c: char| !c.is_alphanumeric()).any(is_mixed)
}

fn is_unusual_words(value: &str, least_bytes: usize) -> bool {
    let lower = value.to_ascii_lowercase();
    let mut words = value.split(|c: char| !c.is_ascii_alphanumeric()).flat_map(pieces_of);
    value.len() >= least_bytes
        && !is_code(value, Tie::Literal)
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && !ORDINARY_STEMS.iter().any(|stem| lower.contains(stem))
        && !words.any(|word| is_among(word, ORDINARY_WORDS))
}

fn is_passphrase(value: &str, kind: Kind, tie: Tie) -> bool {
    if !matches!(kind, Kind::Password | Kind::Token) || !matches!(tie, Tie::Literal | Tie::Stored) {
        return false;
    }
    let is_sentence = value.ends_with(['.', ':', '?', ' ']);
    if is_sentence || value.starts_with(' ') {
        return false;
    }
    let is_short = value.split(' ').count() <= 4;
    let has_secret_word = value.split(' ').any(|word| is_credential(word, Kind::Password, Tie::Prose));
    (is_short && has_secret_word) || (kind == Kind::Password && is_unusual_words(value, 10))
}
