//! Takes over the sessions and jobs of format version 1, which stood at the top of the state folder.
//!
//! A courier of that release may still run, and it keeps its jobs in memory. So it is ended first, which
//! it is built to survive: only a request that is on the network at that moment can be repeated.

use std::collections::{BTreeSet, HashSet};
use std::fs::File;
use std::io::Result;
use std::path::Path;

use serde_json::{Value, json};

use super::journal::JournalFile;
use super::locks::{lock_file, try_lock, wait_for, was_free};
use super::outbox::parse_name;
use super::{Format, Store, files_in, modified_at, touch};
use crate::model::time::{MINUTE, SECOND};
use crate::model::{ContextId, Job, JobName, Session, SessionKey};
use crate::{clock, platform};

const VERSION_1: Format = Format(1);
const FOLDERS: [&str; 2] = ["sessions", "outbox"];

impl Store {
    pub(super) fn upgrade(&self) {
        let is_needed = || FOLDERS.iter().any(|name| self.dir.join(name).is_dir());
        if !is_needed() {
            return;
        }
        // Something was out of reach last time, and a hook should not pay for looking again so soon.
        let last_try = self.lock_path("upgrade.tried");
        if modified_at(&last_try).is_some_and(|at| !at.is_older_than(MINUTE, clock::now())) {
            return;
        }
        // Other hooks wait here, so that none starts a session afresh that is about to arrive.
        let Ok(lock) = lock_file(&self.lock_path("upgrade")) else { return };
        if wait_for(self.patience, || was_free(lock.try_lock())).is_err() || !is_needed() {
            return;
        }
        self.take_over();
        if is_needed() {
            let _ = touch(&last_try, clock::now());
        } else {
            let _ = std::fs::remove_dir_all(self.dir.join("locks"));
        }
    }

    // Inlined, this large function would stand among the code that every hook loads.
    #[inline(never)]
    fn take_over(&self) {
        let outbox = self.dir.join("outbox");
        let contexts: BTreeSet<_> =
            files_in(&outbox).filter_map(|path| Some(parse_name(&path)?.context)).collect();
        // Holding their locks keeps any further courier of that release away.
        let mut locks = Vec::new();
        let mut out_of_reach = Vec::new();
        for context in contexts {
            match self.end_old_courier(&context) {
                Some(lock) => locks.push(lock),
                None => out_of_reach.push(context),
            }
        }
        let mut jobs = Vec::new();
        let mut sessions_in_use = HashSet::new();
        for path in files_in(&outbox) {
            match parse_name(&path) {
                // It runs on another host that shares this folder, and will send its jobs itself.
                Some(name) if out_of_reach.contains(&name.context) => {
                    sessions_in_use.insert(name.session);
                }
                Some(name) => jobs.push((path, name)),
                None if out_of_reach.is_empty() => drop(std::fs::remove_file(path)),
                None => {}
            }
        }
        // Sessions go first, so that no job is ever seen without the wait that it is for.
        for path in files_in(&self.dir.join("sessions")) {
            let key = SessionKey(path.file_stem().unwrap_or_default().to_string_lossy().into());
            if self.take_session(&path, &key).is_ok() && !sessions_in_use.contains(&key) {
                let _ = std::fs::remove_file(path);
            }
        }
        for (path, name) in jobs {
            let _ = self.take_job(&path, &name);
        }
        for name in FOLDERS {
            let _ = std::fs::remove_dir(self.dir.join(name));
        }
    }

    /// Gives the courier's lock, unless some process that cannot be seen from here keeps it.
    fn end_old_courier(&self, context: &ContextId) -> Option<File> {
        let path = self.dir.join("locks").join(&context.0);
        let mut lock = try_lock(&path).ok()?;
        if lock.is_some() {
            return lock;
        }
        let own_dir = self.dir.canonicalize().ok()?;
        let couriers = platform::find_by_arguments(|arguments| match arguments {
            [_, command, dir, id] if command == "courier" && *id == *context.0 => {
                Path::new(dir).canonicalize().is_ok_and(|dir| dir == own_dir)
            }
            _ => false,
        });
        for pid in &couriers {
            platform::terminate(*pid);
        }
        clock::wait_until(SECOND, || {
            lock = try_lock(&path).ok().flatten();
            lock.is_some() || couriers.is_empty()
        });
        lock
    }

    fn take_session(&self, path: &Path, key: &SessionKey) -> Result<()> {
        let Some(old) = (JournalFile { path: path.into(), format: VERSION_1 }).read() else { return Ok(()) };
        let Ok(mut session) = serde_json::from_value::<Session>(convert_session(old)) else { return Ok(()) };
        let (lock, current) = self.lock_session(key)?;
        if current.is_some_and(|current| current.updated_at >= session.updated_at) {
            return Ok(());
        }
        self.save_session(lock, &mut session)
    }

