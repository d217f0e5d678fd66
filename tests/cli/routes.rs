//! Which events go to which channels, and in what words.

use serde_json::{Value, json};

use crate::support::*;

/// The channels that `test-send` would send this event to.
fn reached(sandbox: &Sandbox, event: &str) -> String {
    let trials = sandbox.run(&["test-send", "--dry-run", "--json", "--event", event]).json();
    let queued = trials["channels"].as_array().unwrap().iter().filter(|trial| trial["outcome"] == "queued");
    queued.map(|trial| trial["channel"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn routes_take_claude_codes_matcher_syntax() {
    let server = Server::accepting();
    let cases = [
        ("permission_prompt", "PermissionRequest:Edit", "Stop"),
        ("elicitation_dialog", "Elicitation", "idle_prompt"),
        ("permission_prompt|idle_prompt", "idle_prompt", "elicitation_dialog"),
        ("SubagentStop:Explore|Plan", "SubagentStop:Plan", "SubagentStop:Planner"),
        ("PostToolUse:mcp__.*__deploy", "PostToolUse:mcp__shop__deploy", "PostToolUse:Bash"),
        ("PermissionRequest:Bash", "PermissionRequest:Bash", "PermissionRequest:Edit"),
        ("PostToolUse:*", "PostToolUse:Read", "PreToolUse:Read"),
        ("Notification:", "auth_success", "Stop"),
        ("*", "StopFailure", "auth_success"),
        ("ConfigChange", "ConfigChange", "SessionStart"),
    ];
    for (on, taken, passed) in cases {
        let sandbox = Sandbox::with_phone(&server, &format!("[[route]]\non = ['{on}']\nto = ['phone']"));
        assert_eq!([reached(&sandbox, taken), reached(&sandbox, passed)], ["phone", ""], "{on}");
    }
    assert!(server.requests().is_empty(), "a dry run sends nothing");
}

#[test]
fn a_teams_routes_to_its_own_channel_leave_my_phone_alone() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    sandbox.write(
        "shop/.claude/hookhail.toml",
        format!("{}[[route]]\non = 'Stop'\nto = 'team'", server.ntfy_table("team")),
    );
    sandbox.run(&["trust"]);
    assert_eq!(
        [reached(&sandbox, "Stop"), reached(&sandbox, "permission_prompt")],
        ["terminal phone team", "terminal phone"]
    );
    assert_eq!(sandbox.claude("one").fire("UserPromptSubmit").message(), "");
}

#[test]
fn a_committed_file_that_changes_my_channel_says_so_once_and_the_local_file_wins() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    sandbox.write("shop/.claude/hookhail.toml", "[[route]]\non = 'Stop'\nto = 'phone'");
    assert_eq!(reached(&sandbox, "permission_prompt"), "terminal");
    assert!(
        sandbox.claude("one").fire("SessionStart-startup").message().contains("changes what goes to phone")
    );
    assert_eq!(sandbox.claude("two").fire("SessionStart-startup").message(), "");
    sandbox.write("shop/.claude/hookhail.local.toml", "[[route]]\non = '*'\nto = 'phone'");
    assert_eq!(reached(&sandbox, "permission_prompt"), "terminal phone");
}

#[test]
fn a_variable_that_a_channel_reads_makes_no_second_channel() {
    let server = Server::accepting();
    let sandbox = Sandbox::new();
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}", server.slack_url()));
    sandbox
        .user_config("[channels.team]\ntype = 'slack'\nurl = '${SLACK_WEBHOOK_URL}'\nmention = 'U12345678'");
    assert_eq!(reached(&sandbox, "Stop"), "terminal team");
}

#[test]
fn a_route_can_reword_an_alert_and_be_for_one_kind_of_session() {
    let server = Server::accepting();
    let routes = "grace = '0s'\n[[route]]\non = 'Stop'\nsessions = 'unattended'\nurgency = 'high'\ntitle = '{project} 완료 {{{branch}}}'\nbody = '{event}: {message}'";
    let sandbox = Sandbox::with_phone(&server, routes);
    let mut claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    claude.attended = false;
    claude.send(&with(payload("Stop-print"), json!({ "last_assistant_message": "{host}" })));
    let sent = server.wait_for_requests(1)[0].json();
    assert_eq!((&sent["title"], &sent["priority"]), (&json!("shop 완료 {main}"), &json!(4)));
    assert!(sent["message"].as_str().unwrap().starts_with("Stop: {host}"), "{sent}");
    assert_eq!(sandbox.outcomes("phone"), ["skipped", "delivered"]);
}

#[test]
fn another_event_shows_its_subject_and_never_a_tools_output() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "[[route]]\non = 'PostToolUse:Bash'");
    sandbox
        .claude("one")
        .send(&with(payload("PostToolUse-bash"), json!({ "tool_response": { "stdout": "OUTPUT" } })));
    let request = &server.wait_for_requests(1)[0];
    assert!(
        request.body.contains("PostToolUse: Bash")
            && request.body.contains("touch built.txt")
            && !request.body.contains("OUTPUT")
    );
}

#[test]
fn an_audit_log_is_whole_even_when_muted_and_leaves_the_other_channels_as_they_were() {
    let server = Server::accepting();
    let audit = "[channels.audit]\ntype = 'file'\npath = '~/audit.jsonl'\n[[route]]\non = ['PreToolUse:Bash', 'PostToolUse:Edit|Write']\nto = 'audit'";
    let sandbox = Sandbox::with_phone(&server, audit);
    sandbox.write("shop/.claude/hookhail.toml", "[channels.audit]\nenabled = false");
    assert_eq!(reached(&sandbox, "permission_prompt"), "terminal phone");
    sandbox.run(&["mute"]);
    let (claude, content) = (sandbox.claude("one"), "한 line\n".repeat(50_000));
    claude.fire("PreToolUse-bash");
    claude.fire("PostToolUse-bash");
    claude.send(&with(
        payload("PostToolUse-bash"),
        json!({ "tool_name": "Write", "tool_input": { "file_path": "a", "content": content } }),
    ));
    let text = std::fs::read_to_string(sandbox.home.join("audit.jsonl")).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.len() == 2 && lines[0].to_string().contains("touch built.txt"));
    assert!(text.contains(&json!(content).to_string()) && sandbox.outbox().is_empty());
}
