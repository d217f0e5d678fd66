//! A courier among other processes: other versions, other hosts, stopped hooks, and a user who tidies up.

use std::fs::{File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::answers::{Phone, command, decision};
use crate::support::*;

const ASKS: &str = "Needs permission for Bash · shop (main)";

/// Leaves one request in the outbox with no courier, and gives its file.
fn strand(sandbox: &Sandbox, claude: &Claude) -> PathBuf {
    sandbox.run(&["mute"]);
    claude.fire("PermissionRequest-bash");
    wait_until("the hold to be stored", || {
        sandbox
            .outbox()
            .iter()
            .any(|job| job.extension().unwrap() == "json" && text_of(job).contains("\"hold\":\"muted"))
    });
    end_couriers(sandbox);
    std::fs::remove_file(sandbox.state_dir().join("mute.jsonl")).unwrap();
    let job = sandbox.outbox().remove(0);
    rewrite(&job, "\"muted\"", "null");
    job
}

fn end_couriers(sandbox: &Sandbox) {
    wait_until("the couriers to die", || {
        sandbox.kill_couriers();
        sandbox.couriers().is_empty()
    });
}

fn text_of(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

fn rewrite(path: &Path, old: &str, new: &str) {
    assert!(text_of(path).contains(old), "{}", text_of(path));
    std::fs::write(path, text_of(path).replace(old, new)).unwrap();
}

fn signal_couriers(sandbox: &Sandbox, signal: i32) {
    for pid in sandbox.couriers() {
        // SAFETY: it is a process that this sandbox's hooks started.
        unsafe { libc::kill(pid as i32, signal) };
    }
}

/// Makes the state look as if nothing had touched it for three minutes.
fn age_state(sandbox: &Sandbox) {
    for path in files_below(&sandbox.state_dir()).iter().filter(|path| path.is_file()) {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(180)).unwrap();
    }
}

fn wait_for_report(sandbox: &Sandbox, words: &str) {
    wait_until(words, || text_of(&sandbox.state_dir().join("failures.jsonl")).contains(words));
}

#[test]
fn a_job_of_a_newer_version_is_kept_and_goes_to_the_binary_that_replaces_this_one() {
    for (known, newer) in [("\"version\":2", "\"version\":3"), ("\"ntfy\"", "\"pigeon\"")] {
        let server = Server::accepting();
        let sandbox = Sandbox::with_phone(&server, "");
        let claude = sandbox.claude("one");
        let job = strand(&sandbox, &claude);
        rewrite(&job, known, newer);
        let (installed, written) = (sandbox.home.join("hookhail"), text_of(&job));
        assert!(Command::new("cp").arg(BINARY).arg(&installed).status().unwrap().success());
        assert!(
            Command::new(&installed)
                .arg("status")
                .env_clear()
                .env("HOME", &sandbox.home)
                .output()
                .unwrap()
                .status
                .success()
        );
        wait_for_report(&sandbox, "from a newer hookhail");
        assert_eq!((text_of(&job), server.requests().len()), (written, 0));

        let mark = sandbox.home.join("started");
        let script = sandbox.write("next", format!("#!/bin/sh\necho \"$1\" > '{}'\n", mark.display()));
        std::fs::remove_file(&installed).unwrap();
        assert!(Command::new("install").arg(script).arg(&installed).status().unwrap().success());
        wait_until("the new binary to be started", || text_of(&mark) == "courier\n");
        assert!(job.exists());
    }
}

#[test]
fn a_job_that_could_not_be_read_is_read_again() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let claude = sandbox.claude("one");
    let (job, aside) = (strand(&sandbox, &claude), sandbox.home.join("job"));
    std::fs::rename(&job, &aside).unwrap();
    std::os::unix::fs::symlink(&job, &job).unwrap();
    sandbox.run(&["status"]);
    wait_for_report(&sandbox, "cannot be read");
    std::fs::rename(&aside, &job).unwrap();
    sandbox.wait_for_outcomes("phone", &["delivered"]);
}

