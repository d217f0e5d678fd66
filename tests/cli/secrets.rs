//! Marked secrets in every setting, under every failure, must turn up nowhere.

use std::os::unix::fs::PermissionsExt;

use hookhail_channels::{REGISTRY, Reach};
use serde_json::{Value, json};

use crate::support::*;

const MARK: &str = "mArKeDsEcReT";

/// Every remote channel's example, with the mark added to each setting that the schema calls secret.
fn marked_config(server: &str) -> String {
    let schema = hookhail_config::schema();
    let tables = schema["definitions"]["Channels"]["additionalProperties"]["anyOf"].as_array().unwrap();
    let mut config = String::from("grace = '0s'\n");
    for (spec, table) in
        REGISTRY.iter().zip(tables).filter(|(spec, _)| spec.reach == Reach::Remote && !spec.user_only)
    {
        config += &format!("[channels.{}]\n", spec.kind);
        let example: Value = serde_json::from_str(&spec.example.replace("{server}", server)).unwrap();
        for (key, value) in example.as_object().unwrap().iter().filter(|(_, value)| !value.is_object()) {
            let is_secret = table["properties"][key]["writeOnly"] == true && key != "server";
            let value =
                if is_secret { json!(format!("{}{MARK}", value.as_str().unwrap())) } else { value.clone() };
            config += &format!("{key} = {value}\n");
        }
    }
    config
        + &format!(
            "[channels.custom]\ntype = 'webhook'\nurl = '{server}/in'\nheaders = {{ X-Key = 'key-{MARK}' }}\n"
        )
}

fn echo(status: u16, request: &Request) -> Reply {
    let all = format!("{} {} {:?} {}", request.path, request.query, request.headers, request.body);
    let body = json!({ "ok": false, "error": all, "description": all, "message": all, "errors": [all], "errcode": all });
    Reply::json(status, body).header("Location", &request.path)
}

fn leaks(sandbox: &Sandbox, outbox_too: bool) -> Vec<String> {
    let files = files_below(&sandbox.state_dir()).into_iter().filter(|path| path.is_file());
    let files = files.filter(|path| outbox_too || !path.parent().unwrap().ends_with("outbox"));
    let processes = sandbox
        .couriers()
        .into_iter()
        .flat_map(|pid| ["cmdline", "environ"].map(|part| format!("/proc/{pid}/{part}").into()));
    let holds_secret = |text: &str| text.contains(MARK) || text.contains("claude-credential");
    let leaky = files
        .chain(processes)
        .filter(|path| std::fs::read(path).is_ok_and(|bytes| holds_secret(&String::from_utf8_lossy(&bytes))));
    leaky.map(|path| path.display().to_string()).collect()
}

#[test]
fn no_failure_shows_a_secret_anywhere() {
    for status in [200, 302, 400, 401, 404, 429, 500, 0] {
        let server =
            Server::start(move |request| if status == 0 { Reply::Reset } else { echo(status, request) });
        let (mut sandbox, config) = (Sandbox::new(), marked_config(&server.url()));
        assert!(config.matches(MARK).count() >= 12, "{config}");
        sandbox.user_config(&config);
        sandbox.set("SOME_TOKEN", MARK);
        let claude = sandbox.claude("one");
        let mut said = vec![claude.fire("Stop-plain")];
        assert_eq!(said[0].message(), "", "every channel must be valid");
        wait_until("a try on every channel", || {
            !sandbox.log()[0]["channels"].as_array().unwrap().iter().any(|entry| entry["outcome"] == "queued")
        });
        said.push(claude.fire("PostToolUse-bash"));
        let commands: [&[&str]; 8] = [
            &["status"],
            &["status", "--json"],
            &["log"],
            &["log", "--json"],
            &["test-send"],
            &["test-send", "--json"],
            &["doctor"],
            &["trust"],
        ];
        said.extend(commands.map(|args| sandbox.run(args)));
        assert!(said.iter().all(|ran| !ran.all().contains(MARK)), "{status}: {said:?}");
        assert_eq!(leaks(&sandbox, false), [""; 0], "{status}");
        claude.fire("SessionEnd-exit");
        drop(claude);
        if (400..=404).contains(&status) {
            sandbox.settle();
            assert_eq!(leaks(&sandbox, true), [""; 0], "{status}");
        }
    }
}

#[test]
fn secrets_in_an_alerts_text_are_masked_before_it_is_cut_or_stored() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    sandbox.write("shop/.env", format!("DB_PASSWORD='{MARK}!'\nAPI_KEY=it's {MARK}\nNAME=ordinary-value"));
    let texts = [
        format!("ordinary-value {MARK}! and it's {MARK} and phone-Zq7wX2pL9vB4nR8tK3mD6hJ1"),
        format!(
            "psql postgres://app:p{MARK}@db/shop; curl -u me:{MARK}x -H 'Authorization: Basic {MARK}==' x"
        ),
        format!("ghp_{MARK}0123456789 GH_TOKEN={MARK}2 https://hooks.slack.com/services/T1/B1/{MARK}"),
        format!("{}{MARK}!", "a ".repeat(246)),
        format!("-----BEGIN RSA PRIVATE KEY-----\n{MARK}\n-----END RSA PRIVATE KEY-----"),
    ];
    for text in &texts {
        sandbox.hook(&with(payload("Stop-plain"), json!({ "last_assistant_message": text })));
    }
    let messages: Vec<_> = server
        .wait_for_requests(texts.len())
        .iter()
        .map(|request| request.json()["message"].to_string())
        .collect();
    assert!(
        messages.iter().all(|message| !message.contains(&MARK[..5]) && !message.contains("Zq7w")),
        "{messages:#?}"
    );
    assert!(
        messages[0].contains("ordinary-value [masked]") && messages[1].contains("@db/shop; curl -u me:"),
        "{messages:#?}"
    );
    sandbox.settle();
    assert_eq!(leaks(&sandbox, true), [""; 0]);
}

#[test]
fn the_state_is_private_and_a_command_channel_gets_no_credential_of_claude_codes() {
    let server = Server::start(|_| Reply::Hang);
    let command =
        "[channels.program]\ntype = 'command'\nrun = ['/bin/sh', '-c', '/usr/bin/env > \"$HOME/seen\"']";
    let sandbox = Sandbox::with_phone(&server, command);
    let claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    sandbox.wait_for_outcomes("program", &["delivered"]);
    let seen = std::fs::read_to_string(sandbox.home.join("seen")).unwrap();
    assert!(seen.contains("HOME=") && !seen.contains("CLAUDE") && !seen.contains("ANTHROPIC"), "{seen}");
    assert!(!sandbox.couriers().is_empty() && leaks(&sandbox, true).is_empty());
    for path in files_below(&sandbox.state_dir()).iter().flat_map(|path| [path, path.parent().unwrap()]) {
        // A draft can be renamed between the listing and this look.
        assert!(
            path.metadata().ok().is_none_or(|metadata| metadata.permissions().mode() & 0o077 == 0),
            "{}",
            path.display()
        );
    }
}
