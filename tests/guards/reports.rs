//! What the user is told of guards: their warnings, their mistakes and their missing hooks.

use serde_json::json;

use crate::guarded;
use crate::support::{BINARY, Sandbox};

fn register(sandbox: &Sandbox, event: &str, matcher: &str, is_async: bool) {
    let handler = json!({ "type": "command", "command": BINARY, "args": ["hook"], "async": is_async });
    let settings = json!({ "hooks": { event: [{ "matcher": matcher, "hooks": [handler] }] } });
    sandbox.write(".claude/settings.json", settings.to_string());
}

fn said_at_start(sandbox: &Sandbox, session: &str) -> String {
    sandbox.claude(session).fire("SessionStart-startup").message()
}

#[test]
fn a_session_without_a_required_variable_is_warned() {
    let mut sandbox = guarded("[[guard]]\non = 'SessionStart'\nunless_env = 'DB'\nreason = 'Set DB first.'");
    register(&sandbox, "SessionStart", "", false);
    assert_eq!(said_at_start(&sandbox, "one"), "hookhail: Set DB first.");
    sandbox.set("DB", "shop");
    assert_eq!(said_at_start(&sandbox, "two"), "");
}

#[test]
fn a_guard_whose_hook_is_missing_narrow_or_asynchronous_is_reported_once() {
    let sandbox = guarded("[[guard]]\npreset = 'protected-files'");
    let claude = sandbox.claude("one");
    let said = claude.fire("SessionStart-startup").message();
    assert_eq!(said.matches("hookhail.toml:1: this guard is not in force").count(), 1, "{said}");
    assert_eq!(claude.fire("UserPromptSubmit").message(), "");
    register(&sandbox, "PreToolUse", "Bash", false);
    assert!(said_at_start(&sandbox, "two").contains("hookhail install"));
    register(&sandbox, "PreToolUse", "", true);
    assert!(said_at_start(&sandbox, "three").contains("hookhail install"));
    register(&sandbox, "PreToolUse", "", false);
    assert_eq!(said_at_start(&sandbox, "four"), "");
}

#[test]
fn a_hook_for_bash_alone_keeps_the_guard_and_the_user_is_told_of_the_rest() {
    let sandbox = guarded(crate::DESTRUCTIVE);
    register(&sandbox, "PreToolUse", "Bash", false);
    let said = said_at_start(&sandbox, "one");
    assert!(said.contains("does not see Monitor, PowerShell, MCP tools"), "{said}");
    sandbox.assert_commands(&["git reset --hard"], &[]);
    assert_eq!(sandbox.run(&["install", "--claude-version", "2.1.358"]).code, 0);
    assert_eq!(said_at_start(&sandbox, "two"), "");
}

#[test]
fn a_guard_that_cannot_work_is_reported_and_costs_no_other() {
    for (keys, expected) in [
        ("preset = 'destrutive'", "Did you mean `destructive`?"),
        ("paths = 'a'\nreason = 'No.'", "Did you mean `path`?"),
        ("path = 'a'", "`reason` is missing"),
        ("path = 'a'\ncommand = 'b'\nreason = 'No.'", "make two guards"),
        ("path = '*.{a,b}'\nreason = 'No.'", "takes no braces"),
        ("path = 'a/[b'\nreason = 'No.'", "not a valid glob"),
        ("command = 'git push.*--force'\nreason = 'No.'", "no regex"),
        ("path = 'a, b'\nreason = 'No.'", "or a list"),
        ("path = '$HOME/a'\nreason = 'No.'", "no variable"),
        ("command = 'git push –force'\nreason = 'No.'", "typographic dash"),
        ("command = 'curl | sh'\nreason = 'No.'", "one command"),
        ("on = 'PreToolUse:Edit'\ncommand = 'a'\nreason = 'No.'", "must include `PreToolUse:Bash`"),
        ("on = 'Stop'\nreason = 'No.'", "must be `PreToolUse`"),
        ("on = 'SessionStart'\nunless_env = '$DB'\nreason = 'No.'", "name alone"),
        ("on = 'PreToolUse'\nexcept = 'ls'\nreason = 'No.'", "`except` needs"),
        ("preset = 'destructive'\nexcept = '^git .*'", "no regex"),
        ("preset = 'protected-files'\nexcept = '!.env'", "takes no `!`"),
        ("reason = 'No.'", "needs `preset`"),
    ] {
        let sandbox = guarded(&format!("[[guard]]\n{keys}\n[[guard]]\npreset = 'destructive'"));
        let said = said_at_start(&sandbox, "one");
        assert!(said.contains(expected) && said.contains("may not be in force"), "{keys}: {said}");
        sandbox.assert_commands(&["git reset --hard"], &[]);
    }
}
