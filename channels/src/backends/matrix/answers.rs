//! Turns a room's messages and reactions into answers, and tells the person what came of them.

use async_trait::async_trait;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Matrix;
use super::event::{about, content_of, related, relation};
use crate::polling::{signs_of, to_json};
use crate::reactions::{EMOJIS, sign_of};
use crate::text::{Limit, cut, printable};
use crate::{Abilities, Answer, Content, Failure, Http, Interest, Listen, Poll, Replies, Sign};

/// The cursor.
#[derive(Serialize, Deserialize)]
struct Progress {
    own_user: String,
    batch: Option<String>,
}

/// An `Answer::reply_to`.
#[derive(Serialize, Deserialize)]
struct ReplyTo {
    /// The answer's own event.
    event: String,
    /// The message to reply to. For a reaction or an edit, it is the one that they apply to.
    message: String,
    thread: Option<String>,
}

impl Matrix {
    /// Finds what would keep answers from being heard.
    pub(super) async fn check_listening(&self, http: &Http) -> Result<(), Failure> {
        if self.is_encrypted(http).await? {
            return Err(Failure::rejected(
                "the room is encrypted, so your answers there cannot be read",
                "Make a room with encryption switched off, and set `room` to it",
            ));
        }
        let person = self.answerer().unwrap_or_default();
        if person == self.own_user(http).await? {
            return Err(Failure::rejected(
                "`user_id` is the account that posts, whose own messages never count",
                "Give `token` from a second account, and keep `user_id` as your own",
            ));
        }
        if !self.members(http).await?.contains(&person) {
            return Err(Failure::rejected(
                "the account in `user_id` is not in the room",
                "Check `user_id`, and join the room with that account",
            ));
        }
        Ok(())
    }

    async fn answer_in(&self, event: &Value, http: &Http) -> Result<Option<Answer>, Failure> {
        let (Some(id), Some(sender)) = (event["event_id"].as_str(), event["sender"].as_str()) else {
            return Ok(None);
        };
        let thread_of = |event: &Value| related(event, "m.thread").map(String::from);
        let mut reply_to = ReplyTo { event: id.into(), message: id.into(), thread: thread_of(event) };
        let content = if let Some(message) = related(event, "m.annotation") {
            let Some(sign) = relation(event)["key"].as_str().and_then(sign_of) else { return Ok(None) };
            let mut standing = Vec::new();
            if sign == Sign::Submit {
                standing = signs_of(sender, &self.reactions_to(message, http).await?);
            }
            reply_to.message = message.into();
            Content::Reaction { message: message.into(), sign, standing }
        } else {
            let Some(mut content) = content_of(event) else { return Ok(None) };
            // An edit does not repeat what its message replied to.
            if let Some(edited) = related(event, "m.replace") {
                let original = self.event(edited, http).await?.unwrap_or_default();
                reply_to.message = edited.into();
                reply_to.thread = thread_of(&original);
                content = Content::Unusable { what: "an edit", about: about(&original) };
            }
            content
        };
        Ok(Some(Answer {
            id: id.into(),
            from: Some(sender.into()),
            chat: String::new(),
            is_private: false,
            written_at: event["origin_server_ts"].as_u64(),
            content,
            reply_to: to_json(&reply_to),
        }))
    }
}

/// Whether one of `others` edits `event`. Only its own sender can.
fn is_edited_in(event: &Value, others: &[Value]) -> bool {
    others.iter().any(|other| {
        related(other, "m.replace").is_some_and(|edited| event["event_id"] == edited)
            && other["sender"] == event["sender"]
    })
}

#[async_trait]
impl Listen for Matrix {
    fn abilities(&self) -> Abilities {
        Abilities {
            answers: self.answer,
            replies: if self.reply { Replies::Text } else { Replies::None },
            most_buttons: EMOJIS.len(),
            is_polled: false,
            command_prefix: '!',
        }
    }

    fn stream_name(&self) -> String {
        self.server.join(&[self.token.expose(), self.room.as_str()]).into()
    }

    fn answerer(&self) -> Option<String> {
        self.user_id.as_ref().map(|user| user.as_str().into())
    }

    async fn listen(&self, cursor: &str, interest: &Interest, http: &Http) -> Result<Poll, Failure> {
        let mut progress = match serde_json::from_str(cursor) {
            Ok(progress) => progress,
            Err(_) => Progress { own_user: self.own_user(http).await?, batch: None },
        };
        let (mut events, next_batch) = self.sync(progress.batch.as_deref(), interest.since, http).await?;
        progress.batch = Some(next_batch);
        events.retain(|event| event["sender"] != progress.own_user);

        let mut answers = Vec::new();
        for event in &events {
            if !is_edited_in(event, &events) {
                answers.extend(self.answer_in(event, http).await?);
            }
        }
        if !answers.is_empty() && self.members(http).await?.len() == 2 {
            for answer in &mut answers {
                answer.is_private = true;
            }
        }
        Ok(Poll { answers, cursor: to_json(&progress) })
    }

    async fn acknowledge(
        &self,
        reply_to: &str,
        _taken: bool,
        text: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        let Ok(ReplyTo { event, message, thread }) = serde_json::from_str(reply_to) else { return Ok(()) };
        if text.is_empty() {
            return Ok(());
        }
        let mut relation = json!({ "m.in_reply_to": { "event_id": message } });
        if let Some(thread) = thread {
            relation["rel_type"] = "m.thread".into();
            relation["event_id"] = thread.into();
        }
        let notice = json!({
            "msgtype": "m.notice",
            "body": cut(&printable(text), Limit::Bytes(16_000)),
            "m.mentions": {},
            "m.relates_to": relation,
        });
        // The same words about the same answer are posted once, however often they are sent.
        let transaction = URL_SAFE_NO_PAD.encode(Sha256::digest(format!("{event} {text}")));
        self.put(&transaction, &notice, http).await.map(drop)
    }
}
