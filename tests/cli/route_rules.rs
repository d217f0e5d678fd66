//! A personal channel never misses an alert by accident, and a shared one never gets one by accident.
//! There is no desktop here, so `terminal` stands for it.

use serde_json::json;

use crate::support::*;

const WORDS: [&str; 4] = ["permission", "failed", "done", "waiting"];

/// With a personal `phone` and a shared `team`, which are never contacted.
fn with_routes(routes: &str) -> Sandbox {
    let (sandbox, server) = (Sandbox::new(), Server::accepting());
    sandbox.user_config(&format!("{routes}\n{}{}", server.ntfy_table("phone"), server.slack_table("team")));
    sandbox
}

fn table(sandbox: &Sandbox) -> [String; 4] {
    WORDS.map(|word| sandbox.reached(word))
}

fn problems(sandbox: &Sandbox) -> String {
    let findings = sandbox.run(&["doctor", "--json"]).json()["findings"].as_array().unwrap().clone();
    let problems = findings.iter().filter(|one| one["level"] == "problem" && one["area"] != "Hooks");
    problems.map(|one| one["text"].as_str().unwrap()).collect()
}

#[test]
fn with_no_routes_every_channel_gets_every_alert() {
    assert_eq!(table(&with_routes("")), ["terminal phone team"; 4]);
}

#[test]
fn one_route_for_done_leaves_the_other_alerts_on_the_personal_channels() {
    for on in ["done", "Stop"] {
        let sandbox = with_routes(&format!("[[route]]\non = ['{on}']\nto = ['phone']\nmin_turn = '2m'"));
        assert_eq!(table(&sandbox), ["terminal phone", "terminal phone", "phone", "phone"]);
    }
}

#[test]
fn a_route_with_no_to_changes_only_timing() {
    let (sandbox, slack) = (Sandbox::new(), Server::accepting());
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}", slack.slack_url()));
    sandbox.user_config("[[route]]\non = ['done']\nmin_turn = '2m'");
    let of = |session: &str, name| with(payload(name), json!({ "session_id": session }));
    for name in ["UserPromptSubmit", "PermissionRequest-bash", "Stop-plain", "Notification-idle_prompt"] {
        sandbox.hook(&of("short", name));
    }
    sandbox.hook(&of("of unknown length", "Stop-plain"));
    assert_eq!(sandbox.outcomes("slack"), ["delivered", "skipped", "skipped", "delivered"]);
}

#[test]
fn a_route_to_a_shared_channel_gives_it_nothing_else_and_leaves_personal_ones_alone() {
    let sandbox = with_routes("[[route]]\non = ['done']\nto = ['team']");
    let (own, all) = ("terminal phone", "terminal phone team");
    assert_eq!(table(&sandbox), [own, own, all, all]);
    assert_eq!(sandbox.claude("one").fire("SessionStart-startup").message(), "");
}

#[test]
fn a_blocked_session_that_routes_leave_without_a_remote_channel_is_reported_until_it_is_settled() {
    let (sandbox, slack) = (Sandbox::new(), Server::accepting());
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}", slack.slack_url()));
    let route = "[[route]]\non = ['done']\nto = ['slack']\n";
    sandbox.user_config(route);
    for session in ["one", "two"] {
        let said = sandbox.claude(session).fire("SessionStart-startup").message();
        assert!(said.contains("reaches no remote channel") && said.contains("shared = false"), "{said}");
    }
    assert!(problems(&sandbox).contains("reaches no remote channel"));
    let cures = [
        ("[channels.slack]\nshared = false", "terminal slack"),
        ("[[route]]\non = 'permission'\nto = 'slack'", "terminal slack"),
        ("[[route]]\non = 'permission'\nto = 'desktop'", "terminal"),
    ];
    for (cure, reached) in cures {
        sandbox.user_config(&format!("{route}{cure}"));
        assert_eq!(sandbox.reached("permission"), reached);
        assert_eq!(sandbox.claude(cure).fire("SessionStart-startup").message(), "");
        assert!(!problems(&sandbox).contains("remote channel"));
    }
}

#[test]
fn an_empty_to_silences_and_waiting_follows_done_unless_a_route_names_it() {
    let silent = "[[route]]\non = ['done']\nto = []\n";
    let all = "terminal phone team";
    assert_eq!(table(&with_routes(silent)), [all, all, "", ""]);
    let named = with_routes(&format!("{silent}[[route]]\non = 'waiting'\nto = 'phone'"));
    assert_eq!([named.reached("done"), named.reached("waiting")], ["", "phone"]);
}

#[test]
fn routes_for_other_events_or_to_an_audit_file_leave_the_default_alerts_alone() {
    let audit = "[channels.audit]\ntype = 'file'\npath = '~/audit.jsonl'";
    for routes in [
        "[[route]]\non = 'ConfigChange'".to_owned(),
        "[[route]]\non = ['blocked', 'ConfigChange']\nto = 'phone'".to_owned(),
        format!("[[route]]\non = 'subagent'\nto = 'audit'\n{audit}"),
    ] {
        assert_eq!(table(&with_routes(&routes)), ["terminal phone team"; 4], "{routes}");
    }
    let event = "[[route]]\non = 'ConfigChange'\n";
    assert_eq!(with_routes(event).reached("ConfigChange"), "terminal phone team");
    let closed = with_routes(&format!("{event}[[route]]\non = 'done'\nto = 'team'"));
    assert_eq!(closed.reached("ConfigChange"), "terminal phone");
    let only_events = with_routes("[[route]]\non = 'ConfigChange'\nto = 'team'");
    assert_eq!(
        [only_events.reached("ConfigChange"), only_events.reached("done")],
        ["team", "terminal phone"]
    );
}

