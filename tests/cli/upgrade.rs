//! An upgrade under the feet of the first release, whose binary `.ci/build-version-1` makes.

use std::process::Command;

use serde_json::json;

use crate::support::*;

/// The same command, run by the released binary.
fn released(command: &Command) -> Command {
    let binary =
        std::env::var_os("HOOKHAIL_RELEASED_BIN").expect("HOOKHAIL_RELEASED_BIN names the released binary");
    let mut old = Command::new(binary);
    old.args(command.get_args()).current_dir(command.get_current_dir().unwrap()).env_clear();
    old.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    old.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped());
    old
}

fn request(command: &str) -> serde_json::Value {
    with(payload("PermissionRequest-bash"), json!({ "tool_input": { "command": command } }))
}

#[test]
#[ignore = "needs the released binary"]
fn the_state_of_a_running_version_1_courier_is_taken_over_whole() {
    let (phone, slack) = (Server::accepting(), Server::accepting());
    let sandbox = Sandbox::with_phone(&phone, "grace = '0s'");
    sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={}", slack.slack_url()));
    let old_run = |args: &[&str]| Ran::of(released(&sandbox.command(args)).spawn().unwrap());
    let old_send =
        |claude: &Claude, payload| Ran::of(feed(released(&claude.command()), &claude.own(&payload)));
    old_run(&["trust"]);

    // One alert is out and watched, and two are held by a mute.
    let [sent, answered, held] = ["sent", "answered", "held"].map(|name| sandbox.claude(name));
    old_send(&sent, request("make sent"));
    let state = || old_run(&["status", "--json"]).json()["outbox"].clone();
    wait_until("the first alert to be out", || phone.titles().len() == 1 && state() == json!([]));
    old_run(&["mute"]);
    old_send(&answered, request("make answered"));
    old_send(&held, request("make held"));
    wait_until("four held deliveries", || state().to_string().matches("muted").count() == 4);
    let old_courier = sandbox.couriers()[0];

    let result = |command| with(payload("PostToolUse-bash"), json!({ "tool_input": { "command": command } }));
    answered.send(&result("make answered"));
    sent.send(&result("make sent"));
    held.fire("Notification-permission_prompt");
    sandbox.claude("new").fire("Stop-plain");
    assert!(!sandbox.couriers().contains(&old_courier));
    assert_eq!(sandbox.run(&["status", "--json"]).json()["sessions"][0]["detail"], "make held");
    sandbox.wait_for_outcomes("phone", &["withdrawn", "cancelled", "held", "skipped", "held"]);

    sandbox.run(&["unmute"]);
    sandbox.settle();
    for server in [&phone, &slack] {
        let times =
            |text: &str| server.requests().iter().filter(|request| request.body.contains(text)).count();
        assert_eq!(["make sent", "make answered", "make held", "cart.py"].map(times), [1, 0, 1, 1]);
    }
    assert!(!sandbox.state_dir().join("outbox").exists() && !sandbox.state_dir().join("sessions").exists());
}
