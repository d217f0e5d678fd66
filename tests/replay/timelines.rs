//! Every recorded session of the real Claude Code, replayed to the alerts that a careful person wants.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::simulation::*;

/// A timeline; what the desktop gets, and so does the phone of a user who is away; what the phone of a
/// user at the desk gets; and what both get with only Notification and Stop and no status file.
/// `~` marks an alert that is withdrawn. These are model-labelled, from the timelines alone.
#[rustfmt::skip]
const EXPECTED: &[(&str, &str, &str, &str)] = &[
    ("api-401",                         "failed~",                      "",            ""),
    ("api-429",                         "failed~",                      "",            ""),
    ("api-500",                         "failed~",                      "",            ""),
    ("api-error-idle",                  "failed~",                      "failed~",     "waiting"),
    ("auto-mode",                       "input~",                       "",            "input"),
    ("background-shell",                "done done",                    "",            "done done"),
    ("background-shell-idle",           "done done",                    "done",        "done done"),
    ("background-subagent",             "subagent done",                "",            "done"),
    ("background-subagent-idle",        "subagent done",                "",            "done"),
    ("background-subagent-permission",  "permission~ subagent done",    "",            "permission~ done"),
    ("edit",                            "permission~ done",             "",            "permission~ done"),
    ("elicitation",                     "input~ done",                  "",            "input~ done"),
    ("idle",                            "done",                         "done",        "done"),
    ("internal-agents",                 "done done done",               "",            "done done done"),
    ("interrupted",                     "",                             "",            ""),
    ("permission-allowed-by-hook",      "permission~ done",             "permission~", "permission~ done"),
    ("permission-approved",             "permission~ done",             "",            "done"),
    ("permission-denied",               "permission~",                  "",            "permission"),
    ("permission-denied-with-feedback", "permission~ done",             "",            "done"),
    ("permission-escape",               "permission~",                  "",            "permission"),
    ("permission-ignored",              "permission~ done",             "permission~", "permission~ done"),
    ("permission-long-command",         "permission~ done",             "",            "permission~ done"),
    ("permission-two-in-a-row",         "permission~ permission~ done", "",            "permission~ permission~ done"),
    ("plain",                           "done",                         "",            "done"),
    ("plan",                            "done plan~ done",              "",            "done plan~ done"),
    ("print",                           "done",                         "done",        "done"),
    ("print-stream",                    "done",                         "done",        "done"),
    ("question",                        "question~ done",               "",            "permission~ done"),
    ("question-escape",                 "question~",                    "",            ""),
    ("rule-denied",                     "done done",                    "",            "done done"),
    ("subagent",                        "subagent done",                "",            "done"),
    ("tool-failure",                    "permission~ done",             "",            "done"),
    ("write",                           "permission~ done",             "",            "permission~ done"),
];

const AWAY: &str = "away_after = '0s'";

#[derive(Clone, Copy, PartialEq)]
enum Hooks {
    All,
    NotificationAndStop,
}

