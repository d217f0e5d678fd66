//! `log`.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::Value;

use crate::support::*;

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

#[test]
fn that_a_session_has_no_desktop_is_said_once_but_stays_in_the_json() {
    let sandbox = Sandbox::new();
    let claude = sandbox.claude("one");
    claude.fire("PermissionRequest-bash");
    claude.fire("Stop-plain");
    assert_eq!(sandbox.run(&["log"]).stdout.matches("there is no desktop here").count(), 1);
    let events = sandbox.run(&["log", "--json"]).json();
    assert_eq!(events[1]["channels"][0]["reason"], "there is no desktop here");
}

#[cfg(target_os = "linux")]
#[test]
fn that_the_terminal_stands_by_is_said_once() {
    let mut sandbox = Sandbox::new();
    sandbox.set("DISPLAY", "none");
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", &format!("unix:path={}/bus", sandbox.home.display()));
    for event in ["done", "permission"] {
        sandbox.run(&["test-send", "--event", event]);
    }
    let count = |args: &[&str]| sandbox.run(args).stdout.matches("only stands in").count();
    assert_eq!(count(&["log"]), 1);
    assert!(count(&["log", "--json"]) > 2);
}

#[test]
fn session_filter_comes_before_the_count() {
    let sandbox = Sandbox::new();
    for name in ["oauth-login", "docs"] {
        let claude = sandbox.claude(name);
        claude.status("idle");
        claude.fire("Stop-plain");
    }
    let events = sandbox.run(&["log", "-n", "1", "--session", "Login", "--json"]).json();
    assert_eq!(events[0]["session"], "oauth-login");
    assert_eq!(sandbox.run(&["log", "--session", "x"]).stdout, "No events of a session called `x`.\n");
}

/// A running `log --follow`, which ends with the test.
struct Follower {
    process: Child,
    lines: Receiver<String>,
}

impl Follower {
    fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        let mut process = sandbox.command(&[&["log", "--follow"], flags].concat()).spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { process, lines }
    }

    /// The next lines, up to the first that holds `word`.
    fn read_until(&self, word: &str) -> String {
        let mut text = String::new();
        while !text.contains(word) {
            text += &self.lines.recv_timeout(Duration::from_secs(60)).expect(word);
            text.push('\n');
        }
        text
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn follow_shows_each_new_event_and_step_of_the_chosen_session_once() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let (mine, other) = (sandbox.claude("mine"), sandbox.claude("other"));
    mine.fire("Stop-plain");
    sandbox.wait_for_outcomes("phone", &["delivered"]);
    let text = Follower::start(&sandbox, &["--session", "mine"]);
    let json = Follower::start(&sandbox, &["--session", "mine", "--json"]);
    assert!(text.read_until("delivered").contains("Done"));
    json.read_until("delivered");

    other.fire("StopFailure-500");
    mine.fire("PermissionRequest-bash");
    let shown = text.read_until("delivered");
    assert!(shown.contains("Needs permission") && !shown.contains("other"), "{shown}");
    for line in json.read_until("delivered").lines() {
        assert_eq!(serde_json::from_str::<Value>(line).unwrap()["session"], "mine");
    }
}

#[test]
fn follow_ends_when_its_reader_has_gone() {
    let sandbox = Sandbox::new();
    let mut process = sandbox.command(&["log", "--follow"]).spawn().unwrap();
    drop(process.stdout.take());
    wait_until("log to end", || {
        sandbox.run(&["send", "more"]);
        process.try_wait().unwrap().is_some()
    });
    assert!(process.wait().unwrap().success());
}
