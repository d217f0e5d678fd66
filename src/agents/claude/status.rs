//! Claude Code's status file and team files. They are internal to Claude Code, so they are only ever hints.

use std::path::Path;

use hookhail_config::read_text;

use crate::agents::json::Object;
use crate::model::{Activity, PromptOrigin, Session, Status, Team, Timestamp};

/// `None` unless the file names this session and says something that we know.
pub fn read(session: &Session) -> Option<Status> {
    // `claude -p` says `busy` for as long as its hooks run.
    if !session.runtime.shows_dialogs {
        return None;
    }
    let path = session.runtime.status_file.as_deref()?;
    let text = read_text(path).ok()??;
    let fields = Object::parse(&text).ok()?;
    if fields.text("sessionId") != session.origin.session_id {
        return None;
    }
    let activity = match fields.text("status").as_str() {
        "idle" | "shell" => Activity::Idle,
        "busy" => Activity::Busy,
        "waiting" => Activity::Waiting,
        _ => return None,
    };
    let teams_dir = path.parent()?.with_file_name("teams");
    Some(Status {
        activity,
        changed_at: fields.get("statusUpdatedAt").unwrap_or_default(),
        name: fields.text("name"),
        is_named: matches!(fields.text("nameSource").as_str(), "user" | "peer" | "hook"),
        team: session.has_team.then(|| team(&teams_dir, &session.origin.session_id)),
        last_prompt: last_prompt(&fields),
        is_detached: fields.get("unwatched") == Some(true),
        is_spare: fields.get("spare") == Some(true),
    })
}

/// `promptedAt` moves only for a typed prompt, and `cronRuns` only for a schedule's.
fn last_prompt(fields: &Object) -> Option<(PromptOrigin, Timestamp)> {
    let mut prompts = Vec::new();
    for run in fields.objects("cronRuns").unwrap_or_default() {
        prompts.extend(run.get("ranAt").map(|at| (PromptOrigin::Schedule, at)));
    }
    prompts.extend(fields.get("promptedAt").map(|at| (PromptOrigin::Desk, at)));
    prompts.into_iter().max_by_key(|(_, at): &(_, Timestamp)| *at)
}

fn team(teams_dir: &Path, lead_session_id: &str) -> Team {
    for entry in std::fs::read_dir(teams_dir).into_iter().flatten().flatten() {
        let text = read_text(&entry.path().join("config.json")).ok().flatten().unwrap_or_default();
        if let Ok(config) = Object::parse(&text)
            && config.text("leadSessionId") == lead_session_id
        {
            return state_of_members(&config);
        }
    }
    Team::Unknown
}

fn state_of_members(config: &Object) -> Team {
    let lead = config.text("leadAgentId");
    let mut state = Team::Idle;
    for member in config.objects("members").unwrap_or_default() {
        if member.text("agentId") == lead {
            continue;
        }
        // A teammate within the lead's process has no `isActive`. Any other lacks it until it has started.
        if member.text("backendType") == "in-process" {
            state = Team::Unknown;
        } else if member.get("isActive") != Some(false) {
            return Team::Working;
        }
    }
    state
}

/// Claude Code names each session's status file after its process.
pub fn neighbours(session: &Session) -> Vec<u32> {
    let folder = session.runtime.status_file.as_deref().and_then(Path::parent);
    let files = folder.into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    files.filter_map(|entry| entry.path().file_stem()?.to_str()?.parse().ok()).collect()
}