#[test]
fn with_an_unusable_lock_the_alert_goes_and_doctor_says_so() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let context = hookhail::alerts::context_of(&hookhail_config::Environment::fixed("/", &[])).id;
    std::fs::create_dir_all(sandbox.state_dir().join("v2/locks").join(context.0)).unwrap();
    let claude = sandbox.claude("one");
    assert!(claude.fire("Stop-plain").message().contains("cannot write to"));
    sandbox.wait_for_outcomes("phone", &["delivered"]);
    assert!(sandbox.outbox().is_empty());
    assert!(sandbox.run(&["doctor"]).all().contains("cannot be written or locked"));
}

#[test]
fn status_and_doctor_restart_a_killed_courier_and_the_history_tells_of_it() {
    for command in [&["status"][..], &["status", "--line"], &["doctor"]] {
        let server = Server::accepting();
        let sandbox = Sandbox::with_phone(&server, "");
        let claude = sandbox.claude("one");
        strand(&sandbox, &claude);
        sandbox.run(command);
        sandbox.wait_for_outcomes("phone", &["delivered"]);
        assert!(
            text_of(&sandbox.state_dir().join("history.jsonl")).contains("had been killed or had crashed")
        );
    }
}

#[test]
fn a_courier_outlives_a_hangup() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '6s'");
    let claude = sandbox.claude("one");
    claude.fire("UserPromptSubmit");
    claude.fire("PermissionRequest-bash");
    sandbox.wait_for_outcomes("phone", &["held"]);
    signal_couriers(&sandbox, libc::SIGHUP);
    sandbox.wait_for_outcomes("phone", &["delivered"]);
}

#[test]
fn a_frozen_courier_is_told_of_by_the_next_hook_and_by_doctor() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let (one, two) = (sandbox.claude("one"), sandbox.claude("two"));
    one.fire("UserPromptSubmit");
    one.fire("PermissionRequest-bash");
    let has_beat = || {
        files_below(&sandbox.state_dir()).iter().any(|path| path.extension().is_some_and(|end| end == "beat"))
    };
    wait_until("the courier's heartbeat", has_beat);
    signal_couriers(&sandbox, libc::SIGSTOP);
    assert_eq!(two.fire("UserPromptSubmit").message(), "");
    age_state(&sandbox);
    assert!(two.fire("UserPromptSubmit").message().contains("phone: an urgent alert is late"));
    assert!(sandbox.run(&["doctor"]).all().contains("phone: an urgent alert is late"));
}

#[test]
fn a_hook_that_keeps_its_sessions_lock_holds_up_no_alert_and_no_command() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let (stuck, other) = (sandbox.claude("stuck"), sandbox.claude("other"));
    strand(&sandbox, &stuck);
    let lock = File::open(&files_below(&sandbox.state_dir().join("v2/sessions"))[0]).unwrap();
    lock.lock().unwrap();
    other.fire("StopFailure-500");
    assert_eq!(sandbox.run(&["status", "--json"]).json()["sessions"][0]["state"], "waiting");
    wait_until("both alerts", || server.titles().len() == 2);
    assert!(server.titles().contains(&ASKS.into()));
    assert_eq!(stuck.fire("StopFailure-500").code, 0);
    wait_until("the locked session's next alert", || server.titles().len() == 3);
}

#[test]
fn alerts_come_once_after_the_state_or_its_locks_were_deleted_under_a_courier() {
    for folder in ["", "v2/locks"] {
        let server = Server::start(|request| accept(request).after(Duration::from_millis(600)));
        let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
        let sessions: Vec<_> = (0..4).map(|number| sandbox.claude(&format!("s{number}"))).collect();
        sessions[0].fire("PermissionRequest-bash");
        wait_until("the success to be stored", || {
            sandbox
                .outbox()
                .iter()
                .any(|job| job.extension().unwrap() == "json" && text_of(job).contains("\"sent\""))
        });
        std::fs::rename(sandbox.state_dir().join(folder), sandbox.home.join("trash")).unwrap();
        for session in &sessions[1..] {
            session.fire("PermissionRequest-bash");
        }
        let delivered = vec!["delivered"; if folder.is_empty() { 3 } else { 4 }];
        sandbox.wait_for_outcomes("phone", &delivered);
        wait_until("one courier to be left", || sandbox.couriers().len() == 1);
        assert_eq!(server.titles(), [ASKS; 4]);
    }
}

