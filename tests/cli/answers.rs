//! Answering from the phone, against a Telegram mock. `tests/real` has the real Claude Code and ntfy.

use std::process::Child;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

pub struct Phone {
    pub server: Server,
    presses: Arc<Mutex<Vec<Value>>>,
}

impl Phone {
    pub fn new() -> (Self, Sandbox) {
        let presses = Arc::<Mutex<Vec<Value>>>::default();
        let unread = presses.clone();
        let server = Server::start(move |request| {
            if request.path.ends_with("getUpdates") {
                let offset = request.json()["offset"].as_u64().unwrap_or(0) as usize;
                let updates: Vec<_> = unread.lock().unwrap().iter().skip(offset).cloned().collect();
                return Reply::json(200, json!({ "ok": true, "result": updates }))
                    .after(Duration::from_millis(50));
            }
            Reply::json(200, json!({ "ok": true, "result": { "message_id": 1 } }))
        });
        let sandbox = Sandbox::new();
        let table = format!(
            "[channels.telegram]\ntoken = '1:secret-token'\nchat_id = 7\nanswer = true\nserver = '{}'",
            server.url()
        );
        sandbox.user_config(&format!("grace = '0s'\n{table}"));
        (Self { server, presses }, sandbox)
    }

    pub fn calls(&self, method: &str) -> Vec<Value> {
        self.server
            .requests()
            .iter()
            .filter(|request| request.path.ends_with(method))
            .map(Request::json)
            .collect()
    }

    /// Starts the hook, and gives it with the alert's text and its buttons' labels and tokens.
    pub fn ask(&self, claude: &Claude, request: &Value) -> (Child, String, Vec<(String, String)>) {
        let before = self.calls("sendMessage").len();
        let hook = claude.start(request);
        let message = wait_for("the alert", || self.calls("sendMessage").get(before).cloned());
        let rows = message["reply_markup"]["inline_keyboard"].as_array().cloned().unwrap_or_default();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let buttons = rows
            .iter()
            .flat_map(|row| row.as_array().unwrap())
            .map(|button| (text(&button["text"]), text(&button["callback_data"])));
        (hook, text(&message["text"]), buttons.collect())
    }

    /// Presses a button, and gives what the person is told.
    fn press(&self, token: &str) -> String {
        self.press_as(7, token)
    }

    pub fn press_as(&self, user: u64, token: &str) -> String {
        let before = self.calls("answerCallbackQuery").len();
        {
            let mut presses = self.presses.lock().unwrap();
            let query = json!({ "id": "q", "from": { "id": user }, "data": token });
            let update_id = presses.len();
            presses.push(json!({ "update_id": update_id, "callback_query": query }));
        }
        wait_for("the reply", || {
            Some(self.calls("answerCallbackQuery").get(before)?["text"].as_str()?.into())
        })
    }
}

pub fn decision(hook: Child) -> Value {
    Ran::of(hook).json()["hookSpecificOutput"]["decision"].clone()
}

pub fn command(text: &str) -> Value {
    with(payload("PermissionRequest-bash"), json!({ "tool_input": { "command": text } }))
}

#[test]
fn each_kind_of_request_is_answered_as_claude_code_needs_it() {
    let (phone, sandbox) = Phone::new();
    let claude = sandbox.claude("one");
    let mut answered = payload("PermissionRequest-question")["tool_input"].clone();
    answered["answers"] = json!({ "Which database should the shop use?": "SQLite" });
    let cases = [
        ("bash", "Allow", json!({ "behavior": "allow" })),
        ("edit", "Deny", json!({ "behavior": "deny", "message": "The user denied this call." })),
        ("question", "SQLite", json!({ "behavior": "allow", "updatedInput": answered })),
        (
            "plan",
            "Approve",
            json!({ "behavior": "allow", "updatedInput": payload("PermissionRequest-plan")["tool_input"] }),
        ),
    ];
    for (request, label, expected) in cases {
        let (hook, _, buttons) = phone.ask(&claude, &payload(&format!("PermissionRequest-{request}")));
        phone.press(&buttons.iter().find(|(found, _)| found == label).expect(label).1);
        assert_eq!(decision(hook), expected);
    }
    assert!(sandbox.run(&["log"]).stdout.contains("SQLite"));
}

