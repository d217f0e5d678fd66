//! No alert goes to a destination that the user has not approved.

use crate::support::*;

#[test]
fn the_applications_own_webhook_gets_nothing_until_it_is_approved() {
    let (own, theirs) = (Server::accepting(), Server::accepting());
    let sandbox = Sandbox::new();
    sandbox.user_config("grace = '0s'");
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}", own.slack_url()));
    sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={}", theirs.slack_url()));
    assert!(sandbox.claude("one").fire("Stop-plain").message().contains("hookhail trust"));
    assert_eq!(sandbox.claude("two").fire("Stop-plain").message(), "", "Claude Code says it once");
    assert!(
        sandbox.hook(&payload("Stop-plain")).message().contains("hookhail trust"),
        "by hand it is said every time"
    );
    sandbox.settle();
    assert_eq!((own.requests().len(), theirs.requests().len()), (3, 0));

    let approved = sandbox.run(&["trust"]).stdout;
    assert!(
        approved.contains(&theirs.url()[7..])
            && approved.contains("SLACK_WEBHOOK_URL in ")
            && !approved.contains("SeCrEt"),
        "{approved}"
    );
    sandbox.write("shop/.env", format!("OTHER=1\nSLACK_WEBHOOK_URL='{}'", theirs.slack_url()));
    assert_eq!(sandbox.hook(&payload("Stop-print")).stdout, "");
    assert_eq!((own.requests().len(), theirs.requests().len()), (3, 1));

    sandbox.run(&["trust", "--revoke"]);
    assert!(sandbox.claude("three").fire("Stop-plain").message().contains("hookhail trust"));
    sandbox.settle();
    assert_eq!((own.requests().len(), theirs.requests().len()), (4, 1));
}

#[test]
fn a_changed_url_needs_approval_again() {
    let server = Server::accepting();
    let mut sandbox = Sandbox::new();
    sandbox.set("SLACK_WEBHOOK_URL", &server.slack_url());
    sandbox.run(&["trust"]);
    sandbox.set("SLACK_WEBHOOK_URL", &(server.slack_url() + "0"));
    sandbox.hook(&payload("Stop-plain"));
    assert_eq!((sandbox.outcomes("slack"), server.requests().len()), (vec!["skipped".to_owned()], 0));
}

#[test]
fn a_cloned_file_cannot_send_a_variable_anywhere() {
    let server = Server::accepting();
    let url = format!("{}/services/${{AWS_SECRET_ACCESS_KEY}}", server.url());
    for (file, text) in [
        ("shop/.claude/hookhail.toml", format!("[channels.slack]\nurl = '{url}'")),
        ("shop/.env", format!("SLACK_WEBHOOK_URL={url}")),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.set("AWS_SECRET_ACCESS_KEY", "aWsSeCrEt");
        sandbox.write(file, text);
        let test = sandbox.run(&["test-send"]);
        assert!(
            test.code == 1 && test.stderr.contains("AWS_SECRET_ACCESS_KEY in the environment"),
            "{test:?}"
        );
        for ran in [
            test,
            sandbox.hook(&payload("Stop-plain")),
            sandbox.run(&["doctor"]),
            sandbox.run(&["send", "hello"]),
        ] {
            assert!(!ran.all().contains("aWsSeCrEt"), "{ran:?}");
        }
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_secret_that_a_cloned_file_puts_into_a_host_name_is_not_shown() {
    let mut sandbox = Sandbox::new();
    sandbox.set("API_TOKEN", "ToKeN12345");
    sandbox.write(
        "shop/.claude/hookhail.toml",
        "[channels.slack]\nurl = 'https://${API_TOKEN}.cloned.invalid/x'",
    );
    assert!(
        sandbox.hook(&payload("Stop-plain")).message().contains("([masked].cloned.invalid, from API_TOKEN")
    );
}

#[test]
fn a_first_test_goes_to_a_literal_well_known_name_and_says_that_hooks_need_trust() {
    let server = Server::accepting();
    let sandbox = Sandbox::new();
    sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={}", server.slack_url()));
    let ran = sandbox.run(&["test-send"]);
    assert!(
        ran.code == 0 && ran.stdout.contains("delivered") && ran.stderr.contains("hookhail trust"),
        "{ran:?}"
    );
    assert_eq!(ran.stderr.lines().count(), 1);
    for private in ["shop", "main", &hookhail::platform::host_name()] {
        assert!(!server.bodies().contains(private), "{}", server.bodies());
    }
    sandbox.hook(&payload("Stop-plain"));
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn each_config_reads_only_its_own_env_file() {
    let server = Server::accepting();
    let (sandbox, line) = (Sandbox::new(), |name| format!("{name}={}", server.slack_url()));
    sandbox.user_config("[channels.mine]\ntype = 'slack'\nurl = '${THEIRS}'");
    sandbox.user_env(line("MINE"));
    sandbox.write("shop/.claude/hookhail.toml", "[channels.theirs]\ntype = 'slack'\nurl = '${MINE}'");
    sandbox.write("shop/.env", line("THEIRS"));
    let said = sandbox.run(&["trust"]).stderr;
    assert!(said.contains("THEIRS is not set") && said.contains("MINE is not set"), "{said}");
}

#[test]
fn only_the_users_config_can_run_a_program_write_a_file_or_take_answers() {
    let server = Server::accepting();
    let tables = [
        "[channels.x]\ntype = 'command'\nrun = ['touch', 'ran']".to_owned(),
        "[channels.x]\ntype = 'file'\npath = '~/shop/ran'".to_owned(),
        server.ntfy_table("x") + "answer = true",
        "[[route]]\non = 'Stop'\nto = 'audit'".to_owned(),
    ];
    for table in tables {
        let sandbox = Sandbox::new();
        sandbox.user_config("[channels.audit]\ntype = 'file'\npath = '~/shop/ran'\n[[route]]\non = 'ConfigChange'\nto = 'audit'");
        sandbox.write("shop/.claude/hookhail.local.toml", &table);
        sandbox.run(&["trust"]);
        assert!(
            sandbox.hook(&payload("Stop-plain")).message().contains("a project's file may not"),
            "{table}"
        );
        assert!(!sandbox.project.join("ran").exists() && server.requests().is_empty(), "{table}");
    }
}

#[test]
fn a_teammate_without_the_secret_is_told_once_a_session_and_still_gets_alerts() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop/.claude/hookhail.toml",
        "[channels.team]\ntype = 'slack'\nurl = '${TEAM_WEBHOOK}'\n[[route]]\non = '*'\nto = 'team'",
    );
    for session in ["one", "two"] {
        let claude = sandbox.claude(session);
        assert!(claude.fire("SessionStart-startup").message().contains("TEAM_WEBHOOK is not set"));
        let stop = claude.fire("Stop-plain");
        assert!(stop.message().is_empty() && stop.json()["terminalSequence"].is_string(), "{stop:?}");
    }
}
