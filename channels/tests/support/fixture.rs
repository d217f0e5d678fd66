//! What both test programs share: a clean process for each test, sample alerts, and opened channels.

// Each test program uses a part of this file.
#![allow(dead_code)]

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use hookhail_channels::{
    About, Alert, Answer, Choice, Connection, Content, Destination, Failure, Http, Interest, Invalid, Kind,
    Offer, Origin, Posted, Receipt, Sign, Urgency,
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
            ..Origin::default()
        },
        raised_at: 1_800_000_000_120,
        ..Alert::default()
    }
}

/// An alert with a button for each label, whose token is `t.` and the label. Allow, Deny and Submit have
/// their own signs, and any other label has the number of its place.
pub fn alert_offering(request: &str, labels: &[&str]) -> Alert {
    let mut choices = Vec::new();
    for (number, label) in (1..).zip(labels) {
        let sign = match *label {
            "Allow" => Sign::Yes,
            "Deny" => Sign::No,
            "Submit" => Sign::Submit,
            _ => Sign::Number(number),
        };
        choices.push(Choice { label: (*label).into(), token: format!("t.{label}"), sign });
    }
    Alert { offer: Some(Offer { request: request.into(), choices }), ..alert() }
}

pub fn since(time: u64) -> Interest {
    Interest { since: time, messages: Vec::new() }
}

/// The token of a press.
#[track_caller]
pub fn token(answer: &Answer) -> &str {
    let Content::Press { token } = &answer.content else { panic!("no press: {answer:?}") };
    token
}

pub fn text(text: &str, about: &About) -> Content {
    Content::Text { text: text.into(), about: about.clone() }
}

pub fn unusable(what: &'static str, about: &About) -> Content {
    Content::Unusable { what, about: about.clone() }
}

pub fn reaction(to: &Receipt, sign: Sign, standing: &[Sign]) -> Content {
    Content::Reaction { message: to.message.clone(), sign, standing: standing.into() }
}

pub fn contents(answers: &[Answer]) -> Vec<Content> {
    answers.iter().map(|answer| answer.content.clone()).collect()
}

/// Waits for what a channel does in the background. The test's own deadline bounds it.
pub async fn eventually(mut condition: impl AsyncFnMut() -> bool) {
    while !condition().await {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// Plays the courier: it sends alerts, and keeps the cursor and the interest between rounds.
pub struct Courier<'a> {
    pub connection: Connection,
    pub interest: Interest,
    pub cursor: String,
    http: &'a Http,
}

impl<'a> Courier<'a> {
    pub fn new(connection: Connection, start: u64, http: &'a Http) -> Self {
        Self { connection, interest: since(start), cursor: String::new(), http }
    }

    pub async fn send(&mut self, alert: &Alert) -> Receipt {
        let receipt = self.connection.send(alert, self.http).await.unwrap();
        let signs = alert.offer.iter().flat_map(|offer| &offer.choices).map(|choice| choice.sign).collect();
        self.interest.messages.push(Posted { receipt: receipt.clone(), signs });
        receipt
    }

    pub async fn try_round(&mut self) -> Result<Vec<Answer>, Failure> {
        let poll =
            self.connection.listener().unwrap().listen(&self.cursor, &self.interest, self.http).await?;
        self.cursor = poll.cursor;
        Ok(poll.answers)
    }

    pub async fn round(&mut self) -> Vec<Answer> {
        self.try_round().await.unwrap()
    }

    pub async fn acknowledge(&self, answer: &Answer, taken: bool, text: &str) {
        self.connection
            .listener()
            .unwrap()
            .acknowledge(&answer.reply_to, taken, text, self.http)
            .await
            .unwrap();
    }

    pub fn is_owners(&self, answer: &Answer) -> bool {
        answer.from == self.connection.listener().unwrap().answerer()
    }
}
