//! Answering from the phone, against a Telegram mock. `tests/real` has the real Claude Code and ntfy.

use std::process::Child;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

pub struct Phone {
    pub server: Server,
    updates: Arc<Mutex<Vec<Value>>>,
}

impl Phone {
    pub fn new() -> (Self, Sandbox) {
        Self::with("grace = '0s'", "")
    }

    /// With these top-level settings, and these further keys on the channel.
    pub fn with(settings: &str, keys: &str) -> (Self, Sandbox) {
        let updates = Arc::<Mutex<Vec<Value>>>::default();
        let (unread, sent) = (updates.clone(), AtomicUsize::new(0));
        let server = Server::start(move |request| {
            if request.path.ends_with("getUpdates") {
                let offset = request.json()["offset"].as_u64().unwrap_or(0) as usize;
                let updates: Vec<_> = unread.lock().unwrap().iter().skip(offset).cloned().collect();
                return Reply::json(200, json!({ "ok": true, "result": updates }))
                    .after(Duration::from_millis(50));
            }
            // A message's id is its index among the calls of `sendMessage`, plus one.
            let id = sent.fetch_add(usize::from(request.path.ends_with("sendMessage")), Ordering::SeqCst) + 1;
            Reply::json(200, json!({ "ok": true, "result": { "message_id": id, "chat": { "id": 7 } } }))
        });
        let sandbox = Sandbox::new();
        let table = format!(
            "[channels.telegram]\ntoken = '1:secret-token'\nchat_id = 7\nanswer = true\nserver = '{}'",
            server.url()
        );
        sandbox.user_config(&format!("{settings}\n{table}\n{keys}"));
        (Self { server, updates }, sandbox)
    }

    /// Gives the update's id.
    pub fn update(&self, kind: &str, content: Value) -> usize {
        let mut updates = self.updates.lock().unwrap();
        let id = updates.len();
        updates.push(json!({ "update_id": id, kind: content }));
        id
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
        (hook, message["text"].as_str().unwrap().into(), buttons_of(&message))
    }

    /// Presses a button, and gives what the person is told.
    pub fn press(&self, token: &str) -> String {
        self.press_as(7, token)
    }

    pub fn press_as(&self, user: u64, token: &str) -> String {
        let before = self.calls("answerCallbackQuery").len();
        self.update(
            "callback_query",
            json!({ "id": format!("q{before}"), "from": { "id": user }, "data": token }),
        );
        wait_for("the reply", || {
            Some(self.calls("answerCallbackQuery").get(before)?["text"].as_str()?.into())
        })
    }
}

/// Each button's label and token.
pub fn buttons_of(message: &Value) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let rows = message["reply_markup"]["inline_keyboard"].as_array().into_iter().flatten();
    let buttons = rows.flat_map(|row| row.as_array().unwrap());
    buttons.map(|button| (text(&button["text"]), text(&button["callback_data"]))).collect()
}

pub fn decision(hook: Child) -> Value {
    Ran::of(hook).json()["hookSpecificOutput"]["decision"].clone()
}

pub fn command(text: &str) -> Value {
    with(payload("PermissionRequest-bash"), json!({ "tool_input": { "command": text } }))
}

pub fn edit(path: &str, old: &str, new: &str) -> Value {
    let input = json!({ "file_path": path, "old_string": old, "new_string": new, "replace_all": false });
    with(payload("PermissionRequest-edit"), json!({ "tool_input": input }))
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
    assert_eq!(phone.press(&old[0].1), "Allowed");
    assert_eq!(decision(first)["behavior"], "allow");
    one.send(&with(payload("PostToolUse-bash"), json!({ "tool_input": { "command": "make" } })));

    let (second, _, new) = phone.ask(&one, &command("make"));
    let (session, nonce) = (new[0].1.split('.').next().unwrap(), others[0].1.split('.').nth(1).unwrap());
    assert!(phone.press(&old[0].1).starts_with("Refused: too late"));
    for forged in [format!("{session}.{nonce}.0"), format!("{session}..0"), new[0].1.replace(".0", ".7")] {
        assert!(phone.press(&forged).contains("Nothing was changed"), "{forged}");
    }
    for (claude, hook) in [(&one, second), (&two, other)] {
        claude.fire("Interrupt-permission_denied");
        assert_eq!(Ran::of(hook).stdout, "", "the terminal answered, so the hook has nothing to say");
    }
    assert!(phone.press(&new[0].1).starts_with("Refused: too late"));
}

