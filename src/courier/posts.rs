//! Tells a stream's inbox of the messages that go out on it, so that whichever courier listens knows them.

use hookhail_channels::Receipt;
use hookhail_config::fingerprint;

use super::dispatcher::{Action, Dispatcher, Request};
use crate::model::{Inbox, Post, Timestamp};

impl Dispatcher {
    pub(super) fn note_sending(&self, request: &Request, now: Timestamp) {
        if matches!(request.action, Action::Send) && request.alert.can_be_answered() {
            self.edit_inbox(request, |inbox| inbox.sending_since = Some(now));
        }
    }

    pub(super) fn note_post(&self, request: &Request, receipt: &Receipt, now: Timestamp) {
        let Some(listener) = request.connection.listener() else { return };
        let (id, alert) = (&request.deliveries[0], &request.alert);
        let post = Post {
            receipt: receipt.clone(),
            channel: request.channel.clone(),
            chat: listener.chat(),
            person: listener.answerer(),
            title: alert.title.clone(),
            session: id.job.session.clone(),
            alert_id: id.job.alert_id.clone(),
            // A digest speaks of several waits.
            wait: if alert.origin.session_id.is_empty() { None } else { self.jobs[&id.job].wait },
            is_dialog: alert.kind.is_dialog(),
            part: alert.part,
            raised_at: Timestamp::from_millis(alert.raised_at),
            sent_at: now,
            choices: alert.offer.iter().flat_map(|offer| offer.choices.clone()).collect(),
            takes_reply: alert.takes_reply,
            is_withdrawn: false,
        };
        self.edit_inbox(request, |inbox| inbox.add_post(post));
    }

    /// A polled service need no longer be asked about this message's reactions.
    pub(super) fn note_withdrawal(&self, request: &Request, receipt: &Receipt) {
        self.edit_inbox(request, |inbox| {
            for post in inbox.posts.iter_mut().filter(|post| post.receipt.message == receipt.message) {
                post.is_withdrawn = true;
            }
        });
    }

    fn edit_inbox(&self, request: &Request, change: impl FnOnce(&mut Inbox)) {
        if let Some(listener) = request.connection.listener() {
            let _ = self.store.edit_inbox(&fingerprint(&listener.stream_name()), change);
        }
    }
}
