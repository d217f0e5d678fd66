//! What both test programs share: a clean process for each test, sample alerts, and opened channels.

// Each test program uses a part of this file.
#![allow(dead_code)]

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use hookhail_channels::{
    Alert, Choice, Connection, Destination, Http, Invalid, Kind, Offer, Origin, Urgency,
};
use serde_json::Value;

/// Set in the clean process, to the `PATH` that the tests were started with.
pub const OUTER_PATH: &str = "HOOKHAIL_TEST_OUTER_PATH";

const TEST_DEADLINE: Duration = Duration::from_secs(120);

/// Runs the calling test again in a process with a cleared environment, a temporary home, an empty
/// `PATH` (`~/bin`) and its own bus address (`~/bus`), so no proxy or desktop of the developer's is used.
pub fn isolated(test: impl AsyncFnOnce(&Http)) {
    isolated_with(&[], test);
}

pub fn isolated_with(variables: &[(&str, &str)], test: impl AsyncFnOnce(&Http)) {
    if std::env::var_os(OUTER_PATH).is_some() {
        return block_on(test(&Http::default()));
    }
    let closure = std::any::type_name_of_val(&test);
    let name = closure.split_once("::").unwrap().1.trim_end_matches("::{{closure}}");
    let home = tempfile::tempdir().unwrap();
    std::fs::create_dir(home.path().join("bin")).unwrap();
    let passed_on = ["HOOKHAIL_TOOLS", "SYSTEMROOT"].map(|name| Some((name, std::env::var_os(name)?)));
    let output = Command::new(std::env::current_exe().unwrap())
        .args([name, "--exact", "--include-ignored"])
        .env_clear()
        .envs(passed_on.into_iter().flatten())
        .envs([("HOME", home.path()), ("USERPROFILE", home.path()), ("PATH", &home.path().join("bin"))])
        .env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/bus", home.path().display()))
        .env(OUTER_PATH, std::env::var_os("PATH").unwrap_or_default())
        .envs(variables.iter().copied())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains(" 1 passed"), "{report}{}", String::from_utf8_lossy(&output.stderr));
}

fn block_on(work: impl Future<Output = ()>) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(TEST_DEADLINE, work).await }).expect("the test hangs");
}

pub fn in_home(path: &str) -> PathBuf {
    assert!(std::env::var_os(OUTER_PATH).is_some(), "only an isolated test has a home of its own");
    std::env::home_dir().unwrap().join(path)
}

/// Puts a shell script in `~/bin`.
#[cfg(unix)]
pub fn install_script(name: &str, script: &str) {
    use std::os::unix::fs::PermissionsExt;
    let path = in_home("bin").join(name);
    std::fs::write(&path, format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n")).unwrap();
    std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
}

pub fn read_home(path: &str) -> String {
    std::fs::read_to_string(in_home(path)).unwrap_or_default()
}

pub fn try_open(kind: &str, settings: Value) -> Result<Connection, Invalid> {
    Destination { kind: kind.into(), settings }.open()
}

#[track_caller]
pub fn open(kind: &str, settings: Value) -> Connection {
    try_open(kind, settings).unwrap()
}

pub fn alert() -> Alert {
    Alert {
        id: "wait-1".into(),
        kind: Kind::Permission,
        urgency: Urgency::High,
        event: "PermissionRequest".into(),
        title: "Needs permission: shop (main)".into(),
        code: "sort <in.txt >out.txt && echo done".into(),
        body: "Sort the export".into(),
        notes: vec!["took 2m".into()],
        origin: Origin {
            agent: String::new(),
            project: "shop".into(),
            branch: "main".into(),
            host: "laptop".into(),
            session: "checkout".into(),
            session_id: "3c9f".into(),
        },
        raised_at: 1_800_000_000_120,
        ..Alert::default()
    }
}

/// An alert with a button for each label, whose token is `t.` and the label.
pub fn alert_offering(request: &str, labels: &[&str]) -> Alert {
    let choices = labels.iter().map(|label| Choice { label: (*label).into(), token: format!("t.{label}") });
    Alert { offer: Some(Offer { request: request.into(), choices: choices.collect() }), ..alert() }
}
