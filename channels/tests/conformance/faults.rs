//! What every HTTP channel makes of each way in which a service can fail.

use std::time::Duration;

use hookhail_channels::{Checked, Failure, Http, Severity};
use serde_json::json;

use crate::fixture::{alert, isolated, open};
use crate::server::{Reply, Server, unused_address};
use crate::{Rig, example, mocks};

const LOGIN_PAGE: &str = r#"<!DOCTYPE html><html><form><input type="password"></form></html>"#;

async fn failure(rig: &Rig, http: &Http) -> Failure {
    let failure = rig.connection.send(&alert(), http).await.expect_err(rig.mock.kind);
    assert!(!failure.cause.is_empty() && !failure.cure.is_empty(), "{}: {failure:?}", rig.mock.kind);
    assert_eq!(rig.server.requests().len(), 1, "{} tried again by itself", rig.mock.kind);
    failure
}

async fn assert_always(reply: Reply, expected: fn(Severity) -> bool, http: &Http) {
    for mock in mocks::all() {
        let failure = failure(&Rig::answering(mock.kind, reply.clone()), http).await;
        assert!(expected(failure.severity), "{}: {failure:?}", mock.kind);
    }
}

fn is_temporary(severity: Severity) -> bool {
    matches!(severity, Severity::Temporary(_))
}

fn is_permanent(severity: Severity) -> bool {
    severity == Severity::Permanent
}

#[test]
fn a_server_fault_or_a_reset_is_temporary() {
    isolated(async |http| {
        assert_always(Reply::text(500, "<html>Oops</html>"), is_temporary, http).await;
        assert_always(Reply::Reset, is_temporary, http).await;
    });
}

#[test]
fn a_server_fault_keeps_the_delay_that_it_names() {
    isolated(async |http| {
        let expected = |severity| severity == Severity::Temporary(Some(Duration::from_secs(30)));
        assert_always(Reply::text(503, "").header("Retry-After", "30"), expected, http).await;
    });
}

#[test]
fn a_rate_limit_gives_the_services_own_delay() {
    isolated(async |http| {
        for mock in mocks::all() {
            let (reply, expected) = (mock.limited)();
            assert_eq!(
                failure(&Rig::answering(mock.kind, reply), http).await.severity,
                expected,
                "{}",
                mock.kind
            );
        }
    });
}

#[test]
fn a_refused_credential_or_a_wrong_address_is_permanent() {
    isolated(async |http| {
        assert_always(Reply::text(401, ""), is_permanent, http).await;
        assert_always(Reply::text(404, ""), is_permanent, http).await;
        for mock in mocks::all() {
            let failure = failure(&Rig::answering(mock.kind, (mock.revoked)()), http).await;
            let is_explained =
                !failure.cause.contains("message was refused") && !failure.cause.contains("else");
            assert!(is_permanent(failure.severity) && is_explained, "{}: {failure:?}", mock.kind);
        }
    });
}

#[test]
fn a_redirect_is_temporary_and_not_followed() {
    isolated(async |http| {
        let elsewhere = Server::start(|_| Reply::text(200, "ok"));
        for status in [302, 307] {
            assert_always(Reply::text(status, "").header("Location", &elsewhere.url()), is_temporary, http)
                .await;
        }
        assert!(elsewhere.requests().is_empty());
    });
}

#[test]
fn a_portals_page_or_a_proxys_demand_for_a_login_is_temporary() {
    isolated(async |http| {
        let wordless = "<html><FORM action=/ok><button>Weiter</button></FORM></html>";
        for (status, page) in [(200, LOGIN_PAGE), (200, wordless), (407, ""), (511, LOGIN_PAGE)] {
            assert_always(Reply::text(status, page), is_temporary, http).await;
        }
    });
}

#[test]
fn a_webhooks_own_page_is_a_success_whatever_its_words() {
    isolated(async |http| {
        let page = "<html>Noted: login failed, wrong password</html>";
        let sent = Rig::answering("webhook", Reply::text(200, page)).connection.send(&alert(), http).await;
        assert_eq!(sent.unwrap().answer, page);
    });
}

