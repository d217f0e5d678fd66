//! What `focus` asks of each terminal and desktop, and what it says when one cannot help.

use crate::stand_in::{Desk, KITTY, TMUX, WEZTERM};

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}

#[test]
fn tmux_client_that_shows_another_session_is_switched() {
    let desk = Desk::with_session(TMUX);
    desk.answering(
        "tmux",
        "list-clients",
        "0|100|attached||0|%8|0|/dev/old\n0|200|attached||0|%9|0|/dev/new",
    );
    assert_eq!(desk.focus().code, 0);
    assert_has(&desk.calls(), "tmux -u -S /run/a,b/default select-window -t %3 ; select-pane -t %3 ;");
    assert_has(&desk.calls(), "switch-client -c /dev/new -t %3\n");
}

#[test]
fn tmux_client_that_shows_the_pane_is_preferred_to_a_busier_one() {
    let desk = Desk::with_session(TMUX);
    desk.answering(
        "tmux",
        "list-clients",
        "0|100|attached||0|%3|0|/dev/old\n0|200|attached||0|%9|0|/dev/new",
    );
    assert_has(&desk.focus().stdout, "selected tmux pane");
    assert!(!desk.calls().contains("switch-client"));
}

#[test]
fn detached_tmux_fails_and_says_how_to_attach() {
    let desk = Desk::with_session(TMUX);
    desk.program("tmux", "");
    let ran = desk.focus();
    assert_eq!(ran.code, 1);
    assert_has(&ran.stderr, "Run `tmux attach -t %3`");
}

#[cfg(target_os = "linux")]
#[test]
fn inside_tmux_the_window_is_that_of_the_attached_client() {
    let mut desk = Desk::with_session(&[TMUX, KITTY].concat());
    let pid = desk.client(&[WEZTERM, &[("SWAYSOCK", "/run/sway")]].concat());
    desk.answering("tmux", "list-clients", &format!("{pid}|100|attached||0|%3|0|/dev/tty"));
    let tree = format!(r#"{{"nodes":[{{"id":4,"pid":0,"floating_nodes":[{{"id":9,"pid":{pid}}}]}}]}}"#);
    desk.answering("swaymsg", "get_tree", &tree);
    desk.program("wezterm", r#"echo "at $WEZTERM_UNIX_SOCKET" >>"$HOME/calls""#);
    desk.program("kitty", "");
    assert_eq!(desk.focus().stderr, "");
    assert_has(&desk.calls(), "wezterm cli --no-auto-start activate-pane --pane-id 7\nat /run/wez\n");
    assert_has(&desk.calls(), "swaymsg [con_id=9] focus\n");
    assert!(!desk.calls().contains("kitty"));
}

#[test]
fn zellij_session_name_stays_one_argument() {
    let desk = Desk::with_session(&[("ZELLIJ_PANE_ID", "2"), ("ZELLIJ_SESSION_NAME", "-x $(y)")]);
    desk.answering("zellij", "list-clients", "CLIENT_ID ZELLIJ_PANE_ID RUNNING_COMMAND\n1 terminal_0 vim");
    assert_eq!(desk.focus().code, 0);
    assert_has(&desk.calls(), "zellij --session=-x $(y) action focus-pane-id terminal_2\n");
}

#[test]
fn wezterm_pane_is_selected_even_where_its_window_cannot_be_raised() {
    let desk = Desk::with_session(WEZTERM);
    desk.program("wezterm", "");
    let ran = desk.focus();
    assert_eq!(ran.code, 0);
    assert_has(&ran.stdout, "selected WezTerm pane 7");
    assert_has(&ran.stderr, "its window cannot be raised");
}

#[test]
fn kitty_is_asked_through_its_socket() {
    let desk = Desk::with_session(KITTY);
    desk.program("kitty", "");
    let ran = desk.focus();
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
    assert_eq!(desk.calls(), "kitty @ --to=unix:/run/kitty focus-window --match id:5\n");
}

#[test]
fn kitty_without_remote_control_still_comes_to_the_front() {
    let desk = Desk::with_session(&[KITTY[0], ("__CFBundleIdentifier", "net.kovidgoyal.kitty")]);
    desk.program("open", "");
    let ran = desk.focus();
    assert_eq!((ran.code, desk.calls().as_str()), (0, "open -b net.kovidgoyal.kitty\n"));
    assert_has(&ran.stderr, "allow_remote_control");
}

#[test]
fn iterm_pane_is_an_argument_and_no_part_of_the_script() {
    let desk = Desk::with_session(&[("ITERM_SESSION_ID", "w0t1p0:A'B")]);
    desk.program("osascript", "");
    assert_eq!(desk.focus().code, 0);
    assert!(desk.calls().ends_with("} -- A'B\n") && desk.calls().matches("A'B").count() == 1);
}

#[test]
fn editor_is_asked_for_the_project_by_its_own_command() {
    for (program, command) in [("/usr/share/code/code", "code"), ("/Applications/Cursor.app/node", "cursor")]
    {
        let desk = Desk::with_session(&[("TERM_PROGRAM", "vscode"), ("VSCODE_GIT_ASKPASS_NODE", program)]);
        desk.program(command, "");
        assert_eq!(desk.focus().code, 0);
        assert_eq!(desk.calls(), format!("{command} {}\n", desk.sandbox.project.display()));
    }
}

#[test]
fn display_forwarded_over_ssh_is_left_alone() {
    let desk = Desk::with_session(&[("SSH_TTY", "/dev/pts/1"), ("SWAYSOCK", "/run/sway")]);
    desk.program("swaymsg", "");
    assert_has(&desk.focus().stderr, "other end of an SSH connection");
    assert_eq!(desk.calls(), "");
}

#[test]
fn id_that_is_no_number_reaches_no_program() {
    let desk = Desk::with_session(&[TMUX[0], ("TMUX_PANE", "%3;")]);
    desk.program("tmux", "");
    assert_has(&desk.focus().stderr, "TMUX_PANE holds no id");
    assert_eq!(desk.calls(), "");
}

#[test]
fn missing_program_is_named() {
    assert_has(&Desk::with_session(TMUX).focus().stderr, "tmux is not on the PATH");
}

#[test]
fn failing_program_is_quoted_as_text_and_was_given_no_credential() {
    let desk = Desk::with_session(TMUX);
    desk.program("tmux", r#"printf 'no pane\033[2J%s.' "$ANTHROPIC_API_KEY" >&2; exit 2"#);
    let ran = desk.focus();
    assert_eq!(ran.code, 1);
    assert_has(&ran.stderr, r"tmux failed (no pane\u{1b}[2J.)");
}
