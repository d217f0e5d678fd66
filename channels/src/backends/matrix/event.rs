//! Reads what a person meant by one of a room's events.

use serde_json::Value;

use crate::{About, Content};

pub(super) fn relation(event: &Value) -> &Value {
    &event["content"]["m.relates_to"]
}

/// The event that this one edits, annotates or has as its thread's root, if `kind` is how they relate.
pub(super) fn related<'a>(event: &'a Value, kind: &str) -> Option<&'a str> {
    let relation = relation(event);
    if relation["rel_type"] == kind { relation["event_id"].as_str() } else { None }
}

/// Alerts are never in a thread, so a thread is about the message that it hangs on.
pub(super) fn about(event: &Value) -> About {
    let thread = related(event, "m.thread");
    let replied_to = relation(event)["m.in_reply_to"]["event_id"].as_str();
    // A plain message in a thread names the one before it, for clients that know no threads.
    let is_stand_in = thread.is_some() && relation(event)["is_falling_back"] == true;
    let message = if is_stand_in { thread } else { replied_to.or(thread) };
    message.map_or(About::Nothing, |message| About::Message(message.into()))
}

/// What a message holds. Nothing for a notice, which is how bots write, or for a message that was deleted.
pub(super) fn content_of(event: &Value) -> Option<Content> {
    let about = about(event);
    let content = &event["content"];
    let is_forward = content.as_object()?.keys().any(|key| key.ends_with(".forwarded"));
    let what = match (event["type"].as_str()?, content["msgtype"].as_str()) {
        ("m.room.encrypted", _) if content.get("algorithm").is_some() => "an encrypted message",
        ("m.sticker", _) if content.get("url").is_some() => "a sticker",
        (_, None | Some("m.notice")) => return None,
        _ if related(event, "m.replace").is_some() => "an edit",
        _ if event["unsigned"]["m.relations"].get("m.replace").is_some() => "an edit",
        _ if is_forward => "a forward",
        (_, Some("m.text")) => {
            let body = content["body"].as_str()?;
            let text = if about == About::Nothing { body } else { without_quotation(body) };
            return Some(Content::Text { text: text.into(), about });
        }
        (_, Some("m.image")) => "a picture",
        (_, Some("m.audio")) => "a voice message",
        (_, Some("m.file" | "m.video")) => "a file",
        _ => "a message that is not text",
    };
    Some(Content::Unusable { what, about })
}

/// Older clients start a reply by quoting its parent, with the sender first. A person's own quotation stays.
fn without_quotation(body: &str) -> &str {
    if !body.starts_with("> <@") && !body.starts_with("> * <@") {
        return body;
    }
    let mut rest = body;
    while rest.starts_with('>') {
        rest = rest.split_once('\n').map_or("", |(_, after)| after);
    }
    rest.strip_prefix('\n').unwrap_or(rest)
}
