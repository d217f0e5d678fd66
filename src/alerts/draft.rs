//! An alert before it is routed: its words, where it comes from, and the names that routes know it by.

use std::path::Path;

use hookhail_channels::text::{Limit, cut, one_line};
use hookhail_channels::{Kind, Origin};
use hookhail_config::events::BLOCKED;
use hookhail_config::{AlertWord, Channels, Occurrence};

use crate::model::{AlertId, Event, EventKind, Notice, Timestamp, Wait};
use crate::platform;

pub struct Draft {
    pub id: AlertId,
    /// The event's name, or the command's.
    pub event: &'static str,
    pub notice: Notice,
    pub origin: Origin,
    pub raised_at: Timestamp,
}

pub fn new_alert_id(now: Timestamp) -> AlertId {
    AlertId::new(now, fastrand::u32(..))
}

/// `working_dir` gives the branch, as a session may have entered another worktree.
pub fn origin_of(channels: &Channels, working_dir: Option<&Path>, session: &str, session_id: &str) -> Origin {
    let project = &channels.config.places.project;
    let clean = |text: &str| cut(&one_line(&channels.masker.mask(text)), Limit::Chars(60));
    Origin {
        agent: String::new(),
        project: clean(&project.name()),
        branch: clean(&project.branch(working_dir).unwrap_or_default()),
        host: platform::host_name(),
        session: clean(session),
        session_id: session_id.into(),
        ..Origin::default()
    }
}

/// What routes see of the alert that `notice` makes of `event`. A later event of a wait is routed as the
/// first one was, or it would reach the channels that the first was kept from.
pub fn occurrence_of(event: &Event, notice: &Notice, wait: Option<&Wait>) -> Occurrence {
    let word = match notice.kind {
        Kind::Permission if notice.is_dangerous => Some(AlertWord::Danger),
        Kind::Permission => Some(AlertWord::Permission),
        Kind::Question => Some(AlertWord::Question),
        Kind::Plan => Some(AlertWord::Plan),
        Kind::Input => Some(AlertWord::Input),
        Kind::Failed => Some(AlertWord::Failed),
        Kind::Done if notice.asks => Some(AlertWord::Asks),
        Kind::Done => Some(AlertWord::Done),
        Kind::Waiting if matches!(event.kind, EventKind::Idle { .. }) => Some(AlertWord::Waiting),
        Kind::Subagent => Some(AlertWord::Subagent),
        _ => None,
    };
    let mut names = event.route_names.clone();
    match notice.kind {
        Kind::Blocked => names.push((BLOCKED.into(), notice.tool.clone())),
        // A request that nobody is asked about is no dialog, and has only its own name.
        Kind::Event => names.truncate(1),
        // "Waiting" has routes of its own.
        Kind::Waiting => {}
        _ => names.extend(wait.iter().flat_map(|wait| wait.route_names.clone())),
    }
    Occurrence { names, word, by_default: notice.kind != Kind::Event }
}
