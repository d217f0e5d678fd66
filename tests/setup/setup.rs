//! `setup`, by flags. `guided` has the run on a terminal.

#[cfg(target_os = "linux")]
mod guided;
#[cfg(target_os = "linux")]
mod person;

use hookhail_channels::{REGISTRY, looks_random};
use serde_json::Value;

use crate::support::{Ran, Reply, Sandbox, Server, feed};
use crate::{USER_SETTINGS, assert_has};

const ENV: &str = ".config/hookhail/.env";
const CONFIG: &str = ".config/hookhail/config.toml";

fn setup_ntfy(sandbox: &Sandbox, server: &Server, flags: &[&str]) -> Ran {
    sandbox.run(&[&["setup", "ntfy", "--set", &format!("server={}", server.url())], flags].concat())
}

fn topics(server: &Server) -> Vec<String> {
    server.requests().iter().map(|request| request.json()["topic"].as_str().unwrap().into()).collect()
}

#[test]
fn ntfy_gets_a_random_topic_that_is_saved_privately_and_tested_but_not_piped_out() {
    let (sandbox, server) = (Sandbox::new(), Server::accepting());
    let ran = setup_ntfy(&sandbox, &server, &[]);
    assert_eq!(ran.code, 0, "{}", ran.all());
    let topic = &topics(&server)[0];
    assert!(looks_random(topic) && topic.len() <= 58 && !ran.all().contains(topic));
    assert_has(&sandbox.read(ENV), &format!("NTFY_TOPIC='{topic}'\n"));
    assert!(sandbox.hooks(USER_SETTINGS)["Stop"].is_array());
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(sandbox.home.join(ENV).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_second_run_keeps_the_topic_and_answer_comes_with_its_warning() {
    let (sandbox, server) = (Sandbox::new(), Server::accepting());
    setup_ntfy(&sandbox, &server, &[]);
    let saved = sandbox.read(ENV);
    assert_has(&setup_ntfy(&sandbox, &server, &["--answer"]).stdout, "whoever runs 127.0.0.1");
    let config = sandbox.read(CONFIG);
    assert_has(&config, "answer = true");
    assert_eq!(setup_ntfy(&sandbox, &server, &[]).code, 0);
    assert_eq!((sandbox.read(ENV), sandbox.read(CONFIG)), (saved, config));
    assert_eq!(topics(&server), [topics(&server)[0].as_str(); 3]);
}

#[test]
fn reply_comes_with_its_warning_and_goes_into_the_users_config_even_for_a_project() {
    let (sandbox, server) = (Sandbox::new(), Server::accepting());
    let ran = setup_ntfy(&sandbox, &server, &["--reply", "--project"]);
    assert_has(&ran.stdout, "can run code on this machine");
    assert_has(&sandbox.read(CONFIG), "reply = true");
    assert!(!sandbox.project.join(".claude/hookhail.toml").exists());
}

#[test]
fn the_end_says_how_long_remote_alerts_wait_where_they_do() {
    let server = Server::accepting();
    for (config, wait) in [
        ("", Some("20 s if it is urgent, and 60 s")),
        ("grace = '2m'", Some("120 s")),
        ("grace = '0s'", None),
    ] {
        let sandbox = Sandbox::new();
        sandbox.user_config(config);
        assert!(!sandbox.succeed(&["setup", "--yes"]).stdout.contains("hookhail away"));
        let said = setup_ntfy(&sandbox, &server, &[]).stdout;
        assert_eq!(said.contains("hookhail away"), wait.is_some(), "{said}");
        assert_has(&said, wait.unwrap_or("Install the ntfy app"));
    }
}

#[test]
fn the_users_files_keep_all_else_and_a_changed_secret_stays_on_its_line() {
    let (mut sandbox, server) = (Sandbox::new(), Server::accepting());
    let config =
        "# mine\r\n[channels.work]\r\ntype = 'slack'\r\nurl = \"${WORK}\" # from IT\r\n\r\n# the end\r\n";
    sandbox.user_config(config);
    sandbox.user_env("export WORK=http://127.0.0.1:9/old\n# other\nA=1");
    sandbox.set("NEW", &server.slack_url());
    sandbox.succeed(&["setup", "slack", "--from-env", "url=NEW"]);
    assert_eq!(sandbox.read(ENV), format!("export WORK='{}'\n# other\nA=1", server.slack_url()));
    assert_eq!(sandbox.read(CONFIG), config);
    assert_eq!(setup_ntfy(&sandbox, &server, &["--name", "phone"]).code, 0);
    assert!(sandbox.read(CONFIG).starts_with(&format!("{config}\r\n[channels.phone]\r\n")));
}

#[test]
fn a_table_that_lacks_its_secret_is_completed_and_a_second_channel_leaves_that_secret_alone() {
    let (sandbox, first, second) = (Sandbox::new(), Server::accepting(), Server::accepting());
    let config =
        format!("[channels.phone]\ntype = 'ntfy'\ntopic = '${{NTFY_TOPIC}}'\nserver = '{}'\n", first.url());
    sandbox.user_config(&config);
    // The table's server is all that keeps this off the public one, so nothing is sent until that is seen.
    sandbox.succeed(&["setup", "ntfy", "--no-test"]);
    assert_eq!(sandbox.read(CONFIG), config);
    sandbox.succeed(&["test-send", "phone"]);
    assert_eq!(setup_ntfy(&sandbox, &second, &["--name", "ntfy"]).code, 0);
    sandbox.succeed(&["test-send", "phone"]);
    assert_eq!(topics(&first), [topics(&first)[0].as_str(); 2]);
    assert_ne!(topics(&first)[0], topics(&second)[0]);
}

#[test]
fn a_server_that_the_users_env_already_names_is_used() {
    let sandbox = Sandbox::new();
    sandbox.user_env("NTFY_SERVER=127.0.0.1:9\nNTFY_TOPIC=your-topic\n");
    assert_has(&sandbox.succeed(&["setup", "ntfy", "--answer", "--no-test"]).stdout, "runs 127.0.0.1:9");
    assert_has(&sandbox.succeed(&["test-send", "ntfy", "--dry-run"]).stdout, "127.0.0.1:9");
}

#[test]
fn a_secret_from_stdin_arrives_whatever_signs_it_has() {
    let (sandbox, server) = (Sandbox::new(), Server::accepting());
    let (token, address) = (r#"a'b"c$HOME#${X} d\"#, format!("server={}", server.url()));
    let command = sandbox.command(&["setup", "ntfy", "--set", &address, "--from-stdin", "token"]);
    let ran = Ran::of(feed(command, format!("{token}\r\n").as_bytes()));
    assert_eq!(ran.code, 0, "{}", ran.all());
    assert_eq!(server.requests()[0].header("authorization"), Some(format!("Bearer {token}").as_str()));
}

#[test]
fn every_type_in_the_registry_can_be_set_up_and_no_secret_lands_in_the_config() {
    for spec in REGISTRY {
        let mut sandbox = Sandbox::new();
        let example: Value =
            serde_json::from_str(&spec.example.replace("{server}", "http://127.0.0.1:9")).unwrap();
        let mut args = vec!["setup".to_owned(), spec.kind.into(), "--no-test".into(), "--no-install".into()];
        for (key, value) in example.as_object().unwrap() {
            sandbox.set(&format!("GIVEN_{key}"), &value.as_str().map_or(value.to_string(), String::from));
            args.push(format!("--from-env={key}=GIVEN_{key}"));
        }
        sandbox.succeed(&args.iter().map(String::as_str).collect::<Vec<_>>());
        sandbox.variables.clear();
        sandbox.succeed(&["test-send", "--dry-run", spec.kind]);
        let config = std::fs::read_to_string(sandbox.home.join(CONFIG)).unwrap_or_default();
        for secret in ["url", "token"].iter().filter_map(|key| example[key].as_str()) {
            assert!(!config.contains(secret), "{config}");
        }
    }
}

#[test]
fn wrong_flags_say_the_cure_repeat_no_secret_and_write_nothing() {
    let cases: [(&[&str], &str); 7] = [
        (&["slack", "--set", "url=http://127.0.0.1:9/SeCrEt"], "--from-env url=VARIABLE"),
        (&["slack"], "`url` is missing"),
        (&["slack", "--from-env", "url=http://127.0.0.1:9/SeCrEt"], "without a `$`"),
        (&["slack", "--answer"], "cannot take answers"),
        (&["slack", "--reply"], "cannot take replies"),
        (&["discord-bot", "--reply", "--from-env", "token=HOME"], "--set user_id=VALUE"),
        (&["slack", "--name", "desktop"], "Choose another"),
    ];
    for (flags, cure) in cases {
        let sandbox = Sandbox::new();
        let ran = sandbox.run(&[&["setup"], flags].concat());
        assert_has(&ran.stderr, cure);
        assert!(ran.code == 1 && !ran.all().contains("SeCrEt") && !sandbox.home.join(".config").exists());
    }
}

#[test]
fn a_config_that_does_not_parse_is_left_as_it_is() {
    let (sandbox, server) = (Sandbox::new(), Server::accepting());
    sandbox.user_config("url = SeCrEt");
    let ran = setup_ntfy(&sandbox, &server, &[]);
    assert_has(&ran.stderr, "not valid TOML");
    assert!(!ran.all().contains("SeCrEt") && !sandbox.home.join(ENV).exists());
}

#[test]
fn the_test_goes_to_the_users_webhook_and_not_to_the_projects_own() {
    let (mut sandbox, mine, applications) = (Sandbox::new(), Server::accepting(), Server::accepting());
    sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={}\n", applications.slack_url()));
    sandbox.set("SLACK_WEBHOOK_URL", &mine.slack_url());
    sandbox.succeed(&["setup", "slack"]);
    assert_eq!((mine.requests().len(), applications.requests().len()), (1, 0));
}

#[test]
fn a_refused_test_and_a_channel_that_no_route_names_are_both_told() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|_| Reply::text(403, "no")));
    sandbox.user_config("[[route]]\non = 'Stop'\nto = 'desktop'\n");
    let ran = setup_ntfy(&sandbox, &server, &["--set", "shared=true"]);
    assert_eq!(ran.code, 1);
    assert_has(&ran.stderr, "none of your routes leads to `ntfy`");
}
