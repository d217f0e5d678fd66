//! What every channel that listens has in common.

use hookhail_channels::{Offer, Replies, Severity, spec};
use serde_json::{Value, json};

use crate::fixture::{alert, alert_offering, eventually, isolated, open, since};
use crate::mocks::merged;
use crate::server::{Reply, Request};
use crate::{Rig, example, mocks};

const WITH_REACTIONS: [&str; 3] = ["slack-bot", "discord-bot", "matrix"];
const ALL: [&str; 5] = ["slack-bot", "discord-bot", "matrix", "telegram", "ntfy"];

/// Settings that switch `key` on, and name a person where one is needed.
fn with(kind: &str, key: &str) -> Value {
    let person = match kind {
        "slack-bot" => json!({ "user_id": "U024BE7LH" }),
        "discord-bot" => json!({ "user_id": 1234 }),
        "matrix" => json!({ "user_id": "@me:example.org" }),
        _ => json!({}),
    };
    merged(person, json!({ key: true }))
}

fn is_reaction(request: &Request) -> bool {
    request.path.contains("reaction")
}

/// The text of the last message, whatever reactions have followed it.
fn last_shown(rig: &Rig) -> String {
    (rig.mock.shown)(rig.server.requests().iter().rfind(|request| !is_reaction(request)).unwrap()).text
}

#[test]
fn answer_and_reply_each_make_a_listener_and_grant_only_their_own_ability() {
    for kind in ALL {
        let abilities =
            |key| open(kind, example(kind, "localhost", &with(kind, key))).listener().unwrap().abilities();
        assert!(abilities("answer").answers && abilities("answer").replies == Replies::None, "{kind}");
        let expected = if kind == "ntfy" { Replies::Fixed } else { Replies::Text };
        assert!(!abilities("reply").answers && abilities("reply").replies == expected, "{kind}");
    }
}

#[test]
fn direct_messages_are_personal_and_name_their_person() {
    for (kind, changes) in [
        ("slack-bot", json!({ "channel": "U024BE7LH", "reply": true })),
        ("discord-bot", json!({ "channel": null, "user_id": 1234, "reply": true })),
    ] {
        let settings = example(kind, "localhost", &changes);
        let is_personal = spec(kind).unwrap().is_personal;
        assert!(is_personal(&settings) && !is_personal(&example(kind, "localhost", &json!({}))), "{kind}");
        assert!(open(kind, settings).listener().unwrap().answerer().is_some());
    }
}

#[test]
fn an_offer_with_no_request_shows_the_alert_as_usual_with_its_buttons() {
    isolated(async |http| {
        for kind in ALL {
            let rig = Rig::working(kind, with(kind, "reply"));
            rig.connection.send(&alert_offering("", &["Continue"]), http).await.unwrap();
            let shown = last_shown(&rig);
            assert!(shown.contains(&alert().code) && shown.contains(&alert().body), "{kind}: {shown}");
            assert!(rig.server.requests()[0].body.contains("Continue"), "{kind}");
        }
    });
}

#[test]
fn reactions_are_explained_exactly_where_the_whole_request_is_shown() {
    isolated(async |http| {
        for kind in WITH_REACTIONS {
            let rig = Rig::working(kind, with(kind, "answer"));
            for piece in ["a", "<", "`", "\"", "한", "**@here** "] {
                for bytes in [500, Offer::MAX_REQUEST_BYTES] {
                    let request = piece.repeat(bytes / piece.len());
                    let offering = alert_offering(&request, &["Allow", "Deny", "<b>*c*"]);
                    rig.connection.send(&offering, http).await.unwrap();
                    let shown = last_shown(&rig).replace('\u{200B}', "");
                    let is_whole = rig
                        .connection
                        .listener()
                        .unwrap()
                        .shows_whole(&offering, offering.offer.as_ref().unwrap());
                    assert!(is_whole || (bytes > 500 && piece != "a"), "{kind} {piece}");
                    for part in [request.trim(), "✅ Allow", "❌ Deny", "3️⃣ <b>*c*"] {
                        assert_eq!(shown.contains(part), is_whole, "{kind}: {part} in {shown}");
                    }
                }
            }
        }
    });
}

#[test]
fn a_refused_reaction_neither_fails_nor_repeats_the_post() {
    isolated(async |http| {
        for kind in WITH_REACTIONS {
            let rig = Rig::new(kind, with(kind, "answer"), move |request| {
                if is_reaction(request) { Reply::text(403, "") } else { (mocks::of(kind).answer)(request) }
            });
            let sent = rig.connection.send(&alert_offering("ls", &["Allow", "Deny"]), http).await.unwrap();
            eventually(async || rig.server.requests().iter().any(is_reaction)).await;
            assert!(!sent.message.is_empty() && rig.server.requests().len() == 2, "{kind}");
        }
    });
}

#[test]
fn a_failed_round_says_whether_and_when_to_try_again() {
    isolated(async |http| {
        for kind in ALL {
            let mock = mocks::of(kind);
            let portal = (Reply::text(200, "<html><form>"), Severity::Temporary(None));
            for (reply, expected) in [(mock.limited)(), ((mock.revoked)(), Severity::Permanent), portal] {
                let rig = Rig::new(kind, with(kind, "reply"), move |_| reply.clone());
                let failure =
                    rig.connection.listener().unwrap().listen("", &since(0), http).await.expect_err(kind);
                assert_eq!(failure.severity, expected, "{kind}: {failure}");
            }
        }
    });
}
