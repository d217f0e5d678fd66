//! Runs the real binary in a scratch home, with a cleared environment, against loopback servers.

// Several test programs include this module, and each uses a part of it.
#![allow(dead_code, unused_imports)]

#[path = "../../channels/tests/support/server.rs"]
mod server;
#[cfg(target_os = "linux")]
mod terminal;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
pub use server::{Reply, Request, Server, unused_address, wait_for, wait_until};
#[cfg(target_os = "linux")]
pub use terminal::open_terminal;

pub const BINARY: &str = env!("CARGO_BIN_EXE_hookhail");

/// A recorded payload from `tests/fixtures/payloads`.
pub fn payload(name: &str) -> Value {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/payloads/{name}.json"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// `base` with these fields replaced.
pub fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

/// What Slack, Discord and ntfy say when they take a message, told apart by the path.
pub fn accept(request: &Request) -> Reply {
    if request.path.starts_with("/services") {
        Reply::text(200, "ok")
    } else {
        Reply::json(200, json!({ "id": "1", "event": "message" }))
    }
}

impl Server {
    pub fn accepting() -> Self {
        Self::start(accept)
    }

    pub fn slack_url(&self) -> String {
        format!("{}/services/T1/B1/sLaCkSeCrEt0123456789", self.url())
    }

    /// A config table for an ntfy channel on this server.
    pub fn ntfy_table(&self, name: &str) -> String {
        format!(
            "[channels.{name}]\ntype = 'ntfy'\nserver = '{}'\ntopic = '{name}-Zq7wX2pL9vB4nR8tK3mD6hJ1'\n",
            self.url()
        )
    }

    /// A config table for a Slack channel on this server.
    pub fn slack_table(&self, name: &str) -> String {
        format!("[channels.{name}]\ntype = 'slack'\nurl = '{}'\n", self.slack_url())
    }

    /// The bodies of all its requests, as one text.
    pub fn bodies(&self) -> String {
        self.requests().iter().map(|request| request.body.clone()).collect()
    }

    /// The titles that it has been sent as ntfy.
    pub fn titles(&self) -> Vec<String> {
        self.requests().iter().filter_map(|request| Some(request.json()["title"].as_str()?.into())).collect()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let ran = Self {
            code: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert_ne!(ran.code, 2, "Claude Code takes 2 for \"block\": {ran:?}");
        ran
    }

    /// Stdout as one JSON value, or null if it is empty.
    pub fn json(&self) -> Value {
        if self.stdout.is_empty() {
            Value::Null
        } else {
            serde_json::from_str(&self.stdout).expect(&self.stdout)
        }
    }

    /// The `systemMessage`, or nothing.
    pub fn message(&self) -> String {
        self.json()["systemMessage"].as_str().unwrap_or_default().into()
    }

    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }
}

/// Starts `command` with `input` on its stdin.
pub fn feed(mut command: Command, input: &[u8]) -> Child {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // A program that refuses its input may leave before it has read it all.
    let _ = child.stdin.take().unwrap().write_all(input);
    child
}

/// A home folder with one git project in it, `shop`, on the branch `main`.
pub struct Sandbox {
    _root: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    /// Added to the environment of everything that it runs.
    pub variables: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let resolved = if cfg!(windows) { root.path().into() } else { root.path().canonicalize().unwrap() };
        let home = resolved.join("home");
        let sandbox = Self { _root: root, project: home.join("shop"), home, variables: Vec::new() };
        sandbox.write("shop/.git/HEAD", "ref: refs/heads/main\n");
        sandbox
    }

    /// With an ntfy channel `phone` on `server`, after these top-level settings.
    pub fn with_phone(server: &Server, settings: &str) -> Self {
        let sandbox = Self::new();
        sandbox.user_config(&format!("{settings}\n{}", server.ntfy_table("phone")));
        sandbox
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.push((name.into(), value.into()));
    }

    /// Writes a file below the home folder.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn user_config(&self, text: &str) {
        self.write(".config/hookhail/config.toml", text);
    }

    pub fn user_env(&self, text: impl AsRef<[u8]>) {
        self.write(".config/hookhail/.env", text);
    }

    pub fn state_dir(&self) -> PathBuf {
        self.home.join(".local/state/hookhail")
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args).current_dir(&self.project).env_clear();
        command.env("HOME", &self.home).env("USERPROFILE", &self.home).env("PATH", self.home.join("bin"));
        // Sockets need this on Windows.
        command.envs(std::env::var_os("SystemRoot").map(|root| ("SystemRoot", root)));
        if cfg!(any(windows, target_os = "macos")) {
            // These always have a desktop, and tests must not put alerts on it.
            command.env("SSH_CONNECTION", "test");
        }
        command
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(self.command(args).spawn().unwrap())
    }

    /// The hook, run by hand: it waits for delivery.
    pub fn hook(&self, payload: &Value) -> Ran {
        self.hook_bytes(payload.to_string().as_bytes())
    }

    pub fn hook_bytes(&self, input: &[u8]) -> Ran {
        Ran::of(feed(self.command(&["hook"]), input))
    }

    /// A stand-in for an interactive Claude Code.
    pub fn claude(&self, session_id: &str) -> Claude<'_> {
        // A hook that waits for its input is a process that lives until it is ended, on any system.
        let process = self.command(&["hook"]).stdin(Stdio::piped()).spawn().unwrap();
        Claude { sandbox: self, session_id: session_id.into(), attended: true, pid: process.id(), process }
    }

    /// `log --json`, oldest first.
    pub fn log(&self) -> Vec<Value> {
        self.run(&["log", "--json", "--last", "100000"]).json().as_array().unwrap().clone()
    }

    /// What became of each event on this channel, oldest first.
    pub fn outcomes(&self, channel: &str) -> Vec<String> {
        let entries =
            self.log().into_iter().flat_map(|record| record["channels"].as_array().unwrap().clone());
        entries
            .filter(|entry| entry["channel"] == channel)
            .map(|entry| entry["outcome"].as_str().unwrap().into())
            .collect()
    }

    #[track_caller]
    pub fn wait_for_outcomes(&self, channel: &str, expected: &[&str]) {
        wait_until(&format!("{expected:?} on {channel}"), || self.outcomes(channel) == expected);
    }

    /// The channels that this event would go to, by `test-send --dry-run`.
    pub fn reached(&self, event: &str) -> String {
        let trials = self.run(&["test-send", "--dry-run", "--json", "--event", event]).json();
        let queued =
            trials["channels"].as_array().unwrap().iter().filter(|trial| trial["outcome"] == "queued");
        queued.map(|trial| trial["channel"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    pub fn outbox(&self) -> Vec<PathBuf> {
        files_below(&self.state_dir().join("v2/outbox"))
    }

    /// Waits until nothing is pending. The couriers have left then, unless a Done waits to be cleared.
    #[track_caller]
    pub fn settle(&self) {
        let is_only_watched = |path: &PathBuf| {
            let job: Value =
                serde_json::from_slice(&std::fs::read(path).unwrap_or_default()).unwrap_or_default();
            let is_over = |one: &Value| {
                one["stage"].get("finished").is_some()
                    || (one["stage"].get("sent").is_some() && one["alert"]["urgency"] == "normal")
            };
            job["value"]["deliveries"].as_array().is_some_and(|deliveries| deliveries.iter().all(is_over))
        };
        wait_until("nothing to be pending", || {
            let jobs = self.outbox();
            jobs.iter().all(is_only_watched) && (!jobs.is_empty() || self.couriers().is_empty())
        });
    }

    /// The ids of the couriers that serve this sandbox's state folder. Linux alone tells.
    pub fn couriers(&self) -> Vec<u32> {
        let wanted = format!("\0courier\0{}\0", self.state_dir().display());
        let pids = std::fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = pids.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter(|pid| {
            std::fs::read_to_string(format!("/proc/{pid}/cmdline")).is_ok_and(|line| line.contains(&wanted))
        })
        .collect()
    }

    pub fn kill_couriers(&self) {
        #[cfg(unix)]
        for pid in self.couriers() {
            // SAFETY: it is a process that this sandbox's hooks started.
            unsafe { libc::kill(pid as i32, libc::SIGKILL) };
        }
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.kill_couriers();
        // Only Linux finds couriers. Elsewhere they leave once their outbox has gone, and Windows cannot remove
        // the whole folder before that. Those that stayed would in time use up Wine's open files.
        let state = self.state_dir();
        hookhail::clock::wait_until(Duration::from_secs(2), || {
            let _ = std::fs::remove_dir_all(state.join("v2/outbox"));
            std::fs::remove_dir_all(&state).is_ok() || !state.is_dir()
        });
    }
}

pub fn files_below(dir: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    paths.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

pub struct Claude<'a> {
    sandbox: &'a Sandbox,
    pub session_id: String,
    /// False plays `claude -p`.
    pub attended: bool,
    /// What its hooks are told is the agent's process.
    pub pid: u32,
    process: Child,
}

impl Claude<'_> {
    /// The hook, with the variables that Claude Code gives it.
    pub fn command(&self) -> Command {
        let mut command = self.sandbox.command(&["hook"]);
        command
            .env("CLAUDE_PROJECT_DIR", &self.sandbox.project)
            .env("CLAUDE_CODE_SESSION_ID", &self.session_id);
        command.env("CLAUDE_PID", self.pid.to_string()).env("ANTHROPIC_API_KEY", "claude-credential");
        command.env("CLAUDE_CODE_ENTRYPOINT", if self.attended { "cli" } else { "sdk-cli" });
        command.env("CLAUDE_CODE_SESSION_ATTENDED", if self.attended { "1" } else { "0" });
        command
    }

    pub fn own(&self, payload: &Value) -> Vec<u8> {
        with(payload.clone(), json!({ "session_id": self.session_id, "cwd": self.sandbox.project }))
            .to_string()
            .into()
    }

    /// Starts the hook on this payload, as this session's, and does not wait for it.
    pub fn start(&self, payload: &Value) -> Child {
        feed(self.command(), &self.own(payload))
    }

    pub fn send(&self, payload: &Value) -> Ran {
        Ran::of(self.start(payload))
    }

    /// Runs the hook on a recorded payload.
    pub fn fire(&self, name: &str) -> Ran {
        self.send(&payload(name))
    }

    /// Writes the status file: `idle`, `busy` or `waiting`.
    pub fn status(&self, status: &str) {
        let status = json!({ "sessionId": self.session_id, "name": self.session_id, "status": status, "statusUpdatedAt": hookhail::clock::now() });
        self.sandbox.write(&format!(".claude/sessions/{}.json", self.pid), status.to_string());
    }
}

/// Claude Code is killed, with no SessionEnd.
impl Drop for Claude<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
