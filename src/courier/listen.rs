//! Listens to a service for presses and replies, and tells each person what came of theirs.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hookhail_channels::{About, Answer, Connection, Content, Failure, Http, Listen, Scrubbed, Severity};
use hookhail_config::fingerprint;

use super::answers::Answers;
use super::receipts;
use super::watch::{Stamp, stamp};
use crate::clock;
use crate::model::time::{MINUTE, SECOND};
use crate::model::{Inbox, SessionKey, Timestamp};
use crate::store::Store;

const TICK: Duration = Duration::from_millis(250);
/// Nothing is said or awaited, so only the inbox's file is looked at.
const IDLE_TICK: Duration = SECOND;
const HOOK_PATIENCE: Duration = Duration::from_secs(5);
/// A quick answer can come before the request that sent its alert has ended.
const SEND_PATIENCE: Duration = Duration::from_secs(3);
const REPORT_AFTER_FAILURES: u32 = 3;
const NOTE_PROGRESS_EVERY: Duration = MINUTE;

type Channel<'a> = Scrubbed<'a, dyn Listen + 'a>;

pub struct Listener {
    pub store: Store,
    pub http: Arc<Http>,
    pub channel: String,
    pub connection: Arc<Connection>,
}

/// A stream's inbox, which is read again only when its file has changed.
struct CachedInbox<'a> {
    store: &'a Store,
    stream: &'a str,
    stamp: Stamp,
    inbox: Inbox,
}

impl<'a> CachedInbox<'a> {
    fn new(store: &'a Store, stream: &'a str) -> Self {
        Self { store, stream, stamp: None, inbox: Inbox::default() }
    }

    fn get(&mut self) -> &Inbox {
        let stamp = stamp(&self.store.inbox_path(self.stream));
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            self.inbox = self.store.inbox(self.stream);
        }
        &self.inbox
    }
}

impl Listener {
    /// Runs until it is dropped. Couriers take turns at a stream, as a Telegram bot allows one reader,
    /// and the one whose turn it is serves every session's answers.
    pub async fn run(self, stream: String, since: Timestamp, on_answer: impl Fn()) {
        let Some(channel) = self.connection.listener() else { return };
        let stream = fingerprint(&stream);
        let _turn = loop {
            match self.store.try_lock(&lock_name(&stream)) {
                Ok(None) => tokio::time::sleep(TICK).await,
                turn => break turn,
            }
        };
        let answered = tokio::sync::Notify::new();
        let on_answer = || {
            on_answer();
            answered.notify_one();
        };
        tokio::join!(self.hear(&channel, &stream, since, on_answer), self.tell(&channel, &stream, &answered));
    }

    async fn hear(&self, channel: &Channel<'_>, stream: &str, since: Timestamp, on_answer: impl Fn()) {
        let answers = Answers { store: &self.store, stream, owner: (channel.chat(), channel.answerer()) };
        let mut inbox = CachedInbox::new(&self.store, stream);
        let mut cursor = String::new();
        let mut failures = 0;
        let since = inbox.get().listen_since(since, clock::now());
        loop {
            let started_at = clock::now();
            let interest = inbox.get().interest(since, started_at);
            let poll = match channel.listen(&cursor, &interest, &self.http).await {
                Ok(poll) => poll,
                Err(failure) => {
                    failures += 1;
                    tokio::time::sleep(self.note_failure(stream, &failure, failures)).await;
                    continue;
                }
            };
            if std::mem::take(&mut failures) > 0 {
                let _ = self.store.edit_failures(|failures| failures.recover(&lock_name(stream)));
            }
            cursor = poll.cursor;
            let heard_at = Instant::now();
            for answer in &poll.answers {
                self.wait_until_ready(answer, &answers, &mut inbox, heard_at).await;
                answers.take(answer, clock::now());
                on_answer();
            }
            // A round that gave answers may have left others for the next.
            let is_stale = |until: Timestamp| until.is_older_than(NOTE_PROGRESS_EVERY, started_at);
            if poll.answers.is_empty() && inbox.get().heard_until.is_none_or(is_stale) {
                let _ = self.store.edit_inbox(stream, |inbox| inbox.heard_until = Some(started_at));
            }
            // The pause is looked up again as it goes, since a new alert shortens it.
            while channel.abilities().is_polled {
                let now = clock::now();
                let pause = inbox.get().pause(now);
                if started_at.is_older_than(pause, now) {
                    break;
                }
                let left = (started_at + pause).since(now);
                tokio::time::sleep(left.clamp(Duration::from_millis(1), IDLE_TICK)).await;
            }
        }
    }

