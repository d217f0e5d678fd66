//! The chat services other than Slack.

use serde_json::{Value, json};

use super::markup::{bare_mentions, html, markdown, split_tags};
use super::{Mock, Shown, chars, items, limited_by_header, text_of, wait_seconds};
use crate::server::{Reply, Request};

pub const DISCORD: Mock = Mock {
    kind: "discord",
    answer: |request| {
        let message = request.json();
        let sizes = |embed: &Value| (chars(&embed["description"]), chars(&embed["footer"]["text"]));
        let fits = |(description, footer)| {
            description <= 4096 && footer <= 2048 && (1..=6000).contains(&(description + footer))
        };
        let is_valid = (1..=2000).contains(&chars(&message["content"]))
            && items(&message["embeds"]).iter().map(sizes).all(fits);
        match request.method.as_str() {
            _ if request.header("user-agent").is_none() => discord_error(403, 40333),
            "POST" | "PATCH" if !is_valid => discord_error(400, 50035),
            "PATCH" if !request.path.ends_with("/messages/77") => discord_error(404, 10008),
            "POST" if !request.query.contains("wait=true") => Reply::text(204, ""),
            _ => Reply::json(200, json!({ "id": "77" })),
        }
    },
    shown: |request| {
        let message = request.json();
        let (content, embed, allowed) =
            (&message["content"], &message["embeds"][0], &message["allowed_mentions"]);
        let everyone = items(&allowed["parse"]).len() * bare_mentions(text_of(content));
        let users = items(&allowed["users"]).iter().map(|id| format!("<@{}>", text_of(id)));
        assert!(allowed["parse"].is_array(), "left out, Discord parses mentions");
        Shown {
            text: markdown(text_of(content)).0
                + &markdown(text_of(&embed["description"])).0
                + text_of(&embed["footer"]["text"])
                + &markdown(text_of(&message["embeds"][1]["description"])).0,
            pings: everyone + users.map(|user| text_of(content).matches(&user).count()).sum::<usize>(),
            is_silent: message["flags"] == 4096,
        }
    },
    revoked: || discord_error(404, 10015),
    limited: || {
        (Reply::json(429, json!({ "retry_after": 6.5 })).header("Retry-After", "7"), wait_seconds(6.5))
    },
    mention: Some("here"),
};

pub const DISCORD_BOT: Mock = Mock {
    kind: "discord-bot",
    answer: |request| {
        let is_bot = request.header("authorization").is_some_and(|value| value.starts_with("Bot "));
        let is_named = request.header("user-agent").is_some_and(|value| value.starts_with("DiscordBot ("));
        match request.method.as_str() {
            _ if !is_bot => discord_error(401, 0),
            _ if !is_named => discord_error(403, 40333),
            _ if chars(&request.json()["nonce"]) > 25 => discord_error(400, 50035),
            "PUT" => Reply::text(204, ""),
            // A bot always gets the message back.
            _ => (DISCORD.answer)(&Request { query: "wait=true".into(), ..request.clone() }),
        }
    },
    revoked: || discord_error(401, 0),
    ..DISCORD
};

pub fn discord_error(status: u16, code: u32) -> Reply {
    Reply::json(status, json!({ "code": code, "message": "Refused" }))
}

pub const TELEGRAM: Mock = Mock {
    kind: "telegram",
    answer: |request| {
        let message = request.json();
        let size = split_tags(text_of(&message["text"])).0.encode_utf16().count();
        let mut buttons = items(&message["reply_markup"]["inline_keyboard"]).iter().flat_map(items);
        let refuse = |why: &str| telegram_error(400, &format!("Bad Request: {why}"));
        match request.path.rsplit('/').next().unwrap() {
            "sendMessage" | "editMessageText" if !(1..=4096).contains(&size) => refuse("message is too long"),
            "editMessageText" if message["message_id"] != 77 => refuse("message to edit not found"),
            "answerCallbackQuery" if size > 200 => refuse("MESSAGE_TOO_LONG"),
            _ if buttons.any(|button| !(1..=64).contains(&chars(&button["callback_data"]))) => {
                refuse("BUTTON_DATA_INVALID")
            }
            _ => Reply::json(200, json!({ "ok": true, "result": { "message_id": 77 } })),
        }
    },
    shown: |request| {
        let message = request.json();
        let text = text_of(&message["text"]);
        let blocks = text.replace("code>", "pre>");
        let outside_code = blocks.split("</pre>").map(|part| part.split("<pre>").next().unwrap());
        Shown {
            text: html(text, &["b", "i", "code", "pre"]),
            pings: outside_code.map(bare_mentions).sum(),
            is_silent: message["disable_notification"] == true,
        }
    },
    revoked: || telegram_error(401, "Unauthorized"),
    limited: || {
        (Reply::json(429, json!({ "ok": false, "parameters": { "retry_after": 7 } })), wait_seconds(7.0))
    },
    mention: Some("@some_name"),
};

