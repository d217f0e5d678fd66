//! Answers that are neither a plain yes nor a plain no: from portals, proxies, broken connections and
//! people who share a bot.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::answers::{Phone, command, decision};
use crate::support::*;

fn with_webhook(server: &Server) -> Sandbox {
    let sandbox = Sandbox::new();
    let url = format!("{}/hooks/wEbHoOkSeCrEt0123456789", server.url());
    sandbox.user_config(&format!("grace = '0s'\n[channels.webhook]\nurl = '{url}'\nshared = false"));
    sandbox
}

#[test]
fn an_alert_that_meets_a_portal_or_a_proxys_login_arrives_afterwards() {
    for obstacle in [
        Reply::text(302, "").header("Location", "/portal"),
        Reply::text(200, "<html><form><button>Weiter</button></form></html>"),
        Reply::text(407, ""),
    ] {
        let is_open = AtomicBool::new(false);
        let server = Server::start(move |request| {
            if is_open.swap(true, Ordering::SeqCst) { accept(request) } else { obstacle.clone() }
        });
        let sandbox = with_webhook(&server);
        let claude = sandbox.claude("one");
        claude.fire("PermissionRequest-bash");
        sandbox.wait_for_outcomes("webhook", &["delivered"]);
        assert_eq!(server.requests().len(), 2);
    }
}

#[test]
fn a_success_that_breaks_off_is_sent_once() {
    let server = Server::start(|_| Reply::BrokenOff(200, "{\"id"));
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let claude = sandbox.claude("one");
    claude.fire("PermissionRequest-bash");
    sandbox.wait_for_outcomes("phone", &["delivered"]);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn test_send_shows_the_start_of_a_webhooks_answer_without_secrets_or_control_characters() {
    let server = Server::start(|request| {
        Reply::text(200, format!("{{\"code\":19001}} \x1b[2J {} {}", request.path, "and so on ".repeat(999)))
    });
    let ran = with_webhook(&server).run(&["test-send", "webhook"]);
    assert!(ran.stdout.contains(r#"webhook answered: {"code":19001} \u{1b}[2J"#), "{ran:?}");
    assert!(!ran.stdout.contains("wEbHoOkSeCrEt") && ran.stdout.len() < 1000, "{ran:?}");
}

#[test]
fn two_people_on_one_bot_each_answer_their_own_requests() {
    let (phone, sandbox) = Phone::new();
    let mut config = String::from("grace = '0s'\n");
    for (name, chat, tool) in [("first", 7, "Bash"), ("second", 8, "Edit")] {
        config += &format!(
            "[channels.{name}]\ntype = 'telegram'\ntoken = '1:secret-token'\nchat_id = {chat}\nanswer = true\n\
             server = '{}'\n[[route]]\non = ['PermissionRequest:{tool}']\nto = ['{name}']\n",
            phone.server.url()
        );
    }
    sandbox.user_config(&config);
    let (one, two) = (sandbox.claude("one"), sandbox.claude("two"));
    let (first_hook, _, first) = phone.ask(&one, &command("make"));
    let (second_hook, _, second) = phone.ask(&two, &payload("PermissionRequest-edit"));

    assert!(phone.press_as(7, &second[0].1).contains("only the session's owner"));
    assert!(phone.press_as(8, &first[0].1).contains("only the session's owner"));
    assert_eq!(phone.press_as(8, &second[0].1), "Allowed");
    assert_eq!(phone.press_as(7, &first[1].1), "Denied");
    assert_eq!(decision(second_hook)["behavior"], "allow");
    assert_eq!(decision(first_hook)["behavior"], "deny");
}

#[test]
fn a_press_that_the_stream_repeats_is_not_called_too_late() {
    let token = std::sync::Arc::new(std::sync::OnceLock::<String>::new());
    let pressed = token.clone();
    let server = Server::start(move |request| {
        if request.method != "GET" {
            return accept(request);
        }
        let press = json!({ "id": "p", "event": "message", "message": pressed.wait() });
        Reply::text(200, format!("{press}\n{press}\n"))
    });
    let sandbox = Sandbox::new();
    sandbox.user_config(&format!("grace = '0s'\n{}answer = true", server.ntfy_table("phone")));
    let claude = sandbox.claude("one");
    let hook = claude.start(&command("make"));
    let alert = wait_for("the alert", || server.requests().into_iter().find(|sent| sent.method == "POST"));
    token.set(alert.json()["actions"][0]["body"].as_str().unwrap().into()).unwrap();
    assert_eq!(decision(hook)["behavior"], "allow");
    wait_until("a second stream", || server.requests().iter().filter(|one| one.method == "GET").count() > 1);
    assert!(!server.bodies().contains("too late"));
}

#[test]
fn a_request_that_a_phone_would_cut_keeps_only_deny_and_says_why() {
    let options = ["A", "B", "C"].map(|label| json!({ "label": label }));
    let question = json!({ "question": "Which?", "multiSelect": true, "options": options });
    let question = json!({ "tool_input": { "questions": [question] } });
    for (request, labels, reason) in [
        (command("make && make test"), "Allow Deny", ""),
        (command(&"echo a; ".repeat(140)), "Deny", "Allow only at the terminal: it cannot be shown whole"),
        (command(&"a&&b ".repeat(150)), "Deny", "Allow only at the terminal: it cannot be shown whole"),
        (command(&"echo a; ".repeat(500)), "Deny", "Allow only at the terminal: it cannot be shown whole"),
        (with(payload("PermissionRequest-question"), question), "", "no buttons, as this choice needs more"),
    ] {
        let server =
            Server::start(|request| if request.method == "GET" { Reply::Hang } else { accept(request) });
        let sandbox = Sandbox::new();
        sandbox.user_config(&format!("grace = '0s'\n{}answer = true", server.ntfy_table("phone")));
        let claude = sandbox.claude("one");
        let hook = claude.start(&request);
        let sent =
            wait_for("the alert", || server.requests().into_iter().find(|sent| sent.method == "POST")).json();
        let buttons = sent["actions"].as_array().cloned().unwrap_or_default();
        let shown: Vec<_> = buttons.iter().map(|button| button["label"].as_str().unwrap()).collect();
        assert_eq!(shown.join(" "), labels, "{sent}");
        let text = sent["message"].as_str().unwrap();
        assert!(text.contains(reason) && (labels.is_empty() || text.chars().count() < 1100), "{text}");
        claude.fire("SessionEnd-exit");
        assert_eq!(decision(hook), json!(null));
    }
}