    fn take_job(&self, path: &Path, name: &JobName) -> Result<()> {
        // It joins the new alerts of its context, so that one courier folds and paces them all.
        let name = &JobName { context: name.context.on(platform::host_id()), ..name.clone() };
        let old = VERSION_1.decode(&std::fs::read(path)?);
        match old.and_then(|old| serde_json::from_value::<Job>(convert_job(old)).ok()) {
            // An upgrade that was cut short has moved it already, and a courier may have changed it since.
            Some(_) if self.job_path(name).exists() => {}
            Some(mut job) => {
                job.context.id = name.context.clone();
                self.write_job(name, &job)?;
            }
            // An empty file makes the courier tell the user that an alert was damaged.
            None => drop(lock_file(&self.job_path(name))?),
        }
        std::fs::remove_file(path)
    }
}

fn role(mode: &Value) -> &'static str {
    match mode.as_str() {
        Some("interactive") => "attended",
        Some("unattended") => "unattended",
        _ => "by_hand",
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn convert_session(mut session: Value) -> Value {
    if !session.is_object() {
        return Value::Null;
    }
    let role = role(&session["mode"]);
    // With no `pid`, the session's next event says afresh what kind it is.
    session["runtime"] =
        json!({ "role": role, "shows_dialogs": role != "unattended", "status_file": session["status_file"] });
    let mut terminal = serde_json::Map::new();
    for (name, value) in session["pane"].as_object().into_iter().flatten() {
        terminal
            .insert(if name.ends_with("_PROJECT_DIR") { "PROJECT_DIR" } else { name }.into(), value.clone());
    }
    session["terminal"] = terminal.into();
    let refusal = |call: &Value| {
        let dialog =
            json!({ "topic": "", "actor": "unknown", "call": { "pending": call[0] }, "screen": "unseen" });
        json!({ "dialog": dialog, "notice": { "code": call[1] }, "route_names": [] })
    };
    session["turn"] = json!({
        "is_running": session["working"] == true,
        "started_at": session["turn_started"],
        "id": session["prompt_id"].as_str().unwrap_or_default(),
        "has_queued_prompt": session["prompt_queued"] == true,
        "has_reported_subagent": session["subagent_told"] == true,
        "refusals": items(&session["refused"]).map(refusal).collect::<Value>(),
    });
    session["waits"] = items(&session["waits"]).map(convert_wait).collect();
    session
}

fn convert_wait(wait: &Value) -> Value {
    let mut notice = wait["notice"].as_object().cloned().unwrap_or_default();
    notice.insert("is_dangerous".into(), (wait["notice"]["urgency"] == "critical").into());
    let kind =
        if matches!(wait["notice"]["kind"].as_str(), Some("permission" | "question" | "plan" | "input")) {
            let call = match &wait["call"] {
                Value::Null if wait["ran"] == true => json!("ran"),
                Value::Null => json!("none"),
                id => json!({ "pending": id }),
            };
            let screen = match &wait["stamp"] {
                Value::Null if wait["shown"] == true => json!("queued"),
                Value::Null => json!("unseen"),
                since => json!({ "front": since }),
            };
            // The hook that waited for a button is of that release, and does not look here for its answer.
            let (topic, actor) = (&wait["notification"], &wait["agent"]);
            json!({ "dialog": { "topic": topic, "actor": actor, "call": call, "screen": screen } })
        } else {
            let progress = match (wait["goes_on"] == true, wait["settled"] == true) {
                (true, _) => "goes_on",
                (false, true) => "settled",
                (false, false) => "unconfirmed",
            };
            json!({ "turn_end": { "progress": progress, "is_scheduled": false } })
        };
    json!({
        "id": wait["id"], "opened_at": wait["opened_at"], "kind": kind, "notice": notice, "route_names": [],
        "was_repeated": wait["notified"], "alerted": wait["alerted"], "closed": wait["closed"],
        "is_recorded": wait["concluded"],
    })
}

fn convert_job(mut job: Value) -> Value {
    if !job.is_object() {
        return Value::Null;
    }
    job["role"] = role(&job["mode"]).into();
    for delivery in job["deliveries"].as_array_mut().into_iter().flatten().filter(|one| one.is_object()) {
        delivery["purpose"] = delivery["role"].take();
        // Version 1 allowed buttons on topics that could be guessed. Such an alert goes without them.
        let destination = &mut delivery["target"]["destination"];
        let opens = |value: &Value| {
            serde_json::from_value::<hookhail_channels::Destination>(value.clone())
                .is_ok_and(|one| one.open().is_ok())
        };
        if !opens(destination)
            && let Some(settings) = destination["settings"].as_object_mut()
        {
            settings.shift_remove("answer");
        }
    }
    job
}
