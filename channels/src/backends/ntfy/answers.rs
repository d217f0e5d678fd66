//! Reads the presses of ntfy's buttons from the reply topic.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Method, Url};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::buttons::{MAX_BUTTONS, clears};
use super::{Ntfy, failure, phone};
use crate::line_stream::LineStream;
use crate::render::Texts;
use crate::setting::Id;
use crate::text::{Limit, cut, printable};
use crate::{Abilities, Alert, Answer, Content, Failure, Http, Interest, Listen, Offer, Poll, Replies};

/// The server sends a line at least every 45 s, so a longer silence means a dead connection.
const LONGEST_SILENCE: Duration = Duration::from_secs(48);
const ROUND: Duration = Duration::from_secs(55);
/// Strangers may be able to post to the reply topic, and each notice counts towards the daily quota.
const NOTICES_PER_HOUR: usize = 5;
const REMEMBERED_PRESSES: usize = 32;

/// The latest tokens that were taken. They are kept for the whole process, as each job opens its channel anew.
static PRESSED: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(super) fn note_press(token: &str) {
    let mut pressed = PRESSED.lock().unwrap_or_else(PoisonError::into_inner);
    pressed.insert(0, token.into());
    pressed.truncate(REMEMBERED_PRESSES);
}

/// Whether a press has already cleared the offer's message.
pub(super) fn was_cleared(offer: &Offer) -> bool {
    let pressed = PRESSED.lock().unwrap_or_else(PoisonError::into_inner);
    offer.choices.iter().any(|choice| clears(offer, choice) && pressed.contains(&choice.token))
}

impl Ntfy {
    /// Whether another notice of a refused answer may go out. The count is kept for the whole process,
    /// because each job opens its channel anew.
    fn may_send_notice(&self) -> bool {
        static SENT: Mutex<BTreeMap<Url, Vec<Instant>>> = Mutex::new(BTreeMap::new());
        let mut sent = SENT.lock().unwrap_or_else(PoisonError::into_inner);
        let times = sent.entry(self.public_url(&[self.topic.expose()])).or_default();
        times.retain(|time| time.elapsed() < Duration::from_secs(3600));
        if times.len() >= NOTICES_PER_HOUR {
            return false;
        }
        times.push(Instant::now());
        true
    }
}

/// Adds one line of the reply topic's stream to `poll`. What cannot be a token is passed over.
fn read_line(line: &str, poll: &mut Poll) {
    let event: Value = serde_json::from_str(line).unwrap_or_default();
    let (Some("message"), Some(id)) = (event["event"].as_str(), event["id"].as_str()) else { return };
    poll.cursor = id.into();
    let token = event["message"].as_str().unwrap_or_default();
    if token.len() <= 64 && Id::is_made_of(token, |c| c.is_ascii_alphanumeric() || c == '.') {
        poll.answers.push(Answer {
            id: id.into(),
            from: None,
            chat: String::new(),
            is_private: false,
            written_at: event["time"].as_u64().map(|seconds| seconds.saturating_mul(1000)),
            content: Content::Press { token: token.into() },
            reply_to: token.into(),
        });
    }
}

#[async_trait]
impl Listen for Ntfy {
    fn abilities(&self) -> Abilities {
        Abilities {
            answers: self.answer,
            replies: if self.reply { Replies::Fixed } else { Replies::None },
            most_buttons: MAX_BUTTONS,
            is_polled: false,
            command_prefix: '/',
        }
    }

    fn stream_name(&self) -> String {
        self.public_url(&[&self.reply_topic()]).into()
    }

    fn shows_whole(&self, alert: &Alert, offer: &Offer) -> bool {
        phone::shows_whole(&self.with_buttons(alert, offer, &Texts::of(alert).footer), &offer.request)
    }

    async fn listen(&self, cursor: &str, interest: &Interest, http: &Http) -> Result<Poll, Failure> {
        let deadline = Instant::now() + ROUND;
        let start = if cursor.is_empty() { (interest.since / 1000).to_string() } else { cursor.into() };
        let kept = self.replies.lock().unwrap_or_else(PoisonError::into_inner).take();
        let mut stream = match kept {
            // A listener that starts anew may do so because the network has changed.
            Some((at, stream)) if at == cursor => stream,
            _ => {
                let request = self.request(Method::GET, &[&self.reply_topic(), "json"], http)?;
                LineStream::open(request.query(&[("since", &start)]), failure).await?
            }
        };
        let mut poll = Poll { answers: Vec::new(), cursor: start };
        while poll.answers.is_empty() && Instant::now() < deadline {
            let dead_at = stream.heard_at() + LONGEST_SILENCE;
            match timeout_at(deadline.min(dead_at), stream.lines()).await {
                Ok(lines) => {
                    for line in lines? {
                        read_line(&line, &mut poll);
                    }
                }
                // The stream is dropped, so the next call connects again.
                Err(_) if dead_at <= deadline => return Ok(poll),
                Err(_) => break,
            }
        }
        *self.replies.lock().unwrap_or_else(PoisonError::into_inner) = Some((poll.cursor.clone(), stream));
        Ok(poll)
    }

    /// `reply_to` is the token that was pressed.
    async fn acknowledge(&self, reply_to: &str, taken: bool, text: &str, http: &Http) -> Result<(), Failure> {
        if taken {
            note_press(reply_to);
        }
        if text.is_empty() || (!taken && !self.may_send_notice()) {
            return Ok(());
        }
        // A refusal makes a sound, as the message is gone and the person believes that they have answered.
        let (title, tag, priority, sequence_id) = if taken {
            ("Your answer was taken", "ballot_box_with_check", 2, "taken-answer")
        } else {
            ("Your answer changed nothing", "warning", 3, "refused-answer")
        };
        let notice = json!({
            "topic": self.topic.expose(),
            "title": title,
            "message": cut(&printable(text), Limit::Bytes(1000)),
            "tags": [tag],
            "priority": priority,
            "sequence_id": sequence_id,
        });
        self.publish(notice, http).await
    }
}
