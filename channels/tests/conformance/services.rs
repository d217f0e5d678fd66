//! What is particular to Slack, Discord, Google Chat and the generic webhook.

use hookhail_channels::{Alert, Receipt, Severity, Urgency};
use serde_json::json;

use crate::fixture::{alert, isolated, open};
use crate::server::{Reply, Server};
use crate::{Rig, mocks};

#[test]
fn slack_previews_the_title_first_and_names_a_revoked_webhook() {
    isolated(async |http| {
        let sent = Rig::working("slack", json!({})).send(&alert(), http).await.json();
        assert!(sent["text"].as_str().unwrap().starts_with("Needs permission: shop (main)\nsort &lt;in.txt"));
        let failure =
            Rig::answering("slack", Reply::text(404, "no_service")).connection.send(&alert(), http).await;
        assert_eq!(failure.unwrap_err().cause, "the webhook was revoked (404 no_service)");
    });
}

#[test]
fn slack_bot_keeps_a_session_in_its_first_messages_thread() {
    isolated(async |http| {
        let rig = Rig::working("slack-bot", json!({}));
        let first = rig.connection.send(&alert(), http).await.unwrap();
        let second =
            rig.connection.send(&Alert { thread: first.thread.clone(), ..alert() }, http).await.unwrap();
        assert_eq!(rig.last_request().json()["thread_ts"], "1401383885.000100");
        assert!(second.thread == first.thread && second.message != first.message);

        let anew = rig.connection.send(&Alert { thread: Some("deleted".into()), ..alert() }, http).await;
        assert_eq!(anew.unwrap().thread, first.thread);
    });
}

#[test]
fn slack_bot_shows_a_reply_in_the_channel_unless_it_pings_a_member_or_is_silent() {
    isolated(async |http| {
        for (mention, urgency, is_broadcast) in [
            (None, Urgency::High, true),
            (Some("here"), Urgency::High, true),
            (Some("U024BE7LH"), Urgency::Normal, true),
            (Some("U024BE7LH"), Urgency::High, false),
            (None, Urgency::Low, false),
        ] {
            let reply = Alert { thread: Some("1.0".into()), urgency, ..alert() };
            let sent = Rig::working("slack-bot", json!({ "mention": mention })).send(&reply, http).await;
            assert_eq!(sent.json()["reply_broadcast"], is_broadcast, "{mention:?} {urgency:?}");
        }
    });
}

#[test]
fn slack_bot_reads_the_failure_in_a_200() {
    isolated(async |http| {
        for (word, severity) in [
            ("internal_error", Severity::Temporary(None)),
            ("ratelimited", Severity::RateLimited(None)),
            ("restricted_action_read_only_channel", Severity::Permanent),
        ] {
            let rig = Rig::answering("slack-bot", Reply::json(200, json!({ "ok": false, "error": word })));
            assert_eq!(rig.connection.send(&alert(), http).await.unwrap_err().severity, severity, "{word}");
        }
    });
}

#[test]
fn discord_keeps_the_urls_thread_and_takes_a_deleted_message_as_withdrawn() {
    isolated(async |http| {
        let server = Server::start(mocks::of("discord").answer);
        let url = format!("{}/api/webhooks/1/token?wait=false&thread_id=9", server.url());
        let discord = open("discord", json!({ "url": url, "mention": 1234 }));
        discord.send(&alert(), http).await.unwrap();
        discord
            .withdrawer()
            .unwrap()
            .withdraw(&alert(), &Receipt::of("deleted"), "Answered", http)
            .await
            .unwrap();
        let requests = server.requests();
        assert_eq!(requests[0].query, "thread_id=9&wait=true");
        assert_eq!(requests[0].json()["allowed_mentions"], json!({ "parse": [], "users": ["1234"] }));
        assert!(requests[1].query.contains("thread_id=9"));
    });
}

#[test]
fn a_retry_carries_the_same_id_where_the_service_can_use_one() {
    isolated(async |http| {
        let sent = async |kind| Rig::working(kind, json!({})).send(&alert(), http).await;
        assert_eq!(sent("webhook").await.header("webhook-id"), Some("wait-1"));
        assert_eq!(sent("ntfy").await.json()["sequence_id"], "wait-1");
        assert!(sent("matrix").await.path.ends_with("/m.room.message/wait-1"));
        assert!(sent("google-chat").await.query.ends_with("&requestId=wait-1"));
    });
}

