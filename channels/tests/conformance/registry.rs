//! What config, `setup` and the manual rely on in every registered channel.

use hookhail_channels::{REGISTRY, Reach, Spec, looks_random};
use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};

use crate::fixture::{open, try_open};
use crate::{example, mocks};

const SERVER: &str = "https://example.org";

fn keys(spec: &Spec) -> Map<String, Value> {
    (spec.schema)(&mut SchemaGenerator::default()).as_value()["properties"].as_object().unwrap().clone()
}

#[test]
fn every_key_is_described_and_a_misspelt_one_is_refused() {
    for spec in REGISTRY {
        for (key, schema) in keys(spec) {
            assert!(
                schema["description"].as_str().is_some_and(|text| text.ends_with('.')),
                "{} {key}",
                spec.kind
            );
        }
        assert!(spec.env.iter().all(|variable| keys(spec).contains_key(variable.key)), "{}", spec.kind);
        let invalid = try_open(spec.kind, example(spec.kind, SERVER, &json!({ "tpoic": 1 }))).err().unwrap();
        assert_eq!(invalid.unknown.unwrap().0, "tpoic", "{}", spec.kind);
    }
}

#[test]
fn every_write_only_value_is_among_the_secrets_and_not_in_the_address() {
    const MARKED: &str = "bWFya2VkLXNlY3JldC12YWx1";
    for spec in REGISTRY {
        for (key, schema) in keys(spec) {
            let value = match key.as_str() {
                "url" => json!(format!("{SERVER}/hooks/{MARKED}")),
                "server" => json!(format!("https://me:{MARKED}@example.org")),
                _ if schema["additionalProperties"]["writeOnly"] == true => {
                    json!({ "Key": format!("Bearer {MARKED}") })
                }
                _ if schema.to_string().contains("writeOnly") => json!(MARKED),
                _ => continue,
            };
            let channel = open(spec.kind, example(spec.kind, SERVER, &json!({ &key: value })));
            assert!(channel.secrets().contains(&MARKED), "{} {key}", spec.kind);
            assert!(!channel.address().contains(MARKED), "{} {key}", spec.kind);
        }
    }
}

#[test]
fn keys_with_secret_names_are_write_only() {
    for spec in REGISTRY {
        for (key, schema) in keys(spec) {
            let is_secret = ["url", "token", "topic", "secret", "user"].contains(&key.as_str());
            assert_eq!(schema["writeOnly"] == true, is_secret, "{} {key}", spec.kind);
        }
    }
}

#[test]
fn a_mention_is_tested_wherever_it_exists_and_cannot_hold_markup() {
    for mock in mocks::all() {
        let has_mention = keys(hookhail_channels::spec(mock.kind).unwrap()).contains_key("mention");
        assert_eq!(mock.mention.is_some(), has_mention, "{}", mock.kind);
        let settings = example(mock.kind, SERVER, &json!({ "mention": "a> <b" }));
        assert_eq!(try_open(mock.kind, settings).err().unwrap().key, "mention", "{}", mock.kind);
    }
}

