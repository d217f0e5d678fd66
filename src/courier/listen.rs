//! Listens to a service for pressed buttons, and passes each answer to the session that it is for.

use std::sync::Arc;
use std::time::Duration;

use hookhail_channels::{Answer, Connection, Http, Severity};
use hookhail_config::fingerprint;

use crate::clock::{self, Millis};
use crate::platform::Process;
use crate::session::{Reply, Token};
use crate::state::{Entry, Outcome, Record, State};

const LOCK_AGAIN_AFTER: Duration = Duration::from_millis(250);
const LISTEN_AGAIN_AFTER: Duration = Duration::from_secs(2);

pub struct Listener {
    pub state: State,
    pub http: Arc<Http>,
    pub channel: String,
    pub connection: Arc<Connection>,
}

impl Listener {
    /// Runs until it is dropped. Couriers take turns at a stream, as a Telegram bot allows one reader,
    /// and the one whose turn it is serves every session's answers.
    pub async fn run(self, stream: String, since: Millis, on_answer: impl Fn()) {
        let Some(listener) = self.connection.listener() else { return };
        let key = format!("listen-{}", fingerprint(&stream));
        let _turn = loop {
            match self.state.try_lock(&key) {
                Ok(None) => tokio::time::sleep(LOCK_AGAIN_AFTER).await,
                turn => break turn,
            }
        };
        let (mut cursor, mut failures) = (String::new(), 0);
        loop {
            match listener.listen(&cursor, since, &self.http).await {
                Ok(heard) => {
                    if std::mem::take(&mut failures) > 0 {
                        let _ = self.state.edit_failures(|failures| failures.recover(&key));
                    }
                    cursor = heard.cursor;
                    let replies: Vec<_> = heard.answers.iter().map(|answer| self.take(answer)).collect();
                    on_answer();
                    for (answer, reply) in heard.answers.iter().zip(replies) {
                        if let Some((taken, text)) = reply {
                            let _ = listener.acknowledge(answer, taken, &text, &self.http).await;
                        }
                    }
                }
                Err(failure) => {
                    failures += 1;
                    if failure.severity == Severity::Permanent || failures == 3 {
                        let text = format!("{}: answers cannot be heard: {failure}", self.channel);
                        let _ = self.state.edit_failures(|failures| {
                            failures.report(&key, text.clone(), "", false, clock::now())
                        });
                    }
                    let asked = match failure.severity {
                        Severity::Temporary(delay) | Severity::RateLimited(delay) => delay,
                        Severity::Permanent => Some(Duration::from_secs(60)),
                    };
                    tokio::time::sleep(asked.unwrap_or(LISTEN_AGAIN_AFTER * failures.min(15) / 2)).await;
                }
            }
        }
    }

    /// Whether the answer was taken, and what to tell the person. Nothing for a token that is not ours:
    /// another computer may share the topic.
    fn take(&self, answer: &Answer) -> Option<(bool, String)> {
        let (token, now) = (Token::parse(&answer.token)?, clock::now());
        let reply = self.state.edit_session(&token.session, |session| {
            // The terminal may have won a moment ago.
            session.catch_up(now);
            session.answer(&token, Process::is_alive, now)
        })?;
        let by = if answer.from.is_empty() {
            String::new()
        } else {
            format!(", by {}", hookhail_channels::text::one_line(&answer.from))
        };
        let record = |id: &str, outcome, reason: String| {
            self.state.record(&Record::step(id, Entry::new(&self.channel, outcome, reason), now))
        };
        Some(match reply {
            Reply::Taken { alert_id, label } => {
                record(&alert_id, Outcome::Answered, format!("{label}{by}"));
                (true, format!("Sent: {label}"))
            }
            Reply::Late { alert_id, label } => {
                record(&alert_id, Outcome::Ignored, format!("{label}{by}: too late"));
                (false, "Too late: that request no longer waits for this answer. Nothing was changed.".into())
            }
            Reply::Unknown => (false, "That answer is for no open request. Nothing was changed.".into()),
        })
    }
}
