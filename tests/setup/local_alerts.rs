//! What is sent to each terminal and desktop, and what the user is told of it. macOS and tmux are stand-ins.

use serde_json::Value;

use crate::doctor::found;
use crate::support::{BINARY, Ran, Sandbox, wait_for};
use crate::{USER_SETTINGS, assert_has};

fn sequence(ran: &Ran) -> String {
    ran.json()["terminalSequence"].as_str().unwrap_or_default().into()
}

/// A Mac with this terminal, whose notifying programs append their arguments and input to a file of their name.
fn mac(terminal: &str, programs: &[&str]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    for (name, value) in
        [("__CFBundleIdentifier", "a.terminal"), ("DISPLAY", "none"), ("TERM_PROGRAM", terminal)]
    {
        sandbox.set(name, value);
    }
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", &format!("unix:path={}/bus", sandbox.home.display()));
    for name in programs {
        sandbox.program(name, &format!("printf '%s\\n' \"$@\" \"stdin: $(/bin/cat)\" >>~/{name}"));
    }
    sandbox
}

#[track_caller]
fn calls_with(sandbox: &Sandbox, program: &str, word: &str) -> String {
    wait_for(word, || {
        std::fs::read_to_string(sandbox.home.join(program)).ok().filter(|calls| calls.contains(word))
    })
}

#[test]
fn each_terminal_gets_its_own_sequence_and_test_send_says_what_may_hide_it() {
    for (name, value, start, said) in [
        ("TERM_PROGRAM", "vscode", "\x1b]99;", "older versions of VS Code"),
        ("LC_TERMINAL", "iTerm2", "\x1b]9;", "Send escape sequence-generated alerts"),
        ("TERM", "alacritty", "\x07", "only its bell rings"),
        ("VTE_VERSION", "7600", "\x1b]777;", "only its bell may ring"),
        ("WT_SESSION", "1", "\x1b]777;", "only its bell may ring"),
        ("TERM", "xterm", "\x1b]9;", "this terminal is not known"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.set(name, value);
        let written = sequence(&sandbox.claude("one").fire("PermissionRequest-bash"));
        assert!(written.starts_with(start) && written.ends_with('\x07'), "{value}: {written:?}");
        let piped = sandbox.succeed(&["test-send"]).stdout;
        assert_has(&piped, said);
        assert!(!piped.contains('\x07'));
    }
    assert_has(&Sandbox::new().converse(&["test-send"], &[]), "\x1b]9;Test");
}

#[test]
fn claude_codes_own_notification_is_mentioned_until_it_is_turned_off() {
    let mut sandbox = Sandbox::new();
    sandbox.set("TERM", "xterm-ghostty");
    assert_has(&sandbox.succeed(&["setup", "--yes"]).stdout, "preferredNotifChannel");
    sandbox.write(USER_SETTINGS, r#"{"preferredNotifChannel": "notifications_disabled"}"#);
    assert!(!found(&sandbox, "note").contains("preferredNotifChannel"));
}

#[test]
fn the_advice_for_tmux_follows_its_version_and_setting() {
    for (version, setting, level, cure) in [
        ("3.6a", "on", "problem", "Put `set -g allow-passthrough all`"),
        ("next-3.10", "off", "problem", "Put `set -g allow-passthrough all`"),
        ("3.3a", "off", "problem", "Put `set -g allow-passthrough on`"),
        ("3.3a", "on", "note", "Update to tmux 3.4"),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.program("tmux", &format!("[ $1 = show-options ] && echo {setting} || echo {version}"));
        sandbox.set("TMUX", "stand-in");
        assert_has(&found(&sandbox, level), cure);
        assert_has(&sandbox.succeed(&["test-send"]).stdout, cure);
        assert_has(&sandbox.succeed(&["setup", "--yes"]).stdout, cure);
    }
}

#[test]
fn terminal_notifier_shows_an_alert_leads_to_its_session_and_withdraws_it() {
    let sandbox = mac("ghostty", &["terminal-notifier", "osascript"]);
    let claude = sandbox.claude("it's $(one)");
    assert_eq!(sequence(&claude.fire("PermissionRequest-bash")), "");
    let shown = calls_with(&sandbox, "terminal-notifier", "stdin: ");
    let option = |name| shown.lines().skip_while(|line| *line != name).nth(1).unwrap()[1..].to_owned();
    assert!(option("-title").starts_with("Needs permission"), "{shown}");
    let click = shlex::split(&option("-execute")).unwrap();
    assert_eq!(click[click.len() - 4..], [BINARY, "focus", "--", "it's $(one)"]);

    claude.fire("Interrupt-permission_denied");
    calls_with(&sandbox, "terminal-notifier", &format!("-remove\n\\{}\n", option("-group")));
    assert!(!sandbox.home.join("osascript").exists());
}

#[test]
fn without_terminal_notifier_a_terminals_own_notification_comes_first_and_once() {
    let sandbox = mac("ghostty", &["osascript"]);
    let claude = sandbox.claude("one");
    assert_has(&sequence(&claude.fire("PermissionRequest-bash")), "]777;notify;Needs permission");
    assert_eq!(sequence(&claude.fire("Notification-permission_prompt")), "");
    let tried = sandbox.succeed(&["test-send", "--json"]).json();
    let is_written = |one: &Value| one["channel"] == "terminal" && one["outcome"] == "written";
    assert!(tried["channels"].as_array().unwrap().iter().any(is_written), "{tried}");
    sandbox.settle();
    assert!(!sandbox.home.join("osascript").exists());
}

#[test]
fn script_editor_serves_where_the_terminal_cannot_and_its_permission_is_explained() {
    let mut in_tmux = mac("ghostty", &["osascript"]);
    in_tmux.set("TMUX", "stand-in");
    for sandbox in [mac("Apple_Terminal", &["osascript"]), in_tmux] {
        let claude = sandbox.claude("one");
        assert_eq!(sequence(&claude.fire("PermissionRequest-bash")), "");
        calls_with(&sandbox, "osascript", "Needs permission");
        assert_has(&sandbox.succeed(&["test-send"]).stdout, "until Script Editor may send notifications");
    }
}

#[test]
fn doctor_says_that_gnome_hides_a_banner() {
    let mut sandbox = Sandbox::new();
    sandbox.set("DISPLAY", "none");
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", &format!("unix:path={}/bus", sandbox.home.display()));
    sandbox.set("XDG_CURRENT_DESKTOP", "ubuntu:GNOME");
    assert_has(&found(&sandbox, "note"), "GNOME hides a banner");
}
