//! Input at and past each stated limit, under a cap on memory and processor time.

use std::os::unix::process::CommandExt;
use std::process::Command;

use hookhail::store::Store;
use serde_json::json;

use crate::support::*;

fn capped(mut command: Command, megabytes: u64) -> Command {
    let cap = move || {
        for (resource, most) in [(libc::RLIMIT_DATA, megabytes << 20), (libc::RLIMIT_CPU, 20)] {
            // SAFETY: `setrlimit` is async-signal-safe.
            unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }) };
        }
        Ok(())
    };
    // SAFETY: see the closure.
    unsafe { command.pre_exec(cap) };
    command
}

fn stop(sandbox: &Sandbox) -> Ran {
    // Each call's payload differs, as an equal one within a second is a duplicate.
    let stop = with(payload("Stop-plain"), json!({ "prompt_id": sandbox.log().len() }));
    Ran::of(feed(capped(sandbox.command(&["hook"]), 100), stop.to_string().as_bytes()))
}

#[test]
fn an_endless_event_is_refused_at_64_mib() {
    let mut hook = capped(Sandbox::new().command(&["hook"]), 200);
    hook.current_dir("/").stdin(std::fs::File::open("/dev/zero").unwrap());
    assert!(Ran::of(hook.spawn().unwrap()).message().contains("limit of 64 MiB"));
}

#[test]
fn a_20_mb_tool_result_still_answers_its_dialog() {
    let sandbox = Sandbox::new();
    let claude = sandbox.claude("one");
    claude.fire("PermissionRequest-bash");
    let result = with(
        payload("PostToolUse-bash"),
        json!({ "tool_response": { "stdout": "a line\n".repeat(2_500_000) } }),
    );
    assert_eq!(Ran::of(feed(capped(claude.command(), 45), &claude.own(&result))).all(), "");
    assert_eq!(sandbox.run(&["status", "--json"]).json()["sessions"][0]["state"], "working");
}

#[test]
fn deep_nesting_and_endless_fields_neither_crash_nor_swell() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[channels.audit]\ntype = 'file'\npath = '~/audit.jsonl'");
    let nested = format!(
        r#"{{"hook_event_name":"PermissionRequest","tool_name":"X","tool_input":{{"a":{}{}}}}}"#,
        "[".repeat(50_000),
        "]".repeat(50_000)
    );
    assert!(
        Ran::of(feed(capped(sandbox.command(&["hook"]), 50), nested.as_bytes()))
            .stderr
            .starts_with("Needs permission")
    );
    let wide = format!("{{{}\"a\":0}}", "\"a\":0,".repeat(2_000_000));
    assert!(
        Ran::of(feed(capped(sandbox.command(&["hook"]), 50), wide.as_bytes()))
            .message()
            .contains("10,000 fields")
    );
    sandbox.user_config(&format!("grace = {}", "[".repeat(500_000)));
    assert!(stop(&sandbox).message().contains("not valid TOML"));
}

#[test]
fn a_file_over_1_mib_is_refused_unread_and_the_alert_still_comes() {
    for file in [".config/hookhail/config.toml", "shop/.env"] {
        let sandbox = Sandbox::new();
        std::fs::File::create(sandbox.write(file, "")).unwrap().set_len(1 << 33).unwrap();
        let ran = stop(&sandbox);
        assert!(ran.message().contains("limit of 1 MiB") && ran.stderr.starts_with("Done"), "{ran:?}");
    }
}

#[test]
fn a_crowded_file_below_the_limit_is_read_or_refused_quickly() {
    let numbered = |count, line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop/.env",
        numbered(30_000, |n| format!("KEY_{n}=secret-value-{n}\n"))
            + "A=${A}${A}${A}${A}${A}${A}${A}${A}\nSLACK_WEBHOOK_URL=${A}",
    );
    assert!(stop(&sandbox).message().contains("A is not set"));
    sandbox.user_config(&numbered(200, |n| {
        format!("[channels.c{n}]\ntype = 'command'\nrun = [{}]\n", "'${KEY_1}',".repeat(400))
    }));
    sandbox.write(
        "shop/.claude/hookhail.toml",
        numbered(200, |n| {
            format!(
                "[channels.p{n}]\ntype = 'slack'\nurl = '${{KEY_{n}}}'\nx = [{}]\n",
                "'${KEY_1}',".repeat(400)
            )
        }),
    );
    assert!(stop(&sandbox).message().contains("more."));
    sandbox.write("shop/.env", "");
    sandbox.write("shop/.claude/hookhail.toml", "");
    sandbox.user_config(&numbered(201, |n| format!("[channels.c{n}]\ntype = 'terminal'\n")));
    assert!(stop(&sandbox).message().contains("limit of 200"));
    sandbox.user_config(&numbered(50_000, |n| format!("key{n} = 1\n")));
    assert!(stop(&sandbox).message().contains("more."));
}

#[test]
fn a_full_outbox_drops_the_least_urgent_and_says_so() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    let (claude, state) = (sandbox.claude("one"), Store::open(sandbox.state_dir()));
    sandbox.run(&["mute"]);
    claude.fire("SubagentStop-foreground");
    sandbox.wait_for_outcomes("phone", &["held"]);
    wait_until("the hold to be stored", || sandbox.run(&["status"]).stdout.contains("held"));
    let mut job = state.job(&state.job_names().next().unwrap()).unwrap();
    job.deliveries[0].alert.urgency = hookhail_channels::Urgency::Normal;
    job.deliveries = vec![job.deliveries[0].clone(); 100];
    for number in 0..100 {
        job.id.0 = format!("filler-{number}");
        state.write_job(&job.name(), &job).unwrap();
    }
    claude.fire("PreToolUse-bash");
    sandbox.wait_for_outcomes("phone", &["expired"]);
    assert!(claude.fire("PostToolUse-bash").message().contains("the outbox is full"));
    wait_until("the dropped job to go", || state.job_names().count() == 100);
}
