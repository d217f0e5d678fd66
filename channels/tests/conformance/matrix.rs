//! How Matrix's events are read. The tests against Synapse cover waiting, paging and reactions.

use hookhail_channels::About;
use serde_json::{Value, json};

use crate::Rig;
use crate::fixture::{contents, isolated, since, text, unusable};
use crate::mocks::merged;
use crate::server::Reply;

fn message(body: &str, changes: Value) -> Value {
    let content = merged(json!({ "msgtype": "m.text", "body": body }), changes);
    json!({ "type": "m.room.message", "event_id": "$1", "sender": "@me:example.org", "origin_server_ts": 9, "content": content })
}

#[test]
fn replies_threads_and_quotations_are_read_as_the_person_meant_them() {
    isolated(async |http| {
        let reply = json!({ "m.relates_to": { "m.in_reply_to": { "event_id": "$alert" } } });
        let in_thread = |is_falling_back| {
            json!({ "m.relates_to": {
                "rel_type": "m.thread", "event_id": "$root", "is_falling_back": is_falling_back,
                "m.in_reply_to": { "event_id": "$alert" },
            } })
        };
        let [alert, root] = ["$alert", "$root"].map(|id| About::Message(id.into()));
        let edited = json!({ "unsigned": { "m.relations": { "m.replace": {} } } });
        let cases = [
            (
                message("> <@bot:example.org> Done\n> more\n\n> mine\ngo", reply.clone()),
                Some(text("> mine\ngo", &alert)),
            ),
            (message("> my quote\n\ngo", reply.clone()), Some(text("> my quote\n\ngo", &alert))),
            (message("go", in_thread(true)), Some(text("go", &root))),
            (message("go", in_thread(false)), Some(text("go", &alert))),
            (merged(message("go", reply), edited), Some(unusable("an edit", &alert))),
            (message("a.png", json!({ "msgtype": "m.image" })), Some(unusable("a picture", &About::Nothing))),
            (message("beep", json!({ "msgtype": "m.notice" })), None),
            (merged(message("ours", json!({})), json!({ "sender": "@bot:example.org" })), None),
            (merged(message("deleted", json!({})), json!({ "content": {} })), None),
            (merged(message("old", json!({})), json!({ "origin_server_ts": 8 })), None),
        ];
        for (event, expected) in cases {
            let rooms = json!({ "join": { "!aBcDeF:example.org": { "timeline": { "events": [event] } } } });
            let answer = json!({ "user_id": "@bot:example.org", "next_batch": "s1", "rooms": rooms });
            let settings = json!({ "reply": true, "user_id": "@me:example.org" });
            let rig = Rig::new("matrix", settings, move |_| Reply::json(200, answer.clone()));
            let poll = rig.connection.listener().unwrap().listen("", &since(9), http).await.unwrap();
            assert_eq!(contents(&poll.answers), Vec::from_iter(expected), "{event}");
        }
    });
}
