//! The channels that stay on this computer: terminal, file, command and desktop.

use hookhail_channels::{Alert, spec};
use serde_json::{Value, json};

use crate::fixture::{alert, in_home, isolated, open, read_home};

fn sequence(name: &str, alert: &Alert) -> String {
    open("terminal", json!({ "sequence": name })).writer().unwrap().write(alert).unwrap().sequence.unwrap()
}

#[test]
fn the_terminal_gets_one_notification_and_a_bell_whatever_the_text() {
    let text = "1;2\x07\x1b]52;c;x\u{9c}\n".repeat(500);
    let awkward =
        Alert { title: text.clone(), code: text.clone(), notes: vec![text.clone()], body: text, ..alert() };
    for (name, controls) in [
        ("osc9", "\x1b\x07\x07"),
        ("osc777", "\x1b\x07\x07"),
        ("osc99", "\x1b\x07\x1b\x07\x07"),
        ("bell", "\x07"),
    ] {
        let sequence = sequence(name, &awkward);
        assert_eq!(sequence.matches(char::is_control).collect::<String>(), controls, "{name}");
        assert!(sequence.chars().count() < 1100, "Claude Code drops long sequences");
    }
    assert!(sequence("osc9", &awkward).starts_with("\x1b]9;Claude: 1"));
    assert_eq!(sequence("osc777", &awkward).matches(';').count(), 3);
}

#[test]
fn the_terminal_shows_a_body_of_body_room_beside_a_long_command() {
    let body = "b".repeat(spec("terminal").unwrap().body_room);
    assert!(
        sequence("osc9", &Alert { code: "c".repeat(5000), body: body.clone(), ..alert() }).contains(&body)
    );
}

#[test]
fn the_file_gets_whole_lines_with_the_tools_whole_input_from_writers_at_once() {
    isolated(async |_| {
        let input = json!({ "content": "line\n".repeat(50_000) });
        let audited = Alert { tool: Some(("Write".into(), input.clone())), ..alert() };
        let file = open("file", json!({ "path": "~/logs/new/audit.jsonl" }));
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| file.writer().unwrap().write(&audited).unwrap());
            }
        });
        let log = read_home("logs/new/audit.jsonl");
        assert_eq!(log.lines().count(), 8);
        for record in log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            assert!(record["version"] == 1 && record["tool"] == json!({ "name": "Write", "input": input }));
        }
    });
}

