//! Each file in `config/examples` does what its comments say.

use serde_json::json;

use crate::support::{Sandbox, Server, payload, with};
use crate::{assert_has, shipped};

fn example(name: &str) -> String {
    shipped(&format!("config/examples/{name}.toml"))
}

/// With the example as the project's config, and its webhook on `server` and approved.
fn project_with(mut sandbox: Sandbox, name: &str, variable: &str, server: &Server) -> Sandbox {
    sandbox.write("shop/.claude/hookhail.toml", example(name));
    sandbox.set(variable, &server.slack_url());
    assert_eq!(sandbox.succeed(&["trust"]).stderr, "");
    sandbox
}

fn bodies(server: &Server) -> Vec<String> {
    server.requests().iter().map(|request| request.json().to_string()).collect()
}

#[test]
fn the_phone_gets_prompts_but_not_short_turns_or_subagents() {
    let (sandbox, server) = (Sandbox::new(), Server::accepting());
    sandbox.user_config(&example("phone"));
    sandbox.user_env(format!("NTFY_TOPIC={}/Zq7wX2pL9vB4nR8t\n", server.url()));
    for fixture in ["UserPromptSubmit", "PermissionRequest-bash", "SubagentStop-foreground", "Stop-plain"] {
        let event = with(payload(fixture), json!({ "session_id": "one" }));
        assert_eq!(sandbox.hook(&event).message(), "");
    }
    assert_eq!(server.titles(), ["Needs permission for Bash · shop (main)"]);
}

#[test]
fn the_team_hears_of_failures_without_their_text_and_a_members_phone_is_left_alone() {
    let (phone, slack) = (Server::accepting(), Server::accepting());
    let sandbox = project_with(Sandbox::with_phone(&phone, ""), "team", "TEAM_WEBHOOK", &slack);
    let failure = payload("StopFailure-500");
    sandbox.hook(&payload("PermissionRequest-bash"));
    sandbox.hook(&failure);
    assert_eq!(phone.titles().len(), 2);
    let [message] = &bodies(&slack)[..] else { panic!("{:?}", bodies(&slack)) };
    assert_has(message, "stopped with an error");
    assert!(!message.contains(&failure["last_assistant_message"].as_str().unwrap()[..12]));
}

#[test]
fn the_nightly_channel_hears_only_unattended_runs() {
    let slack = Server::accepting();
    let sandbox = project_with(Sandbox::new(), "ci", "CI_WEBHOOK", &slack);
    sandbox.claude("desk").fire("Stop-plain");
    sandbox.wait_for_outcomes("nightly", &["skipped"]);
    let mut job = sandbox.claude("job");
    job.attended = false;
    job.fire("Stop-print");
    sandbox.wait_for_outcomes("nightly", &["skipped", "delivered"]);
    assert_has(&bodies(&slack)[0], "Nightly: Done");
}

#[test]
fn the_private_mode_sends_no_command() {
    let server = Server::accepting();
    let request = payload("PermissionRequest-bash");
    Sandbox::with_phone(&server, &example("private")).hook(&request);
    assert_has(&bodies(&server)[0], "Needs permission");
    assert!(!bodies(&server)[0].contains(request["tool_input"]["command"].as_str().unwrap()));
}

#[test]
fn the_korean_titles_arrive() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, &example("korean"));
    sandbox.hook(&payload("PermissionRequest-bash"));
    sandbox.hook(&payload("Stop-plain"));
    assert_eq!(server.titles(), ["승인이 필요합니다: shop", "작업이 끝났습니다: shop"]);
}
