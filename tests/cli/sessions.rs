//! The kinds of session and event that the recordings do not have.

use serde_json::{Value, json};

use crate::support::*;

fn send_as(claude: &Claude, variables: &[(&str, &str)], payload: &Value) -> Ran {
    let mut command = claude.command();
    command.envs(variables.iter().copied());
    Ran::of(feed(command, &claude.own(payload)))
}

#[test]
fn a_request_that_was_taken_for_refused_becomes_a_whole_alert_when_its_notification_comes() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let claude = sandbox.claude("one");
    let host = [("CLAUDE_CODE_ENTRYPOINT", "sdk-py"), ("CLAUDE_CODE_SESSION_ATTENDED", "0")];
    for name in ["PermissionRequest-bash", "Notification-permission_prompt"] {
        send_as(&claude, &host, &payload(name));
    }
    assert!(server.wait_for_requests(1)[0].body.contains("touch built.txt"));
    send_as(&claude, &host, &payload("PostToolUse-bash"));
    sandbox.wait_for_outcomes("phone", &["withdrawn"]);
    send_as(&claude, &host, &payload("Stop-plain"));
    wait_until("the end of the turn", || server.titles().last().unwrap() == "Done · shop (main)");
}

#[test]
fn notifications_that_only_inform_open_no_wait() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "[[route]]\non = 'push_notification'");
    let claude = sandbox.claude("one");
    claude.fire("UserPromptSubmit");
    for kind in ["plugin_notification", "computer_use_enter", "push_notification"] {
        claude.send(&with(payload("Notification-idle_prompt"), json!({ "notification_type": kind })));
    }
    sandbox.settle();
    assert_eq!(server.titles(), ["Notification: push_notification · shop (main)"]);
    assert_eq!(sandbox.run(&["status", "--json"]).json()["sessions"][0]["state"], "working");
}

#[test]
fn an_editor_with_no_display_and_no_remote_channel_is_told_that_nothing_reaches_the_user() {
    let sandbox = Sandbox::new();
    let claude = sandbox.claude("one");
    let editor = [("CLAUDE_CODE_ENTRYPOINT", "claude-vscode")];
    assert!(
        send_as(&claude, &editor, &payload("SessionStart-startup"))
            .message()
            .contains("no channel can reach you")
    );
    assert_eq!(send_as(&claude, &editor, &payload("Stop-plain")).stdout, "");
    assert_eq!(sandbox.outcomes("terminal"), ["skipped"]);
}

#[test]
fn json_that_the_bash_tool_pipes_in_is_by_hand_whatever_it_inherits() {
    let sandbox = Sandbox::new();
    let ran =
        send_as(&sandbox.claude("one"), &[("AI_AGENT", "claude-code_2-1-358_agent")], &payload("Stop-plain"));
    assert!(ran.stdout.is_empty() && ran.stderr.starts_with("Done"), "{ran:?}");
}

#[test]
fn a_scheduled_turn_that_asks_is_reported_at_once_and_the_others_once_an_hour() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let claude = sandbox.claude("one");
    let stop = |reply: &str| {
        let fields =
            json!({ "last_assistant_message": reply, "session_crons": [{ "prompt": "Check the deploy" }] });
        claude.send(&with(payload("Stop-plain"), fields));
        sandbox.settle();
    };
    stop("I will check.");
    for reply in ["First.", "Second.", "It is stuck. Shall I restart it?", "Fourth."] {
        claude.send(&with(
            payload("UserPromptSubmit"),
            json!({ "prompt": "Check the deploy", "prompt_id": reply }),
        ));
        stop(reply);
    }
    let first_word =
        |request: &Request| Some(request.json()["message"].as_str()?.split_whitespace().next()?.to_owned());
    assert_eq!(server.requests().iter().filter_map(first_word).collect::<Vec<_>>(), ["I", "First.", "Shall"]);
}

#[test]
fn focus_says_how_to_open_a_background_session_and_never_goes_to_the_pane_that_started_it() {
    let sandbox = Sandbox::new();
    let claude = sandbox.claude("one");
    let job =
        [("CLAUDE_CODE_SESSION_ATTENDED", "0"), ("CLAUDE_JOB_DIR", "/jobs/ab12cd34"), ("TMUX_PANE", "%3")];
    send_as(&claude, &job, &payload("PermissionRequest-bash"));
    assert!(sandbox.run(&["focus"]).stderr.contains("`claude attach ab12cd34`"));
}