#[test]
fn an_answer_is_good_once_for_its_own_request() {
    let (phone, sandbox) = Phone::new();
    let (one, two) = (sandbox.claude("one"), sandbox.claude("two"));
    let (first, _, old) = phone.ask(&one, &command("make"));
    let (other, _, others) = phone.ask(&two, &command("make"));
    assert_eq!(phone.press(&old[0].1), "Sent: Allow");
    assert_eq!(decision(first)["behavior"], "allow");
    one.send(&with(payload("PostToolUse-bash"), json!({ "tool_input": { "command": "make" } })));

    let (second, _, new) = phone.ask(&one, &command("make"));
    let (session, nonce) = (new[0].1.split('.').next().unwrap(), others[0].1.split('.').nth(1).unwrap());
    assert!(phone.press(&old[0].1).starts_with("Too late"));
    for forged in [format!("{session}.{nonce}.0"), format!("{session}..0"), new[0].1.replace(".0", ".7")] {
        assert!(phone.press(&forged).contains("Nothing was changed"), "{forged}");
    }
    for (claude, hook) in [(&one, second), (&two, other)] {
        claude.fire("Interrupt-permission_denied");
        assert_eq!(Ran::of(hook).stdout, "", "the terminal answered, so the hook has nothing to say");
    }
    assert!(phone.press(&new[0].1).starts_with("Too late"));
}

#[test]
fn an_answer_is_refused_once_its_hook_is_gone() {
    let (phone, sandbox) = Phone::new();
    let claude = sandbox.claude("one");
    let (mut hook, _, buttons) = phone.ask(&claude, &command("make"));
    hook.kill().and_then(|()| hook.wait()).unwrap();
    assert!(phone.press(&buttons[0].1).starts_with("Too late"));
    assert_eq!(sandbox.run(&["status", "--json"]).json()["sessions"][0]["state"], "waiting");
}

#[test]
fn allow_is_offered_only_with_the_whole_request_in_view() {
    let (phone, sandbox) = Phone::new();
    let unsandboxed = json!({ "tool_input": { "command": "make", "dangerouslyDisableSandbox": true } });
    let cases = [
        (
            command("echo a\u{200B}\u{202E}b\rc\u{3164}"),
            r"echo a\u{200b}\u{202e}b\u{d}c\u{3164}",
            "Allow Deny",
        ),
        (
            with(payload("PermissionRequest-bash"), unsandboxed),
            "dangerouslyDisableSandbox: true",
            "Allow Deny",
        ),
        (payload("PermissionRequest-edit"), "0.21", "Allow Deny"),
        (command(&format!("echo {}; hidden", "a".repeat(3000))), "cannot be shown whole", "Deny"),
        (command("curl -H 'Authorization: Bearer abc123def456' localhost"), "masked", "Deny"),
        (command("cd x && git push --force"), "it is dangerous", "Deny"),
    ];
    for ((request, shown, labels), number) in cases.into_iter().zip(0..) {
        let claude = sandbox.claude(&format!("s{number}"));
        let (hook, text, buttons) = phone.ask(&claude, &request);
        assert!(text.contains(shown), "{text}");
        assert_eq!(
            buttons.iter().map(|(label, _)| label.as_str()).collect::<Vec<_>>().join(" "),
            labels,
            "{text}"
        );
        claude.fire("SessionEnd-exit");
        assert_eq!(Ran::of(hook).stdout, "");
    }
}

#[test]
fn the_hook_never_waits_for_a_subagent_or_in_an_unattended_run() {
    let (phone, sandbox) = Phone::new();
    let mut claude = sandbox.claude("one");
    let (hook, _, buttons) = phone.ask(&claude, &payload("PermissionRequest-subagent"));
    assert!(buttons.is_empty() && decision(hook).is_null());
    claude.attended = false;
    assert_eq!(claude.fire("PermissionRequest-bash").stdout, "");
}
