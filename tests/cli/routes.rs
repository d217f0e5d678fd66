//! Which events go to which channels, and in what words.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn routes_take_the_alerts_own_words_and_claude_codes_matcher_syntax() {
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
        ("permission", "danger", "input"),
        ("PERMISSION", "question", "failed"),
        ("danger", "danger", "permission"),
        ("plan", "plan", "question"),
        ("input", "agent_needs_input", "done"),
        ("failed|subagent", "SubagentStop", "done"),
        ("waiting", "idle_prompt", "Stop"),
        ("*", "StopFailure", "auth_success"),
        ("ConfigChange", "ConfigChange", "SessionStart"),
    ];
    for (on, taken, passed) in cases {
        let sandbox = Sandbox::new();
        sandbox
            .user_config(&format!("{}[[route]]\non = ['{on}']\nto = ['team']", server.slack_table("team")));
        let reaches_team = |event| sandbox.reached(event).contains("team");
        assert_eq!([reaches_team(taken), reaches_team(passed)], [true, false], "{on}");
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
        [sandbox.reached("Stop"), sandbox.reached("permission_prompt")],
        ["terminal phone team", "terminal phone"]
    );
    assert_eq!(sandbox.claude("one").fire("UserPromptSubmit").message(), "");
}

#[test]
fn a_variable_that_a_channel_reads_makes_no_second_channel() {
    let server = Server::accepting();
    let sandbox = Sandbox::new();
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}", server.slack_url()));
    sandbox
        .user_config("[channels.team]\ntype = 'slack'\nurl = '${SLACK_WEBHOOK_URL}'\nmention = 'U12345678'");
    assert_eq!(sandbox.reached("Stop"), "terminal team");
}

#[test]
fn a_route_can_reword_an_alert_and_be_for_one_kind_of_session() {
    let server = Server::accepting();
    let routes = "grace = '0s'\n[[route]]\non = 'Stop'\nsessions = 'unattended'\nurgency = 'high'\ntitle = '{project} 완료 {{{branch}}}'\nbody = '{event}: {message}'";
    let sandbox = Sandbox::with_phone(&server, routes);
    let claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    server.wait_for_requests(1);
    let mut claude = sandbox.claude("two");
    claude.attended = false;
    claude.send(&with(payload("Stop-print"), json!({ "last_assistant_message": "{host}" })));
    sandbox.wait_for_outcomes("phone", &["delivered", "delivered"]);
    assert_eq!(server.titles()[0], "Done · shop (main)");
    let sent = server.requests()[1].json();
    assert_eq!((&sent["title"], &sent["priority"]), (&json!("shop 완료 {main}"), &json!(4)));
    assert!(sent["message"].as_str().unwrap().starts_with("Stop: {host}"), "{sent}");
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
    assert_eq!(sandbox.reached("permission_prompt"), "terminal phone");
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
