//! Finds commands, SQL and code in the arguments of a tool that we know nothing of, by their names.

use hookhail_config::data::PROGRAMS;

use super::{Language, Source};
use crate::model::Call;

const KINDS: [&str; 4] =
    ["arguments with commands", "arguments with more words", "arguments with sql", "arguments with code"];

/// One source for each language. `None` if the arguments are past the limits.
pub(super) fn sources(call: &Call) -> Option<Vec<Source>> {
    let tool_words = name_words(&call.tool);
    let named_in = |kind| tool_words.iter().find(|word| PROGRAMS.section(kind).has(word));
    let is_search = named_in("tools that search").is_some();
    let mut commands = Vec::new();
    let mut more_words = Vec::new();
    let mut sql = Vec::new();
    let mut code = Vec::new();
    for argument in call.input.texts(&|name| KINDS.iter().any(|kind| is_of(name, kind)))? {
        let [has_commands, has_more_words, has_sql, has_code] = KINDS.map(|kind| is_of(&argument.name, kind));
        if has_commands && argument.name.ends_with('s') {
            commands.extend(argument.texts.iter().cloned());
        } else if has_commands {
            commands.push(command_line(&argument.texts));
        } else if has_more_words {
            more_words.push(command_line(&argument.texts));
        }
        if has_sql && !is_search {
            sql.extend(argument.texts.iter().cloned());
        }
        // A document database's query is code.
        if has_code || (has_sql && !is_search) {
            code.extend(argument.texts);
        }
    }
    if !more_words.is_empty() {
        let program = commands.pop().unwrap_or_default();
        commands.push(format!("{program} {}", more_words.join(" ")));
    }
    if let Some(program) = named_in("tools named for a program") {
        let with_program: Vec<_> = commands.iter().map(|command| format!("{program} {command}")).collect();
        commands.extend(with_program);
    }
    let is_for_windows = named_in("powershells").is_some() || tool_words.iter().any(|word| word == "windows");
    let shell = if is_for_windows { Language::PowerShell } else { Language::Posix };

    let mut sources: Vec<Source> = Vec::new();
    for (texts, separator, language) in
        [(commands, "\n", shell), (sql, "\n;", Language::Sql), (code, "\n", Language::Code)]
    {
        if !texts.is_empty() {
            let mut source = Source::new(texts.join(separator), language);
            source.deadline = sources.first().map_or(source.deadline, |first| first.deadline);
            sources.push(source);
        }
    }
    Some(sources)
}

fn is_of(name: &str, kind: &str) -> bool {
    let words = name_words(name);
    let names = PROGRAMS.section(kind);
    words.last().is_some_and(|last| names.has(last)) || names.has(&words.concat())
}

/// One text is a whole command, and a list holds a command's words.
fn command_line(texts: &[String]) -> String {
    match texts {
        [whole] => whole.clone(),
        words => words
            .iter()
            .map(|word| format!("'{}'", word.replace('\'', r"'\''")))
            .collect::<Vec<_>>()
            .join(" "),
    }
}

/// The words of a name such as `run_sql`, `drop-database` or `shellCommand`, in lower case.
pub fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_small_letter = false;
    for c in name.chars() {
        if c.is_ascii_uppercase() && follows_small_letter {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        follows_small_letter = c.is_ascii_lowercase();
    }
    spaced.replace("power shell", "powershell").split_whitespace().map(String::from).collect()
}
