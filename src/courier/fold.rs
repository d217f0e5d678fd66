//! Several alerts as one message that names each session: for a backlog, and after a mute or quiet hours.

use std::collections::BTreeSet;

use hookhail_channels::text::{Limit, cut, join, room_for};
use hookhail_channels::{Alert, Kind, Origin};

use crate::model::Hold;

const DETAIL_CHARS: usize = 80;
/// No line is shorter, so no more alerts than this share of the room need be looked at.
pub const SHORTEST_LINE: usize = 16;

/// An alert that is ready to go.
pub struct Due {
    pub alert: Alert,
    /// For a late one: `at 14:02`.
    pub time_note: Option<String>,
}

impl Due {
    pub fn alone(mut self) -> Alert {
        self.alert.notes.splice(0..0, self.time_note);
        self.alert
    }

    fn line(&self, has_detail: bool) -> String {
        let alert = &self.alert;
        let name = join(
            [alert.title.as_str(), &alert.origin.label(), self.time_note.as_deref().unwrap_or("")],
            " · ",
        );
        // A message from a script has nothing but its text to tell it from the next.
        if !has_detail && alert.kind != Kind::Message {
            return format!("• {name}");
        }
        let detail = alert.summary(DETAIL_CHARS);
        format!("• {}", join([name.as_str(), &detail], ": "))
    }
}

/// Folds as many of `due`, from the first on, as fit into `room` uncut, and says how many.
pub fn fold(due: &[Due], kept_by: Option<Hold>, room: usize) -> (Alert, usize) {
    let mut lines: Vec<_> = due.iter().map(|one| one.line(true)).collect();
    if count_fitting(&lines, room) < due.len() {
        lines = due.iter().map(|one| one.line(false)).collect();
    }
    let count = count_fitting(&lines, room).max(1);
    let alerts: Vec<_> = due[..count].iter().map(|one| &one.alert).collect();

    let mut title = String::from(match kept_by {
        Some(Hold::Muted) => "While muted: ",
        Some(_) => "During quiet hours: ",
        None => "",
    });
    title.push_str(&if count == 1 { "1 alert".into() } else { format!("{count} alerts") });
    let waiting = alerts.iter().filter(|alert| alert.kind.is_dialog()).count();
    if waiting > 0 {
        title.push_str(&format!(", {waiting} waiting for you"));
    }
    let projects: BTreeSet<_> = alerts.iter().map(|alert| alert.origin.project.as_str()).collect();
    title.push_str(&format!(" · {}", join(projects, ", ")));

    let digest = Alert {
        id: format!("{}-{count}", alerts[0].id),
        kind: Kind::Digest,
        urgency: alerts.iter().map(|alert| alert.urgency).max().unwrap_or_default(),
        title: cut(&title, Limit::Chars(140)),
        body: lines[..count].join("\n"),
        origin: Origin { host: alerts[0].origin.host.clone(), ..Origin::default() },
        raised_at: alerts[0].raised_at,
        quiet: alerts.iter().all(|alert| alert.quiet),
        ..Alert::default()
    };
    (digest, count)
}

fn count_fitting(lines: &[String], room: usize) -> usize {
    let mut total = 0;
    for (count, line) in lines.iter().enumerate() {
        total += room_for(line) + 1;
        if total > room {
            return count;
        }
    }
    lines.len()
}
