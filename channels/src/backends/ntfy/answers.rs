//! Reads the presses of ntfy's buttons from the reply topic.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::{Method, Url};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::{Ntfy, failure, phone};
use crate::line_stream::LineStream;
use crate::render::Texts;
use crate::setting::Id;
use crate::text::{Limit, cut, one_line};
use crate::{Alert, Answer, Failure, Http, Listen, Offer, Poll};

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

pub(super) fn was_pressed(offer: &Offer) -> bool {
    let pressed = PRESSED.lock().unwrap_or_else(PoisonError::into_inner);
    offer.choices.iter().any(|choice| pressed.contains(&choice.token))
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
        poll.answers.push(Answer { id: id.into(), token: token.into(), ..Answer::default() });
    }
}

#[async_trait]
impl Listen for Ntfy {
    fn stream_name(&self) -> String {
        self.public_url(&[&self.reply_topic()]).into()
    }

    fn shows_whole(&self, alert: &Alert, offer: &Offer) -> bool {
        phone::shows_whole(&self.with_buttons(alert, offer, &Texts::of(alert).footer), &offer.request)
    }

    async fn listen(&self, cursor: &str, since: u64, http: &Http) -> Result<Poll, Failure> {
        let deadline = Instant::now() + ROUND;
        let start = if cursor.is_empty() { (since / 1000).to_string() } else { cursor.into() };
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

    /// A taken answer needs no message: its alert is cleared.
    async fn acknowledge(
        &self,
        answer: &Answer,
        taken: bool,
        text: &str,
        http: &Http,
    ) -> Result<(), Failure> {
        if taken {
            note_press(&answer.token);
        }
        if taken || !self.may_send_notice() {
            return Ok(());
        }
        let notice = json!({
            "topic": self.topic.expose(),
            "title": "Your answer changed nothing",
            "message": cut(&one_line(text), Limit::Bytes(500)),
            "tags": ["warning"],
            "sequence_id": "refused-answer",
        });
        self.publish(notice, http).await
    }
}
