//! Credentials that only the program gives away: short flags such as `mysql -p…`, and operands.

use super::extent::{credential_at, opening_quote, password_until};
use super::judge::Tie;
use super::labels::cookies;
use super::names::Kind;
use super::{Span, span_of};

/// How a program takes a credential.
#[derive(Clone, Copy)]
enum Takes {
    /// After one of these flags, with or without a space.
    Flag(&'static [&'static str]),
    /// Only joined to this flag. After a space comes something else.
    JoinedFlag(&'static str),
    /// As `user:password` after one of these flags.
    Login(&'static [&'static str]),
    /// As `user/password@database` or `user%password`, with this sign.
    JoinedLogin(char),
    /// As one of its operands.
    Operand(Kind),
}

/// `word` is a program, or a subcommand that means the same in many programs.
fn takes(word: &str) -> Option<Takes> {
    Some(match word {
        "mysql" | "mysqldump" | "mysqladmin" | "mysqlimport" | "mysqlsh" | "mysqlcheck" | "mariadb"
        | "mariadb-dump" | "7z" | "7za" | "7zz" | "rar" | "unrar" => Takes::JoinedFlag("-p"),
        "mongo" | "mongosh" | "mongodump" | "mongorestore" | "mongoimport" | "mongoexport" | "sshpass"
        | "twine" | "cqlsh" | "cypher-shell" | "mycli" | "rabbitmqadmin" | "useradd" | "usermod"
        | "login" => Takes::Flag(&["-p"]),
        "sqlcmd" | "bcp" | "osql" | "tsql" | "zip" | "unzip" | "mosquitto_pub" | "mosquitto_sub"
        | "ipmitool" => Takes::Flag(&["-P"]),
        "redis-cli" | "valkey-cli" | "redis-benchmark" => Takes::Flag(&["-a"]),
        "ldapsearch" | "ldapadd" | "ldapmodify" | "ldapdelete" | "ldapwhoami" | "ldappasswd" => {
            Takes::Flag(&["-w"])
        }
        "add-generic-password" | "add-internet-password" | "unlock-keychain" | "create-keychain" => {
            Takes::Flag(&["-w", "-p"])
        }
        "ssh-keygen" => Takes::Flag(&["-N", "-P"]),
        "openssl" => Takes::Flag(&["-k", "-K", "-hmac"]),
        "nuget" => Takes::Flag(&["-k"]),
        "curl" | "lftp" => Takes::Login(&["-u", "--user", "-U", "--proxy-user"]),
        "http" | "https" | "xh" => Takes::Login(&["-a", "--auth"]),
        "ab" => Takes::Login(&["-A"]),
        "etcdctl" => Takes::Login(&["--user"]),
        "sqlplus" | "expdp" | "impdp" | "rman" => Takes::JoinedLogin('/'),
        "smbclient" | "rpcclient" => Takes::JoinedLogin('%'),
        "htpasswd"
        | "wpa_passphrase"
        | "add_user"
        | "change_password"
        | "authenticate_user"
        | "mosquitto_passwd"
        | "ConvertTo-SecureString"
        | "mkpasswd"
        | "passwd" => Takes::Operand(Kind::Password),
        "secret" | "secrets" | "user-secrets" | "unseal" | "mc" => Takes::Operand(Kind::Ambiguous),
        _ => return None,
    })
}

/// The command being read.
#[derive(Clone, Copy)]
struct Command<'a> {
    program: &'a str,
    takes: Takes,
    words_read: usize,
}

pub fn find(text: &str, found: &mut Vec<Span>) {
    for line in lines_of_script(text) {
        let mut command: Option<Command> = None;
        let mut previous = "";
        for word in line.split_ascii_whitespace().filter(|word| *word != "\\") {
            let rest = &text[span_of(text, word).start..];
            if let Some(command) = &mut command {
                command.read(text, previous, rest, found);
                command.words_read += 1;
            }
            if previous == "-p" {
                found.extend(password_of_unknown_program(text, rest));
            }
            let start = word
                .bytes()
                .rposition(|b| matches!(b, b';' | b'|' | b'&' | b'(' | b'`' | b'\'' | b'"' | b'/'))
                .map_or(0, |at| at + 1);
            let program = &word[start..];
            let is_flags_value = previous.starts_with('-') && start == 0 && command.is_some();
            if let Some(takes) = takes(program).filter(|_| !is_flags_value) {
                command = Some(Command { program, takes, words_read: 0 });
            } else if command.is_some() && (matches!(word, "&&" | "||" | "|") || word.ends_with([';', '`'])) {
                command = None;
            }
            previous = word;
        }
    }
}

