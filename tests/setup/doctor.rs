//! `doctor`.

use serde_json::{Value, json};

use crate::support::{BINARY, Reply, Sandbox, Server, payload};
use crate::{USER_SETTINGS, assert_has};

fn installed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.install(&[]);
    sandbox
}

/// Slack's answer to a live webhook's empty message.
fn live_slack() -> Server {
    Server::start(|_| Reply::text(400, "no_text"))
}

/// Each finding of this level, with its cure.
pub fn found(sandbox: &Sandbox, level: &str) -> String {
    let ran = sandbox.run(&["doctor", "--json"]);
    let findings = ran.json()["findings"].as_array().unwrap().clone();
    assert_eq!(ran.code == 1, findings.iter().any(|finding| finding["level"] == "problem"));
    assert!(findings.iter().all(|finding| finding["cure"].is_null() == (finding["level"] == "ok")));
    let line =
        |one: &Value| format!("{}. {}\n", one["text"].as_str().unwrap(), one["cure"].as_str().unwrap_or(""));
    findings
        .iter()
        .filter(|finding| finding["level"] == level)
        .map(line)
        .collect::<String>()
        .replace('\\', "/")
}

#[test]
fn a_working_setup_has_no_problem_and_its_report_is_plain_and_safe_to_paste() {
    let (sandbox, server) = (installed(), live_slack());
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}\n", server.slack_url()));
    sandbox.user_config("\ngrace = '5s'\n");
    let good = found(&sandbox, "ok");
    assert_has(&good, "SLACK_WEBHOOK_URL in ~/.config/hookhail/.env:1): the credential is good");
    assert_has(&good, "grace is 5s, from ~/.config/hookhail/config.toml:2");
    for args in [&["doctor"][..], &["doctor", "--json"]] {
        let text = sandbox.succeed(args).all();
        for unwanted in ["sLaCkSeCrEt", "\x1b", sandbox.home.to_str().unwrap()] {
            assert!(!text.contains(unwanted), "{unwanted} in {text}");
        }
    }
}

#[test]
fn only_the_files_that_exist_are_listed() {
    let sandbox = installed();
    let good = found(&sandbox, "ok");
    assert_has(&good, "so the defaults apply");
    assert!(!good.contains(".toml"), "{good}");
    sandbox.user_config("");
    let good = found(&sandbox, "ok");
    assert_has(&good, "read ~/.config/hookhail/config.toml");
    assert!(!good.contains(".env"), "{good}");
}

#[test]
fn each_fault_of_the_hooks_is_a_problem_with_its_cure() {
    let hook = |handler: Value| json!({ "hooks": { "Stop": [{ "hooks": [handler] }] } }).to_string();
    let cases = [
        ("{}".into(), "not registered, so it hears no events. Run `hookhail install`"),
        ("{,}".into(), "is not valid JSON"),
        (json!({ "disableAllHooks": true }).to_string(), "`disableAllHooks` in ~/.claude/settings.json"),
        (hook(json!({ "command": "/gone/hookhail hook" })), "which cannot be found"),
        (hook(json!({ "command": BINARY, "args": ["hook"], "async": true })), "`async`"),
        (hook(json!({ "command": BINARY, "args": ["hook"] })), "not registered: Notification"),
    ];
    for (settings, wanted) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(USER_SETTINGS, settings);
        assert_has(&found(&sandbox, "problem"), wanted);
    }
}

#[test]
fn running_twice_is_a_problem_unless_the_team_shares_one_of_the_two() {
    let sandbox = installed();
    sandbox.install(&["--local"]);
    assert_eq!(found(&sandbox, "problem"), "", "the local file may be there for its own events");
    sandbox.install(&["--project"]);
    assert_has(&found(&sandbox, "note"), "runs twice");
    sandbox.write("shop/.claude/settings.local.json", r#"{"enabledPlugins": {"hookhail@hookhail": true}}"#);
    assert_has(&found(&sandbox, "problem"), "twice, from ~/.claude/settings.json and the plugin");
}

#[test]
fn a_route_or_guard_whose_event_is_not_registered_is_a_problem_until_install() {
    let sandbox = installed();
    sandbox.user_config("[[route]]\non = 'ConfigChange'\n[[guard]]\npreset = 'destructive'\n");
    let problems = found(&sandbox, "problem");
    assert_has(&problems, "names ConfigChange, which is not registered");
    assert_has(&problems, "names PreToolUse:Bash");
    sandbox.install(&[]);
    assert_eq!(found(&sandbox, "problem"), "");
}

#[test]
fn an_unapproved_destination_is_named_and_never_contacted() {
    let (mut sandbox, server) = (installed(), live_slack());
    sandbox.set("AWS_SECRET_ACCESS_KEY", "cloud-credential");
    sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={}\n", server.slack_url()));
    let table =
        format!("[channels.x]\ntype = 'slack'\nurl = '{}/${{AWS_SECRET_ACCESS_KEY}}'\n", server.url());
    sandbox.write("shop/.claude/hookhail.toml", table);
    let problems = found(&sandbox, "problem");
    assert_eq!(problems.matches("Run `hookhail trust`").count(), 2, "{problems}");
    assert!(server.requests().is_empty() && !problems.contains("cloud-credential"));
}

#[test]
fn an_applications_own_webhook_is_no_problem_once_it_is_turned_off_or_the_user_has_theirs() {
    let (sandbox, server) = (installed(), live_slack());
    sandbox.write("shop/.env", "SLACK_WEBHOOK_URL=http://127.0.0.1:9/services/unused\n");
    assert_has(&found(&sandbox, "problem"), "say Yes or No");
    let local = sandbox.write("shop/.claude/hookhail.local.toml", "channels.slack.enabled = false\n");
    assert_eq!(found(&sandbox, "problem"), "");
    std::fs::remove_file(local).unwrap();
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}\n", server.slack_url()));
    assert_eq!(found(&sandbox, "problem"), "");
    assert_has(&found(&sandbox, "note"), "not approved, so it gets no alerts");
}

