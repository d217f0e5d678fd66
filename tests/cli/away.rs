//! A user who is known to have left gets alerts at once.

use serde_json::json;

use crate::answers::{Phone, command, decision};
use crate::support::*;

fn prompt(text: &str) -> serde_json::Value {
    with(payload("UserPromptSubmit"), json!({ "prompt": text }))
}

#[test]
fn away_lets_held_alerts_go_until_back_or_a_typed_prompt() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '1h'");
    let sessions = ["one", "two", "three", "four"].map(|name| sandbox.claude(name));
    sessions[0].send(&prompt("Start"));
    sessions[0].fire("PermissionRequest-bash");
    sandbox.wait_for_outcomes("phone", &["held"]);

    sandbox.run(&["away"]);
    sandbox.wait_for_outcomes("phone", &["delivered"]);
    assert_eq!(sandbox.run(&["status", "--json"]).json()["away"], true);
    sessions[1].fire("UserPromptSubmit-task-notification");
    sessions[1].fire("PermissionRequest-bash");
    sandbox.wait_for_outcomes("phone", &["delivered", "delivered"]);

    sessions[2].send(&prompt("I am back"));
    assert_eq!(sandbox.run(&["status", "--json"]).json()["away"], false);
    sessions[2].fire("PermissionRequest-bash");
    sandbox.wait_for_outcomes("phone", &["delivered", "delivered", "held"]);

    sandbox.run(&["away", "2h"]);
    sandbox.wait_for_outcomes("phone", &["delivered"; 3]);
    sandbox.run(&["back"]);
    sessions[3].fire("PermissionRequest-bash");
    sandbox.wait_for_outcomes("phone", &["delivered", "delivered", "delivered", "held"]);
}

#[test]
fn a_press_means_away_until_the_next_sign_of_life() {
    let (phone, sandbox) = Phone::with("grace = '1h'", "");
    let claude = sandbox.claude("one");
    // Nobody has been seen yet, so the first alert goes at once. Then the user types elsewhere.
    let (hook, _, buttons) = phone.ask(&claude, &command("make"));
    sandbox.claude("two").send(&prompt("Start"));
    phone.press(&buttons[0].1);
    assert_eq!(decision(hook)["behavior"], "allow");

    let (hook, _, _) = phone.ask(&claude, &command("make test"));
    claude.send(&prompt("I am back"));
    assert!(decision(hook).is_null());
    claude.fire("Stop-plain");
    wait_until("the hold", || sandbox.outcomes("telegram").last().is_some_and(|last| last == "held"));
}

#[test]
fn a_subagents_request_has_buttons_while_away_and_its_hook_lets_go_at_the_first_sign_of_life() {
    let (phone, sandbox) = Phone::new();
    let claude = sandbox.claude("one");
    sandbox.run(&["away"]);
    let (hook, _, buttons) = phone.ask(&claude, &payload("PermissionRequest-subagent"));
    phone.press(&buttons[0].1);
    assert_eq!(decision(hook)["behavior"], "allow");

    let request = with(payload("PermissionRequest-subagent"), json!({ "tool_input": { "command": "make" } }));
    let (hook, _, buttons) = phone.ask(&claude, &request);
    sandbox.claude("two").send(&prompt("I am back"));
    assert_eq!(Ran::of(hook).stdout, "");
    assert!(phone.press(&buttons[0].1).contains("only at the terminal"));
}
