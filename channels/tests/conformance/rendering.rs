//! What the reader of every HTTP channel sees, and that each `Spec` tells the truth about it.

use hookhail_channels::passage::{Mark, Span};
use hookhail_channels::text::printable;
use hookhail_channels::{Alert, Passage, Urgency, spec};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::fixture::{alert, isolated};
use crate::{Rig, mocks};

/// What services read as markup, as a ping, or as more than one character.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "@everyone", "@here", "@room", "<!channel>", "<@U024BE7LH>", "<@1234>", "<users/all>", "<at>me</at>",
    "sort < in | uniq > out",
    "Vec<T>", "</pre>", "<b>", "&amp;", "&", "*", "**", "_", "__init__", "~~", "||", "`", "```", "\\", "$x$",
    "[a](http://b)", "![a](b)", "https://example.org/a_b#c", "{{DATE(x)}}", "\"; do shell script", "# ", "> ",
    "- ", "+ ", "1. ", "---", "===", "\n", "\n\n", "\r\n", "\t", " ", "    ", "\x1b[31m", "\0", "\u{202E}",
    "한국어", "👨‍👩‍👧‍👦", "e\u{301}", "word",
];

fn awkward_text(most_pieces: usize) -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        9 => prop::sample::select(AWKWARD).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..most_pieces).prop_map(|pieces| pieces.concat())
}

/// The same alerts on every run.
fn awkward_alerts(count: usize, most_pieces: [usize; 4]) -> Vec<Alert> {
    let mut runner = TestRunner::deterministic();
    let mut next = || {
        let [title, code, body, host] =
            most_pieces.map(|most| awkward_text(most).new_tree(&mut runner).unwrap().current());
        let mut alert = Alert { title, code, body, ..alert() };
        alert.origin.host = host;
        alert
    };
    (0..count).map(|_| next()).collect()
}

/// Services differ in white space, and some need a space of no width to disarm a mark.
fn ink(text: &str) -> String {
    printable(text).replace(|c: char| c.is_whitespace() || c == '\u{200B}', "")
}

#[test]
fn any_text_arrives_whole_as_text_and_pings_nobody() {
    isolated(async |http| {
        let alerts = awkward_alerts(150, [7, 10, 20, 5]);
        for mock in mocks::all() {
            let rig = Rig::working(mock.kind, json!({}));
            for alert in &alerts {
                let shown = rig.show(alert, http).await;
                assert_eq!(shown.pings, 0, "{}: {alert:?}", mock.kind);
                for text in [&alert.title, &alert.code, &alert.body, &alert.origin.host] {
                    let request = rig.last_request().body;
                    assert!(
                        ink(&shown.text).contains(&ink(text)),
                        "{}: {text:?} is lost in {request}",
                        mock.kind
                    );
                }
            }
        }
    });
}

#[test]
fn marked_passages_arrive_whole_as_text_and_ping_nobody() {
    let mark = prop::sample::select(&[Mark::Plain, Mark::Bold, Mark::Code][..]);
    // A reply's passages have no line breaks, as each of its lines is one.
    let span = (mark, awkward_text(3)).prop_map(|(mark, text)| Span(mark, text.replace(['\r', '\n'], " ")));
    let spans = prop::collection::vec(span, 1..5)
        .prop_map(|spans| spans.into_iter().flat_map(|span| [span, Span::plain(" and ")]).collect::<Vec<_>>())
        .boxed();
    let passage = prop_oneof![
        spans.clone().prop_map(Passage::Paragraph),
        spans.prop_map(Passage::Item),
        awkward_text(6).prop_map(|code| Passage::Code(format!("x {code}"))),
    ];
    let (strategy, mut runner) = (prop::collection::vec(passage, 1..4), TestRunner::deterministic());
    let alerts: Vec<_> = (0..100)
        .map(|_| Alert {
            passages: strategy.new_tree(&mut runner).unwrap().current(),
            is_whole: true,
            ..alert()
        })
        .collect();
    isolated(async |http| {
        for mock in mocks::all().filter(|mock| spec(mock.kind).unwrap().folds) {
            let rig = Rig::working(mock.kind, json!({}));
            for alert in &alerts {
                let shown = rig.show(alert, http).await;
                let request = rig.last_request().body;
                assert_eq!(shown.pings, 0, "{}: {request}", mock.kind);
                for text in alert.passages.iter().map(Passage::text) {
                    assert!(
                        ink(&shown.text).contains(&ink(&text)),
                        "{}: {text:?} is lost in {request}",
                        mock.kind
                    );
                }
            }
        }
    });
}

