//! Makes a draft into the alert that one channel gets.

use hookhail_channels::template::Field;
use hookhail_channels::text::{Limit, cut, join, one_line, printable};
use hookhail_channels::{Alert, Kind, Origin, Passage};
use hookhail_config::Route;

use super::Draft;
use crate::model::time::format_length;
use crate::model::{Notice, title};

impl Draft {
    pub fn alert(&self, route: Option<&Route>, hides_content: bool) -> Alert {
        let notice = if hides_content { self.notice.without_content() } else { self.notice.clone() };
        let mut origin = self.origin.clone();
        let mut notes = notice.notes.clone();
        if hides_content {
            origin = Origin {
                branch: String::new(),
                session: String::new(),
                task: String::new(),
                is_named: false,
                ..origin
            };
        } else if let Some(length) = notice.turn_length {
            notes.insert(0, format!("{}{}", Alert::DURATION_NOTE, format_length(length)));
        }
        let alert = Alert {
            id: self.id.0.clone(),
            kind: notice.kind,
            urgency: notice.urgency,
            event: self.event.into(),
            title: title(&notice.what, &origin),
            code: notice.code.clone(),
            body: notice.body.clone(),
            // Text from the command line is shown as it is, and is no summary that a channel may shorten.
            passages: if notice.passages.is_empty() && notice.kind != Kind::Message {
                Passage::from_code_and_body(&notice.code, &notice.body)
            } else {
                notice.passages.clone()
            },
            asks: notice.asks,
            notes,
            origin,
            raised_at: self.raised_at.as_millis(),
            // Only an audit channel is given the input, and only as it is written.
            tool: (!notice.tool.is_empty()).then(|| (notice.tool.clone(), serde_json::Value::Null)),
            ..Alert::default()
        };
        match route {
            Some(route) => reworded(&alert, &notice, route),
            None => alert,
        }
    }
}

/// `alert` with the route's urgency and wording. No route can tone a danger mark down.
fn reworded(alert: &Alert, notice: &Notice, route: &Route) -> Alert {
    let field = |field: Field| match field {
        Field::What => notice.what.clone(),
        Field::Duration => notice.turn_length.map(format_length).unwrap_or_default(),
        other => other.value(alert),
    };
    let mut reworded = alert.clone();
    let mut title = route.title.as_ref().map(|title| one_line(&title.fill(field))).unwrap_or_default();
    if !title.is_empty() {
        if notice.is_dangerous && !title.starts_with(&notice.what) {
            title = format!("{} · {title}", notice.what);
        }
        reworded.title = cut(&title, Limit::Chars(250));
    }
    if let Some(body) = &route.body {
        reworded.code.clear();
        reworded.passages.clear();
        reworded.body = cut(&printable(&body.fill(field)), Limit::Chars(2500));
    }
    if let Some(urgency) = route.urgency
        && !notice.is_dangerous
    {
        reworded.urgency = urgency;
    }
    reworded
}

/// The terminal channel's alert where no agent is there to write a sequence.
pub fn plain_text(alert: &Alert) -> String {
    join(
        [alert.title.as_str(), &hookhail_channels::passage::plain_text(&alert.shown()), &alert.footer()],
        "\n",
    ) + "\n"
}