#[test]
fn a_success_that_breaks_off_is_delivered_and_any_other_status_keeps_its_meaning() {
    isolated(async |http| {
        for mock in mocks::all() {
            for start in ["", "{\"o"] {
                let rig = Rig::answering(mock.kind, Reply::BrokenOff(200, start));
                let sent = rig.connection.send(&alert(), http).await.expect(mock.kind);
                if let Some(withdrawer) = rig.connection.withdrawer() {
                    withdrawer.withdraw(&alert(), &sent, "Answered", http).await.expect(mock.kind);
                }
            }
        }
        assert_always(Reply::BrokenOff(404, ""), is_permanent, http).await;
    });
}

#[test]
fn only_a_request_that_went_out_and_got_no_answer_may_have_arrived() {
    isolated(async |http| {
        for mock in mocks::all() {
            for (reply, expected) in [(Reply::Reset, true), (Reply::text(503, ""), false)] {
                let failure = failure(&Rig::answering(mock.kind, reply), http).await;
                assert_eq!(failure.may_have_arrived, expected, "{}: {failure}", mock.kind);
            }
        }
        let send_to = async |url: String| {
            open("webhook", json!({ "url": url })).send(&alert(), http).await.unwrap_err().may_have_arrived
        };
        // This server never answers, so with TLS the handshake is what times out.
        let silent = Server::start(|_| Reply::Hang);
        let outcomes = tokio::join!(
            send_to(format!("http://{}/hook", unused_address())),
            send_to(format!("{}/hook", silent.url().replace("http:", "https:"))),
            send_to(format!("{}/hook", silent.url())),
        );
        assert_eq!(outcomes, (false, false, true));
    });
}

#[test]
fn an_oversized_answer_is_read_only_in_part_and_never_repeated() {
    isolated(async |http| {
        // It breaks off after 1 MiB, so whoever read to the end would meet a temporary failure.
        let chunk = format!("{:x}\r\n{}", 2 << 20, "x".repeat(1 << 20));
        let endless = Reply::text(400, chunk).header("Transfer-Encoding", "chunked");
        for mock in mocks::all() {
            let failure = failure(&Rig::answering(mock.kind, endless.clone()), http).await;
            assert!(is_permanent(failure.severity) && failure.cause.len() < 200, "{}: {failure}", mock.kind);
        }
    });
}

#[test]
fn a_refused_connection_is_temporary_and_names_no_secret() {
    isolated(async |http| {
        for mock in mocks::all() {
            let settings = example(mock.kind, &format!("http://{}", unused_address()), &json!({}));
            let connection = open(mock.kind, settings);
            let sent = connection.send(&alert(), http).await.unwrap_err();
            let checked = connection.check(http).await.unwrap_err();
            assert!(is_temporary(sent.severity) && is_temporary(checked.severity), "{}: {sent}", mock.kind);
            let printed = format!("{sent} {checked} {}", connection.address());
            assert!(!printed.contains("[masked]"), "the channel itself must leave its URL out: {printed}");
            assert!(!connection.secrets().iter().any(|secret| printed.contains(secret)), "{printed}");
        }
    });
}

#[test]
fn a_server_that_repeats_a_secret_does_not_get_it_printed() {
    isolated(async |http| {
        for mock in mocks::all() {
            let probe = Rig::working(mock.kind, json!({}));
            for secret in probe.connection.secrets() {
                let fields = ["error", "code", "errcode", "description"].map(|key| (key, secret));
                for reply in [Reply::text(400, secret), Reply::json(400, fields.into_iter().collect())] {
                    let printed = failure(&Rig::answering(mock.kind, reply), http).await.to_string();
                    assert!(!printed.contains(secret), "{}: {printed}", mock.kind);
                }
            }
        }
    });
}

#[test]
fn check_posts_nothing_and_claims_a_credential_only_if_it_would_notice_a_revoked_one() {
    isolated(async |http| {
        for mock in mocks::all() {
            let rig = Rig::working(mock.kind, json!({}));
            let checked = rig.connection.check(http).await.expect(mock.kind);
            for request in rig.server.requests() {
                let has_message =
                    ["text", "message", "content", "body"].iter().any(|key| request.body.contains(key));
                assert!(!has_message, "{}: {request:?}", mock.kind);
            }
            let revoked = Rig::answering(mock.kind, (mock.revoked)()).connection.check(http).await;
            assert_eq!(revoked.is_err(), checked == Checked::Credential, "{}: {revoked:?}", mock.kind);
        }
    });
}
