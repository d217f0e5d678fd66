//! Telegram's buttons and replies, against a bot that allows one reader at a time.

use std::sync::{Arc, Mutex};

use hookhail_channels::{About, Http, Offer, Receipt, Severity};
use serde_json::{Value, json};

use crate::fixture::{
    Courier, alert, alert_offering, contents, isolated, open, since, text, token, unusable,
};
use crate::mocks::chat::{TELEGRAM, telegram_error};
use crate::mocks::merged;
use crate::server::{Reply, Request, wait_for, wait_until};
use crate::{Rig, example};

const OWNER: u64 = 987_654_321;

#[derive(Default)]
struct Inbox {
    unread: Vec<Value>,
    updates: u64,
    polls: usize,
}

#[derive(Clone, Default)]
struct Bot(Arc<Mutex<Inbox>>);

impl Bot {
    fn rig(&self, settings: Value) -> Rig {
        let bot = self.clone();
        Rig::new("telegram", settings, move |request| match request.path.rsplit('/').next().unwrap() {
            "getUpdates" => bot.poll(request),
            "getMe" => Reply::json(200, json!({ "ok": true, "result": { "username": "Shop_Bot" } })),
            "answerCallbackQuery" if request.json()["callback_query_id"] == "answered" => {
                telegram_error(400, "Bad Request: query is too old and response timeout expired")
            }
            _ => (TELEGRAM.answer)(request),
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
            inbox if inbox.unread.is_empty() => None,
            inbox => Some(Reply::json(200, json!({ "ok": true, "result": inbox.unread }))),
        })
    }

    fn add(&self, kind: &str, content: Value) {
        let mut inbox = self.0.lock().unwrap();
        inbox.updates += 1;
        let update = json!({ "update_id": inbox.updates, kind: content });
        inbox.unread.push(update);
    }

    fn press(&self, user: u64, token: &str) {
        self.add(
            "callback_query",
            json!({ "id": format!("press {token}"), "from": { "id": user }, "data": token }),
        );
    }

    async fn until_polled(&self, times: usize) {
        let bot = self.clone();
        let wait = move || wait_until("a poll", || bot.0.lock().unwrap().polls >= times);
        tokio::task::spawn_blocking(wait).await.unwrap();
    }
}

/// A courier on `rig`'s bot that has listened since second 1,000.
fn courier<'a>(rig: &Rig, settings: Value, http: &'a Http) -> Courier<'a> {
    Courier::new(open("telegram", example("telegram", &rig.server.url(), &settings)), 1_000_500, http)
}

/// A message from the owner in the private chat, with `changes` on top.
fn message(number: u64, changes: Value) -> Value {
    let chat = json!({ "id": OWNER, "type": "private" });
    merged(json!({ "message_id": number, "date": 1000, "from": { "id": OWNER }, "chat": chat }), changes)
}

#[test]
fn a_reply_names_its_alert_and_only_a_persons_own_new_text_is_usable() {
    isolated(async |http| {
        let bot = Bot::default();
        let rig = bot.rig(json!({}));
        let mut courier = courier(&rig, json!({ "reply": true }), http);
        let alert = About::Message(courier.send(&alert()).await.message);
        let parent = json!({ "message_id": 77 });
        let long = "한".repeat(4096);
        bot.add("message", message(1, json!({ "text": "old", "date": 999 })));
        for number in 2..12 {
            bot.add("message", message(number, json!({ "text": long, "reply_to_message": parent })));
        }
        assert_eq!(contents(&courier.round().await), vec![text(&long, &alert); 10]);

        for changes in [
            json!({ "text": "beep", "from": { "id": 5, "is_bot": true } }),
            json!({ "pinned_message": parent }),
            json!({ "text": "/status@other_bot" }),
            json!({ "text": "/status@shop_bot now" }),
            json!({ "text": "rm it", "forward_origin": { "type": "user" } }),
            json!({ "voice": {}, "reply_to_message": parent }),
        ] {
            bot.add("message", message(20, changes));
        }
        bot.add("message", message(21, json!({ "text": "first draft" })));
        bot.add("edited_message", message(21, json!({ "text": "second draft", "edit_date": 1001 })));
        let answers = courier.round().await;
        let expected = [
            text("/status now", &About::Nothing),
            unusable("a forward", &About::Nothing),
            unusable("a voice message", &alert),
            unusable("an edit", &About::Nothing),
        ];
        assert_eq!(contents(&answers), expected);
        assert!(answers[0].is_private && courier.is_owners(&answers[0]));
        assert_eq!(answers[0].chat, courier.connection.listener().unwrap().chat());
        assert_eq!(answers[0].written_at, Some(1_000_000));
    });
}

