//! Replies and reactions in a room on Synapse.

use std::sync::atomic::{AtomicUsize, Ordering};

use hookhail_channels::{About, Answer, Checked, Http, Sign};
use serde_json::{Value, json};

use crate::fixture::{
    Courier, alert, alert_offering, contents, eventually, isolated, open, reaction, text, unusable,
};
use crate::matrix::{call, start_synapse};
use crate::{Running, client};

struct Room {
    server: String,
    id: String,
    bot_token: String,
    my_token: String,
    _synapse: Running,
}

impl Room {
    /// A room that the bot and `@me:localhost` have joined.
    async fn start() -> Self {
        let (synapse, server) =
            start_synapse(json!({ "rc_message": { "per_second": 1000, "burst_count": 1000 } }));
        let api = format!("{server}/_matrix/client/v3");
        let register = async |name: &str| {
            let account = json!({ "username": name, "password": "pw", "auth": { "type": "m.login.dummy" } });
            call(client().post(format!("{api}/register")).json(&account)).await["access_token"]
                .as_str()
                .unwrap()
                .to_owned()
        };
        let bot_token = register("bot").await;
        let my_token = register("me").await;
        let invitation = json!({ "invite": ["@me:localhost"] });
        let room =
            call(client().post(format!("{api}/createRoom")).bearer_auth(&bot_token).json(&invitation)).await;
        let id = room["room_id"].as_str().unwrap().to_owned();
        call(client().post(format!("{api}/rooms/{id}/join")).bearer_auth(&my_token).json(&json!({}))).await;
        Self { server, id, bot_token, my_token, _synapse: synapse }
    }

    fn courier<'a>(&self, person: &str, http: &'a Http) -> Courier<'a> {
        let settings = json!({ "server": self.server, "token": self.bot_token, "room": self.id, "reply": true, "user_id": person });
        Courier::new(open("matrix", settings), jiff::Timestamp::now().as_millisecond() as u64, http)
    }

    fn url(&self, path: &str) -> String {
        format!("{}/_matrix/client/v3/rooms/{}/{path}", self.server, self.id)
    }

    /// I put an event at `path`, which a new transaction ends.
    async fn put(&self, path: &str, content: Value) -> String {
        static TRANSACTIONS: AtomicUsize = AtomicUsize::new(0);
        let url = self.url(&format!("{path}/{}", TRANSACTIONS.fetch_add(1, Ordering::Relaxed)));
        call(client().put(url).bearer_auth(&self.my_token).json(&content)).await["event_id"]
            .as_str()
            .unwrap()
            .into()
    }

    async fn write(&self, body: &str, relation: Value) -> String {
        let mut content = json!({ "msgtype": "m.text", "body": body });
        if !relation.is_null() {
            content["m.relates_to"] = relation;
        }
        self.put("send/m.room.message", content).await
    }

    async fn react(&self, to: &str, key: &str) -> String {
        let relation = json!({ "rel_type": "m.annotation", "event_id": to, "key": key });
        self.put("send/m.reaction", json!({ "m.relates_to": relation })).await
    }

    async fn newest_content(&self) -> Value {
        call(client().get(self.url("messages?dir=b&limit=1")).bearer_auth(&self.my_token)).await["chunk"][0]["content"].take()
    }
}

/// A round may end with nothing, when only the bot's own events have come.
async fn hear(courier: &mut Courier<'_>, count: usize) -> Vec<Answer> {
    let mut answers = Vec::new();
    while answers.len() < count {
        answers.extend(courier.round().await);
    }
    answers
}

#[test]
#[ignore = "needs Synapse"]
fn replies_edits_and_reactions_are_heard_once_and_acknowledged() {
    isolated(async |http| {
        let room = Room::start().await;
        let mut courier = room.courier("@me:localhost", http);
        let sent = courier.send(&alert_offering("Which?", &["A", "B", "Submit"])).await;
        eventually(async || room.newest_content().await["m.relates_to"]["key"] == "🆗").await;
        assert_eq!(courier.round().await, []);

        let about = About::Message(sent.message.clone());
        let thread = json!({ "rel_type": "m.thread", "event_id": sent.message });
        let (answers, written) = tokio::join!(hear(&mut courier, 1), room.write("go <on>", thread));
        assert_eq!(contents(&answers), [text("go <on>", &about)]);
        assert!(answers[0].is_private && courier.is_owners(&answers[0]));
        courier.acknowledge(&answers[0], true, "Sent to @room").await;
        let receipt = room.newest_content().await;
        assert!(receipt["msgtype"] == "m.notice" && receipt["m.mentions"] == json!({}), "{receipt}");
        assert!(receipt["m.relates_to"]["event_id"] == sent.message, "{receipt}");
        assert_eq!(receipt["m.relates_to"]["m.in_reply_to"]["event_id"], written);

        room.write("* stop", json!({ "rel_type": "m.replace", "event_id": written })).await;
        let regretted = room.react(&sent.message, "1️⃣").await;
        room.put(&format!("redact/{regretted}"), json!({})).await;
        room.react(&sent.message, "2️⃣").await;
        room.react(&sent.message, "🆗\u{FE0F}").await;
        let later = hear(&mut courier, 3).await;
        let expected = [
            unusable("an edit", &about),
            reaction(&sent, Sign::Number(2), &[]),
            reaction(&sent, Sign::Submit, &[Sign::Number(2), Sign::Submit]),
        ];
        assert_eq!(contents(&later), expected);
        courier.acknowledge(&later[2], false, "Too late").await;
        assert_eq!(room.newest_content().await["m.relates_to"]["m.in_reply_to"]["event_id"], sent.message);
    });
}

#[test]
#[ignore = "needs Synapse"]
fn a_long_backlog_is_paged_at_the_start_and_after_a_gap_but_never_before_since() {
    isolated(async |http| {
        let room = Room::start().await;
        room.write("old", Value::Null).await;
        let mut courier = room.courier("@me:localhost", http);
        courier.send(&alert()).await;
        for count in [125, 30] {
            let mut expected = Vec::new();
            for number in 0..count {
                let body = format!("{number} {}", "long ".repeat(1000));
                room.write(&body, Value::Null).await;
                expected.push(text(&body, &About::Nothing));
            }
            let heard = contents(&courier.round().await);
            assert!(heard == expected, "{} of {count}", heard.len());
        }
    });
}

#[test]
#[ignore = "needs Synapse"]
fn check_refuses_the_bots_own_account_an_outsider_and_an_encrypted_room() {
    isolated(async |http| {
        let room = Room::start().await;
        let check = async |person| room.courier(person, http).connection.check(http).await;
        assert_eq!(check("@me:localhost").await, Ok(Checked::Credential));
        assert!(check("@bot:localhost").await.unwrap_err().cause.contains("account that posts"));
        assert!(check("@mee:localhost").await.unwrap_err().cause.contains("not in the room"));
        let encryption = json!({ "algorithm": "m.megolm.v1.aes-sha2" });
        call(
            client().put(room.url("state/m.room.encryption")).bearer_auth(&room.bot_token).json(&encryption),
        )
        .await;
        assert!(check("@me:localhost").await.unwrap_err().cause.contains("encrypted"));
    });
}
