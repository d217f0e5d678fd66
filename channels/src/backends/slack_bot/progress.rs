//! How far a Slack conversation has been read, and which of its threads a round can afford to read.
//!
//! Slack allows 50 calls a minute for each method, which two computers may share. So a round makes one
//! call for the channel, which shows the threads that grew, and spends a budget on those.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::message::{Message, Stamp};
use crate::polling::{KnownReactions, Pause, WATCH_FOR_EDITS_MS};
use crate::{Interest, Posted};

/// A minute, and a little for the time that a call takes to arrive.
const BUDGET_MS: u64 = 61_000;
/// A thread that is of no interest now may be again with its session's next alert, so it is not forgotten at once.
const REMEMBERED_THREADS: usize = 200;

/// The cursor.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub own_user: String,
    pub conversation: String,
    /// All in the channel itself up to here has been given.
    pub read_to: Stamp,
    /// The channel is not listed from further back than this, so that it fits one page.
    pub floor: Stamp,
    pub threads: BTreeMap<Stamp, Thread>,
    /// When threads were read lately, in milliseconds since the epoch.
    pub thread_calls: Vec<u64>,
    /// The thread that a person last wrote in, and when that was heard.
    pub last_written: Option<(Stamp, u64)>,
    pub reactions: KnownReactions,
    pub pause: Pause,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Thread {
    pub read_to: Stamp,
    /// When it was last read, in milliseconds since the epoch.
    pub read_at: u64,
}

/// Why a thread should be read, the most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    Grew,
    /// The channel's page does not show its root, or one of its messages with reactions.
    OutOfView,
    /// Its newest message is our own alert, but a reply may stand before that.
    GrewByAlert,
    MayBeEdited,
}

impl Reason {
    /// How many calls the last minute may have had for this still to get one. The gaps keep room for replies.
    fn budget(self) -> usize {
        match self {
            Self::Grew => 25,
            Self::OutOfView => 21,
            Self::GrewByAlert => 10,
            Self::MayBeEdited => 4,
        }
    }
}

/// A `Receipt::message` is the conversation and the stamp.
pub(super) fn stamp_of(posted: &Posted) -> Option<Stamp> {
    Stamp::parse(posted.receipt.message.split_once('/')?.1)
}

fn root_of(posted: &Posted) -> Option<Stamp> {
    posted.receipt.thread.as_deref().and_then(Stamp::parse).or_else(|| stamp_of(posted))
}

impl Progress {
    /// Where the channel's listing starts: early enough to show each thread's root, if one page allows.
    pub fn window_start(&self, interest: &Interest) -> Stamp {
        let stamps =
            interest.messages.iter().flat_map(|posted| [root_of(posted), stamp_of(posted)]).flatten();
        stamps.filter(|stamp| *stamp >= self.floor).fold(self.read_to, Stamp::min)
    }

    pub fn thread(&self, root: Stamp, interest: &Interest) -> Thread {
        let unread = Thread { read_to: Stamp::before(interest.since), read_at: 0 };
        self.threads.get(&root).copied().unwrap_or(unread)
    }

    pub fn can_afford(&self, reason: Reason, now: u64) -> bool {
        self.thread_calls.iter().filter(|call| is_within(**call, BUDGET_MS, now)).count() < reason.budget()
    }

    /// The threads that are worth reading after `channel`, in the order to read them.
    pub fn threads_to_read(
        &self,
        interest: &Interest,
        channel: &[Message],
        now: u64,
    ) -> Vec<(Stamp, Reason)> {
        let roots: BTreeSet<Stamp> = interest.messages.iter().filter_map(root_of).collect();
        let mut due = Vec::new();
        for root in roots {
            if let Some(reason) = self.reason_to_read(root, interest, channel, now) {
                due.push((root, reason));
            }
        }
        due.sort_by_key(|(root, reason)| (*reason, self.thread(*root, interest).read_at, Reverse(*root)));
        // Those out of view take turns, one in a round, or the first rounds would use up the whole minute.
        due.dedup_by(|(_, later), (_, earlier)| *later == Reason::OutOfView && later == earlier);
        due
    }

    fn reason_to_read(
        &self,
        root: Stamp,
        interest: &Interest,
        channel: &[Message],
        now: u64,
    ) -> Option<Reason> {
        let in_channel = |stamp: Option<Stamp>| channel.iter().find(|message| Some(message.stamp) == stamp);
        let Some(shown_root) = in_channel(Some(root)) else { return Some(Reason::OutOfView) };
        let alerts: Vec<&Posted> =
            interest.messages.iter().filter(|posted| root_of(posted) == Some(root)).collect();
        let grew = shown_root.latest_reply > Some(self.thread(root, interest).read_to);

        if grew && !alerts.iter().any(|posted| stamp_of(posted) == shown_root.latest_reply) {
            return Some(Reason::Grew);
        }
        if alerts.iter().any(|posted| !posted.signs.is_empty() && in_channel(stamp_of(posted)).is_none()) {
            return Some(Reason::OutOfView);
        }
        if grew {
            return Some(Reason::GrewByAlert);
        }
        let (written_in, heard_at) = self.last_written?;
        (written_in == root && is_within(heard_at, WATCH_FOR_EDITS_MS, now)).then_some(Reason::MayBeEdited)
    }

    /// Keeps the cursor from growing.
    pub fn tidy(&mut self, interest: &Interest, now: u64) {
        self.thread_calls.retain(|call| is_within(*call, BUDGET_MS, now));
        self.reactions.forget_all_but(interest);
        if self.threads.len() > REMEMBERED_THREADS {
            self.threads
                .retain(|root, _| interest.messages.iter().any(|posted| root_of(posted) == Some(*root)));
        }
    }
}

/// A time in the future counts as long past, so a clock that is set back holds nothing up.
fn is_within(time: u64, span: u64, now: u64) -> bool {
    now.checked_sub(time).is_some_and(|age| age < span)
}
