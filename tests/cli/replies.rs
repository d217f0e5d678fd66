//! Written replies, against a Telegram mock and with this test in the mod's place. `tests/real` has the
//! real Claude Code and all four chats.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::answers::{Phone, command, decision};
use crate::support::*;

/// Plays the mod. The listener's parent is this test, so its sessions name this test as their process.
struct Mod<'a> {
    sandbox: &'a Sandbox,
    listener: Child,
    lines: BufReader<ChildStdout>,
}

impl<'a> Mod<'a> {
    fn start(sandbox: &'a Sandbox) -> Self {
        let mut listener = sandbox.command(&["listen"]).spawn().unwrap();
        let lock = |path: &std::path::PathBuf| path.to_string_lossy().contains("replies-");
        wait_until("the listener", || files_below(&sandbox.state_dir()).iter().any(lock));
        Self { sandbox, lines: BufReader::new(listener.stdout.take().unwrap()), listener }
    }

    fn session(&self, id: &str) -> Claude<'a> {
        let mut claude = self.sandbox.claude(id);
        claude.pid = std::process::id();
        claude.fire("SessionStart-startup");
        claude
    }

    fn next(&mut self) -> Value {
        let mut line = String::new();
        self.lines.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    fn report(&self, instruction: &Value, changes: Value) {
        let report = with(instruction.clone(), changes).to_string();
        assert_eq!(Ran::of(feed(self.sandbox.command(&["listen", "--report"]), report.as_bytes())).code, 0);
    }
}

impl Drop for Mod<'_> {
    fn drop(&mut self) {
        let _ = self.listener.kill();
        let _ = self.listener.wait();
    }
}

fn chat() -> (Phone, Sandbox) {
    Phone::with("grace = '0s'", "reply = true")
}

fn prompt(text: &str) -> Value {
    with(payload("UserPromptSubmit"), json!({ "prompt": text, "prompt_id": text }))
}

impl Phone {
    /// The id of the message that holds `text`, once there is one.
    fn message_with(&self, text: &str) -> usize {
        let has_text = |message: &Value| message["text"].as_str().unwrap().contains(text);
        wait_for(text, || self.calls("sendMessage").iter().position(has_text)) + 1
    }

    /// Ends the session's turn with these words, and gives the id of its alert.
    fn done(&self, claude: &Claude, words: &str) -> usize {
        claude.send(&with(payload("Stop-plain"), json!({ "last_assistant_message": words })));
        self.message_with(words)
    }

    /// Writes a message with these fields changed, and gives its id.
    fn write_with(&self, alert: usize, text: &str, changes: Value) -> usize {
        let id = 1000 + self.server.requests().len() * 100 + text.len() % 100;
        let mut message = json!({
            "message_id": id, "from": { "id": 7 }, "chat": { "id": 7, "type": "private" }, "text": text,
            "date": hookhail::clock::now().as_millis() / 1000,
        });
        if alert > 0 {
            message["reply_to_message"] = json!({ "message_id": alert, "chat": { "id": 7 } });
        }
        self.update("message", with(message, changes));
        id
    }

    fn write(&self, alert: usize, text: &str) -> usize {
        self.write_with(alert, text, json!({}))
    }

    /// What the writer of this message was told, once that is `count` receipts.
    fn receipts(&self, message: usize, count: usize) -> Vec<String> {
        wait_for("a receipt", || {
            let calls = self.calls("sendMessage");
            let receipts = calls.iter().filter(|call| call["reply_parameters"]["message_id"] == message);
            let texts: Vec<String> = receipts.map(|call| call["text"].as_str().unwrap().into()).collect();
            (texts.len() >= count).then_some(texts)
        })
    }

    fn receipt(&self, message: usize) -> String {
        self.receipts(message, 1).remove(0)
    }
}

