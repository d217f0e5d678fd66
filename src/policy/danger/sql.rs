//! Finds destructive statements in what is handed to an SQL client.

use std::collections::BTreeSet;

use hookhail_config::data::DANGEROUS_SQL;
use hookhail_config::wildcard;

use super::Script;
use super::command::is_option;

/// A statement shows what it does in its first words.
const STATEMENT_WORDS: usize = 12;

pub(super) fn marks(script: &Script) -> Vec<&'static str> {
    let clients: Vec<_> = script.commands.iter().filter(|command| command.is_one_of("sql clients")).collect();
    let streams: BTreeSet<_> = clients.iter().map(|client| client.stream).collect();
    let inputs = streams.iter().filter_map(|stream| script.inputs.get(stream)).flatten().map(String::as_str);
    let arguments = clients.iter().flat_map(|client| &client.arguments).map(|argument| value_of(argument));
    let statements: BTreeSet<_> = arguments.chain(inputs).flat_map(statements).collect();
    let is_found = |pattern: &str| {
        let verb = pattern.split(' ').next().unwrap_or_default();
        statements.iter().any(|statement| statement.starts_with(verb) && wildcard(pattern, statement))
    };
    let found = DANGEROUS_SQL.sections().filter(|section| section.lines().any(is_found));
    found.map(|section| section.heading).collect()
}

/// The SQL of `--command=SQL` or `-eSQL`.
fn value_of(argument: &str) -> &str {
    match argument.split_once('=') {
        Some((name, value)) if name.starts_with("--") && !name.contains(' ') => value,
        _ if is_option(argument) && !argument.starts_with("--") => argument.get(2..).unwrap_or_default(),
        _ => argument,
    }
}

/// The start of each statement, in lower case, without strings, comments and the client's own commands.
fn statements(sql: &str) -> Vec<String> {
    let (mut code, mut rest) = (String::new(), sql);
    while let Some(first) = rest.chars().next() {
        let is_clients = first == '\\' || (first == '.' && (code.is_empty() || code.ends_with('\n')));
        let closer = match first {
            '\'' => Some("'"),
            _ if is_clients || rest.starts_with("--") => Some("\n"),
            _ => rest.starts_with("/*").then_some("*/"),
        };
        rest = &rest[first.len_utf8()..];
        match closer {
            Some(closer) => {
                rest = rest.split_once(closer).map_or("", |(_, after)| after);
                code.push('\n');
            }
            None => code.push(first.to_ascii_lowercase()),
        }
    }
    let start =
        |statement: &str| statement.split_whitespace().take(STATEMENT_WORDS).collect::<Vec<_>>().join(" ");
    code.split(';').map(start).collect()
}