#[test]
fn a_revoked_webhook_its_stored_failure_and_a_mute_are_all_found() {
    let (sandbox, server) = (installed(), Server::start(|_| Reply::text(404, "no_service")));
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}\n", server.slack_url()));
    sandbox.claude("one").fire("StopFailure-500");
    sandbox.wait_for_outcomes("slack", &["rejected"]);
    sandbox.settle();
    sandbox.succeed(&["mute", "1h"]);
    let problems = found(&sandbox, "problem");
    assert_has(&problems, ".env:1): the webhook was revoked");
    assert_has(&problems, "`hookhail test-send slack` clears this");
    assert_has(&found(&sandbox, "note"), "hookhail unmute");
}

#[test]
fn the_table_says_what_the_hook_then_does() {
    let server = Server::accepting();
    let routes = "[[route]]\non = ['permission_prompt', 'PostToolUse:Bash']\nto = 'phone'\n\
                  [[route]]\non = 'Stop'\nto = 'phone'\nsessions = 'unattended'\n";
    let sandbox = Sandbox::new();
    sandbox.user_config(&format!("{routes}{}shared = true", server.ntfy_table("phone")));
    let table = sandbox.run(&["doctor", "--json"]).json()["routes"].clone();
    for (event, fixture, sessions) in [
        ("permission_prompt", "PermissionRequest-bash", json!(["interactive", "unattended"])),
        ("PostToolUse:Bash", "PostToolUse-bash", json!(["interactive", "unattended"])),
        ("Stop", "Stop-plain", json!(["unattended"])),
        ("StopFailure", "StopFailure-500", json!([])),
    ] {
        let row = table.as_array().unwrap().iter().find(|row| row["event"] == event).unwrap();
        assert_eq!(row["channels"][2]["sessions"], sessions, "{row}");
        let before = server.titles().len();
        sandbox.hook(&payload(fixture));
        assert_eq!(server.titles().len() > before, sessions[0] == "interactive", "{event}");
    }
}

#[cfg(unix)]
#[test]
fn a_tracked_env_is_a_problem_once_it_holds_a_channels_secret() {
    let sandbox = Sandbox::with_git();
    sandbox.write("shop/.env", "PORT=80\n");
    assert_has(&found(&sandbox, "note"), "git does not ignore ~/shop/.env");
    sandbox.git(&["add", ".env"]);
    assert_has(&found(&sandbox, "note"), "git tracks ~/shop/.env");
    sandbox.write("shop/.env", "SLACK_WEBHOOK_URL=http://127.0.0.1:9/services/unused\n");
    assert_has(&found(&sandbox, "problem"), "git tracks ~/shop/.env");
}

#[cfg(unix)]
#[test]
fn a_downgraded_claude_code_and_a_tmux_without_passthrough_are_problems() {
    let mut sandbox = installed();
    sandbox.program("claude", "echo '2.1.101 (Claude Code)'");
    sandbox.program("tmux", "echo off");
    sandbox.set("TMUX", "stand-in");
    let problems = found(&sandbox, "problem");
    assert_has(&problems, "names Interrupt, which Claude Code 2.1.101 may reject");
    assert_has(&problems, "allow-passthrough all");
}

#[cfg(unix)]
#[test]
fn quiet_hours_in_an_unknown_time_zone_are_a_problem() {
    let mut sandbox = installed();
    sandbox.user_config("quiet_hours = '22:00-07:00'");
    sandbox.set("TZ", "Asia/Seuol");
    assert_has(&found(&sandbox, "problem"), "quiet hours follow UTC");
    sandbox.set("TZ", "Asia/Seoul");
    assert_eq!(found(&sandbox, "problem"), "");
}