#[test]
fn a_reply_becomes_the_next_prompt_of_its_own_session_and_is_no_sign_of_life() {
    let (phone, sandbox) =
        Phone::with("grace = '1h'\n[[route]]\non = ['done']\nmin_turn = '1h'", "reply = true");
    let mut plugin = Mod::start(&sandbox);
    let (one, two) = (plugin.session("one"), plugin.session("two"));
    let first = phone.done(&one, "Shall I update the fixture?");
    phone.done(&two, "Keep the old rounding?");
    assert!(phone.calls("sendMessage")[0]["text"].as_str().unwrap().contains("reply to go on"));

    let text = "!rm x; keep \"it\" 그대로\nand go on";
    let reply = phone.write(first, text);
    let instruction = plugin.next();
    assert_eq!((&instruction["session"], &instruction["text"]), (&json!("one"), &json!(text)));
    one.send(&prompt(text));
    assert_eq!(phone.receipt(reply), "Started, in reply to: Asks you · shop (main)");
    // Neither the grace nor `min_turn` keeps the result from the person who has just asked for it.
    phone.done(&one, "The fixture is as it was.");
    wait_until("the edit", || {
        phone.calls("editMessageText").iter().any(|edit| edit.to_string().contains("Replied: Asks you"))
    });
    let log = sandbox.run(&["log"]).stdout;
    assert!(log.contains("a reply of 30 characters, by Telegram user 7") && !log.contains("rm x"), "{log}");
    assert!(phone.receipt(phone.write(first, "Too slow")).contains("finished another turn"));
}

#[test]
fn a_reply_to_a_busy_session_is_queued_and_can_stop_it() {
    let (phone, sandbox) = chat();
    let mut plugin = Mod::start(&sandbox);
    let claude = plugin.session("one");
    let alert = phone.done(&claude, "The cart is fixed.");
    assert!(phone.receipt(phone.write(alert, "/stop")).contains("is not working"));
    phone.write(alert, "Now the docs");
    plugin.next();
    claude.send(&prompt("Now the docs"));

    let second = phone.write(alert, "And the tests");
    let queued = plugin.next();
    assert!(phone.receipt(second).starts_with("Queued"));
    let stop = phone.write(alert, "/stop");
    let stopping = plugin.next();
    assert_eq!(stopping["stop"], true);
    plugin.report(&stopping, json!({ "outcome": "done" }));
    assert!(phone.receipt(stop).starts_with("Stopped"));
    plugin.report(&queued, json!({ "outcome": "failed", "reason": "The user interrupted." }));
    assert_eq!(
        phone.receipts(second, 2)[1],
        "Refused: the agent did not take it (The user interrupted). Nothing was changed."
    );
}

#[test]
fn what_must_not_count_is_refused_aloud_and_never_reaches_the_session() {
    let (phone, sandbox) = chat();
    let mut plugin = Mod::start(&sandbox);
    let sessions = ["one", "two", "three"].map(|id| plugin.session(id));
    let alerts = [0, 1, 2].map(|index| phone.done(&sessions[index], &format!("Result {index}.")));
    sessions[1].fire("SessionEnd-clear");
    sessions[2].send(&prompt("Typed at the desk"));
    let cases = [
        (alerts[0], "a stranger's", json!({ "from": { "id": 8 } }), "only the session's owner"),
        (alerts[0], "forwarded", json!({ "forward_origin": { "type": "user" } }), "does not count"),
        (alerts[0], "/compact", json!({}), "cannot start with a slash"),
        (
            alerts[0],
            "from this morning",
            json!({ "date": hookhail::clock::now().as_millis() / 1000 - 3700 }),
            "over an hour ago",
        ),
        (0, "to no alert", json!({}), "no reply to an alert"),
        (alerts[1], "after a clear", json!({}), "has ended or was cleared"),
        (alerts[2], "after a typed prompt", json!({}), "someone has typed"),
    ];
    for (alert, text, changes, reason) in cases {
        let receipt = phone.receipt(phone.write_with(alert, text, changes));
        assert!(receipt.starts_with("Refused: ") && receipt.contains(reason), "{text}: {receipt}");
    }
    phone.write(alerts[0], "This one counts");
    assert_eq!(plugin.next()["text"], "This one counts");
}

