//! What Codex shows between its events: an answer in the terminal's title, and more in its transcript.

use crate::agents::json::Object;
use crate::agents::report::{self, Report};
use crate::agents::title;
use crate::agents::transcript::{Tail, time_of};
use crate::model::{Event, Session, Sign, Wait};

pub fn read(session: &Session) -> Vec<Sign> {
    let mut signs = Vec::from_iter(title::sign(session, "Action Required"));
    let Some(transcript) = &session.runtime.status_file else { return signs };
    if !session.turn.is_running && !session.open_waits().any(Wait::is_dialog) {
        return signs;
    }
    for entry in Tail::of(transcript).entries() {
        let payload = entry.object("payload");
        match payload.text("type").as_str() {
            // Outside Plan mode a question is turned down at once, with no dialog and no event.
            "function_call_output" => signs.push(Sign::Answered { topic: payload.text("call_id") }),
            // An unattended run must still count as at work, so that its end is a failure.
            _ if error_of(&payload).is_some() && session.runtime.shows_dialogs => {
                signs.extend(time_of(&entry).map(Sign::TurnStopped));
            }
            _ => {}
        }
    }
    signs
}

pub fn failure(session: &Session) -> Option<Event<'static>> {
    let tail = Tail::of(session.runtime.status_file.as_ref()?);
    let mut in_this_turn = tail.entries().rev().take_while(|entry| time_of(entry) >= session.turn.started_at);
    let message = in_this_turn.find_map(|entry| error_of(&entry.object("payload")))?;
    let report = Report {
        kind: report::turn_failed("", message.clone()),
        call: None,
        subagent: String::new(),
        session_id: session.origin.session_id.clone(),
        working_dir: Default::default(),
        runtime: session.runtime.clone(),
        shows_message: false,
    };
    Some(report.into_event(&message))
}

/// The error that has ended a turn. Codex has no event for it.
fn error_of(payload: &Object) -> Option<String> {
    let error = payload.object("error");
    (payload.text("type") == "task_complete" && error.has("message")).then(|| error.text("message"))
}
