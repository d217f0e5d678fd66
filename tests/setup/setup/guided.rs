//! `setup` on a terminal, for each service that can take answers.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::person::Person;
use super::{CONFIG, ENV};
use crate::assert_has;
use crate::support::{Reply, Sandbox, Server, with};

const TOKEN: &str = "aB3dE5fG7hJ9kL1m";
const RUNS_CODE: &str = "can run code on this machine";

/// Starts `setup` for a channel whose table already names `server`, which keeps it off the real service.
fn start(kind: &str, server: &Server) -> (Sandbox, Person) {
    let sandbox = Sandbox::new();
    sandbox.user_config(&format!("[channels.chat]\ntype = '{kind}'\nserver = '{}'\n", server.url()));
    let person = Person::runs(&sandbox, &["setup", kind, "--no-install"]);
    (sandbox, person)
}

fn give_token(person: &mut Person) -> &mut Person {
    person.answers("token (not shown", &format!("{TOKEN}\n"))
}

/// Says yes to buttons and to replies, which must be off unless asked for and come after the warning.
fn take_answers(person: &mut Person) -> &mut Person {
    person.answers("from the phone? [y/N]", "y");
    assert_has(&person.sees("session? [y/N]"), RUNS_CODE);
    person.answers("session? [y/N]", "y")
}

/// Ends the run, and compares the channel's table with `expected`.
#[track_caller]
fn assert_saved(sandbox: &Sandbox, person: &mut Person, expected: Value) {
    let shown = person.answers("Keep the buttons? [Y/n]", "y").finishes();
    assert!(!shown.contains(TOKEN) && sandbox.read(ENV).contains(TOKEN));
    assert_has(&shown, "hookhail away");
    let config: Value = toml_edit::de::from_str(&sandbox.read(CONFIG)).unwrap();
    let table = &config["channels"]["chat"];
    let usual = json!({ "type": table["type"], "server": table["server"], "token": "${CHAT_TOKEN}", "answer": true, "reply": true });
    assert_eq!(*table, with(usual, expected));
}

/// A Telegram bot, and the messages that it has been sent.
fn telegram() -> (Server, Arc<Mutex<Vec<Value>>>) {
    let messages = Arc::new(Mutex::new(Vec::<Value>::new()));
    let written = messages.clone();
    let server = Server::start(move |request| {
        let ok = |result: Value| Reply::json(200, json!({ "ok": true, "result": result }));
        match request.path.strip_prefix(&format!("/bot{TOKEN}/")) {
            None => Reply::json(401, json!({ "ok": false, "description": "Unauthorized" })),
            Some("getMe") => ok(json!({ "username": "shop_bot" })),
            Some("getUpdates") => {
                let read = request.json()["offset"].as_u64().unwrap() as usize;
                let written = written.lock().unwrap();
                let unread = written.iter().enumerate().skip(read);
                let updates = unread.map(|(id, message)| json!({ "update_id": id, "message": message }));
                ok(updates.collect()).after(Duration::from_millis(20))
            }
            Some(_) => ok(json!({ "message_id": 1 })),
        }
    });
    (server, messages)
}

fn private_message(user: u64, text: &str) -> Value {
    json!({ "message_id": 1, "date": 1, "from": { "id": user }, "chat": { "id": user, "type": "private" }, "text": text })
}

fn read_code(person: &Person) -> String {
    let shown = person.sees("For a group");
    shown.split_once("https://t.me/shop_bot?start=").unwrap().1.split(',').next().unwrap().into()
}

#[test]
fn telegram_takes_the_chat_that_sends_the_code_and_no_strangers() {
    let (server, messages) = telegram();
    messages.lock().unwrap().push(private_message(666, "/start"));
    let (sandbox, mut person) = start("telegram", &server);
    person.sees("@BotFather");
    person.answers("token (not shown", "mistyped\n").answers("Enter finds it", "\n");
    person.sees("token was refused");
    let code = read_code(give_token(&mut person));
    let written = [
        private_message(666, "/start abcdefgh"),
        private_message(42, &code.to_uppercase()),
        private_message(666, &code),
    ];
    messages.lock().unwrap().extend(written);

    assert_saved(&sandbox, take_answers(&mut person), json!({ "chat_id": "42" }));
    let requests = server.requests();
    let sent: Vec<_> = requests.iter().filter(|request| request.path.ends_with("/sendMessage")).collect();
    assert!(sent.len() == 2 && sent.iter().all(|request| request.json()["chat_id"] == 42), "{sent:?}");
    assert!(requests.iter().any(|request| request.json()["offset"] == 4), "the code is still unread");

    let config = sandbox.read(CONFIG);
    let mut again = Person::runs(&sandbox, &["setup", "telegram", "--no-install", "--no-test"]);
    again.answers("keeps the present one", "\n").answers("chat_id (Enter keeps 42)", "\n");
    again.answers("phone? [Y/n]", "\n").answers("session? [Y/n]", "n").finishes();
    assert_eq!(sandbox.read(CONFIG), config.replace("reply = true", "reply = false"));
}

#[test]
fn telegram_finds_a_group_with_its_topic_and_its_person() {
    let (server, messages) = telegram();
    let (sandbox, mut person) = start("telegram", &server);
    let code = read_code(give_token(&mut person).answers("Enter finds it", "\n"));
    let in_group = json!({ "chat": { "id": -100_123, "type": "supergroup" }, "is_topic_message": true, "message_thread_id": 7 });
    messages.lock().unwrap().push(with(private_message(42, &format!("/start@shop_bot {code}")), in_group));
    take_answers(person.answers("anyone else", "y"));
    assert_saved(&sandbox, &mut person, json!({ "chat_id": "-100123", "thread_id": "7", "user_id": "42" }));
}

