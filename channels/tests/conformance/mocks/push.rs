//! The services that take plain text.

use hookhail_channels::Severity;
use serde_json::{Value, json};

use super::{Mock, Shown, chars, items, limited_by_header, text_of, wait_seconds};
use crate::server::{Reply, Request};

fn plain(message: &Value, is_silent: bool) -> Shown {
    assert!(["markdown", "html", "extras"].iter().all(|key| message[key].is_null()), "{message}");
    Shown { text: [text_of(&message["title"]), text_of(&message["message"])].concat(), pings: 0, is_silent }
}

pub const NTFY: Mock = Mock {
    kind: "ntfy",
    answer: |request| {
        let message = request.json();
        match (request.method.as_str(), request.path.as_str()) {
            ("GET", path) if path.ends_with("/auth") => Reply::json(200, json!({ "success": true })),
            ("PUT", path) if path.ends_with("/clear") => Reply::json(200, json!({ "id": "clear77" })),
            ("POST", _) if request.header("x-priority").is_some() => ntfy_error(40007),
            ("POST", "/") if request.body.len() > 8192 => ntfy_error(41303),
            ("POST", "/") if text_of(&message["message"]).len() > 4095 => ntfy_error(40014),
            ("POST", "/") if items(&message["actions"]).len() > 3 => ntfy_error(40018),
            ("POST", "/") => Reply::json(200, json!({ "id": "message77", "event": "message" })),
            _ => ntfy_error(40401),
        }
    },
    shown: |request| plain(&request.json(), matches!(request.json()["priority"].as_u64(), Some(1 | 2))),
    revoked: || ntfy_error(40101),
    limited: || (ntfy_error(42901), wait_seconds(5.0)),
    mention: None,
};

pub fn ntfy_error(code: u16) -> Reply {
    Reply::json(code / 100, json!({ "code": code, "http": code / 100, "error": "refused" }))
}

fn form(request: &Request) -> Value {
    form_urlencoded::parse(request.body.as_bytes()).into_owned().collect()
}

pub const PUSHOVER: Mock = Mock {
    kind: "pushover",
    answer: |request| {
        let form = form(request);
        let fits = (1..=1024).contains(&chars(&form["message"])) && chars(&form["title"]) <= 250;
        let is_valid = match request.path.as_str() {
            "/1/messages.json" => fits,
            path => path == "/1/users/validate.json",
        };
        let is_valid = is_valid && form["token"].is_string() && form["user"].is_string();
        Reply::json(if is_valid { 200 } else { 400 }, json!({ "status": u8::from(is_valid) }))
    },
    shown: |request| plain(&form(request), form(request)["priority"] == "-1"),
    revoked: || Reply::json(400, json!({ "token": "invalid", "status": 0, "errors": ["token is invalid"] })),
    limited: || (Reply::json(429, json!({ "status": 0 })), Severity::Permanent),
    mention: None,
};

pub const GOTIFY: Mock = Mock {
    kind: "gotify",
    answer: |request| match request.header("x-gotify-key") {
        None => gotify_error(401),
        Some(_) if request.path != "/message" => gotify_error(404),
        Some(_) if chars(&request.json()["message"]) == 0 => gotify_error(400),
        Some(_) => Reply::json(200, json!({ "id": 77 })),
    },
    shown: |request| plain(&request.json(), matches!(request.json()["priority"].as_u64(), Some(1..4))),
    revoked: || gotify_error(401),
    limited: limited_by_header,
    mention: None,
};

fn gotify_error(status: u16) -> Reply {
    Reply::json(status, json!({ "error": "Refused", "errorCode": status, "errorDescription": "refused" }))
}

pub const WEBHOOK: Mock = Mock {
    kind: "webhook",
    answer: |_| Reply::text(204, ""),
    shown: |request| {
        let record = request.json();
        let text = ["title", "code", "body", "host"].map(|key| text_of(&record[key])).concat();
        Shown { text, ..Shown::default() }
    },
    revoked: || Reply::text(401, "Unauthorized"),
    limited: limited_by_header,
    mention: None,
};
