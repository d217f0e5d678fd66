//! Holding, cancelling and withdrawing, with real processes. `tests/replay` has the timing rules.

use serde_json::json;

use crate::support::*;

fn clears(server: &Server) -> usize {
    server.requests().iter().filter(|request| request.path.ends_with("/clear")).count()
}

#[test]
fn a_hook_that_is_registered_twice_alerts_once() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let claude = sandbox.claude("one");
    let both = [claude.start(&payload("Stop-plain")), claude.start(&payload("Stop-plain"))].map(Ran::of);
    sandbox.settle();
    assert_eq!((server.titles().len(), both.iter().filter(|ran| !ran.stdout.is_empty()).count()), (1, 1));
}

#[test]
fn six_sessions_that_finish_together_are_all_named() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let sessions: Vec<_> = (0..6).map(|number| sandbox.claude(&format!("tree-{number}"))).collect();
    let hooks: Vec<_> = sessions.iter().map(|claude| claude.start(&payload("Stop-plain"))).collect();
    hooks.into_iter().for_each(|hook| drop(Ran::of(hook)));
    let requests = server.wait_for_requests(6);
    assert!(
        sessions
            .iter()
            .all(|claude| requests.iter().any(|request| request.body.contains(&claude.session_id)))
    );
}

#[test]
fn an_approval_counts_from_the_key_press_and_nothing_reaches_the_phone() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let claude = sandbox.claude("one");
    claude.fire("UserPromptSubmit");
    claude.status("waiting");
    claude.fire("PermissionRequest-bash");
    sandbox.wait_for_outcomes("phone", &["held"]);
    claude.status("busy");
    sandbox.settle();
    assert_eq!((sandbox.outcomes("phone"), server.requests().len()), (vec!["cancelled".to_owned()], 0));
}

#[test]
fn an_answered_alert_is_cleared_and_the_same_prompt_then_alerts_again() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let claude = sandbox.claude("one");
    for (answer, round) in ["PostToolUse-bash", "Interrupt-permission_denied"].into_iter().zip(1..) {
        claude.fire("PermissionRequest-bash");
        claude.fire("Notification-permission_prompt");
        wait_until("the alert", || server.titles().len() == round);
        claude.fire(answer);
        sandbox.settle();
        assert_eq!((server.titles().len(), clears(&server)), (round, round));
    }
}

#[test]
fn discord_is_edited_once_answered() {
    let server = Server::accepting();
    let sandbox = Sandbox::new();
    sandbox.user_env(format!("DISCORD_WEBHOOK_URL={}/api/webhooks/1/token", server.url()));
    let claude = sandbox.claude("one");
    claude.fire("Elicitation");
    server.wait_for_requests(1);
    claude.fire("ElicitationResult");
    let edit = &server.wait_for_requests(2)[1];
    assert!(edit.method == "PATCH" && edit.body.contains("Answered"), "{edit:?}");
}

#[test]
fn a_lost_terminal_is_a_failure_and_a_deliberate_exit_is_nothing() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    for (session, last, end) in
        [("left", "Stop-plain", "SessionEnd-exit"), ("lost", "PermissionRequest-bash", "SessionEnd-print")]
    {
        let claude = sandbox.claude(session);
        ["UserPromptSubmit", last, end].into_iter().for_each(|event| drop(claude.fire(event)));
        sandbox.settle();
    }
    assert_eq!(server.titles(), ["Failed: ended unexpectedly · shop (main)"]);
}

#[test]
fn a_killed_session_leaves_the_status_and_its_alert_is_withdrawn_with_no_reminder() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "[[route]]\non = '*'\nremind = '1h'");
    let claude = sandbox.claude("one");
    claude.fire("PermissionRequest-bash");
    server.wait_for_requests(1);
    assert_eq!(sandbox.run(&["status", "--json"]).json()["sessions"][0]["state"], "waiting");
    drop(claude);
    sandbox.settle();
    assert_eq!(sandbox.run(&["status", "--json"]).json()["sessions"], json!([]));
    assert_eq!((sandbox.outcomes("phone"), server.requests().len()), (vec!["withdrawn".to_owned()], 2));
}

#[test]
fn a_held_request_of_a_killed_session_goes_out_as_a_failure() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let claude = sandbox.claude("one");
    ["UserPromptSubmit", "PermissionRequest-bash"].into_iter().for_each(|event| drop(claude.fire(event)));
    drop(claude);
    sandbox.settle();
    assert_eq!(server.titles(), ["Failed: ended unexpectedly · shop (main)"]);
}

#[test]
fn unmute_sends_one_list_of_what_was_not_answered_meanwhile() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    assert!(sandbox.run(&["mute", "--project"]).stdout.starts_with("Muted shop until"));
    let sessions = ["finished", "blocked", "answered"].map(|name| sandbox.claude(name));
    for (claude, event) in
        sessions.iter().zip(["Stop-plain", "PermissionRequest-bash", "PermissionRequest-bash"])
    {
        assert_eq!(claude.fire(event).stdout, "", "the terminal is muted too");
    }
    sessions[2].fire("PostToolUse-bash");
    sandbox.wait_for_outcomes("phone", &["held", "held", "cancelled"]);
    sandbox.run(&["unmute"]);
    sandbox.settle();
    assert_eq!(server.titles(), ["While muted: 2 alerts, 1 waiting for you · shop"]);
}

#[test]
fn a_slack_bot_keeps_one_thread_for_each_session() {
    let server = Server::start(|_| Reply::json(200, json!({ "ok": true, "channel": "C1", "ts": "17.42" })));
    let sandbox = Sandbox::new();
    sandbox.user_config(&format!(
        "[channels.slack-bot]\ntoken = 'xoxb-1'\nchannel = 'C1'\nserver = '{}'",
        server.url()
    ));
    for (session, reply) in [("a", "1"), ("a", "2"), ("b", "3")] {
        sandbox.hook(
            &json!({ "hook_event_name": "Stop", "session_id": session, "last_assistant_message": reply }),
        );
    }
    let threads: Vec<_> =
        server.requests().iter().map(|request| request.json()["thread_ts"].clone()).collect();
    assert_eq!(threads, [json!(null), json!("17.42"), json!(null)]);
}

#[test]
fn the_terminal_says_done_only_at_the_end_that_no_queued_prompt_follows() {
    let sandbox = Sandbox::new();
    let queued = with(payload("UserPromptSubmit"), json!({ "prompt": "And then this" }));
    let rings = |claude: &Claude, event| claude.fire(event).json()["terminalSequence"].is_string();
    let (own_turn, taken_in) = (sandbox.claude("own-turn"), sandbox.claude("taken-in"));
    for claude in [&own_turn, &taken_in] {
        claude.fire("UserPromptSubmit");
        claude.send(&queued);
    }
    assert_eq!([rings(&own_turn, "Stop-plain"), rings(&own_turn, "Stop-print")], [false, true]);
    assert_eq!([rings(&taken_in, "PostToolUse-bash"), rings(&taken_in, "Stop-plain")], [false, true]);
}
