//! The types that every other layer speaks in, and the rules of a session's waits.
//!
//! Nothing here reads a file, a clock or a random number, and nothing here knows any one agent.

mod call;
mod event;
mod history;
mod ids;
mod inbox;
mod job;
mod notice;
mod offering;
mod presence;
mod reason;
mod refusal;
mod reply;
mod retry;
mod runtime;
mod session;
mod status;
pub mod time;
mod wait;

pub use call::{Arguments, Call, CallKind, Change, Dialect, Input, Question, QuestionOption, TextArgument};
pub use event::{
    Abridged, Actor, Background, Event, EventKind, Messages, Powers, Prompt, PromptOrigin, Request,
    RouteName, TurnEnded, Waiting,
};
pub use history::{Entry, Outcome, Record};
pub use ids::{AlertId, CallId, ContextId, DestinationId, HostId, PromptId, SessionKey, WaitId};
pub use inbox::{Inbox, Post, Reader};
pub use job::{Context, Delivery, Job, JobName, Purpose, Stage, Target, Timing};
pub use notice::{Notice, title};
pub use offering::{Action, Button, Collected, Offering, Recipient, Token};
pub use presence::{Away, Presence};
pub use reason::{Hold, Reason};
pub use refusal::Refused;
pub use reply::{Chosen, Decision, Reply};
pub use retry::{GIVE_UP_AFTER, Retry};
pub use runtime::{Process, Role, Runtime};
pub use session::{
    Effect, Ending, Facts, Instruction, InstructionState, Order, Press, REPLY_COUNTS_FOR, Sender, Session,
    Verdict, WaitState, Written, is_command,
};
pub use status::{Activity, Sign, Status, Team};
pub use time::{ClockReading, Timestamp};
pub use wait::{CallState, Closed, ClosedBy, Dialog, Progress, Screen, TurnEnd, Wait, WaitKind, Waited};

/// Drops the oldest items, so that a stored list stays bounded.
pub fn keep_last<T>(items: &mut Vec<T>, most: usize) {
    items.drain(..items.len().saturating_sub(most));
}

/// Such a field is not stored. Each hook reads and writes its whole session, whose closed waits are nearly empty.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
