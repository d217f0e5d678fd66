//! A process in a terminal that passes for an agent, and runs the hook on that agent's payloads.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};

use hookhail::agents::{self, Agent, REGISTRY};
use serde_json::Value;

use crate::support::{BINARY, Ran, Sandbox, open_terminal};

/// What the scenes `shell`, `approval` and `yes` run, and the file that `write` makes.
pub const COMMAND: &str = "touch made.txt; sleep 6";
pub const FILE: &str = "notes.txt";

/// One way in which an agent runs the hook.
pub struct Case {
    pub agent: &'static dyn Agent,
    /// It runs the hooks in Claude Code's settings, which name no agent.
    pub is_guest: bool,
    pub fixture: Value,
}

impl Case {
    fn new(name: &str, fixture: &str, is_guest: bool) -> Self {
        let path = format!("{}/tests/fixtures/agents/{fixture}.json", env!("CARGO_MANIFEST_DIR"));
        let fixture = serde_json::from_str(&std::fs::read_to_string(&path).expect(&path)).unwrap();
        Self { agent: agents::named(name).unwrap(), is_guest, fixture }
    }

    pub fn of(name: &str) -> Self {
        Self::new(name, name, false)
    }

    pub fn guests() -> [Self; 2] {
        [Self::new("copilot", "copilot-as-guest", true), Self::new("cursor", "cursor", true)]
    }

    /// Those that have this scene, as an agent may lack an event.
    pub fn all_with(scene: &str) -> Vec<Self> {
        let cases = REGISTRY.iter().map(|agent| Self::of(agent.name())).chain(Self::guests());
        let cases: Vec<_> = cases.filter(|case| case.fixture["scenes"][scene].is_array()).collect();
        assert!(cases.len() > 4, "only {} agents have the scene {scene}", cases.len());
        cases
    }

    /// `shop (main)`, after the agent's name.
    pub fn place(&self) -> String {
        match self.agent.name() {
            "claude" => "shop (main)".into(),
            _ => format!("{} in shop (main)", self.agent.title()),
        }
    }

    pub fn start<'a>(&'a self, sandbox: &'a Sandbox) -> StandIn<'a> {
        self.start_with(sandbox, &[])
    }

    /// `arguments` are the agent's own.
    pub fn start_with<'a>(&'a self, sandbox: &'a Sandbox, arguments: &[&str]) -> StandIn<'a> {
        // A failed test shows this.
        println!("{}{}", self.agent.name(), if self.is_guest { ", as a guest" } else { "" });
        let (keyboard, terminal) = open_terminal();
        let hook = sandbox.command(&[]);
        let mut shell = Command::new("/bin/sh");
        shell.arg0(self.agent.name()).args(["-c", r#"while read -r line; do (eval "$line"); echo $?; done"#]);
        shell.args(arguments).current_dir(&sandbox.project).env_clear();
        shell.envs(hook.get_envs().map(|(name, value)| (name, value.unwrap())));
        let mut process = shell.stdin(terminal).stdout(Stdio::piped()).spawn().unwrap();
        let statuses = BufReader::new(process.stdout.take().unwrap());
        StandIn { case: self, sandbox, process, keyboard, statuses }
    }
}

pub struct StandIn<'a> {
    case: &'a Case,
    sandbox: &'a Sandbox,
    process: Child,
    keyboard: File,
    statuses: BufReader<ChildStdout>,
}

impl StandIn<'_> {
    fn at_home(&self, text: &str) -> String {
        text.replace("/home/dev", self.sandbox.home.to_str().unwrap())
    }

    pub fn payloads(&self, scene: &str) -> Vec<String> {
        let payloads = self.case.fixture["scenes"][scene].as_array().expect(scene);
        payloads.iter().map(|payload| self.at_home(&payload.to_string())).collect()
    }

    /// Runs the hook on each payload of a scene, and gives the replies that were not empty.
    pub fn play(&mut self, scene: &str) -> Vec<Value> {
        self.play_changed(scene, "", "")
    }

    pub fn play_changed(&mut self, scene: &str, from: &str, to: &str) -> Vec<Value> {
        let replies = self.payloads(scene).into_iter().map(|payload| self.send(&payload.replace(from, to)));
        replies.filter(|reply| !reply.is_null()).collect()
    }

    /// Some agents draw a hook's stderr on the screen, and refuse the call of one that fails.
    pub fn send(&mut self, payload: &str) -> Value {
        let home = self.sandbox.home.display();
        self.sandbox.write("event", payload);
        let mut line = String::new();
        for (name, value) in self.case.fixture["variables"].as_object().unwrap() {
            let value = if value == "PID" {
                self.process.id().to_string()
            } else {
                self.at_home(value.as_str().unwrap())
            };
            line.push_str(&format!("export {name}='{value}'; "));
        }
        let flag =
            if self.case.is_guest { String::new() } else { format!("--agent {}", self.case.agent.name()) };
        writeln!(
            self.keyboard,
            "{line}cd '{home}'; exec <event >out 2>err; cd shop; exec '{BINARY}' hook {flag}"
        )
        .unwrap();
        let mut status = String::new();
        self.statuses.read_line(&mut status).unwrap();
        let read = |name| std::fs::read_to_string(self.sandbox.home.join(name)).unwrap();
        let ran = Ran { code: status.trim().parse().unwrap(), stdout: read("out"), stderr: read("err") };
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "{payload}");
        ran.json()
    }
}

impl Drop for StandIn<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
