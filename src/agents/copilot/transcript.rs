//! Copilot's transcript, which alone tells of an answer and of an error's last try. It is written a moment
//! late, so each entry counts only by its own time.

use std::collections::BTreeSet;

use crate::agents::transcript::{Tail, time_of};
use crate::model::{Session, Sign};

pub const FILE_NAME: &str = "events.jsonl";

pub fn signs(session: &Session) -> Vec<Sign> {
    let Some(path) = &session.runtime.status_file else { return Vec::new() };
    let may_change = session.open_waits().any(|wait| wait.is_dialog() || wait.goes_on());
    if !may_change && !session.turn.is_running {
        return Vec::new();
    }
    let mut signs = Vec::new();
    let mut open = BTreeSet::new();
    for entry in Tail::of(path).entries() {
        let data = entry.object("data");
        let kind = entry.text("type");
        let closes_one = match kind.as_str() {
            "permission.requested" => {
                open.insert(data.text("requestId"));
                false
            }
            "tool.execution_start"
                if matches!(data.text("toolName").as_str(), "ask_user" | "exit_plan_mode") =>
            {
                open.insert(data.text("toolCallId"));
                false
            }
            "permission.completed" => {
                open.remove(&data.text("requestId"));
                // An open request may stand before the part that is read, and a rule's answer says nothing of it.
                data.text("decisionSource") == "human_response"
            }
            "tool.execution_complete" | "human_response.recorded" => open.remove(&data.text("toolCallId")),
            "abort" | "session.error" if !entry.has("agentId") => {
                open.clear();
                signs.extend(time_of(&entry).map(Sign::TurnStopped));
                false
            }
            _ => false,
        };
        if closes_one && open.is_empty() {
            signs.extend(time_of(&entry).map(Sign::DialogsClosed));
        }
    }
    signs
}