/// The lines of `text`, where one that ends in a backslash goes on.
fn lines_of_script(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).filter(|&at| !text[..at].ends_with('\\'));
    ends.chain([text.len()]).map(move |end| &text[std::mem::replace(&mut start, end)..end])
}

/// `-p` is also a port, a path or a project, and none of those is random in both letter cases.
fn password_of_unknown_program(text: &str, rest: &str) -> Option<Span> {
    let span = credential_at(text, rest, Kind::Ambiguous, Tie::Loose)?;
    let value = &text[span.clone()];
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    (has_both_cases && !value.contains(['/', '.', '=', ':'])).then_some(span)
}

impl Command<'_> {
    /// Reads the word that `rest` starts with.
    fn read(self, text: &str, previous: &str, rest: &str, found: &mut Vec<Span>) {
        let password = |value| credential_at(text, value, Kind::Password, Tie::Literal);
        let value_of = |flags: &[&str]| {
            if flags.contains(&previous) {
                return Some(rest);
            }
            let (flag, joined) = flags.iter().find_map(|flag| Some((flag, rest.strip_prefix(flag)?)))?;
            // A long option such as `-passin` only starts like a short flag.
            let is_short = flag.len() == 2 && self.program != "openssl";
            joined.strip_prefix('=').or(is_short.then_some(joined))
        };
        match self.takes {
            Takes::Flag(flags) => found.extend(value_of(flags).and_then(password)),
            Takes::JoinedFlag(flag) => found.extend(rest.strip_prefix(flag).and_then(password)),
            Takes::Login(flags) => {
                if let Some(login) = value_of(flags) {
                    split_login(text, login, if self.program == "lftp" { ',' } else { ':' }, found);
                }
            }
            Takes::JoinedLogin(sign) => split_login(text, rest, sign, found),
            Takes::Operand(kind) => {
                // `secret` is an ordinary word too, so a subcommand that stores one must follow it.
                let is_stored = !self.program.contains("secret") || self.is_storing(text, rest);
                let is_operand = !rest.starts_with('-') && self.words_read < 8;
                if is_stored && is_operand {
                    let value = credential_at(text, rest, kind, Tie::Prose);
                    found.extend(
                        value.filter(|value| !text[value.clone()].trim_end_matches('=').contains('=')),
                    );
                }
            }
        }
        if self.program == "curl" && previous == "-b" {
            cookies(text, opening_quote(rest).map_or(rest, |(_, inside)| inside), found);
        }
        // `vault login …` and `cargo login …`
        if self.program == "login" && self.words_read == 0 {
            found.extend(credential_at(text, rest, Kind::Ambiguous, Tie::Prose));
        }
    }

    fn is_storing(self, text: &str, rest: &str) -> bool {
        let arguments = &text[span_of(text, self.program).end..span_of(text, rest).start];
        [" set ", " put ", " add ", " create "].iter().any(|subcommand| arguments.starts_with(subcommand))
    }
}

/// Reads `user:password`. Some services take a token as the user, with no password.
fn split_login(text: &str, login: &str, sign: char, found: &mut Vec<Span>) {
    let (quote, inside) = opening_quote(login).unwrap_or(("", login));
    let is_user = |b: &u8| b.is_ascii_alphanumeric() || b"_-.@+${}\\".contains(b);
    let (user, rest) = inside.split_at(inside.bytes().take(128).take_while(is_user).count());
    let Some(rest) = rest.strip_prefix(sign) else { return };
    if rest.chars().next().is_none_or(|c| c.is_whitespace() || quote.starts_with(c)) {
        return found.extend(credential_at(text, user, Kind::Ambiguous, Tie::Literal));
    }
    let Some(mut password) = password_until(text, rest, quote) else { return };
    if let Some(database) = text[password.clone()].rfind('@').filter(|&at| sign == '/' && at > 0) {
        password.end = password.start + database;
    }
    if text[password.clone()] != *user {
        found.push(password);
    }
}