#[test]
fn a_topics_root_is_no_reply_and_the_receipt_goes_to_the_topic_in_silence() {
    isolated(async |http| {
        let bot = Bot::default();
        let rig = bot.rig(json!({}));
        let mut courier = courier(&rig, json!({ "reply": true }), http);
        let in_topic = json!({
            "text": "go on", "chat": { "id": -100_123, "type": "supergroup" }, "is_topic_message": true,
            "message_thread_id": 4, "reply_to_message": { "message_id": 4, "forum_topic_created": {} },
        });
        bot.add("message", message(9, in_topic));
        let answer = courier.round().await.remove(0);
        assert_eq!((&answer.content, answer.is_private), (&text("go on", &About::Nothing), false));

        courier.acknowledge(&answer, true, "Sent to <b> @shop").await;
        let sent = rig.last_request().json();
        assert!(sent["chat_id"] == -100_123 && sent["message_thread_id"] == 4, "{sent}");
        assert!(sent["reply_parameters"]["message_id"] == 9 && sent["disable_notification"] == true);
        assert!(sent["text"] == "Sent to <b> @\u{200B}shop" && sent["parse_mode"].is_null());
    });
}

#[test]
fn a_refusal_that_comes_too_late_for_a_toast_is_written() {
    isolated(async |http| {
        let bot = Bot::default();
        let rig = bot.rig(json!({}));
        let mut courier = courier(&rig, json!({ "reply": true }), http);
        let press = json!({ "id": "answered", "from": { "id": OWNER }, "data": "t.Yes", "message": message(77, json!({})) });
        bot.add("callback_query", press);
        let answer = courier.round().await.remove(0);
        courier.acknowledge(&answer, false, "The session has ended").await;
        let sent = rig.last_request();
        assert!(sent.path.ends_with("/sendMessage") && sent.json()["text"] == "The session has ended");
    });
}

#[test]
fn receipts_differ_between_chats_and_a_stored_bare_number_is_still_withdrawn() {
    isolated(async |http| {
        let rigs = [OWNER, OWNER + 1].map(|chat| Rig::working("telegram", json!({ "chat_id": chat })));
        let first = rigs[0].connection.send(&alert(), http).await.unwrap();
        assert_ne!(first, rigs[1].connection.send(&alert(), http).await.unwrap());
        for sent in [first, Receipt::of("77")] {
            rigs[0]
                .connection
                .withdrawer()
                .unwrap()
                .withdraw(&alert(), &sent, "Allowed", http)
                .await
                .unwrap();
            assert_eq!(rigs[0].last_request().json()["message_id"], 77);
        }
    });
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
        let mut courier = courier(&rig, json!({ "answer": true }), http);
        let press = async {
            bot.until_polled(1).await;
            bot.press(OWNER, "t.Allow");
        };
        let first = tokio::join!(courier.round(), press).0;
        bot.press(OWNER, "t.Deny");
        let second = courier.round().await;
        assert_eq!([token(&first[0]), token(&second[0])], ["t.Allow", "t.Deny"]);

        courier.acknowledge(&second[0], false, "Too late").await;
        let expected = json!({ "callback_query_id": "press t.Deny", "text": "Too late", "show_alert": true });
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
        let answers = listener.listen("", &since(0), http).await.unwrap().answers;
        assert_eq!(rig.last_request().json()["allowed_updates"], json!([]), "it would be stored for the bot");
        assert_ne!(answers[0].from, listener.answerer());
        assert_eq!(answers[1].from, listener.answerer());
    });
}

#[test]
fn a_second_reader_ends_the_first_which_then_holds_back() {
    isolated(async |http| {
        let bot = Bot::default();
        let channel = bot.rig(json!({ "answer": true }));
        let listener = channel.connection.listener().unwrap();
        let interest = since(0);
        let listen = || listener.listen("", &interest, http);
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
        let failure = rig.connection.listener().unwrap().listen("", &since(0), http).await.unwrap_err();
        assert!(failure.severity == Severity::Permanent && failure.cure.contains("deleteWebhook"));

        let moved =
            Reply::json(400, json!({ "ok": false, "parameters": { "migrate_to_chat_id": -100_777 } }));
        let failure = Rig::answering("telegram", moved).connection.send(&alert(), http).await.unwrap_err();
        assert_eq!(failure.cure, "Set `chat_id` to -100777");
    });
}
