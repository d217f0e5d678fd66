//! One rule for the command lines of clouds and hosts, and for tools that are named as their commands are.

use hookhail_config::data::CLOUD_VERBS;

use super::Mark;
use crate::policy::shell::{Command, Source, is_option, name_words};

/// The verb comes after a few words at most, as in `gcloud beta compute instances delete`.
const LEADING_WORDS: usize = 6;
/// Options that come before the verb and take no value.
const SWITCHES: [&str; 6] = ["-q", "--quiet", "-m", "-y", "--yes", "--no-cli-pager"];

fn is_one_of(kind: &str, word: &str) -> bool {
    CLOUD_VERBS.section(kind).has(word)
}

pub(super) fn may_have_marks(source: &Source) -> bool {
    CLOUD_VERBS.section("verbs that destroy").words().any(|verb| source.prefilter.may_have_word(verb))
        && CLOUD_VERBS.section("tools").words().any(|tool| source.prefilter.may_have_program(tool))
}

pub(super) fn mark(command: &Command) -> Option<Mark> {
    if !is_one_of("tools", &command.program) {
        return None;
    }
    let mut is_value = false;
    let mut leading = Vec::new();
    for argument in &command.arguments {
        if !is_option(argument) && !is_value && leading.len() < LEADING_WORDS {
            leading.push(argument.as_str());
        }
        is_value = is_option(argument) && !argument.contains('=') && !SWITCHES.contains(&argument.as_str());
    }
    for (index, word) in leading.iter().enumerate() {
        let pieces: Vec<_> = word.split(['-', ':']).collect();
        // In these three the first word is a service, as in `aws logs delete-log-group` and `gcloud run`.
        let is_service =
            index == 0 && matches!(command.program.as_str(), "aws" | "gcloud" | "az") && *word != "help";
        if word.contains(['/', '.', ' ']) || (!is_service && is_one_of("verbs that do not", pieces[0])) {
            return None;
        }
        if pieces.iter().any(|piece| is_one_of("small things", piece)) && !is_service {
            return None;
        }
        if pieces.iter().any(|piece| is_one_of("verbs that destroy", piece)) {
            let is_small = index == 1 && is_one_of("small things", leading[0]);
            return (!is_small).then_some("cloud resource deleted");
        }
    }
    None
}

/// For a tool with a name such as `drop_database`.
pub(super) fn mark_of_tool(tool: &str) -> Option<Mark> {
    // The server's name comes first, and says nothing of what this tool does.
    let words = name_words(tool.rsplit("__").next()?);
    let at = words.iter().position(|word| is_one_of("verbs that destroy", word))?;
    let object = if at + 1 == words.len() { words[..at].last()? } else { words.last()? };
    let is_only_read = words[..at].iter().any(|word| is_one_of("verbs that do not", word));
    (is_one_of("nouns in the names of tools", object) && !is_only_read).then_some("remote data deleted")
}