#[cfg(target_os = "linux")]
#[test]
fn a_reply_that_a_new_courier_hears_again_is_not_run_again() {
    let (phone, sandbox) = chat();
    let mut plugin = Mod::start(&sandbox);
    let claude = plugin.session("one");
    let alert = phone.done(&claude, "Ready.");
    phone.write(alert, "Once");
    assert_eq!(plugin.next()["text"], "Once");
    sandbox.kill_couriers();
    wait_until("the courier's end", || sandbox.couriers().is_empty());
    // Even if all but the session's own note of it was lost with the courier.
    let inbox = files_below(&sandbox.state_dir().join("v2/inboxes")).remove(0);
    let lines = std::fs::read_to_string(&inbox).unwrap();
    let before = lines.lines().rfind(|line| line.contains(r#""heard":[]"#)).unwrap();
    std::fs::write(&inbox, format!("{before}\n")).unwrap();
    sandbox.run(&["status"]);
    phone.write(alert, "Another");
    assert_eq!(plugin.next()["text"], "Another");
}

#[test]
fn text_denies_comments_or_answers_but_never_allows() {
    let (phone, sandbox) = chat();
    let claude = sandbox.claude("one");
    let (mut hook, _, _) = phone.ask(&claude, &command("make"));
    for assent in ["yes", "1", "OK!", "네"] {
        assert!(phone.receipt(phone.write(1, assent)).contains("text never allows"), "{assent}");
    }
    assert!(hook.try_wait().unwrap().is_none());
    assert!(phone.receipt(phone.write(1, "!rm x")).starts_with("Denied"));
    assert_eq!(
        decision(hook),
        json!({ "behavior": "deny", "message": "The user denied this call. They wrote: !rm x" })
    );
    assert!(phone.receipt(phone.write(1, "Or rather do")).contains("too late"));

    let hook = claude.start(&payload("PermissionRequest-plan"));
    phone.write(phone.message_with("Plan ready"), "Add a test first");
    assert!(
        decision(hook)["message"].as_str().unwrap().ends_with("keep planning. They wrote: Add a test first")
    );

    let hook = claude.start(&payload("PermissionRequest-question"));
    phone.write(phone.message_with("Has a question"), "Neither: use files");
    assert_eq!(
        decision(hook)["updatedInput"]["answers"],
        json!({ "Which database should the shop use?": "Neither: use files" })
    );
}

#[test]
fn with_no_listener_an_alert_offers_no_reply() {
    let (phone, sandbox) = chat();
    let claude = sandbox.claude("one");
    phone.done(&claude, "Ready.");
    assert!(!phone.calls("sendMessage")[0].to_string().contains("reply to"));
    sandbox.settle();
}

#[test]
fn status_lists_only_the_sessions_that_are_routed_there_within_their_content() {
    let (phone, sandbox) = chat();
    let plugin = Mod::start(&sandbox);
    let shop = plugin.session("one");
    phone.done(&shop, "The cart is fixed.");
    sandbox.write("shop/.claude/hookhail.toml", "content = 'none'");
    let private = plugin.session("two");
    private.send(&with(payload("Stop-plain"), json!({ "last_assistant_message": "A private matter." })));
    let config = std::fs::read_to_string(sandbox.home.join(".config/hookhail/config.toml")).unwrap();
    sandbox.user_config(&format!("{config}\n[[route]]\non = ['*']\nto = []"));
    let _elsewhere = plugin.session("three");

    let listing = phone.receipt(phone.write(0, "/status"));
    assert_eq!(listing.lines().count(), 3, "{listing}");
    assert!(listing.contains("The cart is fixed.") && !listing.contains("private"), "{listing}");
}

#[test]
fn the_mod_is_installed_only_while_a_channel_takes_replies() {
    let (_phone, sandbox) = Phone::new();
    let folder = sandbox.home.join(".claude/skills");
    let install = || sandbox.run(&["install", "--claude-version", "2.1.358"]);
    let config = std::fs::read_to_string(sandbox.home.join(".config/hookhail/config.toml")).unwrap();
    install();
    assert!(!folder.exists());
    for remove in [&["uninstall"][..], &["install"]] {
        sandbox.user_config(&format!("{config}\nreply = true"));
        assert!(
            sandbox.run(&["doctor"]).stdout.contains("the mod that takes replies from telegram is missing")
        );
        install();
        assert!(!sandbox.run(&["doctor"]).stdout.contains("is missing or out of date"));
        sandbox.user_config(&config);
        sandbox.run(remove);
        assert!(!folder.exists());
    }
}

#[test]
fn a_project_cannot_turn_replies_on() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "shop/.claude/hookhail.toml",
        "[channels.telegram]\ntoken = '1:secret-token'\nchat_id = 7\nreply = true\nserver = '127.0.0.1:9'",
    );
    assert!(sandbox.hook(&payload("Stop-plain")).message().contains("may not set `answer` or `reply`"));
}