enum Moment {
    Event(Value),
    Status(&'static str),
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/timelines")
}

fn events(name: &str) -> Vec<(Millis, Value)> {
    let text = std::fs::read_to_string(folder().join(format!("{name}.jsonl"))).unwrap();
    let lines = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines
        .map(|line| ((line["t"].as_f64().unwrap() * 1000.0).round() as Millis, line["payload"].clone()))
        .collect()
}

/// The recordings hold only hooks. This is what the status file was observed to do round each of them.
fn statuses(events: &[(Millis, Value)]) -> Vec<(Millis, Moment)> {
    let (mut changes, mut is_waiting) = (Vec::new(), false);
    for (at, event) in events {
        let has_task = |kind: &str| {
            event["background_tasks"]
                .as_array()
                .is_some_and(|tasks| tasks.iter().any(|task| task["type"] == kind))
        };
        let change = match event["hook_event_name"].as_str().unwrap() {
            "SessionStart" | "Interrupt" => (*at, "idle"),
            "UserPromptSubmit" => (*at, "busy"),
            "PermissionRequest" | "Elicitation" => (at + 100, "waiting"),
            "Notification" if event["notification_type"] == "agent_needs_input" => (at - 6000, "waiting"),
            "PostToolUse" | "PostToolUseFailure" | "PostToolBatch" | "ElicitationResult" if is_waiting => {
                (at - event["duration_ms"].as_u64().unwrap_or(0), "busy")
            }
            "Stop" if has_task("subagent") => continue,
            "Stop" | "StopFailure" => (at + 50, if has_task("shell") { "shell" } else { "idle" }),
            _ => continue,
        };
        is_waiting = change.1 == "waiting";
        changes.push((change.0, Moment::Status(change.1)));
    }
    changes
}

fn replay(name: &str, config: &str, hooks: Hooks, has_status_file: bool) -> Simulation {
    let events = events(name);
    let mut moments = if has_status_file { statuses(&events) } else { Vec::new() };
    let is_heard = |event: &Value| {
        hooks == Hooks::All
            || event["hook_event_name"] == "Notification"
            || event["hook_event_name"] == "Stop"
    };
    let session = events[0].1["session_id"].as_str().unwrap().to_owned();
    moments.extend(
        events.into_iter().filter(|(_, event)| is_heard(event)).map(|(at, event)| (at, Moment::Event(event))),
    );
    moments.sort_by_key(|(at, _)| *at);
    let mut simulation = Simulation::new(config);
    simulation.attended = !name.starts_with("print");
    for (at, moment) in moments {
        simulation.run_to(at);
        match moment {
            Moment::Event(event) => drop(simulation.event(event["session_id"].as_str().unwrap(), &event)),
            Moment::Status(status) => simulation.status(&session, status),
        }
    }
    simulation.run_to(85_000);
    simulation.stride_to(15 * MINUTE, MINUTE);
    simulation
}

#[test]
fn every_timeline_has_an_expectation() {
    let files = std::fs::read_dir(folder())
        .unwrap()
        .map(|entry| entry.unwrap().path().file_stem().unwrap().to_owned());
    let mut names: Vec<_> = files.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    assert_eq!(names, EXPECTED.iter().map(|row| row.0).collect::<Vec<_>>());
}

#[test]
fn a_user_who_is_away_hears_of_each_wait_once() {
    for has_status_file in [true, false] {
        for (name, at_once, ..) in EXPECTED {
            let replayed = replay(name, AWAY, Hooks::All, has_status_file);
            assert_eq!(
                [replayed.summary("desktop"), replayed.summary("phone")],
                [*at_once; 2],
                "{name} {has_status_file}"
            );
            assert!(replayed.is_idle(), "{name}");
        }
    }
}

#[test]
fn a_user_at_the_desk_is_buzzed_only_for_what_they_leave_unanswered() {
    for has_status_file in [true, false] {
        for (name, at_once, held, _) in EXPECTED {
            // Without the status file, an approval shows only when its command ends.
            let held =
                if *name == "permission-long-command" && !has_status_file { "permission~" } else { held };
            let replayed = replay(name, "", Hooks::All, has_status_file);
            assert_eq!(
                [replayed.summary("desktop"), replayed.summary("phone")],
                [*at_once, held],
                "{name} {has_status_file}"
            );
            assert!(replayed.is_idle(), "{name}");
        }
    }
}

#[test]
fn with_only_notification_and_stop_no_wait_goes_unannounced() {
    for (name, .., bare) in EXPECTED {
        for config in ["", AWAY] {
            let replayed = replay(name, config, Hooks::NotificationAndStop, false);
            assert_eq!(
                [replayed.summary("desktop"), replayed.summary("phone")],
                [*bare; 2],
                "{name} {config}"
            );
        }
        // The status file adds nothing but the answers, so that every dialog is withdrawn.
        let replayed = replay(name, AWAY, Hooks::NotificationAndStop, true);
        let withdrawn = bare.split(' ').map(|word| {
            if matches!(word, "permission" | "input") { format!("{word}~") } else { word.into() }
        });
        assert_eq!(replayed.summary("phone"), withdrawn.collect::<Vec<_>>().join(" "), "{name}");
    }
}

#[test]
fn alerts_come_at_the_right_moments_with_the_real_request() {
    let replayed = replay("permission-ignored", "", Hooks::All, true);
    let (desktop, phone) = (replayed.on("desktop")[0], replayed.on("phone")[0]);
    assert_eq!(
        (desktop.alert.code.as_str(), phone.alert.code.as_str()),
        ("touch built.txt", "touch built.txt")
    );
    assert!(
        (2890..3890).contains(&desktop.at) && (22_890..23_400).contains(&phone.at),
        "{desktop:?} {phone:?}"
    );

    // Yes is pressed at about 12.9 s, and the command runs until 28 s.
    let withdrawn_at =
        replay("permission-long-command", AWAY, Hooks::All, true).on("phone")[0].withdrawn_at.unwrap();
    assert!((12_500..14_000).contains(&withdrawn_at), "{withdrawn_at}");

    assert!(replay("background-subagent-idle", AWAY, Hooks::All, true).on("phone")[1].at >= 73_050);
    assert!(
        replay("question", AWAY, Hooks::All, true).on("phone")[0].alert.body.contains("2. SQLite: One file")
    );
    assert_eq!(
        replay("background-shell", AWAY, Hooks::All, true).on("phone")[0].alert.notes,
        ["took 0s", "1 shell still running"]
    );
    let unattended = replay("print", "", Hooks::All, true);
    assert_eq!(unattended.on("phone")[0].alert.title, "Done, 1 call refused · shop");
    assert!(unattended.on("phone")[0].alert.body.starts_with("Refused: Bash: touch built.txt\nI updated"));
}
