//! What is known of one stream of answers: the messages that went out on it, and what has come back.

use std::time::Duration;

use hookhail_channels::{About, Choice, Interest, Posted, Receipt};
use serde::{Deserialize, Serialize};

use super::time::{CLOCK_SLACK, DAY, HOUR, minutes};
use super::{AlertId, SessionKey, Timestamp, WaitId, keep_last};

const MAX_POSTS: usize = 300;
const MAX_HEARD: usize = 500;
const MAX_OWED: usize = 50;
/// A service's clock may be behind ours, and a poll may put a thread off. So listening starts this much early.
const OVERLAP: Duration = minutes(10);
/// The pause between two polls, while the latest alert or answer is no older than this.
const PACE: [(Duration, Duration); 2] =
    [(minutes(10), Duration::from_secs(3)), (HOUR, Duration::from_secs(10))];
const SEND_ENDS_WITHIN: Duration = Duration::from_secs(15);
const SLOWEST_PACE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inbox {
    /// The oldest first.
    pub posts: Vec<Post>,
    /// Fingerprints of what has been dealt with, as a listener that starts anew hears it again.
    heard: Vec<String>,
    /// All that was written before this has been heard.
    pub heard_until: Option<Timestamp>,
    pub answered_at: Timestamp,
    /// A message that can be answered is on its way, and is not yet among the posts.
    pub sending_since: Option<Timestamp>,
    /// The sessions that have been given an instruction from here, and have yet to say what came of it.
    pub following: Vec<SessionKey>,
    /// What people have yet to be told, the oldest first.
    pub owed: Vec<Acknowledgement>,
}

/// A message that hookhail has sent to a channel that listens.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Post {
    pub receipt: Receipt,
    pub channel: String,
    pub chat: String,
    /// The one person whose answers count.
    pub person: Option<String>,
    pub title: String,
    pub session: SessionKey,
    pub alert_id: AlertId,
    pub wait: Option<WaitId>,
    pub is_dialog: bool,
    /// Which of a dialog's questions it asks.
    pub part: usize,
    pub raised_at: Timestamp,
    pub sent_at: Timestamp,
    pub choices: Vec<Choice>,
    pub takes_reply: bool,
    pub is_withdrawn: bool,
}

/// A chat that a session's alerts are routed to, and whose `/status` may therefore list it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reader {
    pub stream: String,
    pub chat: String,
    pub sees_content: bool,
    /// It gets the session's requests. Otherwise it gets the ends of its turns.
    pub sees_requests: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Acknowledgement {
    pub reply_to: String,
    pub taken: bool,
    pub text: String,
}

impl Inbox {
    pub fn add_post(&mut self, post: Post) {
        self.posts.retain(|earlier| post.sent_at.since(earlier.sent_at) < 2 * DAY);
        self.posts.push(post);
        keep_last(&mut self.posts, MAX_POSTS);
        self.sending_since = None;
    }

    pub fn is_sending(&self, now: Timestamp) -> bool {
        self.sending_since.is_some_and(|since| !since.is_older_than(SEND_ENDS_WITHIN, now))
    }

    /// The message that something was written in reply to. In a thread, that is the newest alert that its
    /// writer could have seen.
    pub fn post_for(&self, about: &About, written_at: Timestamp) -> Option<&Post> {
        match about {
            About::Message(message) => self.posts.iter().rfind(|post| post.receipt.message == *message),
            About::Thread(thread) => {
                let in_thread =
                    || self.posts.iter().filter(|post| post.receipt.thread.as_ref() == Some(thread));
                let is_meant = |post: &&Post| post.wait.is_some() && post.sent_at <= written_at + CLOCK_SLACK;
                in_thread().rfind(is_meant).or(in_thread().next())
            }
            About::Nothing => None,
        }
    }

    pub fn has_heard(&self, id: &str) -> bool {
        self.heard.contains(&mark_of(id))
    }

    /// Whether `id` is new. Remembers it.
    pub fn hear(&mut self, id: &str) -> bool {
        let is_new = !self.has_heard(id);
        if is_new {
            self.heard.push(mark_of(id));
            keep_last(&mut self.heard, MAX_HEARD);
        }
        is_new
    }

    pub fn owe(&mut self, reply_to: &str, taken: bool, text: String) {
        self.owed.push(Acknowledgement { reply_to: reply_to.into(), taken, text });
        keep_last(&mut self.owed, MAX_OWED);
    }

    /// `open_since` is when the oldest alert that can still be answered was raised. Listening goes on where
    /// it last stopped, so that a reply that was written while nobody listened is at least refused aloud.
    pub fn listen_since(&self, open_since: Timestamp, now: Timestamp) -> Timestamp {
        self.heard_until.map_or(open_since, |until| until.min(now)).max(now - DAY) - OVERLAP
    }

    pub fn interest(&self, since: Timestamp, now: Timestamp) -> Interest {
        let mut messages = Vec::new();
        for post in self.posts.iter().filter(|post| now.since(post.sent_at) < DAY) {
            let signs =
                post.choices.iter().filter(|_| !post.is_withdrawn).map(|choice| choice.sign).collect();
            messages.push(Posted { receipt: post.receipt.clone(), signs });
        }
        Interest { since: since.as_millis(), messages }
    }

    /// How long a polled service is left alone between two rounds.
    pub fn pause(&self, now: Timestamp) -> Duration {
        let latest = self.posts.last().map(|post| post.sent_at).unwrap_or_default().max(self.answered_at);
        PACE.iter().find(|(age, _)| now.since(latest) < *age).map_or(SLOWEST_PACE, |(_, pause)| *pause)
    }
}

pub(super) fn mark_of(id: &str) -> String {
    hookhail_config::fingerprint(id)[..12].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post(message: &str, second: u64) -> Post {
        let receipt = Receipt { thread: Some("thread".into()), ..Receipt::of(message) };
        Post {
            receipt,
            wait: Some(WaitId(second)),
            sent_at: Timestamp::from_millis(second * 1000),
            ..Post::default()
        }
    }

    #[test]
    fn text_in_a_thread_is_for_the_newest_alert_that_its_writer_could_have_seen() {
        let inbox = Inbox {
            posts: vec![post("first", 10), post("second", 20), post("third", 30)],
            ..Inbox::default()
        };
        let meant = inbox.post_for(&About::Thread("thread".into()), Timestamp::from_millis(25_000));
        assert_eq!(meant.unwrap().receipt.message, "second");
    }

    #[test]
    fn polling_slows_down_as_the_latest_alert_ages() {
        let inbox = Inbox { posts: vec![post("only", 0)], ..Inbox::default() };
        let pause = |minute| inbox.pause(Timestamp::default() + minutes(minute)).as_secs();
        assert_eq!([pause(9), pause(10), pause(59), pause(60)], [3, 10, 10, 30]);
    }
}
