//! `send`, `test-send` and `status`, and the help of the everyday commands.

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
fn status_has_one_row_for_each_alert_and_names_the_pane() {
    let server = Server::accepting();
    let mut sandbox = Sandbox::with_phone(&server, &server.ntfy_table("tablet"));
    sandbox.set("TMUX", "stand-in,1,0");
    sandbox.set("TMUX_PANE", "%3");
    sandbox.run(&["mute"]);
    let sessions = ["one", "two"].map(|name| sandbox.claude(name));
    for claude in &sessions {
        claude.status("waiting");
        claude.fire("PermissionRequest-bash");
    }
    let status = wait_for("the holds to be stored", || {
        let status = sandbox.run(&["status"]).stdout;
        (!status.contains("queued")).then_some(status)
    });
    assert!(status.contains("Outbox: 2 alerts") && status.contains("one  tmux %3"), "{status}");
    let held: Vec<_> = status.lines().filter(|line| line.contains("held")).collect();
    assert_eq!(held.len(), 2, "{status}");
    assert!(held.iter().all(|row| row.contains("phone") && row.contains("tablet")), "{status}");
    assert!(held[0].contains(" one ") && held[1].contains(" two "), "{status}");
    let json = sandbox.run(&["status", "--json"]).json();
    assert_eq!(json["outbox"].as_array().unwrap().len(), 4);
    assert_eq!(json["sessions"][0]["pane"], "tmux %3");
}

#[test]
fn send_reads_stdin_as_programs_write_it() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let utf16: Vec<u8> = "\u{feff}2 failed\r\ncafé".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let coloured = "\u{feff}\x1b[31m2 failed\x1b[0m\r\ncafé\r\n".as_bytes();
    for (args, input) in [(&["send"][..], coloured), (&["send", "-"], &utf16)] {
        assert_eq!(Ran::of(feed(sandbox.command(args), input)).code, 0);
        let sent = server.requests().pop().unwrap().json();
        assert!(sent["message"].as_str().unwrap().starts_with("2 failed\ncafé"), "{sent}");
    }
}

#[test]
fn send_refuses_an_empty_or_oversized_stdin() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    for (input, cause) in [(b" \n".to_vec(), "stdin is empty"), (vec![b'x'; (1 << 20) + 1], "limit of 1 MiB")]
    {
        let ran = Ran::of(feed(sandbox.command(&["send"]), &input));
        assert!(ran.code == 1 && ran.stderr.contains(cause), "{ran:?}");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn help_of_each_everyday_command_has_an_example_of_it() {
    let sandbox = Sandbox::new();
    for command in ["doctor", "focus", "log", "send", "stats", "status", "test-send"] {
        let help = sandbox.run(&[command, "--help"]).stdout;
        let (_, examples) = help.split_once("\nExample").expect(command);
        assert!(examples.contains(&format!("hookhail {command}")), "{help}");
    }
}

#[test]
fn help_lists_each_command_of_the_man_page_in_a_group() {
    let sandbox = Sandbox::new();
    let (help, man) = (sandbox.run(&["--help"]).stdout, sandbox.run(&["man"]).stdout);
    let commands: Vec<_> = man.lines().filter_map(|line| line.strip_prefix(".SS ")).collect();
    assert!(commands.contains(&"setup") && !commands.contains(&"listen"), "{commands:?}");
    for command in commands {
        let about = help.lines().find_map(|line| line.strip_prefix(&format!("  {command} ")));
        assert!(about.is_some_and(|about| !about.trim().is_empty()), "{command} is not in {help}");
    }
    assert!(help.contains("\nEvery day:\n  status") && help.contains("\nExamples:"), "{help}");
}
