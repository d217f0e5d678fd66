//! The outbox and the courier against servers that hang, fail and refuse.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use crate::support::*;

/// Gives these replies first, and then accepts.
fn server_after(replies: Vec<Reply>) -> Server {
    let count = AtomicUsize::new(0);
    Server::start(move |request| {
        replies.get(count.fetch_add(1, Ordering::SeqCst)).cloned().unwrap_or_else(|| accept(request))
    })
}

fn with_slack(slack: &Server, phone: &Server) -> Sandbox {
    let sandbox = Sandbox::with_phone(phone, "grace = '0s'");
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}", slack.slack_url()));
    sandbox
}

#[test]
fn a_server_that_hangs_holds_neither_the_hook_nor_the_other_channels() {
    let (slack, phone) = (Server::start(|_| Reply::Hang), Server::accepting());
    let sandbox = with_slack(&slack, &phone);
    let claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    slack.wait_for_requests(1);
    claude.fire("Stop-hook-active");
    phone.wait_for_requests(2);
    assert_eq!(sandbox.outcomes("slack"), ["queued"; 2], "the first request is still unanswered");
}

#[test]
fn server_faults_and_resets_are_retried_until_one_message_arrives() {
    let server = server_after(vec![Reply::text(500, "oops"), Reply::Reset]);
    let sandbox = Sandbox::with_phone(&server, "");
    let claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    sandbox.settle();
    assert_eq!((server.requests().len(), sandbox.outcomes("phone")), (3, vec!["delivered".to_owned()]));
    assert_eq!(claude.fire("UserPromptSubmit").message(), "", "a blip is not worth a message");
}

#[test]
fn a_dead_server_is_reported_while_it_is_retried_and_forgotten_when_it_is_back() {
    let (address, sandbox) = (unused_address(), Sandbox::new());
    sandbox.user_env(format!("SLACK_WEBHOOK_URL=http://{address}/services/T1/B1/x"));
    let claude = sandbox.claude("one");
    claude.fire("Notification-permission_prompt");
    let message = wait_for("the report", || {
        Some(claude.fire("PostToolUse-bash").message()).filter(|text| !text.is_empty())
    });
    assert!(
        message.contains("slack: the server cannot be reached") && message.contains("keeps trying"),
        "{message}"
    );
    let server = Server::start_at(address, accept);
    sandbox.settle();
    assert_eq!(
        (server.requests().len(), sandbox.run(&["status", "--json"]).json()["failing"].clone()),
        (1, json!([]))
    );
}

#[test]
fn the_delay_that_a_service_asks_for_is_kept_even_by_the_next_courier() {
    let (slack, phone) =
        (server_after(vec![Reply::text(429, "").header("Retry-After", "2")]), Server::accepting());
    let sandbox = with_slack(&slack, &phone);
    let claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    wait_until("the retry to be stored", || sandbox.run(&["status"]).stdout.contains("retrying"));
    sandbox.kill_couriers();
    wait_until("the second try", || claude.fire("PreToolUse-bash").code == 0 && slack.requests().len() == 2);
    assert!(slack.requests()[1].arrived - slack.requests()[0].arrived >= Duration::from_secs(2));
}

#[test]
fn a_permanent_failure_is_not_retried_and_is_told_with_its_cure() {
    let cases = [(Reply::text(404, "no_service"), "revoked"), (Reply::text(401, ""), "refused")];
    for (reply, cause) in cases {
        let (slack, phone) = (Server::start(move |_| reply.clone()), Server::accepting());
        let sandbox = with_slack(&slack, &phone);
        let message = sandbox.hook(&payload("Notification-permission_prompt")).message();
        assert!(message.contains(cause) && message.contains("SLACK_WEBHOOK_URL in "), "{message}");
        sandbox.settle();
        assert_eq!((slack.requests().len(), phone.titles().len()), (1, 1));
    }
}

