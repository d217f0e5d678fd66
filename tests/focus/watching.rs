//! When the user counts as looking at a session, which holds its desktop alert back.

use hookhail::clock;
use serde_json::json;

use crate::stand_in::{Desk, KITTY, TMUX, Variables, WEZTERM};
use crate::support::wait_for;

/// The one desktop whose idle time comes from a program, for which there can be a stand-in.
const MAC: Variables = &[("__CFBundleIdentifier", "a.terminal")];

/// The desktop has no bus or working notifier, so an alert that is not held back is rejected.
fn is_held(desk: &Desk, variables: Variables) -> bool {
    let bus = format!("unix:path={}/no-bus", desk.sandbox.home.display());
    desk.ask(&[variables, &[("WAYLAND_DISPLAY", "none"), ("DBUS_SESSION_BUS_ADDRESS", &bus)]].concat());
    let is_decided = |outcome: &String| outcome == "held" || outcome == "rejected";
    wait_for("a decision", || desk.sandbox.outcomes("desktop").into_iter().find(is_decided)) == "held"
}

fn desk_idle_for(seconds: u64) -> Desk {
    let desk = Desk::new();
    // Without it, the terminal's own notification would take the desktop's place.
    desk.program("terminal-notifier", "exit 1");
    desk.answering("ioreg", "IOHIDSystem", &format!("\"HIDIdleTime\" = {}", seconds * 1_000_000_000));
    desk
}

fn is_held_in_tmux(idle_seconds: u64, client: &str) -> bool {
    let desk = Desk::new();
    let input_at = clock::now().as_millis() / 1000 - idle_seconds;
    desk.answering("tmux", "list-clients", &format!("0|{input_at}|{client}|/dev/tty"));
    is_held(&desk, TMUX)
}

#[test]
fn tmux_pane_is_watched_when_its_terminal_reports_the_focus_and_keys_come() {
    assert!(is_held_in_tmux(0, "attached,focused|focus|1|%3|0"));
}

#[test]
fn tmux_pane_is_not_watched_if_any_sign_is_missing() {
    assert!(!is_held_in_tmux(60, "attached,focused|focus|1|%3|0"), "the user has left");
    for (client, lack) in [
        ("attached|focus|1|%3|0", "another window has the focus"),
        ("attached,focused|focus|1|%4|0", "another pane has the focus"),
        ("attached,focused|focus|1|%3|1", "the pane shows its history"),
        ("attached,focused|focus|0|%3|0", "focus-events is off"),
        ("attached,focused|title|1|%3|0", "the terminal reports no focus"),
        ("attached,focused,control-mode|focus|1|%3|0", "the client is a program"),
    ] {
        assert!(!is_held_in_tmux(0, client), "{lack}");
    }
}

#[test]
fn kitty_window_is_watched_only_in_the_focused_tab_of_the_focused_window() {
    for (idle, top, tab, id, expected) in [
        (0, true, true, 5, true),
        (60, true, true, 5, false),
        (0, false, true, 5, false),
        (0, true, false, 5, false),
        (0, true, true, 6, false),
    ] {
        let tabs = json!([{ "id": 1, "is_focused": tab, "windows": [{ "id": id, "is_focused": true }] }]);
        let desk = desk_idle_for(idle);
        desk.answering("kitty", "ls", &json!([{ "id": 1, "is_focused": top, "tabs": tabs }]).to_string());
        assert_eq!(is_held(&desk, &[KITTY, MAC].concat()), expected, "{idle} {top} {tab} {id}");
    }
}

/// With the session's window as the only one on a sway desktop.
fn is_held_in_window(desk: &Desk, focused: bool, terminal: Variables) -> bool {
    let tree = json!({ "nodes": [{ "id": 1, "pid": 1, "window": 77, "focused": focused }] });
    desk.answering("swaymsg", "get_tree", &tree.to_string());
    is_held(desk, &[terminal, MAC, &[("SWAYSOCK", "/run/sway"), ("WINDOWID", "77")]].concat())
}

#[test]
fn wezterm_pane_is_watched_only_while_its_window_has_the_focus_too() {
    for (pane, focused, expected) in [(7, true, true), (7, false, false), (8, true, false)] {
        let desk = desk_idle_for(0);
        desk.answering("wezterm", "list-clients", &json!([{ "focused_pane_id": pane }]).to_string());
        assert_eq!(is_held_in_window(&desk, focused, WEZTERM), expected, "{pane} {focused}");
    }
}

#[test]
fn focused_window_with_tabs_is_doubt() {
    assert!(!is_held_in_window(&desk_idle_for(0), true, &[("KONSOLE_VERSION", "230804")]));
}

#[test]
fn terminal_that_hangs_does_not_hold_the_alert() {
    let desk = Desk::new();
    desk.program("tmux", "PATH=/usr/bin:/bin exec sleep 600");
    assert!(!is_held(&desk, TMUX));
}
