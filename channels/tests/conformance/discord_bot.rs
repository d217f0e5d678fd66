//! Replies and reactions on Discord, against a channel that keeps its messages.

use hookhail_channels::{About, Http, Receipt, Severity, Sign};
use serde_json::{Value, json};

use crate::example;
use crate::fixture::{
    Courier, alert, alert_offering, contents, eventually, isolated, open, reaction, text, unusable,
};
use crate::mocks::chat::DISCORD_BOT;
use crate::mocks::discord_server::{BOT_USER, GUILD, Guild, id_of};
use crate::mocks::{merged, now};

const OWNER: &str = "1234";

fn courier<'a>(discord: &Guild, changes: Value, http: &'a Http) -> Courier<'a> {
    let settings = merged(json!({ "answer": true, "reply": true, "user_id": OWNER }), changes);
    Courier::new(open("discord-bot", example("discord-bot", &discord.server.url(), &settings)), now(), http)
}

fn reply(discord: &Guild, to: &Receipt, message: Value) -> String {
    let reference =
        json!({ "type": 19, "message_reference": { "type": 0, "message_id": id_of(&to.message) } });
    discord.state().write(OWNER, merged(reference, message))
}

fn reads(discord: &Guild) -> usize {
    discord.server.requests().iter().filter(|request| request.method == "GET").count()
}

#[test]
fn a_reply_in_a_direct_chat_names_its_alert_and_is_acknowledged_in_silence() {
    isolated(async |http| {
        let discord = Guild::start();
        let mut courier = courier(&discord, json!({ "channel": null }), http);
        let sent = courier.send(&alert()).await;
        let id = reply(&discord, &sent, json!({ "content": "keep `a_b` <c>" }));
        let answers = courier.round().await;
        assert_eq!(contents(&answers), [text("keep `a_b` <c>", &About::Message(sent.message))]);
        assert!(answers[0].is_private && courier.is_owners(&answers[0]));
        assert!((courier.interest.since..=now()).contains(&answers[0].written_at.unwrap()));

        courier.acknowledge(&answers[0], true, "Sent to **a** @everyone").await;
        let request = discord.server.requests().pop().unwrap();
        let shown = (DISCORD_BOT.shown)(&request);
        assert!(shown.text == "Sent to **a** @everyone" && shown.pings == 0, "{shown:?}");
        assert!(request.json()["message_reference"]["message_id"] == id && request.json()["flags"] == 4100);
        assert_eq!(courier.round().await, []);
        courier.cursor.clear();
        assert_eq!(courier.round().await, answers);
    });
}

#[test]
fn edits_forwards_and_files_are_unusable_and_bots_pins_and_history_are_left_out() {
    isolated(async |http| {
        let discord = Guild::start();
        discord.state().write(OWNER, json!({ "id": "1100000000000000009", "content": "old" }));
        let mut courier = courier(&discord, json!({}), http);
        let sent = courier.send(&alert()).await;
        let in_seconds = |seconds: u64| {
            jiff::Timestamp::from_millisecond((now() + seconds * 1000) as i64).unwrap().to_string()
        };
        for message in [
            json!({ "content": "beep", "webhook_id": "5" }),
            json!({ "type": 6 }),
            json!({ "message_reference": { "type": 1, "message_id": "5" } }),
            json!({ "content": "see", "attachments": [{}] }),
            json!({ "content": "draft", "edited_timestamp": in_seconds(0) }),
            json!({ "content": "go" }),
        ] {
            reply(&discord, &sent, message);
        }
        let about = About::Message(sent.message);
        let expected = [
            unusable("a forward", &About::Nothing),
            unusable("a file", &about),
            unusable("an edit", &about),
            text("go", &about),
        ];
        assert_eq!(contents(&courier.round().await), expected);
        discord.state().messages.last_mut().unwrap()["edited_timestamp"] = in_seconds(1).into();
        assert_eq!(contents(&courier.round().await), [unusable("an edit", &about)]);
        assert_eq!(courier.round().await, []);
    });
}

