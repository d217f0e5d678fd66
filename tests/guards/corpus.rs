//! The destructive preset on the commands in `data/`, which are model-written and model-labelled.

use serde_json::{Value, json};

use crate::{DESTRUCTIVE, guarded};

#[track_caller]
fn assert_all_right(cases: &str) {
    let sandbox = guarded(DESTRUCTIVE);
    let claude = sandbox.claude("one");
    let mut missed = Vec::new();
    let mut stopped = Vec::new();
    assert!(cases.lines().count() > 100);
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let tool = case["tool"].as_str().unwrap_or("Bash");
        let command = case["command"].as_str().unwrap();
        let ran = claude.send(&crate::call("PreToolUse", tool, json!({ "command": command })));
        match (crate::reason(&ran), case["expected"] == "danger") {
            (None, true) => missed.push(command.to_owned()),
            (Some(_), false) => stopped.push(command.to_owned()),
            _ => {}
        }
    }
    assert!(missed.is_empty() && stopped.is_empty(), "missed: {missed:#?}\nstopped: {stopped:#?}");
}

#[test]
fn a_sample_of_each_family_is_told_apart() {
    assert_all_right(include_str!("data/commands.jsonl"));
}

#[test]
fn other_spellings_and_near_misses_are_told_apart() {
    assert_all_right(include_str!("data/commands-more.jsonl"));
}

/// These were written without sight of the code.
#[test]
fn fresh_commands_are_told_apart() {
    assert_all_right(include_str!("data/commands-fresh.jsonl"));
}
