//! ntfy's addresses, quota and buttons.

use std::time::Duration;

use hookhail_channels::{Destination, Offer, Severity, ntfy_topic_url};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::fixture::{alert, alert_offering, isolated, open, since, token};
use crate::mocks::push::{NTFY, ntfy_error};
use crate::server::{Reply, Server};
use crate::{Rig, example};

#[test]
fn the_topic_and_the_server_are_taken_however_they_are_written() {
    isolated(async |http| {
        let server = Server::start(|_| Reply::json(200, json!({ "id": "a" })));
        let (url, bare) = (server.url(), server.url().replace("http://", ""));
        for (settings, path) in [
            (json!({ "topic": format!("{url}/alerts") }), "/"),
            (json!({ "topic": format!("{bare}/push/alerts/") }), "/push/"),
            (json!({ "topic": "alerts", "server": format!("{bare}/") }), "/"),
            (json!({ "topic": "alerts", "server": format!("{url}/push") }), "/push/"),
        ] {
            open("ntfy", settings).send(&alert(), http).await.unwrap();
            let sent = server.requests().pop().unwrap();
            assert_eq!((sent.path.as_str(), &sent.json()["topic"]), (path, &json!("alerts")));
        }
    });
}

#[test]
fn a_server_with_no_scheme_gets_https_and_a_short_topic_is_no_secret() {
    let answering = open("ntfy", example("ntfy", "ntfy.example.org", &json!({ "answer": true })));
    assert!(answering.listener().unwrap().stream_name().starts_with("https://ntfy.example.org/claude-"));
    let short = open("ntfy", json!({ "topic": "alerts" }));
    assert!(short.address() == "ntfy.sh" && short.secrets().is_empty() && short.listener().is_none());
}

#[test]
fn the_daily_quota_is_permanent() {
    isolated(async |http| {
        let failure =
            Rig::answering("ntfy", ntfy_error(42908)).connection.send(&alert(), http).await.unwrap_err();
        assert!(failure.severity == Severity::Permanent && failure.cause.contains("daily"), "{failure}");
    });
}

#[test]
fn a_long_request_is_shown_whole_with_three_buttons_and_a_word_on_the_rest() {
    isolated(async |http| {
        let request = "\"".repeat(300);
        let rig = Rig::working("ntfy", json!({ "answer": true, "token": "tk_account" }));
        let sent = rig.send(&alert_offering(&request, &["A", "B", "C", "D"]), http).await;
        let (message, buttons) = (sent.json()["message"].to_string(), sent.json()["actions"].clone());
        assert!(message.contains(&request.replace('"', "\\\"")) && message.contains("use the terminal"));
        assert!(!message.contains(&alert().body) && !sent.body.contains("tk_account"));
        assert_eq!((&buttons[2]["body"], &buttons[3]), (&json!("t.C"), &json!(null)));
    });
}

/// What Android shows of a message, worked out as the server and the system do it.
fn on_android(sent: &Value) -> String {
    let go_json = |value: &Value| value.to_string().replace(['<', '>', '&'], "\\u003c");
    let mut actions = sent["actions"].clone();
    for action in actions.as_array_mut().unwrap() {
        action["id"] = "0123456789".into();
    }
    let text = sent["message"].as_str().unwrap();
    let data = json!({
        "id": "0123456789ab", "time": "1800000000", "event": "message", "topic": sent["topic"],
        "sequence_id": sent["sequence_id"], "priority": "4", "tags": sent["tags"][0], "click": "", "icon": "",
        "title": sent["title"], "message": text, "content_type": "", "encoding": "", "actions": go_json(&actions),
    });
    let start =
        |bytes: usize| String::from_utf8_lossy(&text.as_bytes()[..bytes.min(text.len())]).into_owned();
    let mut payload = data.clone();
    payload["aps"] = json!({ "alert": { "title": sent["title"], "body": start(100) }, "mutable-content": 1 });
    let push = json!({
        "topic": sent["topic"], "data": data, "android": { "priority": "high" }, "apns": { "payload": payload },
    });
    start(text.len().saturating_sub(go_json(&push).len().saturating_sub(4000))).chars().take(1024).collect()
}

