//! The marks of commands that delete files.

use hookhail_config::CommandPattern;
use hookhail_config::data::DISPOSABLE;

use super::disposable::{Disposable, is_leftover};
use super::{Exceptions, Mark};
use crate::policy::shell::{Command, Language, OUTPUT, Script, Source};

pub(super) const RECURSIVE: Mark = "recursive delete";
pub(super) const MANY_FILES: Mark = "many files deleted";
const PRECIOUS: Mark = "important file deleted";

const FIND: CommandPattern = CommandPattern("find -delete");
const RSYNC: CommandPattern = CommandPattern("rsync --del|--delete|--delete-* !-n");
const CONTAINERS_REMOVED: CommandPattern = CommandPattern("docker|podman * rm|rmi");

pub(super) fn may_have_marks(source: &Source) -> bool {
    source.may_run("removers")
        || [FIND, RSYNC, CONTAINERS_REMOVED].iter().any(|pattern| pattern.may_match(&source.prefilter))
}

pub(super) fn mark(
    command: &Command,
    script: &Script,
    disposable: &Disposable,
    exceptions: &Exceptions,
) -> Option<Mark> {
    if command.fits(FIND) {
        return (!lists_only_disposable(command, disposable)).then_some(RECURSIVE);
    }
    if command.fits(RSYNC) {
        let destination = command.operands().last()?;
        return (destination.contains(':') || !disposable.holds(destination, command)).then_some(RECURSIVE);
    }
    // `docker rm -f $(docker ps -aq)` takes every container, and not a named one.
    if command.fits(CONTAINERS_REMOVED) && command.has(OUTPUT) {
        let is_filtered = script.after(command).any(|listing| listing.fits(CommandPattern("* -f|--filter")));
        return (!is_filtered).then_some("containers or volumes deleted");
    }
    if !command.is_one_of("removers") {
        return None;
    }
    let is_recursive = is_recursive(command);
    if matches!(command.program.as_str(), "rmdir" | "rd") && !is_recursive {
        return None;
    }
    let (listed, mut paths): (Vec<_>, Vec<_>) =
        command.paths().into_iter().partition(|path| stands_for_listed_file(path, command, script));
    let is_piped = command.language == Language::PowerShell && paths.is_empty();
    let mut parents = script.parents(command);
    let is_run_for_each =
        parents.any(|parent| matches!(&*parent.program, "xargs" | "parallel" | "fd" | "fdfind"));
    if !listed.is_empty() || is_piped || is_run_for_each {
        let lister =
            script.before(command).chain(script.after(command)).find(|other| other.is_one_of("listers"));
        if !lister.is_some_and(|lister| lists_only_disposable(lister, disposable)) {
            return Some(RECURSIVE);
        }
    }
    paths.retain(|path| !exceptions.cover_path(path, command, script));
    let filters = filters_of(command);
    if !filters.is_empty() && filters.iter().all(|name| is_leftover(name)) {
        return None;
    }
    for path in paths {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let mark = if is_recursive && !DISPOSABLE.section("lock files").has(name) {
            RECURSIVE
        } else if disposable.names_many(path, command) {
            MANY_FILES
        } else if disposable.is_precious(path, command) {
            PRECIOUS
        } else {
            continue;
        };
        if !disposable.holds(path, command) {
            return Some(mark);
        }
    }
    None
}

/// Whether the word is each file of a listing in turn: `{}`, `$(ls)`, or the variable of a loop over one.
fn stands_for_listed_file(word: &str, command: &Command, script: &Script) -> bool {
    if matches!(word, "{}" | "$_" | "$_.FullName" | "%" | OUTPUT) {
        return true;
    }
    let Some(name) = word.strip_prefix('$') else { return false };
    script.values_of(name.trim_matches(['{', '}']), command.position).contains(&OUTPUT)
        && script.commands[..command.position]
            .iter()
            .any(|other| matches!(&*other.program, "find" | "fd" | "ls"))
}

fn is_recursive(command: &Command) -> bool {
    let is_switch = |word: &String| {
        let word = word.to_ascii_lowercase();
        let name = word.strip_suffix(":$true").unwrap_or(&word);
        (name.len() > 1 && "-recurse".starts_with(name))
            || matches!(name, "-rf" | "-fr" | "/s" | "/s/q" | "/q/s")
    };
    match command.program.as_str() {
        "rimraf" | "del-cli" => true,
        "rm" if command.language == Language::Posix => command.fits(CommandPattern("* -r|-R|--recursive")),
        _ => command.arguments.iter().any(is_switch),
    }
}

/// The names to which a PowerShell command is limited.
fn filters_of(command: &Command) -> Vec<&str> {
    command.values_of(&["-filter", "-include"]).into_iter().flat_map(|names| names.split(',')).collect()
}

/// Whether all that this `find`, `fd` or `ls` names could be deleted with no mark.
fn lists_only_disposable(lister: &Command, disposable: &Disposable) -> bool {
    let are_leftovers = |names: &[&str]| !names.is_empty() && names.iter().all(|name| is_leftover(name));
    let mut folders = lister.paths();
    let is_limited = match lister.program.as_str() {
        "find" => {
            folders = lister
                .arguments
                .iter()
                .map(String::as_str)
                .take_while(|word| !word.starts_with(['-', '(', '!']))
                .collect();
            find_names_only_leftovers(&lister.arguments)
        }
        "fd" | "fdfind" => {
            let own = lister
                .arguments
                .iter()
                .take_while(|word| !matches!(word.as_str(), "-x" | "-X" | "--exec" | "--exec-batch"));
            let name = own.last().map_or("", |name| name.trim_matches(['^', '$']));
            return is_leftover(name) || is_leftover(&format!("*.{name}"));
        }
        _ => are_leftovers(&filters_of(lister)),
    };
    if folders.is_empty() {
        folders.push(".");
    }
    folders.iter().all(|folder| disposable.holds(folder, lister))
        || (is_limited && folders.iter().all(|folder| disposable.is_nearby(folder, lister)))
}

/// Whether each alternative of a `find` expression is limited to leftovers or to empty files.
fn find_names_only_leftovers(arguments: &[String]) -> bool {
    let is_action = |word: &String| matches!(word.as_str(), "-delete" | "-exec" | "-execdir");
    // A test that follows the action comes too late to limit it.
    let tests = arguments.split(is_action).next().unwrap_or_default();
    let alternatives: Vec<_> = tests.split(|word| word == "-o" || word == "-or").collect();
    alternatives.iter().enumerate().all(|(index, words)| {
        let is_skipped = index + 1 < alternatives.len() && words.iter().any(|word| word == "-prune");
        is_skipped
            || words.iter().enumerate().any(|(at, word)| {
                let is_negated = words[..at]
                    .iter()
                    .rfind(|word| *word != "(")
                    .is_some_and(|word| word == "!" || word == "-not");
                let names_leftover = matches!(word.as_str(), "-name" | "-iname")
                    && words.get(at + 1).is_some_and(|name| is_leftover(name));
                !is_negated && (names_leftover || word == "-empty")
            })
    })
}