#[test]
fn an_answer_is_refused_once_its_hook_is_gone() {
    let (phone, sandbox) = Phone::new();
    let claude = sandbox.claude("one");
    let (mut hook, _, buttons) = phone.ask(&claude, &command("make"));
    hook.kill().and_then(|()| hook.wait()).unwrap();
    assert!(phone.press(&buttons[0].1).starts_with("Refused: too late"));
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
        (edit("src/cart.rs", "a\nb", "a\nc\nd"), "src/cart.rs (+2 −1)\n a\n-b\n+c\n+d</pre>", "Allow Deny"),
        (command(&format!("echo {}; hidden", "a".repeat(3000))), "cannot be shown whole", "Deny"),
        (command("curl -H 'Authorization: Bearer abc123def456' localhost"), "Bearer [masked]", "Allow Deny"),
        (command("PGPASSWORD='Xy7$k&Q9 2mf' psql"), "a part of it is masked", "Deny"),
        (edit(".env.local", "PORT=1", "PORT=2"), "its file holds secrets", "Deny"),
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
fn the_hook_never_waits_for_a_subagent_of_a_user_at_the_desk_or_in_an_unattended_run() {
    let (phone, sandbox) = Phone::new();
    let mut claude = sandbox.claude("one");
    let (hook, _, buttons) = phone.ask(&claude, &payload("PermissionRequest-subagent"));
    assert!(buttons.is_empty() && decision(hook).is_null());
    claude.attended = false;
    assert_eq!(claude.fire("PermissionRequest-bash").stdout, "");
}

#[test]
fn several_questions_are_all_collected_before_any_is_handed_over() {
    let (phone, sandbox) = Phone::new();
    let claude = sandbox.claude("one");
    let question = |text: &str, labels: [&str; 3], several: bool| json!({ "question": text, "multiSelect": several, "options": labels.map(|label| json!({ "label": label })) });
    let questions =
        [question("Where?", ["Vault", "Files", "Env"], false), question("Which?", ["A", "B", "C"], true)];
    let request =
        with(payload("PermissionRequest-question"), json!({ "tool_input": { "questions": questions } }));
    let (mut hook, first, single) = phone.ask(&claude, &request);
    let several = buttons_of(&wait_for("the second question", || phone.calls("sendMessage").get(1).cloned()));
    assert!(first.contains("(1/2)") && first.contains("Where?") && !first.contains("Which?"), "{first}");

    assert!(phone.press(&several[3].1).contains("choose at least one"));
    assert!(phone.press(&single[0].1).contains("1 of 2"));
    for option in [2, 1, 0, 1] {
        phone.press(&several[option].1);
    }
    assert!(hook.try_wait().unwrap().is_none());
    assert_eq!(phone.press(&several[3].1), "Chose Vault, A, C");
    assert_eq!(decision(hook)["updatedInput"]["answers"], json!({ "Where?": "Vault", "Which?": "A, C" }));
    wait_until("both edits", || phone.calls("editMessageText").len() == 2);
    assert!(
        phone
            .calls("editMessageText")
            .iter()
            .all(|edit| edit["text"].as_str().unwrap().contains("Chose Vault"))
    );
}

#[test]
fn a_long_plan_or_edit_goes_in_parts_with_the_buttons_on_the_last() {
    let lines = |count| (0..count).map(|number| format!("- Step {number} of the work\n")).collect::<String>();
    let plan =
        |count| with(payload("PermissionRequest-plan"), json!({ "tool_input": { "plan": lines(count) } }));
    for (request, is_whole) in
        [(plan(150), true), (edit("notes.md", "", &lines(150)), true), (plan(900), false)]
    {
        let (phone, sandbox) = Phone::new();
        let claude = sandbox.claude("one");
        let hook = claude.start(&request);
        let last = wait_for("the buttons", || {
            phone.calls("sendMessage").pop().filter(|last| !buttons_of(last).is_empty())
        });
        let messages = phone.calls("sendMessage");
        let text: String = messages.iter().map(|message| message["text"].as_str().unwrap()).collect();
        assert_eq!(
            (0..150).all(|number| text.contains(&format!("Step {number} of the work"))),
            is_whole,
            "{text}"
        );
        assert_eq!((messages.len() > 1, buttons_of(&last).len() == 2), (is_whole, is_whole));
        assert_eq!(messages.iter().filter(|message| !buttons_of(message).is_empty()).count(), 1);
        phone.press(&buttons_of(&last)[0].1);
        assert_eq!(decision(hook)["behavior"], if is_whole { "allow" } else { "deny" });
    }
}
