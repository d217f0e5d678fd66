//! A guard that cannot read a call, or finish checking it, refuses it.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::support::{Sandbox, payload, with};
use crate::{DESTRUCTIVE, call, guarded, reason};

const PROTECTED: &str = "[[guard]]\npreset = 'protected-files'";

fn many_fields() -> Value {
    (0..10_001).map(|number| (format!("f{number}"), json!(0))).collect::<Map<_, _>>().into()
}

#[test]
fn a_payload_that_cannot_be_read_is_refused_only_under_a_guard() {
    let whole = call("PreToolUse", "Bash", json!({ "command": "ls" }));
    let text = whole.to_string();
    let unreadable = [
        text[..text.len() - 9].to_owned(),
        "not JSON".into(),
        with(whole.clone(), many_fields()).to_string(),
        with(whole.clone(), json!({ "tool_input": with(json!({ "command": "ls" }), many_fields()) }))
            .to_string(),
        with(whole.clone(), json!({ "tool_input": "ls" })).to_string(),
        with(whole.clone(), json!({ "tool_input": { "command": ["ls"] } })).to_string(),
        with(whole.clone(), json!({ "tool_name": 7 })).to_string(),
        text.clone() + &" ".repeat(64 * 1024 * 1024),
    ];
    let sandbox = guarded(PROTECTED);
    let unguarded = Sandbox::new();
    for input in &unreadable {
        let told = reason(&sandbox.hook_bytes(input.as_bytes()));
        assert!(told.is_some_and(|told| told.contains("could not check")), "{:.300}", input);
        assert_eq!(reason(&unguarded.hook_bytes(input.as_bytes())), None);
    }
    let stop = payload("Stop-plain").to_string();
    assert_eq!(reason(&sandbox.hook_bytes(&stop.as_bytes()[..stop.len() - 1])), None);
}

#[test]
fn a_malformed_command_is_refused_if_it_may_be_one_that_is_guarded() {
    let sandbox = guarded(DESTRUCTIVE);
    assert!(sandbox.refusal_of_command("echo \"$(a 'rm -rf x").unwrap().contains("malformed"));
    assert_eq!(sandbox.refusal_of_command("echo 'open"), None);
}

#[test]
fn a_glob_is_followed_to_its_last_file() {
    let sandbox = guarded(PROTECTED);
    for number in 0..1100 {
        sandbox.write(&format!("shop/a{number}"), "");
    }
    sandbox.write("shop/yarn.lock", "");
    assert!(sandbox.refusal_of_command("rm *").is_some());
    assert_eq!(sandbox.refusal_of_command("rm a1*"), None);
}

/// Each piece is repeated, to a size on either side of some limit, and a refusable line is put beside it.
#[test]
fn no_size_or_shape_gets_a_call_past_a_guard() {
    const PIECES: &[&str] = &[
        "a|",
        "a &&",
        "a;",
        "$(",
        "(",
        "{ ",
        "'",
        "\"",
        "`",
        "${",
        "$((",
        "<<E ",
        "sudo ",
        "a ",
        "cd a;",
        "x=$x$x;",
        "{a,b}",
        "\\",
        "if a; then ",
        "[[ ",
        "é",
        "\n",
        "@(",
        "> f ",
        "sh -c ",
    ];
    let guards = [
        (guarded(DESTRUCTIVE), "git reset --hard"),
        (guarded(PROTECTED), "rm .env"),
        (guarded("[[guard]]\ncommand = 'make deploy'\nreason = 'No.'"), "make deploy"),
    ];
    let mut rng = Rng::with_seed(11);
    for _ in 0..90 {
        let (sandbox, line) = rng.choice(&guards).unwrap();
        let piece = [*rng.choice(PIECES).unwrap(), *rng.choice(PIECES).unwrap()][..rng.usize(1..=2)].concat();
        let filler = piece.repeat(rng.choice([1, 2, 20, 20, 300, 1600, 300_000]).unwrap());
        // After an open quote the line would be only text, so there it comes first.
        let can_follow =
            !piece.contains(['\'', '"', '`', '<', '\\']) && !piece.contains("${") && !piece.contains("[[");
        let command =
            if can_follow && rng.bool() { format!("{filler}\n{line}") } else { format!("{line}\n{filler}") };
        let tool = rng.choice(["Bash", "Monitor", "PowerShell"]).unwrap();
        let told = sandbox.refusal(tool, json!({ "command": command }));
        assert!(told.is_some(), "{tool}, {} bytes: {command:.200}", command.len());
    }
}
