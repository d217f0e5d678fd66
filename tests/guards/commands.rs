//! Guards on commands and whole tools, and what lifts them.

use serde_json::json;

use crate::support::{Sandbox, Server};
use crate::{call, guarded, reason};

#[test]
fn nothing_is_refused_until_a_guard_is_configured() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.refusal_of_command("rm -rf src"), None);
    assert!(!sandbox.refuses_write(".env"));
}

#[test]
fn a_command_pattern_matches_words_in_any_part() {
    let sandbox = guarded(
        "[[guard]]\ncommand = ['npm|pnpm publish !--dry-run', 'git commit -n|--no-verify', 'sudo', './deploy.sh *prod*']\nreason = 'No.'",
    );
    sandbox.assert_commands(
        &[
            "cd web && pnpm --filter a publish",
            "git commit -anm x",
            "ls | sudo tee x",
            "bin/deploy.sh eu-prod",
        ],
        &[
            "npm publish --dry-run",
            "npm run publish",
            "git commit -m '--no-verify is bad'",
            "./deploy.sh test",
        ],
    );
}

#[test]
fn one_pattern_covers_a_commands_spellings() {
    let sandbox = guarded(
        "[[guard]]\ncommand = ['prisma db push', 'docker compose up', 'kubectl edit cm', 'python3.9']\nreason = 'No.'",
    );
    sandbox.assert_commands(
        &[
            "npx -y prisma@6 db push",
            "pnpm prisma db push",
            "docker-compose up",
            "kubectl edit cm/a",
            "python3.9 a",
        ],
        &["pnpm add prisma db push", "docker-compose ps", "python3.12 a"],
    );
}

#[test]
fn an_exception_lets_through_only_what_it_names() {
    let sandbox = guarded(
        "[[guard]]\npreset = 'destructive'\n\
         except = ['git push --force-with-lease', 'rm generated', 'npx prisma migrate reset', 'mcp__scratch__*']\n\
         [[guard]]\ncommand = 'npm publish'\nexcept = 'npm publish --dry-run'\nreason = 'No.'",
    );
    sandbox.assert_commands(
        &[
            "git push -f",
            "git push --force-with-lease && git clean -f",
            "rm -rf generated src",
            "npm publish",
        ],
        &[
            "git push --force-with-lease origin fix",
            "sudo rm -rf ./generated/ dist",
            "npx prisma migrate reset",
            "npm publish --dry-run",
        ],
    );
    assert_eq!(sandbox.refusal("mcp__scratch__query", json!({ "sql": "DROP TABLE a" })), None);
    assert!(sandbox.refusal("mcp__prod__query", json!({ "sql": "DROP TABLE a" })).is_some());
}

#[test]
fn a_guard_with_only_on_refuses_every_such_call() {
    let sandbox = guarded("[[guard]]\non = 'PreToolUse:mcp__prod__.*'\nreason = 'Use staging.'");
    assert_eq!(
        sandbox.refusal("mcp__prod__query", json!({})).unwrap(),
        "Refused by a hookhail guard: Use staging."
    );
    assert_eq!(sandbox.refusal("mcp__staging__query", json!({})), None);
}

#[test]
fn a_variable_or_a_file_in_the_project_lifts_a_command_guard() {
    let config =
        "[[guard]]\ncommand = 'make deploy'\nunless_env = 'GO'\nunless_file = 'READY'\nreason = 'No.'";
    let mut sandbox = guarded(config);
    sandbox.assert_commands(&["make deploy", "GO=1 make deploy"], &[]);
    sandbox.set("GO", "1");
    sandbox.assert_commands(&[], &["make deploy"]);
    let sandbox = guarded(config);
    sandbox.write("shop/READY", "");
    sandbox.assert_commands(&[], &["make deploy"]);
}

#[test]
fn the_guards_of_all_layers_add_up() {
    let sandbox = guarded("[[guard]]\ncommand = 'two'\nreason = 'No.'");
    sandbox.user_config("[[guard]]\ncommand = 'one'\nreason = 'No.'");
    sandbox.write("shop/.claude/hookhail.local.toml", "[[guard]]\ncommand = 'three'\nreason = 'No.'");
    sandbox.assert_commands(&["one", "two", "three"], &["four"]);
}

#[test]
fn a_refusal_raises_a_quiet_alert_and_repeats_no_secret() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "[[guard]]\npreset = 'destructive'");
    let command = "git push -f https://me:hunter2hunter2@host.invalid/shop";
    let ran = sandbox.hook(&call("PreToolUse", "Bash", json!({ "command": command })));
    assert!(reason(&ran).unwrap().ends_with("Found: forced push."));
    let alert = server.requests()[0].json();
    assert!(alert["title"].as_str().unwrap().starts_with("Blocked: Bash"), "{alert}");
    assert!(alert["priority"].as_u64().unwrap() < 3);
    assert!(!format!("{alert}{}", ran.all()).contains("hunter2"));
}
