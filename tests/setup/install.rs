//! `install` and `uninstall`.

use hookhail::agents::claude::settings::BASE_EVENTS;
use serde_json::{Value, json};

use crate::support::{Sandbox, Server};
use crate::{SHARED_SETTINGS, USER_SETTINGS, assert_has};

const THEIRS: &str = r#"{
  "model": "opus",
  "hooks": {
    "Stop": [{ "hooks": [{ "type": "command", "command": "~/bin/hookhail-wrapper.sh" }] }],
    "SessionEnd": [],
    "PreCompact": [{ "matcher": "auto", "hooks": [] }]
  },
  "cleanupPeriodDays": 1.0e2,
  "env": { "Z": "caf\u00e9", "API_KEY": "their-secret-value" }
}
"#;

const ROUTES: &str =
    "[[route]]\non = ['PreToolUse:bash', 'PreToolUse:Edit|Bash', 'PreToolUse:mcp__.*', 'ConfigChange']\n";

fn events(hooks: &Value) -> Vec<&str> {
    hooks.as_object().unwrap().keys().map(String::as_str).collect()
}

fn compact(text: &str) -> String {
    serde_json::from_str::<Value>(text).unwrap().to_string()
}

#[test]
fn a_fresh_install_registers_the_base_events_and_uninstall_leaves_no_file() {
    let sandbox = Sandbox::new();
    sandbox.install(&[]);
    let hooks = sandbox.hooks(USER_SETTINGS);
    assert_eq!(events(&hooks), BASE_EVENTS);
    let handler = &hooks["PermissionRequest"][0]["hooks"][0];
    assert_eq!((&handler["args"], &handler["timeout"]), (&json!(["hook"]), &json!(86400)));
    assert!(std::path::Path::new(handler["command"].as_str().unwrap()).is_file());
    sandbox.succeed(&["uninstall"]);
    assert!(!sandbox.home.join(USER_SETTINGS).exists());
}

#[test]
fn install_twice_equals_once_and_uninstall_gives_the_same_json_back() {
    for before in [THEIRS, "{}", r#"{"hooks": {}}"#, r#"{"b": 1, "a": []}"#] {
        for (path, flags) in [(USER_SETTINGS, &[][..]), (SHARED_SETTINGS, &["--project"])] {
            let sandbox = Sandbox::new();
            sandbox.write(path, before);
            sandbox.install(flags);
            let once = sandbox.read(path);
            assert_has(&sandbox.install(flags).stdout, "Already registered");
            assert_eq!(sandbox.read(path), once);
            sandbox.succeed(&[&["uninstall"], flags].concat());
            assert_eq!(compact(&sandbox.read(path)), compact(before));
        }
    }
}

#[test]
fn other_keys_keep_their_bytes_and_the_file_its_mark_indent_and_line_ends() {
    let sandbox = Sandbox::new();
    let before = "\u{feff}{\r\n\t\"n\": 1.0e2,\r\n\t\"list\": [\"caf\\u00e9\", 2]\r\n}";
    sandbox.write(USER_SETTINGS, before);
    sandbox.install(&[]);
    let after = sandbox.read(USER_SETTINGS);
    assert!(after.starts_with(&format!("{},\r\n\t\"hooks\": {{\r\n\t\t\"", &before[..before.len() - 3])));
    assert!(!after.replace("\r\n", "").contains('\n'));
    sandbox.succeed(&["uninstall"]);
    assert_eq!(sandbox.read(USER_SETTINGS), before);
}

