//! Telegram's buttons, against a bot that allows one reader at a time.

use std::sync::{Arc, Mutex};

use hookhail_channels::{Offer, Severity};
use serde_json::{Value, json};

use crate::Rig;
use crate::fixture::{alert, alert_offering, isolated};
use crate::mocks::chat::{TELEGRAM, telegram_error};
use crate::server::{Reply, Request, wait_for, wait_until};

const OWNER: u64 = 987_654_321;

#[derive(Default)]
struct Inbox {
    unread: Vec<Value>,
    presses: u64,
    polls: usize,
}

#[derive(Clone, Default)]
struct Bot(Arc<Mutex<Inbox>>);

impl Bot {
    fn rig(&self, settings: Value) -> Rig {
        let bot = self.clone();
        Rig::new("telegram", settings, move |request| {
            if request.path.ends_with("/getUpdates") { bot.poll(request) } else { (TELEGRAM.answer)(request) }
        })
    }

    /// An offset discards the updates below it, and a newer poll ends this one.
    fn poll(&self, request: &Request) -> Reply {
        let this_poll = {
            let mut inbox = self.0.lock().unwrap();
            inbox.unread.retain(|update| update["update_id"].as_i64() >= request.json()["offset"].as_i64());
            inbox.polls += 1;
            inbox.polls
        };
        wait_for("a press", || match &*self.0.lock().unwrap() {
            inbox if inbox.polls != this_poll => {
                Some(telegram_error(409, "Conflict: terminated by other getUpdates request"))
            }
            inbox => Some(Reply::json(200, json!({ "ok": true, "result": [inbox.unread.first()?] }))),
        })
    }

    fn press(&self, user: u64, token: &str) {
        let mut inbox = self.0.lock().unwrap();
        inbox.presses += 1;
        let press = json!({ "id": format!("press{}", inbox.presses), "from": { "id": user }, "data": token });
        let update = json!({ "update_id": inbox.presses, "callback_query": press });
        inbox.unread.push(update);
    }

    async fn until_polled(&self, times: usize) {
        let bot = self.clone();
        let wait = move || wait_until("a poll", || bot.0.lock().unwrap().polls >= times);
        tokio::task::spawn_blocking(wait).await.unwrap();
    }
}

#[test]
fn a_request_is_shown_whole_with_a_button_for_each_choice_until_it_is_withdrawn() {
    isolated(async |http| {
        let rig = Rig::working("telegram", json!({ "answer": true }));
        let request = "<".repeat(Offer::MAX_REQUEST_BYTES);
        let offering = alert_offering(&request, &["A", "B", "C", "D"]);
        let sent = rig.connection.send(&offering, http).await.unwrap();
        assert!((TELEGRAM.shown)(&rig.last_request()).text.contains(&request));
        let keyboard = &rig.last_request().json()["reply_markup"]["inline_keyboard"];
        assert_eq!(keyboard[3][0], json!({ "text": "D", "callback_data": "t.D" }));

        rig.connection.withdrawer().unwrap().withdraw(&offering, &sent, "Allowed", http).await.unwrap();
        assert_eq!(rig.last_request().json()["reply_markup"], json!({ "inline_keyboard": [] }));
    });
}

#[test]
fn the_owners_press_ends_a_waiting_poll_and_is_heard_once() {
    isolated(async |http| {
        let bot = Bot::default();
        let rig = bot.rig(json!({ "answer": true, "chat_id": OWNER.to_string() }));
        let press = async {
            bot.until_polled(1).await;
            bot.press(OWNER, "t.Allow");
            bot.press(OWNER, "t.Deny");
        };
        let listener = rig.connection.listener().unwrap();
        let first = tokio::join!(listener.listen("", 0, http), press).0.unwrap();
        let second = listener.listen(&first.cursor, 0, http).await.unwrap();
        assert_eq!([&first.answers[0].token, &second.answers[0].token], ["t.Allow", "t.Deny"]);

        listener.acknowledge(&second.answers[0], false, "Too late", http).await.unwrap();
        let expected = json!({ "callback_query_id": "press2", "text": "Too late", "show_alert": true });
        assert_eq!(rig.last_request().json(), expected);
    });
}

#[test]
fn a_press_says_who_made_it_for_comparison_with_the_channels_person() {
    isolated(async |http| {
        let bot = Bot::default();
        let rig = bot.rig(json!({ "answer": true, "chat_id": -100_123, "user_id": OWNER }));
        bot.press(OWNER + 1, "t.Allow");
        bot.press(OWNER, "t.Deny");
        let listener = rig.connection.listener().unwrap();
        let strangers = listener.listen("", 0, http).await.unwrap();
        let owners = listener.listen(&strangers.cursor, 0, http).await.unwrap();
        assert_ne!(strangers.answers[0].from, listener.answerer());
        assert_eq!(owners.answers[0].from, listener.answerer());
    });
}

#[test]
fn a_second_reader_ends_the_first_which_then_holds_back() {
    isolated(async |http| {
        let bot = Bot::default();
        let channel = bot.rig(json!({ "answer": true }));
        let listener = channel.connection.listener().unwrap();
        let listen = || listener.listen("", 0, http);
        let first = async {
            let ended = listen().await;
            bot.press(OWNER, "t.Allow");
            ended
        };
        let second = async {
            bot.until_polled(1).await;
            listen().await
        };
        let (first, second) = tokio::join!(first, second);
        assert!(matches!(first.unwrap_err().severity, Severity::Temporary(Some(_))));
        assert_eq!(second.unwrap().answers.len(), 1);
    });
}

#[test]
fn a_webhook_on_the_bot_or_a_moved_group_is_permanent_with_its_cure() {
    isolated(async |http| {
        let hooked = telegram_error(409, "Conflict: can't use getUpdates method while webhook is active");
        let rig = Rig::new("telegram", json!({ "answer": true }), move |_| hooked.clone());
        let failure = rig.connection.listener().unwrap().listen("", 0, http).await.unwrap_err();
        assert!(failure.severity == Severity::Permanent && failure.cure.contains("deleteWebhook"));

        let moved =
            Reply::json(400, json!({ "ok": false, "parameters": { "migrate_to_chat_id": -100_777 } }));
        let failure = Rig::answering("telegram", moved).connection.send(&alert(), http).await.unwrap_err();
        assert_eq!(failure.cure, "Set `chat_id` to -100777");
    });
}
