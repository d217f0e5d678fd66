//! Ordinary configs that must neither lose an alert nor leak one.

use serde_json::json;

use crate::support::*;

const TOPIC: &str = "claude-x7k2m9q4w8r3t6z1b5n0";
const TABLE: &str = "[channels.phone]\ntype = 'ntfy'\ntopic = '${NTFY_TOPIC}'";

/// The hosts that a test would go to. A dry run contacts none of them.
fn addresses(sandbox: &Sandbox) -> (Vec<String>, String) {
    let result = sandbox.run(&["test-send", "--dry-run", "--json"]).json();
    let remote = result["channels"].as_array().unwrap().iter().filter(|trial| trial["channel"] != "terminal");
    let hosts =
        remote.map(|trial| trial["address"].as_str().unwrap().to_owned()).filter(|host| !host.is_empty());
    (hosts.collect(), result["problems"].to_string())
}

#[test]
fn a_table_with_only_a_topic_uses_the_server_and_token_beside_it() {
    for name in ["NTFY_TOPIC", "MY_TOPIC"] {
        let (sandbox, server) = (Sandbox::new(), Server::accepting());
        sandbox.user_config(&TABLE.replace("NTFY_TOPIC", name));
        sandbox.user_env(format!("{name}={TOPIC}\nNTFY_SERVER={}\nNTFY_TOKEN=tk_aB3dE5fG7hJ9", server.url()));
        assert_eq!(addresses(&sandbox).0, [&server.url()[7..]]);
        sandbox.hook(&payload("Stop-plain"));
        assert_eq!(server.requests()[0].header("authorization"), Some("Bearer tk_aB3dE5fG7hJ9"));
    }
}

#[test]
fn a_server_away_from_the_topic_gives_a_message_and_nothing_goes_to_the_public_one() {
    for config in [TABLE, "", &TABLE.replace("${NTFY_TOPIC}", TOPIC)] {
        let mut sandbox = Sandbox::new();
        sandbox.user_config(config);
        if !config.contains(TOPIC) {
            sandbox.user_env(format!("NTFY_TOPIC={TOPIC}"));
        }
        sandbox.set("NTFY_SERVER", "http://127.0.0.1:9");
        let (hosts, problems) = addresses(&sandbox);
        assert!(hosts.is_empty() && problems.contains("NTFY_SERVER is set in the environment"), "{problems}");
    }
}

#[test]
fn a_topic_that_could_be_guessed_gets_its_alerts_without_buttons() {
    let guessable = [
        "pat-jones-work-mbp-alerts",
        "patsmithworkmbpalerts",
        "pat1jones2work3mbp4alerts",
        "x7k2m-9q4w8-r3t6z-1b5n0",
    ];
    for topic in guessable {
        let (sandbox, server) = (Sandbox::new(), Server::accepting());
        let table = format!("[channels.ntfy]\nserver = '{}'\ntopic = '{topic}'\nanswer = true", server.url());
        sandbox.user_config(&format!("grace = '0s'\n{table}"));
        let claude = sandbox.claude("one");
        assert!(claude.fire("SessionStart-startup").message().contains("no buttons"), "{topic}");
        claude.fire("PermissionRequest-bash");
        assert_eq!(server.wait_for_requests(1)[0].json()["actions"], json!(null), "{topic}");
    }
}

#[test]
fn setup_says_who_can_read_a_public_topic_and_tests_only_the_new_channel() {
    let (phone, team) = (Server::accepting(), Server::accepting());
    for buttons in [&[][..], &["--answer"]] {
        let sandbox = Sandbox::new();
        sandbox.write("shop/.claude/hookhail.toml", team.slack_table("team"));
        sandbox.run(&["trust"]);
        let server = format!("server={}", phone.url());
        let ran = sandbox.run(&[&["setup", "ntfy", "--no-install", "--set", &server], buttons].concat());
        assert!(ran.code == 0 && ran.stdout.contains("Whoever knows the topic"), "{ran:?}");
    }
    assert_eq!((phone.titles().len(), team.requests().len()), (2, 0));
}

