//! The shape of `src/` that ARCHITECTURE.md describes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hookhail_config::EDIT_TOOLS;
use hookhail_config::events::{EVENTS, notification_types};

/// From the bottom up. A module may import only those of earlier rows, so there can be no ring.
const LAYERS: &[&[&str]] = &[
    &["model"],
    &["clock", "platform", "programs", "ui"],
    &["user_file"],
    &["policy", "store", "focus"],
    &["agents"],
    &["alerts"],
    &["courier", "hook"],
    &["actions"],
    &["commands"],
    &["cli"],
    &["lib", "main"],
];

const TOOLS: &[&str] =
    &["Bash", "PowerShell", "Monitor", "WebFetch", "WebSearch", "AskUserQuestion", "ExitPlanMode"];
const FIELDS: &[&str] = &[
    "hook_event_name",
    "notification_type",
    "tool_name",
    "tool_input",
    "tool_use_id",
    "agent_id",
    "agent_type",
    "last_assistant_message",
    "background_tasks",
    "session_crons",
    "statusUpdatedAt",
    "systemMessage",
    "terminalSequence",
    "hookSpecificOutput",
    "CLAUDE_",
];

struct Source {
    /// Its path below `src/`, without the extension.
    path: Vec<String>,
    text: String,
}

fn sources() -> Vec<Source> {
    fn files_below(dir: &Path) -> Vec<PathBuf> {
        let paths = std::fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
        paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    for file in files_below(&root).into_iter().filter(|file| file.extension().is_some_and(|end| end == "rs"))
    {
        let relative = file.strip_prefix(&root).unwrap().with_extension("");
        let path = relative.iter().map(|name| name.to_str().unwrap().to_owned()).collect();
        sources.push(Source { path, text: std::fs::read_to_string(&file).unwrap() });
    }
    assert!(sources.len() > 50);
    sources
}

/// The first name of each path that follows `prefix`, as in `crate::a::b` and `crate::{a::b, c}`.
fn names_after(text: &str, prefix: &str) -> BTreeSet<String> {
    let first_name =
        |path: &str| path.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    let mut names = BTreeSet::new();
    for rest in text.split(prefix).skip(1) {
        let mut depth = 0;
        for (at, c) in rest.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            if depth == 1 && matches!(c, '{' | ',') {
                names.insert(first_name(&rest[at + 1..]));
            } else if depth == 0 {
                names.insert(first_name(rest));
                break;
            }
        }
    }
    names.remove("");
    names
}

fn imports(source: &Source) -> BTreeSet<String> {
    let mut names = names_after(&source.text, "crate::");
    // Enough steps of `super` lead to the crate's root too. A test module stands one step deeper.
    let depth = source.path.len() - usize::from(source.path.last().unwrap() == "mod");
    let code = source.text.split("#[cfg(test)]\nmod").next().unwrap();
    names.extend(names_after(code, &format!("use {}", "super::".repeat(depth))));
    names
}

fn layer_of(module: &str) -> usize {
    LAYERS.iter().position(|row| row.contains(&module)).unwrap_or_else(|| panic!("`{module}` is in no layer"))
}

#[test]
fn each_module_imports_only_from_the_layers_below_it() {
    let mut count = 0;
    for source in sources() {
        let module = &source.path[0];
        for import in imports(&source).iter().filter(|import| *import != module) {
            assert!(layer_of(import) < layer_of(module), "{} imports {import}", source.path.join("/"));
            count += 1;
        }
    }
    assert!(count > 100, "only {count} imports were found");
}

#[test]
fn no_command_imports_another() {
    for source in sources().iter().filter(|source| source.path[0] == "commands" && source.path[1] != "mod") {
        let steps_up = source.path.len() - 1 - usize::from(source.path.last().unwrap() == "mod");
        for way in ["crate::commands".to_owned(), "super::".repeat(steps_up)] {
            assert!(!source.text.contains(&way), "{} has {way}", source.path.join("/"));
        }
    }
}

#[test]
fn the_model_reads_no_file_clock_or_random_number() {
    for source in sources().iter().filter(|source| source.path[0] == "model") {
        for word in
            ["std::fs", "std::io", "std::env", "std::process", "::now()", "fastrand", "getrandom", "tokio"]
        {
            assert!(!source.text.contains(word), "{} has {word}", source.path.join("/"));
        }
    }
}

#[test]
fn an_agents_events_tools_and_fields_are_named_only_in_its_own_folder() {
    let names = EVENTS.iter().map(|(event, _)| *event).chain(notification_types()).chain(EDIT_TOOLS);
    let names: Vec<_> = names.chain(TOOLS.iter().copied()).collect();
    for source in sources().iter().filter(|source| source.path[0] != "agents") {
        let place = source.path.join("/");
        for field in FIELDS {
            assert!(!source.text.contains(field), "{place} has {field}");
        }
        let words: BTreeSet<_> = source.text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for name in &names {
            // `Stop`, `Edit` and `PowerShell` are ordinary words too, so they count only as quoted text.
            let is_ordinary = name[1..].chars().all(|c| c.is_ascii_lowercase()) || *name == "PowerShell";
            let is_there =
                if is_ordinary { source.text.contains(&format!("\"{name}\"")) } else { words.contains(name) };
            assert!(!is_there, "{place} has {name}");
        }
    }
}
