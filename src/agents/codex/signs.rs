//! What Codex shows between its events: an answer in the terminal's title, and more in its transcript.

use crate::agents::title;
use crate::agents::transcript::{Tail, time_of};
use crate::model::{Session, Sign, Wait};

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
            // An error has no event. An unattended run must still count as at work, so that its end is a failure.
            "task_complete" if payload.object("error").has("message") && session.runtime.shows_dialogs => {
                signs.extend(time_of(&entry).map(Sign::TurnStopped));
            }
            _ => {}
        }
    }
    signs
}
