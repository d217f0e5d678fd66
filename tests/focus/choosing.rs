//! Which session `focus` goes to.

use crate::support::{Claude, Sandbox};

/// A session with this id and name, in no terminal, after this event.
fn session<'a>(sandbox: &'a Sandbox, name: &str, status: &str, event: &str) -> Claude<'a> {
    let claude = sandbox.claude(name);
    claude.status(status);
    claude.fire(event);
    claude
}

fn chosen(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.run(&[&["focus"], args].concat()).stdout.lines().next().unwrap_or_default().into()
}

#[test]
fn open_dialog_comes_before_an_older_finished_turn() {
    let sandbox = Sandbox::new();
    let _done = session(&sandbox, "docs", "idle", "Stop-plain");
    let _asking = session(&sandbox, "deploy", "waiting", "PermissionRequest-bash");
    assert_eq!(chosen(&sandbox, &[]), "shop (main) · deploy: Needs permission for Bash");
}

#[test]
fn session_is_named_by_name_branch_project_or_start_of_id() {
    let sandbox = Sandbox::new();
    let _done = session(&sandbox, "docs", "idle", "Stop-plain");
    sandbox.write("shop/.git/HEAD", "ref: refs/heads/docs\n");
    let _asking = session(&sandbox, "deploy", "waiting", "PermissionRequest-bash");
    for (wanted, name) in
        [("docs", "docs"), ("main", "docs"), ("doc", "docs"), ("shop", "deploy"), ("d", "deploy")]
    {
        let line = chosen(&sandbox, &[wanted]);
        assert!(line.contains(&format!("· {name}:")), "{wanted}: {line}");
    }
}

#[test]
fn part_of_a_branch_finds_its_session_unless_another_has_that_very_name() {
    let sandbox = Sandbox::new();
    let _done = session(&sandbox, "login", "idle", "Stop-plain");
    sandbox.write("shop/.git/HEAD", "ref: refs/heads/feat/oauth-login\n");
    let _asking = session(&sandbox, "tokens", "waiting", "PermissionRequest-bash");
    for (wanted, name) in [("oauth", "tokens"), ("OAuth", "tokens"), ("login", "login"), ("ken", "tokens")] {
        let line = chosen(&sandbox, &[wanted]);
        assert!(line.contains(&format!("· {name}:")), "{wanted}: {line}");
    }
}

#[test]
fn nothing_moves_while_every_session_works() {
    let sandbox = Sandbox::new();
    let _working = session(&sandbox, "docs", "busy", "UserPromptSubmit");
    let ran = sandbox.run(&["focus"]);
    assert_eq!((ran.code, ran.all().trim()), (0, "No session needs you."));
}

#[test]
fn unattended_run_has_no_terminal_to_go_to() {
    let sandbox = Sandbox::new();
    let mut claude = sandbox.claude("nightly");
    claude.attended = false;
    claude.fire("StopFailure-500");
    assert_eq!(sandbox.run(&["focus", "nightly"]).code, 1);
    assert_eq!(chosen(&sandbox, &[]), "No session needs you.");
}

#[test]
fn unknown_name_fails_and_says_where_the_names_are() {
    let ran = Sandbox::new().run(&["focus", "no\x1b[2Jpe"]);
    assert_eq!(ran.code, 1);
    assert!(ran.stderr.contains("`hookhail status` lists them") && !ran.stderr.contains('\x1b'), "{ran:?}");
}

#[test]
fn unknown_terminal_fails_and_says_so() {
    let sandbox = Sandbox::new();
    let _asking = session(&sandbox, "deploy", "waiting", "PermissionRequest-bash");
    let ran = sandbox.run(&["focus"]);
    assert_eq!(ran.code, 1);
    assert!(ran.stderr.contains("its window cannot be raised"), "{ran:?}");
}
