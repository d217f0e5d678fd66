//! What `test-send` says beyond each channel's result.

use crate::support::Sandbox;
use crate::{USER_SETTINGS, assert_has};

#[test]
fn missing_or_disabled_hooks_are_noted_and_the_test_still_succeeds() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.succeed(&["test-send"]).stdout, "no hooks are registered");
    assert_has(&sandbox.succeed(&["test-send", "--json"]).stdout, "Run `hookhail install`");
    sandbox.install(&[]);
    assert!(!sandbox.succeed(&["test-send"]).stdout.contains("hookhail install"));
    sandbox.write("shop/.claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_has(&sandbox.succeed(&["test-send"]).stdout, "stops every hook");
    sandbox.write("shop/.claude/settings.local.json", "{}");
    sandbox.write(USER_SETTINGS, r#"{"enabledPlugins": {"hookhail@hookhail": true}}"#);
    assert!(!sandbox.succeed(&["test-send"]).stdout.contains("hookhail install"));
}

#[cfg(unix)]
#[test]
fn env_file_with_a_webhook_is_noted_until_git_ignores_it() {
    let (sandbox, server) = (Sandbox::with_git(), crate::support::Server::accepting());
    let said = || sandbox.run(&["test-send"]).stdout;
    sandbox.write("shop/.env", "PORT=80\n");
    assert!(!said().contains("git does not ignore"));
    sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={}\n", server.slack_url()));
    assert_has(&said(), "git does not ignore");
    sandbox.succeed(&["init"]);
    assert!(!said().contains("git does not ignore"));
    sandbox.git(&["add", "--force", ".env"]);
    assert_has(&said(), "git tracks");
}

#[test]
fn done_is_a_name_for_a_route_and_an_unknown_name_gets_a_short_cure() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[[route]]\non = ['done']\nto = 'terminal'\n");
    assert_eq!(sandbox.succeed(&["test-send", "--event", "done", "--dry-run"]).stderr, "");
    sandbox.user_config("[[route]]\non = ['ready']\nto = 'terminal'\n");
    let said = sandbox.run(&["test-send", "--dry-run"]).stderr;
    assert!(said.contains("done") && !said.contains("PostToolUse"), "{said}");
}