#[test]
fn settings_that_cannot_be_edited_are_left_untouched_with_the_cause() {
    let cases: [(&[u8], &str); 6] = [
        (b"{\n  \"a\": 1,\n}", "trailing comma at line 3"),
        (b"{\n  // mine\n}", "JSON has no comments"),
        (b"[]", "not a JSON object"),
        (br#"{"hooks": []}"#, "`hooks` is not an object"),
        (br#"{"hooks": {"Stop": "beep"}}"#, "`hooks.Stop` is not a list"),
        (b"{\"name\": \"caf\xe9\"}", "not UTF-8"),
    ];
    for (before, cause) in cases {
        let sandbox = Sandbox::new();
        let path = sandbox.write(USER_SETTINGS, before);
        let ran = sandbox.run(&["install"]);
        assert_eq!(ran.code, 1);
        assert_has(&ran.stderr, cause);
        assert_eq!(std::fs::read(path).unwrap(), before);
    }
}

#[test]
fn a_dry_run_writes_nothing_and_shows_no_other_setting() {
    let sandbox = Sandbox::new();
    sandbox.write(USER_SETTINGS, THEIRS);
    let ran = sandbox.install(&["--dry-run"]);
    assert!(ran.json()["hooks"]["Interrupt"].is_array());
    assert!(!ran.all().contains("their-secret-value"));
    assert_eq!(sandbox.read(USER_SETTINGS), THEIRS);
}

#[test]
fn routes_add_their_events_and_matchers_and_a_later_install_takes_them_away() {
    let sandbox = Sandbox::new();
    sandbox.user_config(ROUTES);
    sandbox.install(&[]);
    let hooks = sandbox.hooks(USER_SETTINGS);
    let matchers: Vec<_> =
        hooks["PreToolUse"].as_array().unwrap().iter().map(|group| &group["matcher"]).collect();
    assert_eq!(matchers, ["Bash|Edit", "mcp__.*"]);
    assert!(hooks["ConfigChange"].is_array());
    sandbox.user_config("");
    sandbox.install(&[]);
    assert_eq!(events(&sandbox.hooks(USER_SETTINGS)), BASE_EVENTS);
}

#[test]
fn installing_in_one_project_keeps_what_another_needs() {
    let mut sandbox = Sandbox::new();
    sandbox.write("shop/.claude/hookhail.toml", ROUTES);
    sandbox.install(&[]);
    sandbox.write("blog/.git/HEAD", "");
    sandbox.project = sandbox.home.join("blog");
    sandbox.install(&[]);
    assert!(sandbox.hooks(USER_SETTINGS)["PreToolUse"].is_array());
}

#[test]
fn a_plain_hook_written_by_hand_is_replaced_and_a_longer_command_is_left() {
    let sandbox = Sandbox::new();
    let group = |command| json!({ "hooks": [{ "type": "command", "command": command }] });
    let wrapped = group("afplay ding.aiff; hookhail hook");
    let hooks = json!({ "Stop": [group("hookhail hook"), group("beep")], "PreCompact": [wrapped] });
    sandbox.write(USER_SETTINGS, json!({ "hooks": hooks }).to_string());
    sandbox.install(&[]);
    assert_eq!(sandbox.hooks(USER_SETTINGS)["Stop"].as_array().unwrap()[1..], [group("beep")]);
    assert_has(&sandbox.succeed(&["uninstall"]).stderr, "by hand");
    assert_eq!(sandbox.hooks(USER_SETTINGS), json!({ "Stop": [group("beep")], "PreCompact": [wrapped] }));
}

#[test]
fn with_no_claude_to_ask_only_long_known_events_are_registered_and_it_says_so() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.succeed(&["install"]).stderr, "Left out: PostToolBatch, Interrupt");
    assert!(!sandbox.read(USER_SETTINGS).contains("args"));
}

#[test]
fn claude_config_dir_and_local_pick_their_own_files() {
    let mut sandbox = Sandbox::new();
    let folder = sandbox.home.join("work claude");
    sandbox.set("CLAUDE_CONFIG_DIR", folder.to_str().unwrap());
    sandbox.install(&[]);
    sandbox.install(&["--local"]);
    for file in ["work claude/settings.json", "shop/.claude/settings.local.json"] {
        assert_eq!(events(&sandbox.hooks(file)), BASE_EVENTS);
    }
    assert!(!sandbox.home.join(USER_SETTINGS).exists());
}

#[test]
fn shared_settings_hold_no_new_event_and_nothing_personal() {
    let sandbox = Sandbox::new();
    sandbox.user_config(ROUTES);
    sandbox.install(&["--project"]);
    let text = sandbox.read(SHARED_SETTINGS);
    for unwanted in
        ["Interrupt", "PostToolBatch", "PreToolUse", "args", "debug", sandbox.home.to_str().unwrap()]
    {
        assert!(!text.contains(unwanted), "{unwanted} in {text}");
    }
}

