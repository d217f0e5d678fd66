//! From an event to its deliveries. The hook, `send` and `test-send` all take these steps:
//!
//! `describe` puts an event into words, `route` gives each channel its share or the reason why it has none,
//! and `submit` writes the shares out. `handover` then sees that a courier runs.

mod buttons;
mod context;
mod describe;
mod describe_call;
mod draft;
mod edits;
mod handover;
mod hints;
mod outcomes;
pub mod overview;
mod parts;
mod prefer_terminal;
mod presence;
mod prose;
mod readers;
mod request;
mod route;
mod submit;
mod wording;

pub use buttons::Buttons;
pub use context::context_of;
pub use describe::{
    describe, describe_blocked, describe_message, describe_plainly, describe_task, describe_whole,
};
pub use draft::{Draft, new_alert_id, occurrence_of, origin_of};
pub use handover::{COURIER_COMMAND, FROM_STDIN, Handover, resume_all};
pub use hints::{approval_hint, hides_content, stalled_warning, unreachable_warning};
pub use outcomes::{DELIVERY_PATIENCE, STILL_TRYING, Tracker};
pub use prefer_terminal::prefer_terminal;
pub use presence::read_presence;
pub use readers::{overview_for, readers_of};
pub use request::whole_request;
pub use route::{Audience, Plan, Planned, Share, Situation, circumstances_of, route};
pub use submit::{Source, Submitted, submit};
pub use wording::plain_text;