#[test]
fn an_alert_in_a_read_only_outbox_is_sent_once_by_any_number_of_couriers() {
    const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let claude = sandbox.claude("one");
    let outbox = strand(&sandbox, &claude).parent().unwrap().to_owned();
    std::fs::set_permissions(&outbox, Permissions::from_mode(0o500)).unwrap();
    for _ in 0..3 {
        let mut hook = claude.command();
        // Root would write there all the same, so it gives that right up.
        let obey_permissions = || {
            // SAFETY: the call is async-signal-safe.
            unsafe { libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) };
            Ok(())
        };
        // SAFETY: see the closure.
        unsafe { hook.pre_exec(obey_permissions) };
        Ran::of(feed(hook, &claude.own(&payload("PreToolUse-bash"))));
        wait_until("a courier", || !sandbox.couriers().is_empty());
        std::thread::sleep(Duration::from_millis(500));
        server.wait_for_requests(1);
        end_couriers(&sandbox);
    }
    assert!(text_of(&sandbox.outbox()[0]).contains("\"unsent\""), "the job could be changed");
    std::fs::set_permissions(&outbox, Permissions::from_mode(0o700)).unwrap();
    sandbox.run(&["status"]);
    sandbox.settle();
    assert_eq!(server.titles(), [ASKS]);
}

/// Rewrites the sessions as a host would have written them whose process ids mean nothing here.
fn move_processes_elsewhere(sandbox: &Sandbox) {
    let host = json!(hookhail::platform::host_id());
    for session in files_below(&sandbox.state_dir().join("v2/sessions")) {
        rewrite(&session, &format!("\"host\":{host}"), "\"host\":7");
        rewrite(&session, "\"started\":", "\"started\":9");
    }
}

#[test]
fn another_hosts_outbox_is_left_to_it_until_it_falls_silent_and_its_session_counts_as_live() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let (there, here) = (sandbox.claude("there"), sandbox.claude("here"));
    let job = strand(&sandbox, &there);
    move_processes_elsewhere(&sandbox);
    let name = job.file_name().unwrap().to_str().unwrap();
    let (context, rest) = name.split_once('.').unwrap();
    let theirs = format!("{}-00000007", context.split_once('-').unwrap().0);
    rewrite(&job, context, &theirs);
    std::fs::rename(&job, job.with_file_name(format!("{theirs}.{rest}"))).unwrap();

    assert_eq!(sandbox.run(&["status", "--json"]).json()["sessions"][0]["state"], "waiting");
    here.fire("Stop-plain");
    wait_until("this host's alert", || server.titles().len() == 1);
    here.fire("UserPromptSubmit");
    wait_until("this host's courier to leave", || sandbox.couriers().is_empty());
    assert_eq!((server.titles(), sandbox.outbox().len()), (vec!["Done · shop (main)".to_owned()], 1));

    age_state(&sandbox);
    here.fire("PreToolUse-bash");
    wait_until("the other host's alert", || server.titles().len() == 2);
    assert_eq!(server.titles()[1], ASKS);
}

#[test]
fn a_press_for_another_hosts_session_is_taken_once_its_lock_is_free() {
    let (phone, sandbox) = Phone::new();
    let claude = sandbox.claude("one");
    let (hook, _, buttons) = phone.ask(&claude, &command("make"));
    sandbox.wait_for_outcomes("telegram", &["delivered"]);
    let session = File::open(&files_below(&sandbox.state_dir().join("v2/sessions"))[0]).unwrap();
    session.lock().unwrap();
    move_processes_elsewhere(&sandbox);
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(1));
        drop(session);
    });
    assert_eq!(phone.press_as(7, &buttons[0].1), "Allowed");
    assert_eq!(decision(hook)["behavior"], "allow");
}