#[test]
fn in_a_pipe_install_says_how_to_approve_and_approves_nothing() {
    let (sandbox, server) = (Sandbox::new(), Server::accepting());
    sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={}\n", server.slack_url()));
    assert_has(&sandbox.install(&["--project"]).stderr, "hookhail trust");
    sandbox.hook(&crate::support::payload("Stop-plain"));
    assert!(server.requests().is_empty());
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::PermissionsExt;
    use std::process::{Command, Stdio};

    use super::*;
    use crate::support::{BINARY, Ran, feed, payload};

    /// Runs an event's registered command as Claude Code does, with only the system's PATH.
    fn fire(sandbox: &Sandbox, settings: &str, fixture: &str) -> Ran {
        let payload = payload(fixture);
        let hooks = sandbox.hooks(settings);
        let command = &hooks[payload["hook_event_name"].as_str().unwrap()][0]["hooks"][0]["command"];
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command.as_str().unwrap()]).current_dir(&sandbox.project).env_clear();
        shell.env("HOME", &sandbox.home).env("PATH", "/usr/bin:/bin").env("SSH_CONNECTION", "test");
        shell.stdout(Stdio::piped()).stderr(Stdio::piped());
        Ran::of(feed(shell, payload.to_string().as_bytes()))
    }

    #[test]
    fn an_older_claude_code_gets_only_the_events_and_the_form_that_it_knows() {
        for (version, last_known, first_unknown, has_args) in [
            ("2.0.30", "SessionEnd", "PermissionRequest", false),
            ("2.1.50", "PostToolUseFailure", "StopFailure", false),
            ("2.1.101", "Elicitation", "PostToolBatch", false),
            ("2.1.328", "PostToolBatch", "Interrupt", true),
        ] {
            let sandbox = Sandbox::new();
            sandbox.program("claude", &format!("echo 'using node v22.1.0'; echo '{version} (Claude Code)'"));
            assert_has(&sandbox.succeed(&["install"]).stderr, first_unknown);
            let hooks = sandbox.hooks(USER_SETTINGS);
            assert!(hooks[last_known].is_array() && hooks[first_unknown].is_null(), "{version}");
            assert_eq!(hooks["Stop"][0]["hooks"][0]["args"].is_array(), has_args, "{version}");
        }
    }

    #[test]
    fn a_binary_off_the_path_in_an_awkward_folder_delivers_from_own_and_shared_settings() {
        for (settings, flags) in [(USER_SETTINGS, &[][..]), (SHARED_SETTINGS, &["--project"])] {
            let server = Server::accepting();
            let sandbox = Sandbox::with_phone(&server, "");
            let copy = sandbox.write("my $(tools) it's/readme", "").with_file_name("hookhail");
            crate::copy_program(BINARY.as_ref(), &copy);
            let run = |word| {
                let mut command = Command::new(&copy);
                command.arg(word).args(flags).current_dir(&sandbox.project).env_clear();
                assert!(command.env("HOME", &sandbox.home).output().unwrap().status.success());
            };
            run("install");
            assert_eq!(fire(&sandbox, settings, "Stop-plain").code, 0);
            assert_eq!(server.titles().len(), 1);
            run("uninstall");
            assert!(!sandbox.home.join(settings).exists());
        }
    }

    #[test]
    fn a_teammate_without_the_binary_gets_one_hint_and_no_error() {
        let (author, teammate) = (Sandbox::new(), Sandbox::new());
        author.install(&["--project"]);
        teammate.write(SHARED_SETTINGS, author.read(SHARED_SETTINGS));
        assert_has(&fire(&teammate, SHARED_SETTINGS, "SessionStart-startup").message(), "not installed");
        for fixture in ["SessionStart-compact", "UserPromptSubmit", "PostToolUse-bash", "Stop-plain"] {
            let ran = fire(&teammate, SHARED_SETTINGS, fixture);
            assert_eq!((ran.code, ran.all().as_str()), (0, ""));
        }
    }

    #[test]
    fn a_read_only_file_is_left_with_the_cure() {
        let sandbox = Sandbox::new();
        let path = sandbox.write(USER_SETTINGS, THEIRS);
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o444)).unwrap();
        assert_has(&sandbox.run(&["install"]).stderr, "is read-only for you. Make it writable");
        assert_eq!(sandbox.read(USER_SETTINGS), THEIRS);
    }

    #[test]
    fn a_hookhail_on_path_is_registered_once_with_a_way_back_unless_the_exact_path_is_asked_for() {
        let sandbox = Sandbox::new();
        sandbox.program("hookhail", "true");
        sandbox.install(&[]);
        assert!(!sandbox.read(USER_SETTINGS).contains("args"));
        assert_has(&sandbox.install(&[]).stdout, "Already registered");
        sandbox.install(&["--exact-path"]);
        assert_eq!(
            sandbox.hooks(USER_SETTINGS)["Stop"],
            json!([{ "hooks": [{ "type": "command", "command": BINARY, "args": ["hook"] }] }])
        );
    }

    #[test]
    fn a_linked_file_stays_linked_and_keeps_its_mode() {
        let sandbox = Sandbox::new();
        let real = sandbox.write("dotfiles/claude.json", THEIRS);
        std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
        std::fs::create_dir(sandbox.home.join(".claude")).unwrap();
        std::os::unix::fs::symlink("../dotfiles/claude.json", sandbox.home.join(USER_SETTINGS)).unwrap();
        sandbox.install(&[]);
        assert!(sandbox.hooks("dotfiles/claude.json")["Notification"].is_array());
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }
}
