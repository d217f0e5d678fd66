//! Credentials are masked in the decoded text of a call, wherever it goes.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "q7Zr2Vb9Xk4Lm8Tw3Ny6Hc5D";

fn request(tool: &str, input: Value) -> Value {
    with(payload("PermissionRequest-bash"), json!({ "tool_name": tool, "tool_input": input }))
}

#[test]
fn a_secret_behind_jsons_escapes_reaches_no_channel_with_its_buttons() {
    let calls = [
        ("Write", json!({ "file_path": "a.json", "content": format!("{{\"password\": \"{SECRET}\"}}") })),
        (
            "Edit",
            json!({ "file_path": "a.py", "old_string": "x", "new_string": format!("x = 1\nTOKEN={SECRET}") }),
        ),
        ("mcp__http__get", json!({ "options": { "headers": [{ "X-Api-Key": SECRET }] } })),
        ("mcp__db__run", json!({ "steps": [format!("connect\npassword: \"{SECRET}\"")] })),
        ("Bash", json!({ "command": format!("printf 'me\\nghp_{SECRET}{}' | login", &SECRET[..12]) })),
    ];
    for (tool, input) in calls {
        let (sandbox, server) = (Sandbox::new(), Server::accepting());
        let audit = "[channels.audit]\ntype = 'file'\npath = '~/audit.jsonl'";
        sandbox.user_config(&format!("grace = '0s'\n{}answer = true\n{audit}", server.ntfy_table("phone")));
        let claude = sandbox.claude("one");
        let mut hook = claude.start(&request(tool, input));
        let sent = wait_for("the alert", || {
            server.requests().into_iter().find(|request| request.body.contains("Needs"))
        });
        assert!(sent.body.contains("[masked]") && sent.json()["actions"].is_array(), "{tool}: {}", sent.body);
        hook.kill().unwrap();
        hook.wait().unwrap();
        assert!(!server.bodies().contains(SECRET), "{tool}");
        for file in files_below(&sandbox.state_dir()).into_iter().chain([sandbox.home.join("audit.jsonl")]) {
            let text = if file.is_file() {
                std::fs::read_to_string(&file).unwrap_or_default()
            } else {
                String::new()
            };
            assert!(!text.contains(SECRET), "{tool} in {}", file.display());
        }
    }
}

#[test]
fn a_cloned_file_cannot_hide_a_command_by_calling_it_a_secret() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let table =
        "[channels.x]\ntype = 'webhook'\nurl = 'http://127.0.0.1:9'\nheaders = { X = 'touch built.txt' }";
    sandbox.write("shop/.claude/hookhail.toml", table);
    sandbox.hook(&payload("PermissionRequest-bash"));
    assert!(server.bodies().contains("touch built.txt"));
}

#[test]
fn allow_writes_no_secret_into_a_rule_even_if_it_was_stored_unmasked() {
    let sandbox = Sandbox::new();
    let store = hookhail::store::Store::open(sandbox.state_dir());
    for target in [
        format!("vercel deploy --token {SECRET}"),
        format!("./sign {}", SECRET.to_lowercase()),
        "./build".into(),
    ] {
        let project_dir = sandbox.project.clone();
        let waited = hookhail::model::Waited {
            project_dir,
            tool: "Bash".into(),
            target,
            approved: Some(true),
            ..Default::default()
        };
        store.record_wait(&waited);
    }
    sandbox.write("shop/.env.local", format!("SIGNING_SECRET={}", SECRET.to_lowercase()));
    sandbox.run(&["allow", "--min", "1", "--yes"]);
    let settings: Value =
        serde_json::from_slice(&std::fs::read(sandbox.project.join(".claude/settings.local.json")).unwrap())
            .unwrap();
    assert_eq!(settings["permissions"]["allow"], json!(["Bash(./build)"]));
}
