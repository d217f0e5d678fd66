//! `send`, `test-send`, `status` and `log`.

use serde_json::json;

use crate::support::*;

#[test]
fn send_goes_to_every_channel_or_to_those_named() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, &server.ntfy_table("team"));
    assert_eq!(sandbox.run(&["send", "build ended"]).code, 0);
    assert_eq!(sandbox.run(&["send", "deployed", "--to", "Team"]).all(), "");
    let topics: Vec<_> = server
        .requests()
        .iter()
        .map(|request| request.json()["topic"].as_str().unwrap()[..4].to_owned())
        .collect();
    assert!(topics.len() == 3 && topics[0] != topics[1] && topics[2] == "team", "{topics:?}");
    let ran = sandbox.run(&["send", "x", "--to", "phnoe"]);
    assert!(ran.code == 1 && ran.stderr.contains("Did you mean `phone`?"), "{ran:?}");
}

#[test]
fn send_and_test_send_exit_1_when_a_channel_fails() {
    let server =
        Server::start(|_| Reply::json(429, json!({ "code": 42908, "http": 429, "error": "daily quota" })));
    let sandbox = Sandbox::with_phone(&server, "");
    for args in [&["send", "x"][..], &["test-send"], &["test-send", "--json"]] {
        let ran = sandbox.run(args);
        assert!(
            ran.code == 1 && ran.all().contains("42908") && ran.all().contains("config.toml:2"),
            "{ran:?}"
        );
    }
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn status_says_who_waits_for_what_and_what_is_held() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    assert_eq!(
        [sandbox.run(&["status"]).stdout, sandbox.run(&["status", "--line"]).stdout],
        ["No live sessions.\n", "\n"]
    );
    let sessions = ["busy", "finished", "blocked", "fresh"].map(|name| sandbox.claude(name));
    for (claude, event) in sessions.iter().zip([
        "UserPromptSubmit",
        "Stop-plain",
        "PermissionRequest-bash",
        "SessionStart-startup",
    ]) {
        claude.fire(event);
    }
    wait_until("the holds to be stored", || {
        sandbox.run(&["status"]).stdout.matches("you seem to be at the desk").count() == 2
    });
    let status = sandbox.run(&["status", "--json"]).json();
    let states: Vec<_> = status["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|live| json!([live["name"], live["state"]]))
        .collect();
    assert_eq!(
        json!(states),
        json!([["blocked", "waiting"], ["finished", "done"], ["busy", "working"], ["fresh", "idle"]])
    );
    assert_eq!(status["sessions"][0]["detail"], "touch built.txt");
    let line = sandbox.run(&["status", "--line"]).stdout;
    assert!(line.starts_with("1 waiting: shop (main) ") && line.ends_with("s · 1 done\n"), "{line}");
}

#[test]
fn log_says_why_each_channel_got_an_event_or_did_not() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "[channels.slack]\nenabled = false");
    let claude = sandbox.claude("one");
    for event in ["Stop-plain", "Notification-idle_prompt", "SubagentStop-phantom"] {
        claude.fire(event);
        sandbox.settle();
    }
    let log = sandbox.run(&["log"]).stdout;
    let reasons = [
        "there is no desktop here",
        "written",
        "turned off in",
        "delivered",
        "an alert for this same wait",
        "own helpers",
    ];
    assert!(reasons.iter().all(|reason| log.contains(reason)) && !log.contains('\x1b'), "{log}");
    assert_eq!(sandbox.run(&["log", "-n", "1", "--json"]).json()[0]["event"], "SubagentStop");
}