pub fn telegram_error(status: u16, description: &str) -> Reply {
    Reply::json(status, json!({ "ok": false, "error_code": status, "description": description }))
}

pub const TEAMS: Mock = Mock {
    kind: "teams",
    answer: |request| Reply::text(if request.body.len() > 21_000 { 413 } else { 202 }, ""),
    shown: |request| {
        let card = &request.json()["attachments"][0]["content"];
        let entities = items(&card["msteams"]["entities"]);
        let mut shown = Shown::default();
        for block in items(&card["body"]) {
            if block["type"] == "TextBlock" {
                assert!(entities.iter().any(|entity| entity["text"] == block["text"]), "Markdown in {block}");
                shown.pings += 1;
            }
            shown.text.extend(items(&block["inlines"]).iter().map(|run| text_of(&run["text"])));
        }
        assert!(!shown.text.contains("{{") && !shown.text.contains("<at>"), "{card}");
        shown
    },
    revoked: || Reply::json(401, json!({ "error": { "code": "AuthorizationFailed" } })),
    limited: limited_by_header,
    mention: Some("me@example.org"),
};

pub const MATRIX: Mock = Mock {
    kind: "matrix",
    answer: |request| match request.method.as_str() {
        // The server adds a few hundred bytes of its own to an event.
        "PUT" if request.body.len() > 64_000 => Reply::json(413, json!({ "errcode": "M_TOO_LARGE" })),
        "PUT" => Reply::json(200, json!({ "event_id": "$77" })),
        _ => Reply::json(200, json!({ "room_version": "11" })),
    },
    shown: |request| {
        let event = request.json();
        let content = event.get("m.new_content").unwrap_or(&event);
        Shown {
            text: html(text_of(&content["formatted_body"]), &["p", "div", "b", "br", "pre", "code", "sub"]),
            pings: content["m.mentions"].as_object().expect("left out, names in the text ping").len(),
            is_silent: event["msgtype"] == "m.notice",
        }
    },
    revoked: || Reply::json(401, json!({ "errcode": "M_UNKNOWN_TOKEN" })),
    limited: || {
        (
            Reply::json(429, json!({ "errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 6500 })),
            wait_seconds(6.5),
        )
    },
    mention: Some("@me:example.org"),
};

pub const MATTERMOST: Mock = Mock {
    kind: "mattermost",
    answer: |request| match chars(&request.json()["text"]) {
        // The server would split a longer post, and a block of code with it.
        1..=16_383 => Reply::text(200, "ok"),
        _ => Reply::json(400, json!({ "id": "web.incoming_webhook.text.app_error" })),
    },
    shown: |request| {
        let message = request.json();
        // The server does this before any Markdown is read.
        let link = regex_lite::Regex::new(r"<([^\n<|>]+)\|([^\n>]+)>").unwrap();
        let (text, prose) = markdown(&link.replace_all(text_of(&message["text"]), "[$2]($1)"));
        Shown { text: text.replace('\u{2223}', "|"), pings: bare_mentions(&prose), is_silent: false }
    },
    revoked: || Reply::json(400, json!({ "id": "web.incoming_webhook.invalid.app_error" })),
    limited: limited_by_header,
    mention: Some("some.name"),
};

pub const GOOGLE_CHAT: Mock = Mock {
    kind: "google-chat",
    answer: |request| match request.body.len() {
        1..=32_000 => Reply::json(200, json!({ "name": "spaces/AAAA/messages/77" })),
        _ => google_error(400, "INVALID_ARGUMENT"),
    },
    shown: google_chat_shown,
    revoked: || google_error(403, "PERMISSION_DENIED"),
    limited: || (google_error(429, "RESOURCE_EXHAUSTED"), hookhail_channels::Severity::RateLimited(None)),
    mention: Some("all"),
};

fn google_error(code: u16, status: &str) -> Reply {
    Reply::json(code, json!({ "error": { "code": code, "message": "Refused", "status": status } }))
}

fn google_chat_shown(request: &Request) -> Shown {
    let message = request.json();
    let line = text_of(&message["text"]);
    let pieces: Vec<&str> = line.split('`').collect();
    assert!(matches!(pieces.len(), 1 | 3) && !pieces[0].contains(['*', '_', '~']), "markup in {line:?}");
    let widgets = items(&message["cardsV2"][0]["card"]["sections"][0]["widgets"]).iter();
    let card = widgets.map(|widget| html(text_of(&widget["textParagraph"]["text"]), &["b", "br", "font"]));
    let text = pieces.concat().replace('\u{2CB}', "`") + &card.collect::<String>();
    Shown { text, pings: line.matches("<users/").count(), is_silent: false }
}