#[test]
fn slack_gets_a_manifest_whose_scopes_pass_the_check_that_is_repeated_until_they_are_there() {
    let scopes = Arc::new(Mutex::new("chat:write".to_owned()));
    let granted = scopes.clone();
    let server = Server::start(move |_| {
        let answer = json!({ "ok": true, "channel": "C0123456789", "ts": "1.000001" });
        Reply::json(200, answer).header("X-OAuth-Scopes", &granted.lock().unwrap())
    });
    let (sandbox, mut person) = start("slack-bot", &server);
    let shown = person.sees("token (not shown");
    let link =
        shown.split_whitespace().find(|word| word.starts_with("https://api.slack.com/apps?new_app=1&"));
    let link = url::Url::parse(link.unwrap()).unwrap();
    let manifest = link.query_pairs().find(|(name, _)| name == "manifest_json").unwrap().1;
    assert_has(&shown, &manifest);

    give_token(&mut person).answers("channel (Enter", "C0123456789\n").answers("anyone else", "y");
    take_answers(&mut person).answers("user_id (Enter", "me\n").sees("must be a member ID");
    person.answers("user_id (Enter", "U024BE7LH\n").sees("lacks the scope reactions:write");
    let manifest: Value = serde_json::from_str(&manifest).unwrap();
    let wanted: Vec<String> =
        serde_json::from_value(manifest["oauth_config"]["scopes"]["bot"].clone()).unwrap();
    *scopes.lock().unwrap() = wanted.join(",");
    person.answers("Check again?", "\n").answers("keeps the present one", "\n");
    person.answers("keeps C0123456789", "\n").answers("keeps U024BE7LH", "\n");
    assert_saved(&sandbox, &mut person, json!({ "channel": "C0123456789", "user_id": "U024BE7LH" }));
}

#[test]
fn discord_gets_an_invitation_and_writes_to_the_bots_owner() {
    let server = Server::start(|request| match request.path.as_str() {
        "/api/v10/applications/@me" => {
            Reply::json(200, json!({ "id": "900", "name": "Shop", "owner": { "id": "42" } }))
        }
        _ => Reply::json(200, json!({ "id": "77" })),
    });
    let (sandbox, mut person) = start("discord-bot", &server);
    person.sees("Message Content Intent");
    // View Channel, Send Messages and also in threads, Embed Links, Read Message History and Add Reactions.
    let permissions: u64 = [10, 11, 38, 14, 16, 6].iter().map(|bit| 1 << bit).sum();
    give_token(&mut person)
        .sees(&format!("/oauth2/authorize?client_id=900&scope=bot&permissions={permissions}"));
    person.answers("Enter sends you direct messages", "\n").answers("Enter uses 42", "\n");
    assert_saved(&sandbox, take_answers(&mut person), json!({ "user_id": "42" }));
    assert_eq!(server.requests().pop().unwrap().path, "/api/v10/channels/77/messages");
}

#[test]
fn matrix_asks_who_may_answer_and_tells_of_an_encrypted_room() {
    let server = Server::start(|request| match request.path.rsplit('/').next().unwrap() {
        "m.room.encryption" if request.path.contains("!secret") => {
            Reply::json(200, json!({ "algorithm": "m.megolm.v1.aes-sha2" }))
        }
        "m.room.encryption" => Reply::json(404, json!({ "errcode": "M_NOT_FOUND" })),
        _ => Reply::json(
            200,
            json!({ "user_id": "@bot:localhost", "joined": { "@me:localhost": {} }, "event_id": "$1" }),
        ),
    });
    let (sandbox, mut person) = start("matrix", &server);
    person.answers(&format!("server (Enter keeps {})", server.url()), "\n");
    give_token(&mut person).answers("room (Enter", "!secret:localhost\n").answers("anyone else", "n");
    take_answers(&mut person).answers("user_id (Enter", "@me:localhost\n").sees("the room is encrypted");
    person.answers("Check again?", "\n").answers("keeps the present one", "\n");
    person.answers("keeps !secret:localhost", "!plain:localhost\n").answers("keeps @me:localhost", "\n");
    assert_saved(
        &sandbox,
        &mut person,
        json!({ "room": "!plain:localhost", "user_id": "@me:localhost", "shared": false }),
    );
}

#[test]
fn ntfy_names_its_app_and_its_default_server_and_offers_fixed_replies() {
    let server = Server::start(|_| Reply::json(200, json!({ "id": "1", "success": true })));
    let sandbox = Sandbox::new();
    let mut person = Person::runs(&sandbox, &["setup", "ntfy", "--no-install"]);
    person.sees("Install the ntfy app");
    person.answers("makes a random one", "\n");
    person.answers("server (Enter uses https://ntfy.sh)", &format!("{}\n", server.url()));
    person.answers("token (not shown", "\n").answers("Add buttons", "n");
    assert_has(&person.sees("Add Yes, No and Continue"), RUNS_CODE);
    person.answers("Add Yes, No and Continue", "y").sees("once you have subscribed");
    assert_has(&person.types("\n").finishes(), "20 s if it is urgent, and 60 s if not");
    assert!(sandbox.read(CONFIG).contains("reply = true") && !sandbox.read(CONFIG).contains("answer"));
}
