//! The recipes, taken from `docs/recipes.md` and followed as they are written.
//! Those that need the real Claude Code are in `tests/real/test_recipes.py`.

use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::assert_has;
use crate::manual::{Block, Page, repository};
use crate::support::{BINARY, Claude, Sandbox, Server, payload, wait_until, with};

const SLACK_URL: &str = "https://hooks.slack.com/services/…";

/// The recipe's blocks, with each pair's first text replaced by its second.
fn recipe<const STEPS: usize>(anchor: &str, replacements: &[(&str, &str)]) -> [Block; STEPS] {
    let mut blocks = Page::read(&repository().join("docs/recipes.md")).blocks;
    blocks.retain(|block| block.section == anchor);
    for (written, replacement) in replacements {
        assert!(blocks.iter().any(|block| block.text.contains(written)), "the recipe has no {written}");
        for block in &mut blocks {
            block.text = block.text.replace(written, replacement);
        }
    }
    blocks.try_into().unwrap_or_else(|_| panic!("{anchor} does not have {STEPS} steps"))
}

impl Sandbox {
    /// Runs each block of commands, and puts each other block at the top of the file that it names.
    fn follow(&self, steps: &[Block]) {
        for step in steps {
            if step.language == "sh" {
                self.run_script(&step.text);
            } else {
                let file = step.file().unwrap();
                let before = std::fs::read_to_string(self.home.join(&file)).unwrap_or_default();
                self.write(&file, format!("{}\n{before}", step.text));
            }
        }
    }

    fn run_script(&self, script: &str) {
        self.program("hookhail", &format!("exec '{BINARY}' \"$@\""));
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", script]).current_dir(&self.project).env_clear();
        for (name, value) in self.command(&[]).get_envs() {
            shell.env(name, value.unwrap());
        }
        let output = shell.output().unwrap();
        assert!(output.status.success(), "{script}{output:?}");
    }
}

fn run_turn(claude: &Claude, length: Duration, reply: &str) {
    claude.fire("UserPromptSubmit");
    std::thread::sleep(length);
    claude.send(&with(payload("Stop-plain"), json!({ "last_assistant_message": reply })));
}

#[test]
fn the_phone_is_quiet_at_the_desk_and_rings_once_the_user_is_away() {
    let (mut sandbox, ntfy) = (Sandbox::new(), Server::accepting());
    sandbox.set("NTFY_SERVER", &ntfy.url());
    let [setup, config, away] = recipe("my-phone-only-when-i-am-away", &[]);
    sandbox.follow(&[setup, config]);
    // The first delivery is the test that `setup` sends.
    sandbox.wait_for_outcomes("phone", &["delivered"]);

    let claude = sandbox.claude("one");
    claude.fire("UserPromptSubmit");
    claude.fire("PermissionRequest-bash");
    sandbox.wait_for_outcomes("phone", &["delivered", "held"]);
    assert_has(&sandbox.run(&["doctor"]).stdout, "grace is 10m");
    assert_eq!(ntfy.titles().len(), 1);

    sandbox.follow(&[away]);
    sandbox.wait_for_outcomes("phone", &["delivered", "delivered"]);
    assert_has(&ntfy.titles()[1], "Needs permission");
}

#[test]
fn a_short_turn_alerts_only_if_it_asks_or_fails() {
    let ntfy = Server::accepting();
    let sandbox = Sandbox::new();
    sandbox.user_config(&ntfy.ntfy_table("phone"));
    sandbox.follow(&recipe::<1>("long-turns-only", &[]));
    let sessions = ["short", "asks", "fails"].map(|name| sandbox.claude(name));
    run_turn(&sessions[0], Duration::ZERO, "The cart is fixed.");
    run_turn(&sessions[1], Duration::ZERO, "Shall I update the fixture?");
    sessions[2].fire("StopFailure-500");
    sandbox.succeed(&["away"]);
    sandbox.wait_for_outcomes("phone", &["skipped", "delivered", "delivered"]);
    assert_has(&ntfy.bodies(), "Asks you");
}

#[test]
fn a_long_turn_says_done() {
    let ntfy = Server::accepting();
    let sandbox = Sandbox::new();
    sandbox.user_config(&ntfy.ntfy_table("phone"));
    sandbox.follow(&recipe::<1>("long-turns-only", &[("\"2m\"", "\"1s\"")]));
    let claude = sandbox.claude("long");
    run_turn(&claude, Duration::from_secs(1), "The cart is fixed.");
    sandbox.succeed(&["away"]);
    sandbox.wait_for_outcomes("phone", &["delivered"]);
    assert_has(&ntfy.bodies(), "The cart is fixed.");
}