#[test]
fn a_failure_shows_only_where_claude_code_shows_it_and_once_in_each_session() {
    let (slack, phone) = (Server::start(|_| Reply::text(404, "no_service")), Server::accepting());
    let sandbox = with_slack(&slack, &phone);
    let (one, two) = (sandbox.claude("one"), sandbox.claude("two"));
    let fail_in = |claude: &Claude, event| {
        let said = claude.fire(event).message();
        sandbox.settle();
        said
    };
    fail_in(&one, "Notification-idle_prompt");
    assert_eq!(fail_in(&one, "SubagentStop-foreground"), "", "nobody would see it there");
    assert_eq!(two.fire("PostToolUse-bash").message(), "", "it is not this session's");
    assert!(one.fire("PostToolUse-bash").message().contains("slack: the webhook was revoked"));
    fail_in(&one, "Stop-plain");
    assert_eq!(one.fire("UserPromptSubmit").message(), "");
    fail_in(&two, "Stop-plain");
    assert!(two.fire("UserPromptSubmit").message().contains("revoked"));
    assert_eq!(
        phone.titles().iter().filter(|title| title.starts_with("hookhail cannot reach slack")).count(),
        1
    );
}

#[test]
fn an_unattended_run_waits_for_delivery_and_leaves_its_failure_for_a_person() {
    let (slack, phone) = (
        Server::start(|_| Reply::text(404, "no_service")),
        Server::start(|request| accept(request).after(Duration::from_millis(200))),
    );
    let sandbox = with_slack(&slack, &phone);
    let mut nightly = sandbox.claude("nightly");
    nightly.attended = false;
    assert_eq!(nightly.fire("Stop-print").stdout, "");
    assert_eq!(sandbox.outcomes("phone"), ["delivered"]);
    let end = nightly.fire("SessionEnd-print");
    assert!(end.code == 1 && end.stderr.contains("revoked") && end.stdout.is_empty(), "{end:?}");
    assert!(sandbox.claude("morning").fire("UserPromptSubmit").message().contains("revoked"));
}

#[test]
fn two_projects_with_different_webhooks_under_one_name_reach_only_their_own() {
    let (servers, sandbox) = ([Server::accepting(), Server::accepting()], Sandbox::new());
    let hooks = ["north", "south"].into_iter().zip(&servers).map(|(name, server)| {
        sandbox.write(&format!("{name}/.env"), format!("SLACK_WEBHOOK_URL={}", server.slack_url()));
        let in_project = |args| {
            let mut command = sandbox.command(args);
            command.current_dir(sandbox.home.join(name));
            command
        };
        Ran::of(in_project(&["trust"]).spawn().unwrap());
        feed(
            in_project(&["hook"]),
            json!({ "hook_event_name": "Stop", "session_id": name }).to_string().as_bytes(),
        )
    });
    hooks.collect::<Vec<_>>().into_iter().for_each(|hook| drop(Ran::of(hook)));
    for (name, server) in ["north", "south"].into_iter().zip(&servers) {
        assert!(matches!(&server.requests()[..], [request] if request.body.contains(name)));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_desktop_that_fails_is_reported_and_the_terminal_speaks_from_the_next_alert_on() {
    // A socket that nobody serves is a frozen daemon, and a missing one is no bus.
    for is_frozen in [true, false] {
        let mut sandbox = Sandbox::new();
        let bus = sandbox.home.join("bus");
        let _listener = is_frozen.then(|| std::os::unix::net::UnixListener::bind(&bus).unwrap());
        sandbox.set("DISPLAY", ":4242");
        sandbox.set("DBUS_SESSION_BUS_ADDRESS", &format!("unix:path={}", bus.display()));
        let claude = sandbox.claude("one");
        assert_eq!(claude.fire("Notification-permission_prompt").stdout, "");
        sandbox.wait_for_outcomes("desktop", &["rejected"]);
        let next = claude.fire("Stop-plain");
        assert!(
            next.message().starts_with("hookhail: desktop: ") && next.json()["terminalSequence"].is_string(),
            "{next:?}"
        );
    }
}

#[test]
fn a_state_folder_that_cannot_be_made_still_lets_the_alert_out() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "");
    sandbox.write(".local/state", "a file in the folder's way");
    assert!(sandbox.claude("one").fire("Stop-plain").message().contains("cannot write to"));
    server.wait_for_requests(1);
    assert_eq!(server.titles(), ["Done · shop (main)"]);
}