#[test]
fn twenty_sessions_take_one_call_a_round_and_one_more_for_a_new_reaction() {
    isolated(async |http| {
        let discord = Guild::start();
        let mut courier = courier(&discord, json!({}), http);
        let mut alerts = Vec::new();
        for _ in 0..20 {
            alerts.push(courier.send(&alert_offering(&"한".repeat(800), &["Allow", "Deny"])).await);
        }
        eventually(async || discord.state().reactions.len() >= 2).await;
        assert_eq!(discord.state().reactions[1], [id_of(&alerts[0].message), "❌", BOT_USER]);
        assert!(courier.round().await.is_empty() && reads(&discord) == 1);
        for (round, sent) in (1..).zip(&alerts) {
            discord.state().react(&sent.message, "✅", OWNER);
            assert_eq!(contents(&courier.round().await), [reaction(sent, Sign::Yes, &[])]);
            assert_eq!(reads(&discord), 1 + 2 * round);
        }
    });
}

#[test]
fn a_multiple_choice_is_given_only_once_all_of_it_is_known() {
    isolated(async |http| {
        let discord = Guild::start();
        let mut courier = courier(&discord, json!({}), http);
        let sent = courier.send(&alert_offering("Which?", &["A", "B", "C", "D", "E", "F", "Submit"])).await;
        for emoji in ["🆗", "1️⃣", "2️⃣", "3️⃣", "4️⃣", "5\u{20E3}"] {
            discord.state().react(&sent.message, emoji, OWNER);
        }
        discord.state().react(&sent.message, "6️⃣", "999");
        assert_eq!(courier.round().await, []);
        let standing: Vec<Sign> = (1..=5).map(Sign::Number).chain([Sign::Submit]).collect();
        assert_eq!(courier.round().await.pop().unwrap().content, reaction(&sent, Sign::Submit, &standing));
    });
}

#[test]
fn a_busy_channel_is_paged_and_an_old_alert_is_still_heard() {
    isolated(async |http| {
        let discord = Guild::start();
        let mut courier = courier(&discord, json!({}), http);
        let sent = courier.send(&alert_offering("ls", &["Allow"])).await;
        for _ in 0..350 {
            discord.state().write("999", json!({ "content": "한".repeat(2000) }));
        }
        assert_eq!(courier.round().await.len() + courier.round().await.len(), 350);
        courier.round().await;
        discord.state().react(&sent.message, "✅", OWNER);
        let before = reads(&discord);
        assert_eq!(contents(&courier.round().await), [reaction(&sent, Sign::Yes, &[])]);
        assert_eq!(reads(&discord) - before, 3);
    });
}

#[test]
fn a_limit_in_the_middle_of_a_round_keeps_what_was_heard_and_is_then_obeyed() {
    isolated(async |http| {
        let discord = Guild::start();
        let mut courier = courier(&discord, json!({}), http);
        for _ in 0..2 {
            let sent = courier.send(&alert_offering("ls", &["Allow"])).await;
            discord.state().react(&sent.message, "✅", OWNER);
        }
        discord.state().lookups_left = Some(1);
        assert_eq!(courier.round().await.len(), 1);
        let before = reads(&discord);
        assert!(matches!(courier.try_round().await.unwrap_err().severity, Severity::RateLimited(Some(_))));
        assert_eq!(reads(&discord), before);
    });
}

#[test]
fn check_finds_a_missing_intent_and_what_a_channel_denies() {
    isolated(async |http| {
        let discord = Guild::start();
        let check = async |changes| courier(&discord, changes, http).connection.check(http).await;
        check(json!({ "reply": false })).await.unwrap();
        assert!(check(json!({})).await.unwrap_err().cure.contains("Message Content Intent"));
        discord.state().application_flags = 1 << 19;
        check(json!({})).await.unwrap();

        discord.state().overwrites = json!([
            { "id": "7", "allow": "1024", "deny": "0" },
            { "id": GUILD, "allow": "0", "deny": "1088" },
            { "id": BOT_USER, "allow": "0", "deny": "65536" },
        ]);
        let failure = check(json!({})).await.unwrap_err();
        assert_eq!(failure.cause, "in this channel the bot lacks Read Message History, Add Reactions");
    });
}
