//! Gathers all that tells whether the user is at the desk.

use crate::focus::Desk;
use crate::model::time::CLOCK_SLACK;
use crate::model::{Presence, Timestamp};
use crate::platform;
use crate::store::Store;

/// `pids` are the agents whose terminals to look at. `desk` is what the system has just said.
pub fn read_presence(
    store: &Store,
    pids: impl IntoIterator<Item = u32>,
    desk: Desk,
    now: Timestamp,
) -> Presence {
    let inputs = pids.into_iter().filter_map(platform::terminal_input_at).map(Timestamp::from);
    // One in the future is from before the clock was set back, and counts only if there is no other.
    let sign_of_life =
        inputs.chain(store.sign_of_life()).max_by_key(|sign| (*sign <= now + CLOCK_SLACK, *sign));
    let input_at = desk.idle_for.map(|idle| now - idle);
    Presence { sign_of_life, input_at, is_locked: desk.is_locked, away: store.away() }
}
