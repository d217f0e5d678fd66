//! Nothing is lost to load, to kills, to damaged files or to a full disk.

use std::collections::HashMap;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::*;

fn asking(mark: &str) -> Value {
    json!({ "hook_event_name": "PermissionRequest", "tool_name": mark, "tool_input": { "command": "make" } })
}

fn with_slack(server: &Server) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}", server.slack_url()));
    sandbox
}

/// The marks, such as `m17x`, that a Slack message shows.
fn marks(request: &Request) -> Vec<String> {
    let blocks = request.json()["blocks"].to_string();
    let words = blocks.split(|c: char| !c.is_ascii_alphanumeric());
    words
        .filter(|word| {
            word.strip_prefix('m')
                .and_then(|rest| rest.strip_suffix('x'))
                .is_some_and(|n| n.parse::<u32>().is_ok())
        })
        .map(String::from)
        .collect()
}

/// Runs hooks with nothing to send, as a session does, until the outbox is empty.
fn drain(sandbox: &Sandbox, claude: &Claude) {
    let start = Instant::now();
    while !sandbox.outbox().is_empty() {
        assert!(start.elapsed() < Duration::from_secs(180), "the outbox is stuck: {:?}", sandbox.outbox());
        claude.fire("PreToolUse-bash");
        std::thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn a_thousand_hooks_through_a_limited_and_flaky_server_all_arrive() {
    #[derive(Default)]
    struct Tally {
        /// For each mark: how often it was posted, and how often without the sender's knowing.
        posted: HashMap<String, (u32, u32)>,
        recent: Vec<Instant>,
        faults: [u32; 4],
    }
    let (tally, rng) = (Arc::new(Mutex::new(Tally::default())), Mutex::new(Rng::with_seed(4)));
    let counted = tally.clone();
    let server = Server::start(move |request| {
        let mut tally = counted.lock().unwrap();
        tally.recent.retain(|at| at.elapsed() < Duration::from_secs(1));
        tally.recent.push(Instant::now());
        let draw = if tally.recent.len() > 10 { 0 } else { rng.lock().unwrap().usize(..16) };
        let (reply, is_posted, is_unknown) = match draw {
            0 => (Reply::text(429, "").header("Retry-After", "1"), false, false),
            1 => (Reply::text(503, ""), false, false),
            2 => (Reply::Reset, true, true),
            3 => (Reply::text(200, "ok").after(Duration::from_millis(700)), true, false),
            _ => (Reply::text(200, "ok"), true, false),
        };
        tally.faults.get_mut(draw).into_iter().for_each(|count| *count += 1);
        for mark in marks(request).into_iter().filter(|_| is_posted) {
            let (posted, unknown) = tally.posted.entry(mark).or_default();
            (*posted, *unknown) = (*posted + 1, *unknown + u32::from(is_unknown));
        }
        reply
    });
    let sandbox = with_slack(&server);
    let sessions: Vec<_> = (0..200).map(|number| sandbox.claude(&format!("s{number}"))).collect();
    for wave in 0..10 {
        let hooks = (wave * 100..wave * 100 + 100)
            .map(|number| sessions[number % 200].start(&asking(&format!("m{number}x"))));
        hooks.collect::<Vec<_>>().into_iter().for_each(|hook| assert_eq!(Ran::of(hook).code, 0));
    }
    drain(&sandbox, &sessions[0]);
    let tally = tally.lock().unwrap();
    assert!(tally.faults.iter().all(|count| *count > 0), "each fault must have happened: {:?}", tally.faults);
    for mark in (0..1000).map(|number| format!("m{number}x")) {
        let (posted, unknown) = tally.posted.get(&mark).unwrap_or_else(|| panic!("{mark} is lost"));
        assert_eq!(*posted, 1 + unknown, "{mark}");
    }
}

fn assert_all_arrived(server: &Server, count: usize) {
    let arrived: Vec<_> = server.requests().iter().flat_map(marks).collect();
    let lost: Vec<_> =
        (0..count).map(|number| format!("m{number}x")).filter(|mark| !arrived.contains(mark)).collect();
    assert!(lost.is_empty(), "lost: {lost:?}");
}

#[test]
fn a_courier_killed_at_random_200_times_loses_nothing() {
    let server = Server::start(|request| accept(request).after(Duration::from_millis(10)));
    let (sandbox, mut rng) = (with_slack(&server), Rng::with_seed(7));
    let sessions: Vec<_> = (0..20).map(|number| sandbox.claude(&format!("s{number}"))).collect();
    let (mut count, mut kills) = (0, 0);
    while kills < 200 {
        assert!(count < 1000, "the couriers leave too soon to be killed");
        sessions[count % 20].send(&asking(&format!("m{count}x")));
        count += 1;
        std::thread::sleep(Duration::from_micros(rng.u64(..20_000)));
        kills += usize::from(!sandbox.couriers().is_empty());
        sandbox.kill_couriers();
    }
    drain(&sandbox, &sessions[0]);
    assert_all_arrived(&server, count);
}

/// strace kills the courier on entering its n-th call of each kind that changes or sends something.
#[test]
#[ignore = "needs strace"]
fn a_courier_killed_at_each_step_loses_nothing() {
    let mut kills = 0;
    for call in ["flock", "openat", "write", "rename", "unlink", "connect", "writev", "recvfrom"] {
        for nth in 1.. {
            let server = Server::accepting();
            let sandbox = Sandbox::with_phone(&server, "grace = '0s'\n[[route]]\non = '*'\nremind = '1h'");
            let claude = sandbox.claude("one");
            let context = hookhail::alerts::context_of(&hookhail_config::Environment::fixed("/", &[])).id.0;
            let lock = hookhail::store::Store::open(sandbox.state_dir()).try_lock(&context).unwrap();
            claude.send(&asking("m0x"));
            drop((lock, claude));
            let mut strace = std::process::Command::new("/usr/bin/strace");
            strace.env_clear().args([
                "-o",
                "/dev/null",
                "-e",
                &format!("inject={call}:signal=KILL:when={nth}"),
                BINARY,
                "courier",
            ]);
            let status =
                strace.arg(sandbox.state_dir()).arg(&context).status().expect("strace is not installed");
            drain(&sandbox, &sandbox.claude("two"));
            assert!(!server.titles().is_empty(), "lost at {call} number {nth}");
            if status.signal().is_none() {
                break;
            }
            kills += 1;
        }
    }
    assert!(kills > 25, "only {kills} steps were tried");
}

#[test]
fn an_alert_outlives_its_hooks_process_group() {
    let server = Server::start(|request| accept(request).after(Duration::from_millis(300)));
    let sandbox = with_slack(&server);
    let mut claude = sandbox.claude("one");
    claude.attended = false;
    let mut command = claude.command();
    command.process_group(0);
    let mut hook = feed(command, &claude.own(&payload("Stop-print")));
    server.wait_for_requests(1);
    // SAFETY: the group is the one made above.
    unsafe { libc::killpg(hook.id() as i32, libc::SIGKILL) };
    hook.wait().unwrap();
    sandbox.wait_for_outcomes("slack", &["delivered"]);
}

#[test]
fn what_a_reboot_strands_is_resumed_by_a_hook_from_another_context() {
    let (address, sandbox) = (unused_address(), Sandbox::new());
    sandbox.user_env(format!("SLACK_WEBHOOK_URL=http://{address}/services/x"));
    for (session, zone) in [("m0x", "Asia/Seoul"), ("m1x", "Europe/Berlin")] {
        let claude = sandbox.claude(session);
        let mut hook = claude.command();
        hook.env("TZ", zone);
        Ran::of(feed(hook, &claude.own(&payload("Stop-plain"))));
    }
    sandbox.wait_for_outcomes("slack", &["retrying"; 2]);
    wait_until("the couriers to die", || {
        sandbox.kill_couriers();
        sandbox.couriers().is_empty()
    });
    let server = Server::start_at(address, accept);
    sandbox.claude("later").fire("PreToolUse-bash");
    sandbox.settle();
    assert_all_arrived(&server, 2);
}

#[test]
fn cut_off_or_garbled_state_files_stop_nothing() {
    type Damage = fn(&[u8]) -> Vec<u8>;
    let damages: [Damage; 4] = [
        |_| Vec::new(),
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| vec![0; bytes.len()],
        |_| b"{\"version\":1,\"value\":[]}\n\xff".to_vec(),
    ];
    for damage in damages {
        let server = Server::accepting();
        let sandbox = Sandbox::with_phone(&server, "");
        let claude = sandbox.claude("one");
        sandbox.run(&["mute", "0s"]);
        claude.fire("UserPromptSubmit");
        claude.fire("PermissionRequest-bash");
        wait_until("the hold to be stored", || sandbox.run(&["status"]).stdout.contains("held"));
        sandbox.kill_couriers();
        wait_until("the courier to die", || sandbox.couriers().is_empty());
        for path in files_below(&sandbox.state_dir()).into_iter().filter(|path| path.is_file()) {
            std::fs::write(&path, damage(&std::fs::read(&path).unwrap())).unwrap();
        }
        sandbox.user_config(&format!("grace = '0s'\n{}", server.ntfy_table("phone")));
        assert!([["status"], ["log"], ["stats"]].iter().all(|args| sandbox.run(args).code == 0));
        let said = claude.fire("Stop-plain").message();
        sandbox.settle();
        assert_eq!(server.titles(), ["Done · shop (main)"]);
        assert!((said + &claude.fire("UserPromptSubmit").message()).contains("was damaged"));
    }
}

/// A limit on file size makes writes fail part-way, as a full disk does, and needs no privileges.
fn fill_disk(command: &mut std::process::Command) {
    let limit = || {
        // SAFETY: both calls are async-signal-safe.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 100, rlim_max: 100 });
        }
        Ok(())
    };
    // SAFETY: see the closure.
    unsafe { command.pre_exec(limit) };
}

#[test]
fn on_a_full_disk_commands_still_fail_when_they_should() {
    for (reply, code) in [(Reply::text(404, "no_service"), 1), (Reply::text(200, "ok"), 0)] {
        let server = Server::start(move |_| reply.clone());
        let sandbox = with_slack(&server);
        let run = |args| {
            let mut command = sandbox.command(args);
            fill_disk(&mut command);
            Ran::of(command.spawn().unwrap())
        };
        let sent = run(&["send", "hello"]);
        assert_eq!((sent.code, sent.all().contains("revoked")), (code, code == 1), "{}", sent.all());
        assert!(run(&["doctor"]).all().contains("cannot be written"));
    }
}

#[test]
fn on_a_full_disk_and_offline_the_couriers_stay_few_and_the_latest_alerts_arrive() {
    let (address, sandbox) = (unused_address(), Sandbox::new());
    sandbox.user_env(format!("SLACK_WEBHOOK_URL=http://{address}/services/x"));
    let claude = sandbox.claude("one");
    for number in 0..40 {
        let mut hook = claude.command();
        fill_disk(&mut hook);
        Ran::of(feed(hook, &claude.own(&asking(&format!("m{number}x")))));
    }
    wait_until("the oldest couriers to leave", || sandbox.couriers().len() <= 16);
    let server = Server::start_at(address, accept);
    wait_until("the last alert", || server.requests().iter().flat_map(marks).any(|mark| mark == "m39x"));
}

#[test]
fn on_a_full_disk_the_alert_still_goes_and_the_cause_is_told() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let claude = sandbox.claude("one");
    claude.fire("UserPromptSubmit");
    let mut hook = claude.command();
    fill_disk(&mut hook);
    assert!(Ran::of(feed(hook, &claude.own(&payload("Stop-plain")))).message().contains("cannot write to"));
    server.wait_for_requests(1);
    sandbox.settle();
    sandbox.hook(&payload("Stop-print"));
    assert_eq!(
        (server.titles().len(), sandbox.outcomes("phone")),
        (2, vec!["delivered".to_owned()]),
        "it recovers"
    );
}