#[test]
fn text_of_any_length_is_cut_to_the_services_limits_and_marked() {
    isolated(async |http| {
        let mut alerts = awkward_alerts(6, [500, 5000, 5000, 500]);
        for piece in ["\"", "&", "@", "{", "`", "a\n", "한", "👨‍👩‍👧‍👦", "\u{301}"] {
            let long = piece.repeat(20_000 / piece.chars().count());
            alerts.push(Alert {
                title: long.clone(),
                code: long.clone(),
                notes: vec![long.clone()],
                body: long,
                ..alert()
            });
        }
        for mock in mocks::all().filter(|mock| spec(mock.kind).unwrap().folds) {
            let rig = Rig::working(mock.kind, json!({}));
            for alert in &alerts {
                let shown = rig.show(alert, http).await;
                assert_eq!(shown.pings, 0, "{}", mock.kind);
                assert!(
                    shown.text.contains('…') || ink(&shown.text).contains(&ink(&alert.body)),
                    "{}",
                    mock.kind
                );
                let sent = rig.connection.send(alert, http).await.unwrap();
                if let Some(channel) = rig.connection.withdrawer() {
                    channel.withdraw(alert, &sent, "Answered", http).await.expect(mock.kind);
                }
            }
        }
    });
}

#[test]
fn a_body_within_body_room_is_never_cut() {
    let cost = |text: &str| -> usize {
        let of = |c: char| {
            if "&<>".contains(c) { 5 } else { c.len_utf8() + usize::from(c.is_ascii_punctuation()) }
        };
        text.chars().map(of).sum()
    };
    isolated(async |http| {
        let long = "x@".repeat(10_000);
        for mock in mocks::all() {
            let rig = Rig::working(mock.kind, json!({}));
            let room = spec(mock.kind).unwrap().body_room.min(50_000);
            for piece in ["a", "\n", "&", "*", "@", "{", "\"", "한", "- a\n", "\n a", "http://a_b "] {
                let body = piece.repeat((room - 3) / cost(piece)) + "END";
                let alert = Alert {
                    title: long.clone(),
                    code: long.clone(),
                    notes: vec![long.clone()],
                    body,
                    ..alert()
                };
                let shown = rig.show(&alert, http).await;
                assert!(ink(&shown.text).contains(&ink(&alert.body)), "{} cuts {piece:?}", mock.kind);
            }
        }
    });
}

#[test]
fn an_alert_with_no_text_at_all_is_still_taken() {
    isolated(async |http| {
        for mock in mocks::all().filter(|mock| spec(mock.kind).unwrap().folds) {
            let empty = Alert { id: "a".into(), ..Alert::default() };
            assert!(Rig::working(mock.kind, json!({})).show(&empty, http).await.text.contains("Message"));
        }
    });
}

#[test]
fn quiet_and_low_alerts_are_silent_exactly_where_the_spec_says() {
    isolated(async |http| {
        for mock in mocks::all() {
            let (rig, can) = (Rig::working(mock.kind, json!({})), spec(mock.kind).unwrap().can_be_silent);
            assert!(!rig.show(&alert(), http).await.is_silent, "{}", mock.kind);
            for silent in [Alert { quiet: true, ..alert() }, Alert { urgency: Urgency::Low, ..alert() }] {
                assert_eq!(rig.show(&silent, http).await.is_silent, can, "{}", mock.kind);
            }
        }
    });
}

#[test]
fn a_mention_pings_once_and_only_on_urgent_alerts() {
    isolated(async |http| {
        for (mock, mention) in mocks::all().filter_map(|mock| Some((mock, mock.mention?))) {
            let rig = Rig::working(mock.kind, json!({ "mention": mention }));
            let urgent = Alert { title: "@everyone <!here> <users/all>".into(), ..alert() };
            assert_eq!(rig.show(&urgent, http).await.pings, 1, "{}", mock.kind);
            for calm in [Alert { quiet: true, ..alert() }, Alert { urgency: Urgency::Normal, ..alert() }] {
                assert_eq!(rig.show(&calm, http).await.pings, 0, "{}", mock.kind);
            }
        }
    });
}

#[test]
fn withdrawing_takes_one_request_and_pings_nobody() {
    isolated(async |http| {
        for mock in mocks::all() {
            let rig =
                Rig::working(mock.kind, mock.mention.map_or(json!({}), |name| json!({ "mention": name })));
            let sent = rig.connection.send(&alert(), http).await.unwrap();
            let Some(channel) = rig.connection.withdrawer() else { continue };
            channel.withdraw(&alert(), &sent, "Answered", http).await.expect(mock.kind);
            let requests = rig.server.requests();
            assert_eq!(requests.len(), 2, "{}", mock.kind);
            if let Some(edit) = requests.get(1).filter(|request| !request.body.is_empty()) {
                let shown = (mock.shown)(edit);
                assert!(shown.text.contains("Answered: Needs permission") && shown.pings == 0, "{shown:?}");
            }
        }
    });
}