#[test]
fn a_folder_in_the_files_place_is_a_failure() {
    isolated(async |http| {
        let file = open("file", json!({ "path": in_home("bin") }));
        assert!(file.writer().unwrap().write(&alert()).is_err() && file.check(http).await.is_err());
    });
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::PermissionsExt;
    use std::process::Command;

    use hookhail_channels::Severity;

    use super::*;
    use crate::fixture::{install_script, isolated_with};
    use crate::server::wait_until;

    #[test]
    fn the_file_is_private_and_a_fifo_fails_without_waiting() {
        isolated(async |_| {
            open("file", json!({ "path": "~/logs/audit" })).writer().unwrap().write(&alert()).unwrap();
            let mode = |path| in_home(path).metadata().unwrap().permissions().mode() & 0o777;
            assert_eq!([mode("logs"), mode("logs/audit")], [0o700, 0o600]);

            install_script("make-fifo", "mkfifo ~/fifo");
            assert!(Command::new("make-fifo").status().unwrap().success());
            assert!(open("file", json!({ "path": "~/fifo" })).writer().unwrap().write(&alert()).is_err());
        });
    }

    #[test]
    fn a_command_gets_its_arguments_as_written_the_record_on_stdin_and_no_credential() {
        let credentials = [("ANTHROPIC_API_KEY", "leaked"), ("CLAUDE_CODE_OAUTH_TOKEN", "leaked")];
        isolated_with(&credentials, async |http| {
            install_script("record", r#"cat >stdin; env >env; printf '%s|' "$@" >arguments"#);
            let settings = json!({ "run": ["record", "$HOME; *", "{title}"], "env": { "KEY": "given" } });
            let command = open("command", settings);
            command.check(http).await.unwrap();
            assert!(!in_home("stdin").exists());
            command.send(&alert(), http).await.unwrap();
            assert_eq!(read_home("arguments"), "$HOME; *|{title}|");
            assert_eq!(serde_json::from_str::<Value>(&read_home("stdin")).unwrap()["code"], alert().code);
            assert!(read_home("env").contains("KEY=given") && !read_home("env").contains("leaked"));
        });
    }

    #[test]
    fn a_commands_end_decides_whether_it_is_tried_again() {
        isolated(async |http| {
            install_script("fail", r#"echo "no access for $KEY" >&2; exit "$1""#);
            let run = |run: Value| open("command", json!({ "run": run, "env": { "KEY": "marked-secret" } }));
            let failed = run(json!(["fail", "3"])).send(&alert(), http).await.unwrap_err();
            assert_eq!(failed.cause, "fail failed (exit status: 3; no access for [masked])");
            assert_eq!(failed.severity, Severity::Permanent);
            let later = run(json!(["fail", "75"])).send(&alert(), http).await.unwrap_err();
            assert_eq!(later.severity, Severity::Temporary(None));
            let missing = run(json!(["missing"]));
            assert_eq!(missing.send(&alert(), http).await.unwrap_err().severity, Severity::Permanent);
            assert!(missing.check(http).await.is_err());
        });
    }

    #[test]
    fn a_command_may_ignore_its_input_and_say_a_lot() {
        isolated(async |http| {
            install_script("chatter", "head -c 1000000 /dev/zero | tee /dev/stderr");
            let large = Alert { body: "x".repeat(1 << 20), ..alert() };
            assert!(open("command", json!({ "run": ["~/bin/chatter"] })).send(&large, http).await.is_ok());
        });
    }

    #[test]
    fn a_command_that_runs_too_long_is_ended_with_its_children() {
        isolated(async |http| {
            install_script("stall", "(while echo >>~/beats; do sleep 0.01; done) & wait");
            let command = open("command", json!({ "run": ["stall"], "timeout": "500ms" }));
            assert_eq!(command.send(&alert(), http).await.unwrap_err().severity, Severity::Temporary(None));
            wait_until("the child to stop", || {
                std::fs::remove_file(in_home("beats")).ok();
                std::thread::sleep(std::time::Duration::from_millis(100));
                !in_home("beats").exists()
            });
        });
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_missing_or_silent_session_bus_is_a_permanent_failure() {
        isolated(async |http| {
            let desktop = open("desktop", json!({}));
            assert_eq!(desktop.send(&alert(), http).await.unwrap_err().severity, Severity::Permanent);
            assert!(desktop.check(http).await.is_err());

            let _silent = std::os::unix::net::UnixListener::bind(in_home("bus")).unwrap();
            let failure = desktop.send(&alert(), http).await.unwrap_err();
            assert!(failure.severity == Severity::Permanent && failure.cause.contains("does not answer"));
        });
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn under_wsl_the_text_reaches_powershell_only_as_data() {
        isolated_with(&[("WSL_DISTRO_NAME", "Debian")], async |http| {
            install_script("powershell.exe", r#"echo "$@" >~/arguments; base64 -d >~/toast"#);
            let desktop = open("desktop", json!({ "sound": false }));
            desktop.send(&Alert { title: "한국어'; calc".into(), ..alert() }, http).await.unwrap();
            assert!(read_home("toast").contains("<text>한국어'; calc</text><text>sort &lt;in.txt"));
            assert!(read_home("toast").contains("silent='true'") && !read_home("arguments").contains("calc"));

            install_script("powershell.exe", "echo 'notifications are turned off' >&2; exit 1");
            assert!(desktop.send(&alert(), http).await.unwrap_err().cause.contains("turned off"));
        });
    }
}
