//! Recordings of every kind of session, with Claude Code's own status and team files, replayed to the alerts
//! that a careful person wants. An idle shell stands in for each recorded process.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use hookhail_config::Environment;
use serde_json::Value;

use crate::simulation::*;

const HOST: &str = "permission~ permission~ permission~ done done";

/// A recording; what the desktop gets, and so does the phone of a user who is away; and what the phone of a
/// user at the desk gets. `~` marks an alert that is withdrawn. These are model-labelled.
#[rustfmt::skip]
const EXPECTED: &[(&str, &str, &str)] = &[
    ("background-alone",            "permission~ done done",                     "done"),
    ("background-from-agents-view", "done",                                      "done"),
    ("background-with-agents-view", "permission~ done done",                     "done"),
    ("cron",                        "done done permission~ subagent done done",  "permission~"),
    ("cron-long-prompt",            "done done",                                 ""),
    ("file-changed",                "",                                          ""),
    ("host-claude-desktop",         HOST,                                        "done"),
    ("host-claude-vscode",          HOST,                                        "done"),
    ("host-sdk-cli",                HOST,                                        "done"),
    ("host-sdk-py",                 HOST,                                        "done"),
    ("host-sdk-ts",                 HOST,                                        "done"),
    ("host-without-dialogs",        "done",                                      "done"),
    ("killed-and-resumed",          "done",                                      ""),
    ("loop",                        "done done",                                 "done"),
    ("loop-self-paced",             "done done done",                            "done done done"),
    ("main-agent",                  "permission~ done",                          ""),
    ("nested-under-bash",           "permission~ done",                          ""),
    ("nested-under-hooks",          "done",                                      ""),
    ("piped",                       "done done",                                 ""),
    ("plugin-notification",         "done",                                      ""),
    ("print-refused",               "done",                                      "done"),
    ("skill-shell-command",         "done",                                      ""),
    ("team-failure",                "permission~ failed done",                   "failed"),
    ("team-in-process",             "permission~ subagent done subagent done",   "subagent done"),
    ("team-tmux",                   "permission~ done done",                     "done"),
    ("workflow",                    "permission~ subagent done",                 ""),
];

/// The fields of the status file that hold a time.
const TIMES: [&str; 3] = ["statusUpdatedAt", "promptedAt", "ranAt"];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sessions")
}

/// The stand-ins, by recorded process id.
#[derive(Default)]
struct Processes(HashMap<u64, Child>);

impl Processes {
    /// Starts the stand-in with the arguments and the parent that the recording gives the process.
    fn pid(&mut self, recorded: u64, lines: &[Value]) -> u32 {
        if !self.0.contains_key(&recorded) {
            let mut ancestors = lines.iter().filter_map(|line| line["ancestors"].as_array()).flatten();
            let process = ancestors.find(|process| process["pid"] == recorded).unwrap_or(&Value::Null);
            let mut command = Command::new("/bin/sh");
            command.args(["-c", "echo; read line"]).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped());
            command.args(process["command"].as_array().into_iter().flatten().filter_map(Value::as_str));
            if let Some(parent) = process["started_with"]["CLAUDE_PID"].as_str() {
                command.env("CLAUDE_PID", self.pid(parent.parse().unwrap(), lines).to_string());
            }
            let mut child = command.spawn().unwrap();
            // Its arguments can be read only once it runs.
            std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
            self.0.insert(recorded, child);
        }
        self.0[&recorded].id()
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        for child in self.0.values_mut() {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Moves the times in a status from the recording's clock to the simulation's.
fn shift(value: &mut Value, epoch: u64) {
    for (key, field) in value.as_object_mut().into_iter().flatten() {
        match field {
            Value::Array(items) => items.iter_mut().for_each(|item| shift(item, epoch)),
            _ if TIMES.contains(&key.as_str()) => *field = (field.as_u64().unwrap() + START - epoch).into(),
            _ => {}
        }
    }
}

fn put(path: &Path, content: &Value, now: Millis) {
    let _ = std::fs::remove_file(path);
    if !content.is_null() {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let file = std::fs::File::create(path).unwrap();
        serde_json::to_writer(&file, content).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_millis(now)).unwrap();
    }
}

/// Also gives what was written to terminals.
fn replay(name: &str, config: &str) -> (Simulation, Vec<String>) {
    let text = std::fs::read_to_string(folder().join(format!("{name}.jsonl"))).unwrap();
    let lines: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (mut simulation, mut processes, mut sequences) =
        (Simulation::new(config), Processes::default(), Vec::new());
    let home = simulation.home();
    let mut end = 0;
    for line in &lines[1..] {
        end = (line["t"].as_f64().unwrap() * 1000.0).round() as Millis;
        simulation.run_to(end);
        if let Some(recorded) = line["pid"].as_u64() {
            let mut status = line["status"].clone();
            shift(&mut status, lines[0]["epoch_ms"].as_u64().unwrap());
            put(
                &home.join(format!(".claude/sessions/{}.json", processes.pid(recorded, &lines))),
                &status,
                simulation.now,
            );
        } else if let Some(team) = line["team"].as_str() {
            put(&home.join(format!(".claude/teams/{team}/config.json")), &line["config"], simulation.now);
        } else if let Some(recorded) = line["env"].as_object() {
            let pid =
                processes.pid(recorded["CLAUDE_PID"].as_str().unwrap().parse().unwrap(), &lines).to_string();
            let mut variables: Vec<_> =
                recorded.iter().map(|(name, value)| (name.as_str(), value.as_str().unwrap())).collect();
            variables.extend([("HOME", home.to_str().unwrap()), ("DISPLAY", ":0"), ("CLAUDE_PID", &pid)]);
            if recorded.contains_key("CLAUDE_PROJECT_DIR") {
                variables.push(("CLAUDE_PROJECT_DIR", "shop"));
            }
            let reply = simulation.hook(&line["payload"], &Environment::fixed(&home, &variables));
            sequences.extend((!reply.terminal_sequence.is_empty()).then_some(reply.terminal_sequence));
        }
    }
    simulation.run_to(end + 3 * SECOND);
    simulation.stride_to(end + 15 * MINUTE, 30 * SECOND);
    (simulation, sequences)
}

const AWAY: &str = "away_after = '0s'";

#[test]
fn every_recording_has_an_expectation() {
    let files = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let mut names: Vec<_> =
        files.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned()).collect();
    names.sort();
    assert_eq!(names, EXPECTED.iter().map(|row| row.0).collect::<Vec<_>>());
}