#[test]
fn webhook_sends_version_1_without_the_tools_input_or_any_buttons_token() {
    isolated(async |http| {
        let full = Alert {
            tool: Some(("Bash".into(), json!({}))),
            ..crate::fixture::alert_offering("ls", &["Allow"])
        };
        let expected = json!({
            "version": 1, "id": "wait-1", "time": "2027-01-15T08:00:00.120Z", "kind": "permission",
            "urgency": "high", "quiet": false, "event": "PermissionRequest",
            "title": "Needs permission: shop (main)", "code": "sort <in.txt >out.txt && echo done",
            "body": "Sort the export", "notes": ["took 2m"], "project": "shop", "branch": "main",
            "host": "laptop", "session": "checkout", "session_id": "3c9f", "asks": false,
        });
        assert_eq!(Rig::working("webhook", json!({})).send(&full, http).await.json(), expected);
    });
}

#[test]
fn webhook_escapes_fields_for_the_content_type_and_only_once() {
    isolated(async |http| {
        let awkward = Alert { title: "\"a\"&<b>\n{host}".into(), ..alert() };
        for (content_type, body, expected) in [
            ("application/json", r#"{"t":{"u":"{title}"}}"#, r#"{"t":{"u":"\"a\"&<b>\n{host}"}}"#),
            ("application/x-www-form-urlencoded", "t={title}", "t=%22a%22%26%3Cb%3E%0A%7Bhost%7D"),
            ("text/xml; charset=utf-8", "<t>{title}</t>", "<t>&quot;a&quot;&amp;&lt;b&gt;\n{host}</t>"),
            ("text/plain", "{kind}: {title}", "permission: \"a\"&<b>\n{host}"),
        ] {
            let rig = Rig::working("webhook", json!({ "content_type": content_type, "body": body }));
            let sent = rig.send(&awkward, http).await;
            assert_eq!((sent.header("content-type"), sent.body.as_str()), (Some(content_type), expected));
        }
    });
}

#[test]
fn webhook_sends_its_headers_and_signs_with_the_present_time() {
    isolated(async |http| {
        let settings =
            json!({ "headers": { "X-Key": "abc" }, "secret": "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw" });
        let before = jiff::Timestamp::now().as_second();
        let sent = Rig::working("webhook", settings).send(&alert(), http).await;
        let signed_at: i64 = sent.header("webhook-timestamp").unwrap().parse().unwrap();
        assert!((before..=jiff::Timestamp::now().as_second()).contains(&signed_at));
        assert!(sent.header("webhook-signature").unwrap().starts_with("v1,"));
        assert_eq!(sent.header("x-key"), Some("abc"));
    });
}

#[test]
fn gotify_names_a_clients_token_in_the_check_and_in_a_send() {
    isolated(async |http| {
        let rig = Rig::new("gotify", json!({}), |request| match request.path.as_str() {
            "/current/user" => Reply::json(200, json!({ "id": 1, "name": "me" })),
            _ if request.json()["message"].is_null() => Reply::json(400, json!({ "errorCode": 400 })),
            _ => Reply::json(400, json!({ "errorCode": 400, "errorDescription": "appid is required" })),
        });
        assert_eq!(rig.connection.check(http).await.unwrap_err().cause, "the token is a client's");
        assert_eq!(rig.connection.send(&alert(), http).await.unwrap_err().cause, "the token is a client's");
    });
}

#[test]
fn what_a_service_cannot_report_is_a_caveat() {
    let caveat = |kind, changes| open(kind, crate::example(kind, "http://127.0.0.1:9", &changes)).caveat();
    assert!(caveat("teams", json!({})).unwrap().text.contains("Card"));
    assert!(caveat("matrix", json!({ "token": "mat_aB3dE5fG7hJ9kL1m" })).unwrap().text.contains("expires"));
    assert_eq!(caveat("matrix", json!({})), None);
}