#[test]
#[ignore = "needs root or user namespaces"]
fn a_container_with_the_hosts_name_is_another_host() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    sandbox.run(&["mute"]);
    sandbox.hook(&payload("Stop-plain"));
    let mut contained = Command::new("unshare");
    // SAFETY: it only reads the process's own id.
    if unsafe { libc::geteuid() } != 0 {
        contained.args(["--user", "--map-root-user"]);
    }
    contained.args(["--pid", "--fork", BINARY, "hook"]);
    contained
        .current_dir(&sandbox.project)
        .env_clear()
        .env("HOME", &sandbox.home)
        .env("PATH", "/usr/bin:/bin");
    contained.stderr(std::process::Stdio::null());
    let event = with(payload("Stop-plain"), json!({ "session_id": "contained" }));
    assert!(feed(contained, event.to_string().as_bytes()).wait().unwrap().success());
    let name =
        |job: &PathBuf| job.file_name().unwrap().to_str().unwrap().split('.').next().unwrap().to_owned();
    let contexts: std::collections::HashSet<_> = sandbox.outbox().iter().map(name).collect();
    assert_eq!(contexts.len(), 2);
}

#[test]
fn a_courier_that_watches_for_long_sweeps_ended_sessions() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let (waiting, ended) = (sandbox.claude("waiting"), sandbox.claude("ended"));
    waiting.fire("PermissionRequest-bash");
    ended.fire("UserPromptSubmit");
    drop(ended);
    let sessions = || files_below(&sandbox.state_dir().join("v2/sessions"));
    assert_eq!(sessions().len(), 2);
    for path in sessions() {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    }
    wait_until("the sweep", || sessions().len() == 1);
    assert_eq!(sandbox.couriers().len(), 1);
}

#[test]
fn after_a_sleep_the_courier_listens_on_a_new_connection_at_once() {
    let server = Server::start(|request| {
        if request.path.ends_with("getUpdates") {
            return Reply::Hang;
        }
        Reply::json(200, json!({ "ok": true, "result": { "message_id": 1 } }))
    });
    let sandbox = Sandbox::new();
    let table = "[channels.telegram]\ntoken = '1:secret-token'\nchat_id = 7\nanswer = true";
    sandbox.user_config(&format!("grace = '0s'\n{table}\nserver = '{}'", server.url()));
    let claude = sandbox.claude("one");
    let mut hook = claude.start(&command("make"));
    server.wait_for_requests(2);
    signal_couriers(&sandbox, libc::SIGSTOP);
    std::thread::sleep(Duration::from_secs(11));
    signal_couriers(&sandbox, libc::SIGCONT);
    server.wait_for_requests(3);
    // A listener that had found the dead connection by its own timeout would have needed longer.
    assert!(server.requests()[2].arrived - server.requests()[1].arrived < Duration::from_secs(25));
    hook.kill().unwrap();
    hook.wait().unwrap();
}

#[test]
fn six_terminals_of_one_wsl_distribution_have_one_courier_and_one_digest() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'\n[channels.desktop]\nenabled = false");
    sandbox.run(&["mute"]);
    let sessions: Vec<_> = (0..6).map(|number| sandbox.claude(&format!("s{number}"))).collect();
    for (number, session) in sessions.iter().enumerate() {
        let mut hook = session.command();
        hook.env("WSL_DISTRO_NAME", "Ubuntu").env("WSL_INTEROP", format!("/run/WSL/{number}_interop"));
        Ran::of(feed(hook, &session.own(&payload("Stop-plain"))));
    }
    sandbox.wait_for_outcomes("phone", &["held"; 6]);
    wait_until("one courier to be left", || sandbox.couriers().len() == 1);
    sandbox.run(&["unmute"]);
    sandbox.settle();
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_mute_keeps_its_length_after_the_clock_was_set_back() {
    let sandbox = Sandbox::new();
    sandbox.run(&["mute", "30m"]);
    let end = || sandbox.run(&["status", "--json"]).json()["muted"][0]["until"].as_u64().unwrap();
    let (asked, path) = (end(), sandbox.state_dir().join("mute.jsonl"));
    // As if it had been written while the clock was an hour ahead.
    let mut stored: serde_json::Value = serde_json::from_str(&text_of(&path)).unwrap();
    for time in ["/value/spans/0/1", "/value/written/wall"] {
        let time = stored.pointer_mut(time).unwrap();
        *time = json!(time.as_u64().unwrap() + 3_600_000);
    }
    std::fs::write(&path, format!("{stored}\n")).unwrap();
    assert!(end().abs_diff(asked) < 60_000);
}