#[test]
fn each_kind_of_session_gives_one_alert_for_each_wait() {
    let mut wrong = Vec::new();
    for (name, at_once, held) in EXPECTED {
        let (away, at_the_desk) = (replay(name, AWAY).0, replay(name, "").0);
        let actual = [away.summary("desktop"), away.summary("phone"), at_the_desk.summary("phone")];
        if actual != [*at_once, *at_once, *held] {
            wrong.push((name, actual));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_background_session_names_its_command_its_danger_and_itself() {
    let (replayed, _) = replay("background-with-agents-view", AWAY);
    let alert = &replayed.on("phone")[0].alert;
    let shown = [alert.title.as_str(), &alert.code, &alert.origin.session];
    assert_eq!(shown, ["Danger: forced push · release · shop", "git push --force", "release"]);
}

#[test]
fn a_tick_answers_no_dialog_and_only_the_persons_waits_are_counted() {
    let (replayed, _) = replay("cron", AWAY);
    // The second tick comes at 105 s, and the user says Yes at 110 s.
    assert!(replayed.on("phone")[2].withdrawn_at.unwrap() > 108 * SECOND);
    let counted: Vec<_> = replayed.state.waits().map(|waited| waited.kind.words()).collect();
    assert_eq!(counted, ["Needs permission"]);
}

#[test]
fn a_leads_done_follows_its_last_turn_within_two_seconds() {
    for (name, last_stop) in [("team-tmux", 18_500), ("team-in-process", 19_500)] {
        let (replayed, _) = replay(name, AWAY);
        let done =
            replayed.on("phone").into_iter().find(|sent| sent.alert.title.starts_with("Done")).unwrap();
        assert!(
            done.at < last_stop + 2 * SECOND && done.alert.body.starts_with("All done"),
            "{name}: {done:?}"
        );
    }
}

#[test]
fn the_terminal_says_done_only_when_the_work_has_ended() {
    for name in ["workflow", "team-failure"] {
        let (_, sequences) = replay(name, "[[route]]\non = 'done'\nto = 'terminal'");
        assert!(matches!(&sequences[..], [only] if only.contains("All done")), "{name}: {sequences:?}");
    }
}

#[test]
fn a_childs_done_goes_only_where_a_route_for_unattended_sessions_takes_it() {
    let route = format!("{AWAY}\n[[route]]\non = 'done'\nto = 'phone'\nsessions = 'unattended'");
    for (name, reply) in [("nested-under-bash", "Cart repair"), ("team-tmux", "The cart is fine")] {
        let (replayed, _) = replay(name, &route);
        let count =
            |channel| replayed.on(channel).iter().filter(|sent| sent.alert.body.contains(reply)).count();
        assert_eq!([count("phone"), count("desktop")], [1, 0], "{name}");
    }
}

#[test]
fn a_resumed_sessions_turn_has_its_own_length_and_a_main_agent_is_no_subagent() {
    assert_eq!(replay("killed-and-resumed", AWAY).0.on("phone")[0].alert.notes, ["took 0s"]);
    assert!(
        replay("main-agent", AWAY).0.on("phone")[0].alert.notes.iter().all(|note| !note.contains("subagent"))
    );
}

#[test]
fn a_route_for_a_changed_file_takes_its_name() {
    let (replayed, _) = replay("file-changed", "[[route]]\non = 'FileChanged:Makefile'\nto = 'phone'");
    let paths: Vec<_> = replayed.on("phone").iter().map(|sent| sent.alert.code.clone()).collect();
    assert_eq!(paths, ["/home/dev/shop/Makefile"; 2]);
}
