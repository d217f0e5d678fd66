//! Finds destructive statements in what is handed to an SQL client.

use hookhail_config::data::DANGEROUS_SQL;
use hookhail_config::wildcard;

use super::Mark;
use super::disposable::Disposable;
use crate::policy::shell::{Command, Script, Source, is_option};

const ALWAYS_TRUE: [&str; 6] =
    [" where 1=1", " where 1 = 1", " where true", " where 1", " where id > 0", " where id is not null"];

pub(super) fn may_have_marks(source: &Source) -> bool {
    let mut patterns = DANGEROUS_SQL.sections().flat_map(|section| section.lines());
    patterns.any(|pattern| source.prefilter.may_have_word(pattern.split(' ').next().unwrap_or_default()))
}

/// The marks of what is in an SQL client's arguments and on its input.
pub(super) fn marks_of_client(client: &Command, script: &Script, disposable: &Disposable) -> Vec<Mark> {
    if !client.is_one_of("sql clients") || is_in_memory(client) {
        return Vec::new();
    }
    let has_file = matches!(client.program.as_str(), "sqlite3" | "duckdb");
    if has_file && client.operands().next().is_some_and(|file| disposable.holds(file, client)) {
        return Vec::new();
    }
    let inputs = script.inputs.get(&client.stream).into_iter().flatten().map(String::as_str);
    client.arguments.iter().map(|argument| value_of(argument)).chain(inputs).flat_map(marks).collect()
}

pub(super) fn is_in_memory(client: &Command) -> bool {
    client.arguments.iter().any(|argument| argument.contains(":memory:"))
}

pub(super) fn marks(sql: &str) -> Vec<Mark> {
    let statements = statements(sql);
    let is_rolled_back = statements.first().is_some_and(|first| first == "begin")
        && statements.last().is_some_and(|last| last == "rollback")
        && !statements.iter().any(|statement| statement == "commit");
    if is_rolled_back {
        return Vec::new();
    }
    let is_found = |line: &str| {
        let (pattern, absent) = line.split_once(" !").unwrap_or((line, ""));
        let mut fitting = statements.iter().filter(|statement| wildcard(pattern, statement));
        fitting.any(|statement| {
            let spaced = statement.replace('{', " { ");
            let mut words = spaced.split([' ', '(', ')', '\'']).filter(|word| !word.is_empty());
            !words.any(|word| absent.split('|').any(|condition| condition == word))
        })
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

/// Each statement, in lower case, without strings, comments and the client's own commands.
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
                code.push_str(if closer == "'" { "''" } else { "\n" });
            }
            None => code.push(first.to_ascii_lowercase()),
        }
    }
    let mut statements = Vec::new();
    // SQL Server's clients end a statement with a line that says GO.
    for statement in code.replace("\ngo\n", ";").split(';') {
        let statement = statement.split_whitespace().collect::<Vec<_>>().join(" ");
        let plain =
            ALWAYS_TRUE.iter().find_map(|condition| statement.strip_suffix(condition)).unwrap_or(&statement);
        if !plain.is_empty() {
            statements.push(plain.to_owned());
        }
    }
    statements
}
