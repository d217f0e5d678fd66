//! Whatever arrives on stdin, the hook exits 0 and prints nothing or one JSON object.

use serde_json::json;

use crate::support::*;

#[test]
fn bad_input_gets_a_message_that_names_the_cause() {
    let sandbox = Sandbox::new();
    let cases: [(&[u8], &str); 6] = [
        (b"", "stdin is empty"),
        (b" \r\n", "stdin is empty"),
        (br#"{"hook_event_name":"Sto"#, "cut off"),
        (b"hello sEcReT", "not valid JSON"),
        (br#""sEcReT""#, "not a JSON object"),
        (b"\xff\xfe{\0", "not valid JSON"),
    ];
    for (input, cause) in cases {
        let ran = sandbox.hook_bytes(input);
        assert!(ran.code == 0 && ran.message().contains(cause) && !ran.all().contains("sEcReT"), "{ran:?}");
    }
}

#[test]
fn a_wrong_flag_never_blocks() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["hook", "--verbose"]);
    assert!(ran.code == 0 && ran.message().contains("argument"), "{ran:?}");
    for args in [&["nonsense"][..], &["--nonsense"], &["send"], &["mute", "soon"], &["courier"]] {
        assert_eq!(sandbox.run(args).code, 1, "{args:?}");
    }
}

#[test]
fn bare_hookhail_with_a_piped_stdin_is_the_hook() {
    let ran = Ran::of(feed(Sandbox::new().command(&[]), payload("Stop-plain").to_string().as_bytes()));
    assert!(ran.stdout.is_empty() && ran.stderr.starts_with("Done · shop (main)\nI updated"), "{ran:?}");
}

#[test]
fn sparse_old_and_odd_payloads_alert_from_what_is_there() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let cases = [
        (json!({ "hook_event_name": "Stop" }), "Done"),
        (json!({ "hook_event_name": "SubagentStop", "session_id": "old" }), "Subagent finished"),
        (
            json!({ "hook_event_name": "Notification", "session_id": "a", "message": "Claude needs your permission to use Bash" }),
            "Needs permission",
        ),
        (
            json!({ "hook_event_name": "Notification", "session_id": "b", "message": "Claude is waiting for your input" }),
            "Waiting",
        ),
        (
            json!({ "hook_event_name": "Notification", "session_id": "c", "notification_type": "brand_new", "message": null }),
            "Needs input",
        ),
        (
            json!({ "hook_event_name": "Stop", "session_id": 7, "cwd": null, "background_tasks": "none", "last_assistant_message": [1], "new": {} }),
            "Done",
        ),
        (
            json!({ "hook_event_name": "PermissionRequest", "session_id": "../../x", "tool_name": "New", "tool_input": 3 }),
            "Needs permission for New",
        ),
    ];
    for (payload, what) in cases {
        let ran = sandbox.hook(&payload);
        assert_eq!((ran.code, ran.stdout.as_str()), (0, ""));
        assert_eq!(server.titles().pop().unwrap(), format!("{what} · shop (main)"), "{payload}");
    }
    assert_eq!(server.titles().len(), 7);
}

#[test]
fn unknown_unrouted_and_foreign_events_send_and_print_nothing() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let claude = sandbox.claude("one");
    let foreign = [
        json!({ "hook_event_name": "Novel" }),
        json!({ "hook_event_name": "stop", "conversation_id": "1" }),
        json!({ "type": "agent-turn-complete" }),
    ];
    let unrouted = [
        "Notification-elicitation_response",
        "PreToolUse-bash",
        "PostToolUse-bash",
        "SubagentStop-phantom",
        "SubagentStart",
    ];
    for payload in foreign.into_iter().chain(unrouted.map(payload)) {
        let ran = claude.send(&payload);
        assert_eq!((ran.code, ran.all()), (0, String::new()), "{payload}");
    }
    assert!(
        sandbox.outbox().is_empty() && !sandbox.state_dir().join("locks").exists(),
        "a courier was started"
    );
    assert!(server.requests().is_empty());
}

#[test]
fn half_an_emoji_in_any_field_still_alerts() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let input = br#"{"hook_event_name":"PermissionRequest","session_id":"\ud83d","\udc00":"\ud83d","tool_name":"Bash",
        "tool_input":{"command":"echo hi \ud83d","description":"\udc00"}}"#;
    sandbox.hook_bytes(input);
    assert!(server.wait_for_requests(1)[0].json()["message"].as_str().unwrap().contains("echo hi \u{FFFD}"));
}

#[test]
fn escape_bytes_reach_the_terminal_as_text() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/.git/HEAD", "ref: refs/heads/a\x1b]0;b\x07\n");
    let stop = with(payload("Stop-plain"), json!({ "last_assistant_message": "x\x1b[2J\u{9c}y\x07" }));
    let sequence = sandbox.claude("one").send(&stop).json()["terminalSequence"].as_str().unwrap().to_owned();
    let inside =
        sequence.strip_prefix("\x1b]9;").and_then(|rest| rest.strip_suffix("\x07\x07")).expect(&sequence);
    assert!(!inside.contains(char::is_control) && inside.contains(r"x\u{1b}[2J"), "{inside}");
    for ran in [sandbox.hook(&stop), sandbox.run(&["log"]), sandbox.run(&["status"])] {
        assert!(!ran.all().contains(['\x1b', '\x07', '\u{9c}']), "{ran:?}");
    }
}

#[test]
fn each_terminal_gets_its_own_sequence() {
    for (name, value, start) in [
        ("TERM", "xterm-kitty", "\x1b]99;"),
        ("TERM_PROGRAM", "ghostty", "\x1b]777;notify;"),
        ("TERM_PROGRAM", "iTerm.app", "\x1b]9;"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.set(name, value);
        let output = sandbox.claude("one").fire("Notification-permission_prompt").json();
        assert!(output["terminalSequence"].as_str().unwrap().starts_with(start), "{output}");
        assert_eq!(sandbox.outcomes("terminal"), ["written"]);
    }
}

#[test]
fn a_huge_reply_is_cut_and_marked() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    sandbox.hook(&with(
        payload("Stop-plain"),
        json!({ "last_assistant_message": "한글 e\u{301} ".repeat(200_000) }),
    ));
    let message = server.wait_for_requests(1)[0].json()["message"].as_str().unwrap().to_owned();
    assert!(message.len() < 2000 && message.contains('…') && !message.contains('\u{FFFD}'), "{message}");
}

#[cfg(unix)]
#[test]
fn the_transcript_is_never_opened() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    // Opening a pipe that nobody writes to would block for ever.
    let transcript = sandbox.home.join("transcript.jsonl");
    assert!(std::process::Command::new("mkfifo").arg(&transcript).status().unwrap().success());
    sandbox.hook(&with(payload("Stop-plain"), json!({ "transcript_path": transcript })));
    assert_eq!(server.titles(), ["Done · shop (main)"]);
}

/// No input is known to make the hook panic, so this test panics in a copy of its own program.
#[test]
fn a_panic_exits_0_with_a_message_that_quotes_nothing() {
    if std::env::var_os("PANIC_AS_THE_HOOK").is_some() {
        hookhail::hook::report_panics();
        panic!("sEcReT");
    }
    let mut copy = std::process::Command::new(std::env::current_exe().unwrap());
    let output = copy
        .args(["a_panic_exits_0", "--nocapture"])
        .env_clear()
        .env("PANIC_AS_THE_HOOK", "1")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success() && said.contains(r#"{"systemMessage":"hookhail: internal error at"#),
        "{said}"
    );
    assert!(!said.contains("sEcReT"));
}
