//! Slack's webhooks and Web API.

use serde_json::{Value, json};

use super::markup::split_tags;
use super::{Mock, Shown, chars, items, limited_by_header, text_of};
use crate::server::{Reply, Request};

pub const WEBHOOK: Mock = Mock {
    kind: "slack",
    answer: |request| match fault(&request.json()) {
        Some(word) => Reply::text(400, word),
        None => Reply::text(200, "ok"),
    },
    shown,
    revoked: || Reply::text(404, "no_service"),
    limited: limited_by_header,
    mention: Some("U024BE7LH"),
};

pub const BOT: Mock = Mock {
    kind: "slack-bot",
    answer: |request| {
        let message = request.json();
        let error = match request.path.as_str() {
            _ if !request.header("authorization").unwrap().starts_with("Bearer xoxb-") => Some("not_authed"),
            "/api/auth.test" | "/api/reactions.add" => None,
            "/api/chat.update" if message["channel"] != "D42" => Some("channel_not_found"),
            "/api/chat.postMessage" if message["thread_ts"] == "deleted" => Some("thread_not_found"),
            "/api/chat.postMessage" | "/api/chat.update" => fault(&message),
            _ => Some("unknown_method"),
        };
        let stamp = if message["thread_ts"].is_null() { "1401383885.000100" } else { "1401383999.000200" };
        error.map_or(Reply::json(200, json!({ "ok": true, "channel": "D42", "ts": stamp })), bot_error)
    },
    revoked: || bot_error("token_revoked"),
    ..WEBHOOK
};

pub fn bot_error(word: &str) -> Reply {
    Reply::json(200, json!({ "ok": false, "error": word }))
}

fn text_objects(block: &Value) -> impl Iterator<Item = &Value> {
    block.get("text").into_iter().chain(items(&block["elements"]))
}

pub fn fault(message: &Value) -> Option<&'static str> {
    let is_valid = |block: &Value| {
        let is_header = block["type"] == "header";
        let room = 1..=if is_header { 150 } else { 3000 };
        (!is_header || block["text"]["type"] == "plain_text")
            && (1..=10).contains(&text_objects(block).count())
            && text_objects(block).all(|text| room.contains(&chars(&text["text"])))
    };
    let blocks = items(&message["blocks"]);
    match chars(&message["text"]) {
        _ if message.is_null() => Some("invalid_payload"),
        0 => Some("no_text"),
        4001.. => Some("msg_too_long"),
        _ if blocks.len() > 50 || !blocks.iter().all(is_valid) => Some("invalid_blocks"),
        _ => None,
    }
}

fn shown(request: &Request) -> Shown {
    let message = request.json();
    let mut shown = Shown::default();
    for object in items(&message["blocks"]).iter().flat_map(text_objects) {
        let (text, tags) = split_tags(text_of(&object["text"]));
        shown.pings += tags.len();
        if object["type"] == "plain_text" || text.is_empty() {
            shown.text += &text;
            continue;
        }
        assert_eq!(object["verbatim"], true);
        match text.strip_prefix("```").and_then(|text| text.strip_suffix("```")) {
            Some(code) => {
                assert!(!code.contains('`'), "{object}");
                shown.text += code;
            }
            // Outside code, any of these marks takes effect and so goes missing.
            None => {
                for (index, piece) in text.split('`').enumerate() {
                    shown.text +=
                        &if index % 2 == 0 { piece.replace(['*', '_', '~'], "") } else { piece.into() };
                }
            }
        }
    }
    let (preview, tags) = split_tags(text_of(&message["text"]));
    assert_eq!(tags.len(), shown.pings);
    // A header is short, so a long title is whole only in the preview.
    shown.text += preview.lines().next().unwrap();
    shown
}
