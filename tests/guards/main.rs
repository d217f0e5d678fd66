//! Danger marks, guards, `stats` and `allow`, through the binary. No command here is ever run.

#[path = "../support/mod.rs"]
mod support;

mod allow;
mod commands;
mod corpus;
mod failing;
mod files;
mod marks;
mod places;
mod prefilter;
mod reports;
mod stats;
mod tools;

use hookhail::clock;
use hookhail::model::Waited;
use hookhail::model::time::SECOND;
use hookhail::policy::Site;
use hookhail::policy::danger::{self, Exceptions};
use hookhail::policy::shell::{Language, Source};
use hookhail::store::Store;
use hookhail_channels::Kind;
use hookhail_config::{Environment, Places};
use serde_json::{Value, json};
use support::{Ran, Sandbox, payload, with};

const DESTRUCTIVE: &str = "[[guard]]\npreset = 'destructive'";

/// The marks that a full parse of the text finds, outside any project.
fn marks_of(source: &Source) -> Vec<&'static str> {
    let env = Environment::fixed("/", &[]);
    danger::marks_of(source.script(), &Site::new(&Places::find(&env), &env, None), &Exceptions::default())
}

fn posix(text: impl Into<String>) -> Source {
    Source::new(text.into(), Language::Posix)
}

fn guarded(config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("shop/.claude/hookhail.toml", config);
    sandbox
}

fn call(event: &str, tool: &str, input: Value) -> Value {
    with(payload(&format!("{event}-bash")), json!({ "tool_name": tool, "tool_input": input }))
}

fn reason(ran: &Ran) -> Option<String> {
    assert_eq!(ran.code, 0);
    let output = &ran.json()["hookSpecificOutput"];
    assert!(output.is_null() || output["permissionDecision"] == "deny", "a guard only refuses: {ran:?}");
    output["permissionDecisionReason"].as_str().map(String::from)
}

impl Sandbox {
    /// A permission prompt in this project that was approved after ten seconds.
    fn prompt(&self, tool: &str, target: &str) -> Waited {
        Waited {
            opened_at: clock::now(),
            length: 10 * SECOND,
            project_dir: self.project.clone(),
            agent: String::new(),
            kind: Kind::Permission,
            tool: tool.into(),
            target: target.into(),
            approved: Some(true),
        }
    }

    fn record(&self, waited: Waited) {
        Store::open(self.state_dir()).record_wait(&waited);
    }

    /// What Claude is told, if the call is refused.
    fn refusal(&self, tool: &str, input: Value) -> Option<String> {
        reason(&self.claude("one").send(&call("PreToolUse", tool, input)))
    }

    fn refusal_of_command(&self, command: &str) -> Option<String> {
        self.refusal("Bash", json!({ "command": command }))
    }

    fn refuses_write(&self, path: &str) -> bool {
        self.refusal("Write", json!({ "file_path": path, "content": "" })).is_some()
    }

    #[track_caller]
    fn assert_commands(&self, refused: &[&str], let_through: &[&str]) {
        let is_refused = |command: &&&str| self.refusal_of_command(command).is_some();
        let missed: Vec<_> = refused.iter().filter(|command| !is_refused(command)).collect();
        let stopped: Vec<_> = let_through.iter().filter(is_refused).collect();
        assert!(missed.is_empty() && stopped.is_empty(), "missed: {missed:#?}\nstopped: {stopped:#?}");
    }
}