#[cfg(target_os = "linux")]
#[test]
fn setup_asks_whether_others_read_a_slack_channel() {
    for (answer, reached) in [("n", "terminal slack"), ("y", "terminal")] {
        let (mut sandbox, slack) = (Sandbox::new(), Server::accepting());
        sandbox.user_config("[[route]]\non = 'subagent'\nto = 'desktop'\n");
        sandbox.set("SLACK_WEBHOOK_URL", &slack.slack_url());
        let exchanges =
            [("from the environment?", "y"), ("keeps the present one", "\n"), ("anyone else", answer)];
        sandbox.converse(&["setup", "slack", "--no-install", "--no-test"], &exchanges);
        assert_eq!(sandbox.reached("permission"), reached);
    }
}

#[test]
fn a_session_in_a_subfolder_finds_the_files_up_to_the_repositorys_root() {
    let (mut sandbox, slack) = (Sandbox::new(), Server::accepting());
    sandbox.user_config("grace = '0s'");
    sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={}", slack.slack_url()));
    sandbox.write(
        "shop/.claude/hookhail.toml",
        "content = 'none'\n[[guard]]\npath = 'db/migrations/*'\nreason = 'No.'",
    );
    sandbox.write("shop/web/.env", "PORT=3000");
    sandbox.write("shop/web/.claude/hookhail.toml", "content = 'summary'");
    sandbox.write(".claude/hookhail.toml", "this is outside the repository");
    sandbox.run(&["trust"]);
    let migration = sandbox.project.join("db/migrations/1.sql");
    sandbox.project.push("web");

    let claude = sandbox.claude("one");
    claude.fire("PermissionRequest-bash");
    let sent = &slack.wait_for_requests(1)[0].body;
    assert!(sent.contains("Needs permission") && !sent.contains("built.txt"), "{sent}");
    let write = json!({ "tool_name": "Write", "tool_input": { "file_path": migration } });
    assert!(claude.send(&with(payload("PreToolUse-bash"), write)).stdout.contains("deny"));
    assert!(!claude.fire("SessionStart-startup").message().contains("TOML"));
}

#[test]
fn an_applications_placeholder_is_mentioned_only_by_doctor_and_test_send() {
    for value in ["your-url-here", "https://hooks.slack.com/services/YOUR/WEBHOOK/URL", "changeme"] {
        let sandbox = Sandbox::new();
        sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={value}"));
        assert_eq!(sandbox.claude("one").fire("SessionStart-startup").message(), "", "{value}");
        assert_eq!(sandbox.run(&["send", "hello"]).code, 0);
        for command in ["doctor", "test-send"] {
            assert!(sandbox.run(&[command]).all().contains("SLACK_WEBHOOK_URL"), "{command}");
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write("shop/.env", "SLACK_WEBHOOK_URL=htps://hooks.invalid/services/T1/B1/abc");
    assert!(sandbox.claude("one").fire("SessionStart-startup").message().contains("is not a URL"));
}

#[test]
fn uninstall_lists_what_stays_and_purge_removes_the_state() {
    let (sandbox, slack) = (Sandbox::new(), Server::accepting());
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}", slack.slack_url()));
    sandbox.run(&["install", "--claude-version", "2.1.358"]);
    sandbox.run(&["allow", "project-edits", "--yes"]);
    sandbox.run(&["mute"]);
    sandbox.hook(&payload("Stop-plain"));

    let said = sandbox.run(&["uninstall"]).stdout;
    for stays in
        [".env has your channels' secrets", "has the history", "settings.local.json has rules", "Edit(/**)"]
    {
        assert!(said.contains(stays), "{said}");
    }
    assert_eq!(sandbox.run(&["uninstall", "--purge"]).code, 0);
    wait_until("the couriers to leave", || sandbox.couriers().is_empty());
    assert!(!sandbox.state_dir().exists() && sandbox.home.join(".config/hookhail/.env").exists());
    assert!(slack.requests().is_empty());
}
