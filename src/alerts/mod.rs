//! From an event to its deliveries. The hook, `send` and `test-send` all take these steps:
//!
//! `describe` puts an event into words, `route` gives each channel its share or the reason why it has none,
//! and `submit` writes the shares out. `handover` then sees that a courier runs.

mod buttons;
mod context;
mod describe;
mod draft;
mod handover;
mod hints;
mod outcomes;
mod route;
mod submit;
mod wording;

pub use buttons::Buttons;
pub use context::context_of;
pub use describe::{describe, describe_blocked, describe_message, describe_plainly};
pub use draft::{Draft, new_alert_id, occurrence_of, origin_of};
pub use handover::{COURIER_COMMAND, FROM_STDIN, Handover, resume_all};
pub use hints::{approval_hint, hides_content, stalled_warning, unreachable_warning};
pub use outcomes::{DELIVERY_PATIENCE, STILL_TRYING, Tracker};
pub use route::{Audience, Plan, Planned, Share, Situation, route};
pub use submit::{Source, Submitted, submit};
pub use wording::plain_text;
