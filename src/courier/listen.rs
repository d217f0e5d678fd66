//! Listens to a service for pressed buttons, and passes each answer to the session that it is for.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hookhail_channels::text::one_line;
use hookhail_channels::{Answer, Connection, Failure, Http, Severity};
use hookhail_config::fingerprint;

use crate::model::time::{MINUTE, SECOND};
use crate::model::{Entry, Outcome, Press, Record, SessionKey, Timestamp, Token};
use crate::store::Store;
use crate::{agents, clock, platform};

const LOCK_AGAIN_AFTER: Duration = Duration::from_millis(250);
const HOOK_PATIENCE: Duration = Duration::from_secs(5);
const REPORT_AFTER_FAILURES: u32 = 3;

pub struct Listener {
    pub store: Store,
    pub http: Arc<Http>,
    pub channel: String,
    pub connection: Arc<Connection>,
}

impl Listener {
    /// Runs until it is dropped. Couriers take turns at a stream, as a Telegram bot allows one reader,
    /// and the one whose turn it is serves every session's answers.
    pub async fn run(self, stream: String, since: Timestamp, on_answer: impl Fn()) {
        let Some(listener) = self.connection.listener() else { return };
        let stream = fingerprint(&stream);
        let key = format!("listen-{stream}");
        let _turn = loop {
            match self.store.try_lock(&key) {
                Ok(None) => tokio::time::sleep(LOCK_AGAIN_AFTER).await,
                turn => break turn,
            }
        };
        let mut cursor = String::new();
        let mut failures = 0;
        loop {
            let poll = match listener.listen(&cursor, since.as_millis(), &self.http).await {
                Ok(poll) => poll,
                Err(failure) => {
                    failures += 1;
                    tokio::time::sleep(self.note_failure(&key, &failure, failures)).await;
                    continue;
                }
            };
            if failures > 0 {
                let _ = self.store.edit_failures(|failures| failures.recover(&key));
            }
            failures = 0;
            cursor = poll.cursor;
            // Every answer reaches its session before any is acknowledged, which takes a request.
            let mut receipts = Vec::new();
            for answer in &poll.answers {
                self.wait_for_hook(answer).await;
                receipts.push(self.take(answer, &stream));
            }
            on_answer();
            for (answer, receipt) in poll.answers.iter().zip(receipts) {
                if let Some((taken, text)) = receipt {
                    let _ = listener.acknowledge(answer, taken, &text, &self.http).await;
                }
            }
        }
    }

    /// A slow hook may hold the answer's session, and the courier's other work must not wait with it.
    async fn wait_for_hook(&self, answer: &Answer) {
        let Some(token) = Token::parse(&answer.token) else { return };
        let store = self.store.with_patience(Duration::ZERO);
        let start = Instant::now();
        while store.try_edit_session(&token.session, |_| ()).is_err() && start.elapsed() < HOOK_PATIENCE {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    /// Gives the time to wait before listening again.
    fn note_failure(&self, key: &str, failure: &Failure, count: u32) -> Duration {
        if failure.severity == Severity::Permanent || count == REPORT_AFTER_FAILURES {
            let text = format!("{}: answers cannot be heard: {failure}", self.channel);
            let _ = self.store.edit_failures(|failures| {
                failures.report(key, &text, &SessionKey::default(), false, clock::now())
            });
        }
        match failure.severity {
            Severity::Temporary(delay) | Severity::RateLimited(delay) => {
                delay.unwrap_or(SECOND * count.min(15))
            }
            Severity::Permanent => MINUTE,
        }
    }

    /// Whether the answer was taken, and what to tell the person. Nothing for a press that was heard
    /// before, or for a token that is not ours: another computer may share the topic.
    fn take(&self, answer: &Answer, stream: &str) -> Option<(bool, String)> {
        let token = Token::parse(&answer.token)?;
        let now = clock::now();
        let press = self.store.edit_session(&token.session, |session| {
            // The terminal may have won a moment ago.
            agents::catch_up(session, now);
            session.press(&token, answer, stream, platform::is_alive, now)
        })?;
        let by = answer.from.as_ref().map(|from| format!(", by {}", one_line(from))).unwrap_or_default();
        let record = |id, entry| self.store.record(&Record::step(id, entry, now));
        Some(match &press {
            Press::Taken { channel, alert_id, label } => {
                record(alert_id, Entry::new(channel, Outcome::Answered, format!("{label}{by}")));
                (true, format!("Sent: {label}"))
            }
            Press::Late { channel, alert_id, label } => {
                record(alert_id, Entry::new(channel, Outcome::Ignored, format!("{label}{by}: too late")));
                (false, "Too late: that request no longer waits for this answer. Nothing was changed.".into())
            }
            Press::WrongPerson => (false, "Only the session's owner can answer this.".into()),
            Press::Unknown => (false, "That answer is for no open request. Nothing was changed.".into()),
            Press::Repeated => return None,
        })
    }
}