    /// Waits until the answer's alert is known and its session is free. The courier's other work goes on meanwhile.
    async fn wait_until_ready(
        &self,
        answer: &Answer,
        answers: &Answers<'_>,
        inbox: &mut CachedInbox<'_>,
        heard_at: Instant,
    ) {
        let pause = || tokio::time::sleep(Duration::from_millis(20));
        let is_in_thread = matches!(answer.content, Content::Text { about: About::Thread(_), .. });
        while heard_at.elapsed() < SEND_PATIENCE
            && inbox.get().is_sending(clock::now())
            && (is_in_thread || answers.session_of(answer, inbox.get(), clock::now()).is_none())
        {
            pause().await;
        }
        let Some(key) = answers.session_of(answer, inbox.get(), clock::now()) else { return };
        let store = self.store.with_patience(Duration::ZERO);
        while store.try_edit_session(&key, |_| ()).is_err() && heard_at.elapsed() < HOOK_PATIENCE {
            pause().await;
        }
    }

    /// Sends the receipts that the inbox owes. One that cannot be sent now is tried again.
    async fn tell(&self, channel: &Channel<'_>, stream: &str, answered: &tokio::sync::Notify) {
        let mut inbox = CachedInbox::new(&self.store, stream);
        let mut failures = 0;
        loop {
            for key in inbox.get().following.clone() {
                receipts::follow(&self.store.with_patience(Duration::ZERO), stream, &key, clock::now());
            }
            let Some(owed) = inbox.get().owed.first().cloned() else {
                let tick = if inbox.get().following.is_empty() { IDLE_TICK } else { TICK };
                let _ = tokio::time::timeout(tick, answered.notified()).await;
                continue;
            };
            match channel.acknowledge(&owed.reply_to, owed.taken, &owed.text, &self.http).await {
                Err(failure) if failure.severity != Severity::Permanent && !failure.may_have_arrived => {
                    failures += 1;
                    tokio::time::sleep(delay_after(&failure, failures)).await;
                }
                _ => {
                    failures = 0;
                    let remove = |inbox: &mut Inbox| {
                        if let Some(at) = inbox.owed.iter().position(|one| *one == owed) {
                            inbox.owed.remove(at);
                        }
                    };
                    // If it cannot be struck off, stopping is better than sending it again and again.
                    if self.store.edit_inbox(stream, remove).is_err() {
                        tokio::time::sleep(MINUTE).await;
                    }
                }
            }
        }
    }

    /// Gives the time to wait before listening again.
    fn note_failure(&self, stream: &str, failure: &Failure, count: u32) -> Duration {
        if failure.severity == Severity::Permanent || count == REPORT_AFTER_FAILURES {
            let text = format!("{}: answers cannot be heard: {failure}", self.channel);
            let _ = self.store.edit_failures(|failures| {
                failures.report(&lock_name(stream), &text, &SessionKey::default(), false, clock::now())
            });
        }
        delay_after(failure, count)
    }
}

fn lock_name(stream: &str) -> String {
    format!("listen-{stream}")
}

fn delay_after(failure: &Failure, count: u32) -> Duration {
    match failure.severity {
        Severity::Temporary(delay) | Severity::RateLimited(delay) => delay.unwrap_or(SECOND * count.min(15)),
        Severity::Permanent => MINUTE,
    }
}
