//! Asks Codex whether its user has approved the hooks. It skips the others without a word.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use hookhail_config::Environment;
use serde_json::{Value, json};

use crate::agents::Approval;

const PATIENCE: Duration = Duration::from_secs(15);

/// `None` if Codex does not answer. Its stored approvals are hashes that only it can check.
pub fn ask(program: &Path, env: &Environment) -> Option<Approval> {
    let mut command = Command::new(program);
    command.arg("app-server").current_dir(&env.working_dir);
    let mut server =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let (mut input, output) = (server.stdin.take()?, server.stdout.take()?);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let client = json!({ "name": "hookhail", "version": env!("CARGO_PKG_VERSION") });
        let _ = writeln!(
            input,
            "{}",
            json!({ "id": 1, "method": "initialize", "params": { "clientInfo": client } })
        );
        for line in BufReader::new(output).lines().map_while(Result::ok) {
            let message: Value = serde_json::from_str(&line).unwrap_or_default();
            if message["id"] == 1 {
                let _ = writeln!(input, "{}", json!({ "id": 2, "method": "hooks/list", "params": {} }));
            } else if message["id"] == 2 {
                let _ = sender.send(message);
                return;
            }
        }
    });
    let answer = receiver.recv_timeout(PATIENCE);
    let _ = server.kill();
    let _ = server.wait();
    judge(&answer.ok()?["result"]["data"][0]["hooks"])
}

fn judge(hooks: &Value) -> Option<Approval> {
    let is_ours =
        |hook: &&Value| hook["command"].as_str().is_some_and(|text| text.contains(" hook --agent codex"));
    let ours: Vec<_> = hooks.as_array()?.iter().filter(is_ours).collect();
    let runs = |hook: &Value| {
        hook["enabled"] != false && (hook["trustStatus"] == "trusted" || hook["isManaged"] == true)
    };
    match ours.iter().filter(|hook| !runs(hook)).count() {
        _ if ours.is_empty() => None,
        0 => Some(Approval::Given),
        count => Some(Approval::Missing(count)),
    }
}