#[test]
fn buttons_go_out_only_with_a_request_that_android_shows_whole() {
    isolated(async |http| {
        let rig = Rig::working("ntfy", json!({ "answer": true }));
        for piece in ["a", "<", "\"", "한", "a && b"] {
            let mut longest = 0;
            for count in (1..=2500 / piece.len()).step_by(23) {
                let request = piece.repeat(count);
                let sent = rig.send(&alert_offering(&request, &["Allow", "Deny"]), http).await.json();
                if sent["actions"] == json!([]) {
                    assert!(sent["message"].as_str().unwrap().starts_with("Answer in the terminal"));
                    assert!(!sent.to_string().contains("t.Allow"));
                } else {
                    assert!(on_android(&sent).starts_with(&request), "{count} of {piece}");
                    longest = request.len();
                }
            }
            assert!(longest > 100, "{piece}: {longest}");
        }
    });
}

#[test]
fn there_are_no_buttons_without_answer_or_for_a_request_that_cannot_be_shown_as_it_is() {
    isolated(async |http| {
        let too_long = "a".repeat(Offer::MAX_REQUEST_BYTES + 1);
        for (kind, key) in [("ntfy", "actions"), ("telegram", "reply_markup")] {
            for (answer, request) in [(false, "ls"), (true, too_long.as_str()), (true, "ls\x1b[2K")] {
                let rig = Rig::working(kind, json!({ "answer": answer }));
                assert!(rig.send(&alert_offering(request, &["Allow"]), http).await.json()[key].is_null());
            }
        }
    });
}

#[test]
fn a_guessable_topic_gets_no_buttons_unless_it_is_known_to_be_unreadable() {
    isolated(async |http| {
        for (probe, buttons) in
            [(Reply::text(200, "{}"), 0), (Reply::text(502, ""), 0), (ntfy_error(40301), 1)]
        {
            let settings = json!({ "topic": "alerts", "token": "tk_account", "answer": true });
            let rig = Rig::new("ntfy", settings, move |request| match request.method.as_str() {
                "GET" if request.header("authorization").is_none() => probe.clone(),
                _ => (NTFY.answer)(request),
            });
            let sent = rig.send(&alert_offering("ls", &["Allow"]), http).await.json();
            assert_eq!(sent["actions"].as_array().unwrap().len(), buttons, "{sent}");
            assert_eq!(sent["message"].to_string().contains("Answer in the terminal"), buttons == 0);
        }
    });
}

#[test]
fn a_login_in_the_servers_address_stays_out_of_buttons_which_are_tried_without_it() {
    isolated(async |http| {
        let server = Server::start(NTFY.answer);
        let with_login = server.url().replace("://", "://me:hunter2@");
        let ntfy = open("ntfy", example("ntfy", &with_login, &json!({ "answer": true })));
        ntfy.send(&alert_offering("ls", &["Allow"]), http).await.unwrap();
        let [probe, sent] = server.requests().try_into().unwrap();
        assert!(probe.header("authorization").is_none() && sent.header("authorization").is_some());
        assert_eq!(sent.json()["actions"][0]["url"], server.url() + &probe.path);
    });
}

#[test]
fn listening_passes_over_what_is_no_token() {
    isolated(async |http| {
        let lines = [
            json!({ "id": "1", "event": "open" }),
            json!({ "id": "2", "event": "message", "message": "t.Allow" }),
            json!({ "id": "3", "event": "message", "message": "hello there" }),
            json!({ "id": "4", "event": "keepalive" }),
        ];
        let stream = Reply::text(200, lines.map(|line| format!("{line}\n")).concat());
        let rig = Rig::new("ntfy", json!({ "answer": true }), move |_| stream.clone());
        let poll = rig.connection.listener().unwrap().listen("", &since(5999), http).await.unwrap();
        assert_eq!(rig.last_request().query, "since=5");
        assert!(poll.cursor == "3" && poll.answers.len() == 1 && token(&poll.answers[0]) == "t.Allow");
    });
}

