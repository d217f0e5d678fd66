//! `install`, `uninstall` and `doctor` for each agent that has a `Registration`.

use std::path::PathBuf;

use hookhail::agents::settings::{Hooks, Layout, Method};
use hookhail::agents::{Agent, REGISTRY};
use hookhail_config::Environment;
use serde_json::{Value, json};

use crate::support::{Ran, Sandbox};

fn agents() -> impl Iterator<Item = &'static dyn Agent> {
    REGISTRY.iter().copied().filter(|agent| agent.registration().is_some())
}

fn hooks_of(agent: &dyn Agent) -> Option<&'static Hooks> {
    if let Method::Hooks(hooks) = &agent.registration()?.method { Some(hooks) } else { None }
}

fn file_of(agent: &dyn Agent, sandbox: &Sandbox) -> PathBuf {
    let home = sandbox.home.to_str().unwrap();
    let env = Environment::fixed("/", &[("HOME", home), ("USERPROFILE", home)]);
    agent.config_dir(&env).join(agent.registration().unwrap().file)
}

#[track_caller]
fn run(sandbox: &Sandbox, command: &str, agent: &dyn Agent) -> Ran {
    let ran = sandbox.run(&[command, "--agent", agent.name()]);
    assert_eq!(ran.code, 0, "{}", ran.all());
    ran
}

fn problems(sandbox: &Sandbox) -> String {
    let findings = sandbox.run(&["doctor", "--json"]).json()["findings"].take();
    let is_problem = |found: &&Value| found["level"] == "problem" && found["area"] == "Hooks";
    findings.as_array().unwrap().iter().filter(is_problem).map(Value::to_string).collect()
}

/// Files as people save them, some with a hook of their own on an event of ours.
fn files_for(hooks: &Hooks) -> Vec<String> {
    let handler = json!({ "type": "command", "command": "beep" });
    let entry = if hooks.layout == Layout::Flat { handler } else { json!({ "hooks": [handler] }) };
    let own =
        json!({ "version": 1, "hooks": { hooks.events[0]: [entry], hooks.events[1]: [] }, "name": "한글" });
    let mut files = Vec::new();
    for value in [own, json!({ "version": 1 }), json!({ "theme": "dark" }), json!({ "hooks": {} }), json!({})]
    {
        let pretty = format!("{value:#}");
        files.extend([
            format!("{pretty}\n"),
            format!("\u{FEFF}{}\r\n", pretty.replace('\n', "\r\n")),
            pretty.replace('\n', "\r\n"),
            pretty.replace("  ", "\t"),
            value.to_string(),
        ]);
    }
    files.extend(["".into(), "\u{FEFF}\r\n".into()]);
    if hooks.allows_comments {
        files.push(
            "// Mine.\n{\n  /* Dark. */\n  \"theme\": \"dark\", // At night.\n  \"a\": [1 /* one */]\n}"
                .into(),
        );
    }
    files
}