#[test]
fn a_route_for_some_projects_sends_the_team_nothing_from_the_others() {
    for pattern in ["~/clients/*", "~/Clients/", "clients/*", "acme", "ac*"] {
        let mut sandbox = with_routes(&format!("[[route]]\non = '*'\nto = 'team'\nproject = '{pattern}'"));
        assert_eq!(table(&sandbox), ["terminal phone"; 4], "{pattern}");
        sandbox.write("clients/acme/.git/HEAD", "ref: refs/heads/main\n");
        sandbox.write("clients/acme/web/.claude/settings.json", "{}");
        for folder in ["clients/acme", "clients/acme/web"] {
            sandbox.project = sandbox.home.join(folder);
            assert_eq!(sandbox.reached("done"), "terminal phone team", "{pattern} in {folder}");
        }
    }
}

#[test]
fn a_teams_committed_config_leaves_the_slack_of_either_env_file_alone() {
    for file in [".config/hookhail/.env", "shop/.env"] {
        let (mut sandbox, own, team) = (Sandbox::new(), Server::accepting(), Server::accepting());
        sandbox.write(file, format!("SLACK_WEBHOOK_URL={}", own.slack_url()));
        sandbox.write("shop/.claude/hookhail.toml", include_str!("../../config/examples/team.toml"));
        sandbox.set("TEAM_WEBHOOK", &team.slack_url());
        sandbox.run(&["trust"]);
        let all = "terminal slack team";
        assert_eq!(table(&sandbox), ["terminal slack", all, all, all], "{file}");
        assert_eq!(sandbox.claude("one").fire("SessionStart-startup").message(), "");
    }
}

#[test]
fn a_mistake_in_a_route_closes_shared_channels_and_leaves_personal_ones() {
    for routes in [
        "[[route]]\non = 'done'\nto = 'team'\nmin_trun = '10m'",
        "[[route]]\non = 'done'\ntoo = 'team'",
        "[[route]]\non = 'dnoe'\nto = 'team'",
        "[[route]]\non = 'done'\nto = 'taem'",
        "[[route]]\non = 'done'\nto = ['desktop', 'phon']",
        "[[routes]]\non = 'done'\nto = 'team'",
        "[[notify]]\nwhen = 'done'",
    ] {
        let sandbox = with_routes(routes);
        assert_eq!(table(&sandbox), ["terminal phone"; 4], "{routes}");
        assert!(
            sandbox.claude("one").fire("SessionStart-startup").message().contains("config.toml:"),
            "{routes}"
        );
    }
}

#[test]
fn a_mistake_costs_no_other_route_but_lets_none_say_more_than_was_meant() {
    let broken = "[[route]]\non = 'done'\nto = 'team'\nbody = 'A turn ended.'\nmin_trun = '10m'\n";
    let sandbox = with_routes(&format!("{broken}[[route]]\non = '*'\nto = 'team'"));
    assert_eq!(
        [sandbox.reached("failed"), sandbox.reached("done")],
        ["terminal phone team", "terminal phone"]
    );
}

#[test]
fn a_config_that_cannot_be_parsed_closes_the_shared_channels_that_it_may_route() {
    let (sandbox, slack) = (Sandbox::new(), Server::accepting());
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}", slack.slack_url()));
    sandbox.user_config("[[route]]\non = done\nto = 'slack'");
    assert_eq!(sandbox.reached("permission"), "terminal");
    sandbox.user_config("grace = 20s");
    assert_eq!(sandbox.reached("permission"), "terminal slack");
}

#[test]
fn a_route_to_a_personal_channel_that_cannot_be_used_leaves_the_others_their_alerts() {
    let tablet = "[channels.tablet]\ntype = 'ntfy'\ntopic = '${UNSET}'";
    let sandbox = with_routes(&format!("[[route]]\non = 'permission'\nto = 'tablet'\n{tablet}"));
    assert_eq!(sandbox.reached("permission"), "terminal phone");
}

#[test]
fn a_private_chat_is_personal_and_a_group_is_shared() {
    let chat = |name, id| {
        format!("[channels.{name}]\ntype = 'telegram'\ntoken = '1:aB3dE5fG7hJ9'\nchat_id = {id}\n")
    };
    let route = "[[route]]\non = 'done'\nto = 'team'\n";
    let sandbox = with_routes(&format!("{route}{}{}", chat("me", 7), chat("group", -7)));
    assert_eq!(sandbox.reached("permission"), "terminal me phone");
}

#[test]
fn a_dialogs_notification_follows_the_dialogs_route() {
    let server = Server::accepting();
    let sandbox =
        Sandbox::with_phone(&server, "grace = '0s'\n[[route]]\non = 'PermissionRequest:Bash'\nto = []");
    let claude = sandbox.claude("one");
    claude.fire("PermissionRequest-bash");
    claude.fire("Notification-permission_prompt");
    assert_eq!(sandbox.outcomes("phone"), ["skipped", "skipped"]);
}
