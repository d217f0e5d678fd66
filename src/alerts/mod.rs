//! From an event to the text of its alerts, and to their deliveries. Nothing here touches the outside.

mod describe;
mod hints;
mod notice;
mod offer;
mod plan;

pub use describe::describe;
pub use hints::{approval_hint, hides_content, unreachable_warning};
pub use notice::{Notice, new_id, title};
pub use offer::Question;
pub use plan::{Planned, Planner};