#[test]
fn uninstall_gives_each_file_back_byte_for_byte() {
    let mut changed = Vec::new();
    for agent in agents() {
        for before in hooks_of(agent).map(files_for).unwrap_or_default() {
            let sandbox = Sandbox::new();
            let file = sandbox.write(file_of(agent, &sandbox).to_str().unwrap(), &before);
            run(&sandbox, "install", agent);
            let installed = std::fs::read_to_string(&file).unwrap();
            assert!(installed.contains(&format!("hook --agent {}", agent.name())));
            assert_eq!(installed.contains("beep"), before.contains("beep"));
            assert!(run(&sandbox, "install", agent).stdout.starts_with("Already registered"), "{installed}");
            run(&sandbox, "uninstall", agent);
            let after = std::fs::read_to_string(&file).ok();
            if after.as_ref() != Some(&before) {
                changed.push(format!("{}: {before:?} became {after:?}", agent.name()));
            }
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

#[test]
fn claude_codes_file_comes_back_too_and_a_later_edit_stays() {
    for (edit, after) in [("", r#"{ "a": "b c" }"#), ("bc", "\"bc\"")] {
        let sandbox = Sandbox::new();
        let file = sandbox.write(".claude/settings.json", r#"{ "a": "b c" }"#);
        sandbox.run(&["install"]);
        if !edit.is_empty() {
            std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace("b c", edit)).unwrap();
        }
        sandbox.run(&["uninstall"]);
        assert!(std::fs::read_to_string(file).unwrap().contains(after));
    }
}

#[test]
fn a_file_that_install_made_is_removed_and_a_dry_run_makes_none() {
    for agent in agents() {
        let sandbox = Sandbox::new();
        let file = file_of(agent, &sandbox);
        assert!(
            sandbox.run(&["install", "--agent", agent.name(), "--dry-run"]).stdout.contains(agent.name())
        );
        assert!(!file.exists());
        run(&sandbox, "install", agent);
        assert!(sandbox.run(&["uninstall"]).stderr.contains(&format!("uninstall --agent {}", agent.name())));
        run(&sandbox, "uninstall", agent);
        assert!(!file.exists());
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_left_as_it_is() {
    for agent in agents() {
        let sandbox = Sandbox::new();
        let file = sandbox.write(file_of(agent, &sandbox).to_str().unwrap(), "{\"hooks\": ");
        for command in ["install", "uninstall"] {
            let ran = sandbox.run(&[command, "--agent", agent.name()]);
            assert!(
                ran.code == 1 && ran.stderr.contains(file.file_name().unwrap().to_str().unwrap()),
                "{ran:?}"
            );
        }
        assert_eq!(std::fs::read_to_string(file).unwrap(), "{\"hooks\": ");
    }
}

#[test]
fn flags_for_claude_code_and_unknown_agents_are_refused() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox.run(&["install", "--agent", "codex", "--project"]).stderr.contains("for Claude Code alone")
    );
    assert!(sandbox.run(&["install", "--agent", "codx"]).stderr.contains("codex"));
    assert!(!sandbox.home.join(".codex").exists() && !sandbox.project.join(".claude").exists());
    assert_eq!(sandbox.run(&["hook", "--agent", "codx"]).code, 0);
}

#[test]
fn doctor_needs_no_claude_code_and_finds_hooks_that_are_stale_or_switched_off() {
    for agent in agents() {
        let sandbox = Sandbox::new();
        run(&sandbox, "install", agent);
        assert_eq!(problems(&sandbox), "");
        let file = file_of(agent, &sandbox);
        let text = std::fs::read_to_string(&file).unwrap();
        let event = hooks_of(agent).map_or("chat.message", |hooks| hooks.events[0]);
        std::fs::write(&file, text.replace(event, "Other")).unwrap();
        assert!(problems(&sandbox).contains(&format!("hookhail install --agent {}", agent.name())));
        run(&sandbox, "install", agent);
        assert_eq!(problems(&sandbox), "");

        let Some((pointer, off)) = hooks_of(agent).and_then(|hooks| hooks.off_switch) else { continue };
        let mut settings: Value = serde_json::from_str(&text).unwrap();
        *pointer.split('/').skip(1).fold(&mut settings, |value, key| &mut value[key]) = off.into();
        std::fs::write(&file, settings.to_string()).unwrap();
        assert!(problems(&sandbox).contains("stops every hook"));
    }
}

#[test]
fn beside_a_teams_file_install_and_doctor_agree_and_neither_would_empty_it() {
    let sandbox = Sandbox::new();
    let advice = sandbox.run(&["install", "--project", "--claude-version", "2.1.358"]).stderr;
    assert!(advice.contains("`hookhail install` registers them"), "{advice}");
    sandbox.run(&["install", "--claude-version", "2.1.358"]);
    let report = sandbox.run(&["doctor"]).stdout;
    assert!(report.contains("Keep both") && !report.contains("uninstall"), "{report}");
}

#[cfg(unix)]
mod unix {
    use std::process::{Command, Stdio};

    use super::*;
    use crate::support::{BINARY, feed};

    /// Runs `install` from a copy of the program in an awkward folder, and gives that copy.
    fn install_a_copy(sandbox: &Sandbox, arguments: &[&str]) -> PathBuf {
        let copy = sandbox.write("it's mine/keep", "").with_file_name("hookhail");
        assert!(Command::new("install").arg(BINARY).arg(&copy).status().unwrap().success());
        let mut install = Command::new(&copy);
        install.arg("install").args(arguments).env_clear().env("HOME", &sandbox.home);
        assert!(install.current_dir(&sandbox.project).output().unwrap().status.success());
        copy
    }

    fn fire(sandbox: &Sandbox, file: &std::path::Path, event: &str, input: &[u8]) -> Ran {
        let settings: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let entry = &settings["hooks"][event][0];
        let command = [&entry["hooks"][0]["command"], &entry["command"], &entry["bash"]];
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command.iter().find_map(|text| text.as_str()).unwrap()]).env_clear();
        shell.env("HOME", &sandbox.home).env("PATH", "/usr/bin:/bin").current_dir(&sandbox.project);
        shell.stdout(Stdio::piped()).stderr(Stdio::piped());
        Ran::of(feed(shell, input))
    }

    #[test]
    fn a_hook_runs_the_program_and_once_that_is_gone_says_nothing_and_succeeds() {
        for agent in agents() {
            let Some(hooks) = hooks_of(agent) else { continue };
            let sandbox = Sandbox::new();
            sandbox.user_config("[[guard]]\npreset = 'destructive'\n");
            let copy = install_a_copy(&sandbox, &["--agent", agent.name()]);
            let file = file_of(agent, &sandbox);
            assert!(fire(&sandbox, &file, hooks.events[0], b"{").stdout.contains("deny"));
            std::fs::remove_file(copy).unwrap();
            assert!(problems(&sandbox).contains("cannot be found"));
            for event in hooks.events {
                let ran = fire(&sandbox, &file, event, &vec![b' '; 1 << 20]);
                assert_eq!((ran.code, ran.all()), (0, String::new()));
            }
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn setup_offers_each_agent_on_path_and_registers_only_after_a_yes() {
        use std::fs::Permissions;
        use std::os::unix::fs::PermissionsExt;

        use hookhail::agents::named;

        let mut sandbox = Sandbox::new();
        let (codex, qwen) = (named("codex").unwrap(), named("qwen").unwrap());
        for name in ["codex", "qwen"] {
            let program = sandbox.write(&format!("agents/{name}"), "");
            std::fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
            sandbox.set("PATH", program.parent().unwrap().to_str().unwrap());
        }
        let said = sandbox.run(&["setup", "--yes", "--no-test"]).stdout;
        assert!(said.contains("`hookhail install --agent codex`") && !said.contains("gemini"), "{said}");
        assert!(!file_of(codex, &sandbox).exists());

        let answers = [("Codex is here too", "y"), ("Qwen is here too", "n")];
        sandbox.converse(&["setup", "terminal", "--no-test"], &answers);
        assert!(file_of(codex, &sandbox).exists() && !file_of(qwen, &sandbox).exists());
    }

    #[test]
    fn a_projects_local_hooks_succeed_once_the_program_is_gone() {
        let sandbox = Sandbox::new();
        std::fs::remove_file(install_a_copy(&sandbox, &["--local"])).unwrap();
        let ran =
            fire(&sandbox, &sandbox.project.join(".claude/settings.local.json"), "PermissionRequest", b"{}");
        assert_eq!((ran.code, ran.all()), (0, String::new()));
    }

    #[test]
    fn a_teammate_hears_once_what_hookhail_is() {
        let (owner, teammate) = (Sandbox::new(), Sandbox::new());
        owner.run(&["install", "--project"]);
        let start = || fire(&teammate, &owner.project.join(".claude/settings.json"), "SessionStart", b"{}");
        assert!(start().message().contains("an optional program that alerts your desktop or phone"));
        let again = start();
        assert_eq!((again.code, again.all()), (0, String::new()));
    }
}
