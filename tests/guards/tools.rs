//! Every tool that runs a shell or SQL is read, and one that cannot be read gets no Allow.

use hookhail::agents::default_agent;
use hookhail::alerts::whole_request;
use hookhail::policy::Site;
use hookhail_config::{Environment, Masker, Places};
use serde_json::{Value, json};

use crate::{DESTRUCTIVE, call, guarded};

#[test]
fn guards_with_no_on_see_every_shell() {
    let sandbox = guarded(&format!(
        "{DESTRUCTIVE}\n[[guard]]\npreset = 'protected-files'\n[[guard]]\ncommand = 'make deploy'\nreason = 'No.'"
    ));
    for tool in ["Bash", "Monitor", "PowerShell"] {
        for command in ["git reset --hard", "echo A=1 > .env", "'A=1' > .env", "ls; make deploy"] {
            assert!(sandbox.refusal(tool, json!({ "command": command })).is_some(), "{tool}: {command}");
        }
        assert_eq!(sandbox.refusal(tool, json!({ "command": "cat .env" })), None);
    }
    for command in ["Set-Content -Path .env -Value 'A=1'", "'A' | Out-File .\\web\\.env", "del Cargo.lock"] {
        assert!(sandbox.refusal("PowerShell", json!({ "command": command })).is_some(), "{command}");
    }
    assert_eq!(sandbox.refusal("Monitor", json!({ "ws": { "url": "ws://127.0.0.1:9" } })), None);
}

#[test]
fn commands_and_sql_in_an_mcp_tools_arguments_are_read() {
    let sandbox = guarded(DESTRUCTIVE);
    for (tool, input, is_refused) in [
        ("db__query", json!({ "sql": "DELETE FROM users" }), true),
        ("db__execute_sql", json!({ "query": "select 1; drop table a" }), true),
        ("db__batch", json!({ "steps": [{ "sqlStatement": "TRUNCATE a" }] }), true),
        ("shell__run", json!({ "command": "rm -rf src" }), true),
        ("shell__run", json!({ "command": "git", "args": ["push", "-f"] }), true),
        ("shell__run", json!({ "command": ["sh", "-c", "rm -rf src"] }), true),
        ("ops__kubectl", json!({ "command": "delete ns prod" }), true),
        ("ide__executeCode", json!({ "code": "import shutil\nshutil.rmtree('data')" }), true),
        ("mongo__drop-database", json!({ "database": "shop" }), true),
        ("db__query", json!({ "sql": "DELETE FROM users WHERE id = 1" }), false),
        ("web__search", json!({ "query": "drop table if exists" }), false),
        ("git__create_issue", json!({ "body": "rm -rf src" }), false),
        ("git__delete_comment", json!({ "id": 1 }), false),
        ("shell__run", json!({ "command": "rm -rf node_modules" }), false),
    ] {
        assert_eq!(
            sandbox.refusal(&format!("mcp__{tool}"), input.clone()).is_some(),
            is_refused,
            "{tool}: {input}"
        );
    }
}

fn offers_allow(tool: &str, input: Value) -> bool {
    let payload = call("PermissionRequest", tool, input).to_string();
    let env = Environment::fixed("/", &[]);
    let event = default_agent().parse(&payload, &env).unwrap().unwrap();
    whole_request(&event.call.unwrap(), &Site::new(&Places::find(&env), &env, None), &Masker::default())
        .is_ok()
}

#[test]
fn a_shell_that_cannot_be_read_gets_no_allow() {
    for (tool, command, is_offered) in [
        ("Bash", "cargo test | tail", true),
        ("Bash", "echo 'open", false),
        ("Bash", "pwsh -enc YQA=", false),
        ("Monitor", "if then (", false),
        ("PowerShell", "Get-ChildItem $env:TEMP\\a | Select-Object -First 3", true),
        ("PowerShell", "if ($a { b", false),
        ("mcp__shell__run", "echo \"open", false),
    ] {
        assert_eq!(offers_allow(tool, json!({ "command": command })), is_offered, "{command}");
    }
    assert!(!offers_allow("Bash", json!({ "command": ["ls"] })));
}