#[test]
fn a_silent_stream_is_replaced_just_after_its_keep_alive_was_due_and_a_dropped_call_loses_nothing() {
    isolated(async |http| {
        let press = "{\"id\":\"7\",\"event\":\"message\",\"message\":\"t.Allow\"}\n";
        let rig = Rig::new("ntfy", json!({ "answer": true }), move |_| Reply::Stalled(press));
        let listener = rig.connection.listener().unwrap();
        assert_eq!(listener.listen("", &since(5000), http).await.unwrap().cursor, "7");

        // The silence counts from the last line, not from the start of the call.
        tokio::time::pause();
        tokio::time::advance(Duration::from_secs(40)).await;
        let silent = timeout(Duration::from_secs(10), listener.listen("7", &since(5000), http)).await;
        assert!(silent.unwrap().unwrap().answers.is_empty());
        tokio::time::resume();
        listener.listen("7", &since(5000), http).await.unwrap();

        assert!(timeout(Duration::from_millis(20), listener.listen("7", &since(5000), http)).await.is_err());
        assert_eq!(listener.listen("", &since(5000), http).await.unwrap().answers[0].id, "7");
        let queries: Vec<_> = rig.server.requests().into_iter().map(|request| request.query).collect();
        assert_eq!(queries, ["since=5", "since=7", "since=5"]);
    });
}

#[test]
fn refused_answers_are_told_but_cannot_cause_a_flood() {
    isolated(async |http| {
        let server = Server::start(NTFY.answer);
        for _ in 0..50 {
            let ntfy = open("ntfy", example("ntfy", &server.url(), &json!({ "answer": true })));
            ntfy.listener().unwrap().acknowledge("junk", false, "Already answered", http).await.unwrap();
        }
        assert_eq!(server.requests().len(), 5);
        assert_eq!(server.requests()[0].json()["message"], "Already answered");
    });
}

#[test]
fn a_multiple_choice_stays_until_it_is_handed_in_and_a_taken_press_is_told_only_with_a_text() {
    isolated(async |http| {
        let rig = Rig::working("ntfy", json!({ "answer": true }));
        for (labels, clears) in [(["A", "B", "Submit"], [false, false, true]), (["A", "B", "C"], [true; 3])] {
            let sent = rig.send(&alert_offering("Which?", &labels), http).await.json();
            assert_eq!([0, 1, 2].map(|button| sent["actions"][button]["clear"] == true), clears);
        }
        let listener = rig.connection.listener().unwrap();
        listener.acknowledge("t.A", true, "", http).await.unwrap();
        assert_eq!(rig.server.requests().len(), 2);
        listener.acknowledge("t.A", true, "Chosen: A", http).await.unwrap();
        let told = (NTFY.shown)(&rig.last_request());
        assert!(told.text.contains("Chosen: A") && told.is_silent, "{told:?}");
    });
}

#[test]
fn the_address_to_subscribe_to_has_the_topic_and_no_login() {
    for (settings, expected) in [
        (json!({ "topic": "alerts" }), "https://ntfy.sh/alerts"),
        (json!({ "topic": "alerts", "server": "localhost:8080/push" }), "http://localhost:8080/push/alerts"),
        (json!({ "topic": "https://me:pw@example.org/a/alerts/?auth=x/y" }), "https://example.org/a/alerts"),
    ] {
        let destination = Destination { kind: "ntfy".into(), settings };
        assert_eq!(ntfy_topic_url(&destination).unwrap().as_str(), expected);
    }
}
