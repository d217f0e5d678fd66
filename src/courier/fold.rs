//! Several alerts as one message that names each session: for a backlog, and after a mute or quiet hours.

use std::collections::BTreeSet;

use hookhail_channels::text::{Limit, cut, join, one_line};
use hookhail_channels::{Alert, Kind, Origin};

use super::Hold;

const DETAIL_CHARS: usize = 80;
/// No line is shorter, so no more alerts than this share of the room need be looked at.
pub const SHORTEST_LINE: usize = 16;

/// Folds as many of `alerts`, from the first on, as fit into `room` uncut, and says how many.
pub fn fold(alerts: &[Alert], kept_by: Option<Hold>, room: usize) -> (Alert, usize) {
    let detailed: Vec<_> = alerts.iter().map(|alert| line(alert, DETAIL_CHARS)).collect();
    let lines = if fitting(&detailed, room) == alerts.len() {
        detailed
    } else {
        alerts.iter().map(|alert| line(alert, 0)).collect()
    };
    let count = fitting(&lines, room).max(1);
    let folded = &alerts[..count];
    let projects: BTreeSet<_> = folded.iter().map(|alert| alert.origin.project.as_str()).collect();
    let waiting = folded.iter().filter(|alert| alert.kind.is_dialog()).count();
    let heading = match kept_by {
        Some(Hold::Muted) => "While muted: ",
        Some(_) => "During quiet hours: ",
        None => "",
    };
    let total = if count == 1 { "1 alert".into() } else { format!("{count} alerts") };
    let waiting = if waiting > 0 { format!(", {waiting} waiting for you") } else { String::new() };
    let title = format!("{heading}{total}{waiting} · {}", join(projects, ", "));
    let digest = Alert {
        id: format!("{}-{count}", folded[0].id),
        kind: Kind::Digest,
        urgency: folded.iter().map(|alert| alert.urgency).max().unwrap_or_default(),
        title: cut(&title, Limit::Chars(140)),
        body: lines[..count].join("\n"),
        origin: Origin { host: folded[0].origin.host.clone(), ..Origin::default() },
        raised_at: folded[0].raised_at,
        quiet: folded.iter().all(|alert| alert.quiet),
        ..Alert::default()
    };
    (digest, count)
}

fn line(alert: &Alert, detail_chars: usize) -> String {
    let time = alert.notes.first().filter(|note| note.starts_with("at ")).map_or("", String::as_str);
    let name = join([alert.title.as_str(), &alert.origin.session, time], " · ");
    // A message from a script has nothing but its text to tell it from the next.
    let detail_chars = if alert.kind == Kind::Message { DETAIL_CHARS } else { detail_chars };
    let detail = if detail_chars > 0 {
        cut(&one_line(&alert.text()), Limit::Chars(detail_chars))
    } else {
        String::new()
    };
    format!("• {}", join([name.as_str(), &detail], ": "))
}

/// How many lines fit, each counted as `Spec::body_room` says.
fn fitting(lines: &[String], room: usize) -> usize {
    let cost = |byte: u8| match byte {
        b'&' | b'<' | b'>' => 5,
        byte if byte.is_ascii_punctuation() => 2,
        _ => 1,
    };
    let totals = lines.iter().scan(0, |total, line| {
        *total += line.bytes().map(cost).sum::<usize>() + 1;
        Some(*total)
    });
    totals.take_while(|total| *total <= room).count()
}