#[test]
fn the_team_hears_who_failed_but_not_of_requests_short_turns_or_what_claude_wrote() {
    let (ntfy, slack) = (Server::accepting(), Server::accepting());
    let mut sandbox = Sandbox::with_git();
    sandbox.set("USER", "dev");
    sandbox.user_config(&ntfy.ntfy_table("phone"));
    sandbox.follow(&recipe::<4>("a-teams-channel", &[(SLACK_URL, &slack.slack_url())]));
    sandbox.run_script("git ls-files --error-unmatch .claude/hookhail.toml .claude/settings.json");

    let sessions = ["short", "blocked", "fails"].map(|name| sandbox.claude(name));
    run_turn(&sessions[0], Duration::ZERO, "The cart is fixed.");
    sessions[1].fire("PermissionRequest-bash");
    sessions[2].send(&with(payload("StopFailure-500"), json!({ "last_assistant_message": "Overloaded" })));
    sandbox.succeed(&["away"]);
    sandbox.wait_for_outcomes("phone", &["delivered"; 3]);
    sandbox.wait_for_outcomes("team", &["skipped", "skipped", "delivered"]);
    assert_has(&slack.bodies(), "Failed");
    assert_has(&slack.bodies(), "dev on ");
    assert_has(&ntfy.bodies(), "Overloaded");
    assert!(!slack.bodies().contains("Overloaded"));
}

#[test]
fn work_goes_to_slack_and_the_rest_to_the_phone() {
    let (ntfy, slack) = (Server::accepting(), Server::accepting());
    let mut sandbox = Sandbox::new();
    let topic = format!("{}/Zq7wX2pL9vB4nR8t", ntfy.url());
    let servers = [(SLACK_URL, &*slack.slack_url()), ("https://ntfy.sh/…", &topic)];
    let [config, secrets, no_content] = recipe("work-and-private-projects", &servers);
    sandbox.follow(&[config, secrets]);

    sandbox.write("work/billing/.git/HEAD", "ref: refs/heads/main\n");
    let ask = |sandbox: &Sandbox, command: &str| {
        let changes =
            json!({ "session_id": command, "cwd": sandbox.project, "tool_input": { "command": command } });
        sandbox.hook(&with(payload("PermissionRequest-bash"), changes));
    };
    ask(&sandbox, "make toys");
    sandbox.follow(&[no_content]);
    ask(&sandbox, "make diary");
    sandbox.project = sandbox.home.join("work/billing");
    ask(&sandbox, "make invoices");

    assert_eq!(slack.requests().len(), 1);
    assert_has(&slack.bodies(), "make invoices");
    assert_eq!(ntfy.titles().len(), 2, "{:?}", ntfy.titles());
    assert_has(&ntfy.bodies(), "make toys");
    assert!(!ntfy.bodies().contains("diary"));

    // Work stays off the phone even where nobody is at a desktop.
    let mut job = sandbox.claude("job");
    job.attended = false;
    job.fire("Stop-print");
    sandbox.wait_for_outcomes("work", &["skipped", "skipped", "delivered", "delivered"]);
    assert_eq!(sandbox.outcomes("phone"), ["delivered", "delivered", "skipped", "skipped"]);
}

#[test]
fn a_blocked_session_is_spoken_at_once_and_the_phone_keeps_its_alerts() {
    let ntfy = Server::accepting();
    let sandbox = Sandbox::new();
    sandbox.user_config(&ntfy.ntfy_table("phone"));
    sandbox.program("espeak-ng", "[ \"$*\" = --stdin ] && /bin/cat >> spoken");
    sandbox.follow(&recipe::<1>("speak-alerts-aloud", &[]));

    let claude = sandbox.claude("one");
    claude.fire("UserPromptSubmit");
    claude.fire("PermissionRequest-bash");
    sandbox.wait_for_outcomes("speech", &["delivered"]);
    assert_eq!(sandbox.read("spoken").trim(), "Needs permission for Bash in shop");
    sandbox.succeed(&["away"]);
    wait_until("the phone's alert", || ntfy.titles().len() == 1);
    assert_eq!(sandbox.reached("done"), "terminal phone");
}
