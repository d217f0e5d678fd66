//! How hookhail starts couriers and other programs, and what they inherit.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::*;

#[test]
fn a_command_gets_the_same_variables_from_a_hook_as_from_test_send() {
    let mut sandbox = Sandbox::new();
    sandbox.user_config(
        "grace = '0s'\n[channels.script]\ntype = 'command'\n\
         run = ['/bin/sh', '-c', '/usr/bin/env >draft && /bin/mv draft variables']",
    );
    let passed =
        ["CURL_CA_BUNDLE", "LOGNAME", "LC_TIME", "XDG_DATA_HOME", "XDG_SESSION_TYPE", "TMP", "no_proxy"];
    for name in passed.into_iter().chain(["LC_UNLISTED", "XDG_UNLISTED", "Https_Proxy", "GITHUB_TOKEN"]) {
        sandbox.set(name, "/set");
    }
    sandbox.set("REQUESTS_CA_BUNDLE", "ca.pem");
    let take_variables = || -> BTreeSet<String> {
        let path = sandbox.home.join("variables");
        wait_until("the command to run", || path.exists());
        let text = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(&path).unwrap();
        text.lines().map(String::from).collect()
    };

    assert_eq!(sandbox.run(&["test-send", "script"]).code, 0);
    let from_test_send = take_variables();
    let claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    let from_hook = take_variables();

    assert_eq!(from_hook, from_test_send);
    assert!(from_hook.contains(&format!("REQUESTS_CA_BUNDLE={}/ca.pem", sandbox.project.display())));
    for name in passed {
        assert!(from_hook.contains(&format!("{name}=/set")), "{name} is not in {from_hook:?}");
    }
    assert!(!from_hook.iter().any(|line| line.starts_with("GITHUB_TOKEN") || line.starts_with("ANTHROPIC")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_courier_starts_although_the_hooks_binary_has_been_removed_or_replaced() {
    for replacement in [None, Some(BINARY)] {
        let server = Server::accepting();
        let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
        let claude = sandbox.claude("one");
        fail_during_upgrade(&sandbox, &claude, replacement);
        sandbox.wait_for_outcomes("phone", &["delivered"]);
    }
}

/// Runs a hook whose binary goes while it runs, and is replaced by a copy of `replacement`.
fn fail_during_upgrade(sandbox: &Sandbox, claude: &Claude, replacement: Option<&str>) {
    let copy = sandbox.home.join("hookhail");
    let install = |from| assert!(Command::new("cp").arg(from).arg(&copy).status().unwrap().success());
    install(BINARY);
    let usual = claude.command();
    let mut hook = Command::new(&copy);
    hook.arg("hook").current_dir(&sandbox.project).env_clear();
    hook.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut hook = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    std::fs::remove_file(&copy).unwrap();
    replacement.into_iter().for_each(install);
    hook.stdin.take().unwrap().write_all(&claude.own(&payload("StopFailure-500"))).unwrap();
    assert_eq!(Ran::of(hook).code, 0);
}

#[test]
fn a_courier_that_cannot_start_is_reported_and_its_alert_is_kept() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let claude = sandbox.claude("one");
    fail_during_upgrade(&sandbox, &claude, Some("/dev/null"));

    let failures = sandbox.state_dir().join("failures.jsonl");
    wait_until("the report", || {
        std::fs::read_to_string(&failures).is_ok_and(|text| text.contains("courier"))
    });
    assert_eq!(sandbox.outbox().len(), 1);
    assert!(claude.fire("UserPromptSubmit").message().contains("the courier cannot be started"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_courier_leaves_its_starters_session_and_keeps_none_of_its_files() {
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;

    let parent_of = |pid: u32| {
        Some(procfs::process::Process::new(pid.cast_signed()).ok()?.stat().ok()?.ppid.cast_unsigned())
    };

    // An attended session's hook starts it in the background. Any other waits for the start.
    for attended in [true, false] {
        let server = Server::start(|_| Reply::text(503, ""));
        let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
        let mut claude = sandbox.claude("one");
        claude.attended = attended;
        let stray_path = sandbox.write("stray", "");
        let stray = std::fs::File::open(&stray_path).unwrap();
        let leak = move || {
            // SAFETY: it changes only a flag of an open file, and is async-signal-safe.
            unsafe { libc::fcntl(stray.as_raw_fd(), libc::F_SETFD, 0) };
            Ok(())
        };
        let mut command = claude.command();
        // SAFETY: see the closure.
        unsafe { command.pre_exec(leak) };
        let mut hook = feed(command, &claude.own(&payload("Stop-plain")));
        server.wait_for_requests(1);

        let courier = sandbox.couriers()[0];
        let files = std::fs::read_dir(format!("/proc/{courier}/fd")).unwrap().flatten();
        let files: Vec<_> = files.filter_map(|entry| entry.path().read_link().ok()).collect();
        assert!(files.contains(&"/dev/null".into()) && !files.contains(&stray_path), "{files:?}");
        // SAFETY: these calls only read.
        assert_ne!(unsafe { libc::getsid(courier.cast_signed()) }, unsafe { libc::getsid(0) });
        wait_until("the courier to leave the hook's tree", || {
            std::iter::successors(Some(courier), |pid| parent_of(*pid)).all(|pid| pid != hook.id())
        });
        hook.kill().unwrap();
        hook.wait().unwrap();
    }
}