#[test]
fn a_setting_that_cannot_work_is_refused_by_its_key() {
    for (kind, changes, key) in [
        ("slack", json!({ "url": "https://hooks.slack.com/triggers/T1/1/abc" }), "url"),
        ("slack", json!({ "url": "hooks.slack.com/services/T1" }), "url"),
        ("desktop", json!({ "sound": { "hihg": "bell" } }), "sound"),
        ("ntfy", json!({ "topic": "two words" }), "topic"),
        ("ntfy", json!({ "topic": "https://ntfy.sh/" }), "topic"),
        ("ntfy", json!({ "topic": "claude-alerts", "answer": true }), "answer"),
        ("telegram", json!({ "chat_id": "my chat" }), "chat_id"),
        ("telegram", json!({ "chat_id": -100_123, "answer": true }), "user_id"),
        ("telegram", json!({ "chat_id": -100_123, "reply": true }), "user_id"),
        ("telegram", json!({ "chat_id": "@alerts", "user_id": 5, "reply": true }), "chat_id"),
        ("ntfy", json!({ "topic": "claude-alerts", "reply": true }), "reply"),
        ("slack-bot", json!({ "reply": true }), "user_id"),
        ("slack-bot", json!({ "channel": "D0123456789", "answer": true }), "user_id"),
        ("slack-bot", json!({ "user_id": "@me" }), "user_id"),
        ("discord-bot", json!({ "answer": true }), "user_id"),
        ("discord-bot", json!({ "channel": null }), "channel"),
        ("discord-bot", json!({ "channel": "general" }), "channel"),
        ("matrix", json!({ "reply": true }), "user_id"),
        ("matrix", json!({ "user_id": "me" }), "user_id"),
        ("matrix", json!({ "room": "#alerts:example.org" }), "room"),
        ("webhook", json!({ "body": r#"{"a": "{titel}"}"# }), "body"),
        ("webhook", json!({ "body": r#"{"a": {title}}"# }), "body"),
        ("webhook", json!({ "headers": { "Content-Type": "text/plain" } }), "headers"),
        ("webhook", json!({ "secret": "not base64!" }), "secret"),
        ("command", json!({ "run": [] }), "run"),
        ("command", json!({ "run": ["./notify.sh"] }), "run"),
        ("command", json!({ "timeout": "soon" }), "timeout"),
        ("file", json!({ "path": "audit.jsonl" }), "path"),
    ] {
        let invalid = try_open(kind, example(kind, SERVER, &changes)).err();
        assert_eq!(invalid.map(|invalid| invalid.key).as_deref(), Some(key), "{kind} {changes}");
    }
}

#[test]
fn words_dates_and_the_alphabet_do_not_look_random() {
    for guessable in [
        "x7k2m9q4",
        "my-claude-code-notifications-at-home",
        "claude-alerts-20270101123456",
        "abcdefghijklmnopqrstuvwxyz",
        "a1a1a1a1a1a1a1a1a1a1a1a1",
    ] {
        assert!(!looks_random(guessable), "{guessable}");
    }
    for random in
        ["hookhail-q8zk3vw0tn5rj2xb7mc4", "0b9f6c1e-7a52-4d83-9e47-c1d2a6f0b385", "kQzWxPbnRtLvJmGdYhFs"]
    {
        assert!(looks_random(random), "{random}");
    }
}

#[test]
fn the_manual_has_every_channel_key_and_variable() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/channels.md")).unwrap();
    for spec in REGISTRY {
        let heading = format!("`{}`", spec.kind);
        let section = manual.split("\n## ").find(|section| section.starts_with(&heading)).expect(spec.kind);
        assert!(section.contains(&format!("type = \"{}\"", spec.kind)), "{} has no example", spec.kind);
        for key in keys(spec).keys() {
            assert!(section.contains(&format!("| `{key}` |")), "{} lacks {key}", spec.kind);
        }
        assert!(spec.env.iter().all(|variable| section.contains(variable.name)), "{}", spec.kind);
        let connection = open(spec.kind, example(spec.kind, SERVER, &json!({})));
        let [withdraws, silent] =
            [connection.withdrawer().is_some(), spec.can_be_silent].map(|can| if can { "yes" } else { "no" });
        let row = format!("| [`{0}`](#{0}) | {withdraws} | {silent} |", spec.kind);
        assert!(manual.contains(&row) || spec.kind == "desktop", "the overview lacks {row}");
    }
}

#[test]
fn exactly_the_channels_that_the_hook_serves_write_without_a_runtime() {
    for spec in REGISTRY {
        let connection = open(spec.kind, example(spec.kind, SERVER, &json!({})));
        let is_served_by_hook = matches!(spec.reach, Reach::Terminal | Reach::Audit);
        assert_eq!(connection.writer().is_some(), is_served_by_hook, "{}", spec.kind);
        assert!(connection.listener().is_none(), "{} listens without `answer`", spec.kind);
    }
}
