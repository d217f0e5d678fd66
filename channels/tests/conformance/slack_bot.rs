//! Replies and reactions on Slack, against a conversation that keeps its messages.

use hookhail_channels::{About, Alert, Http, Receipt, Severity, Sign};
use serde_json::{Value, json};

use crate::example;
use crate::fixture::{
    Courier, alert, alert_offering, contents, eventually, isolated, open, reaction, text, unusable,
};
use crate::mocks::slack_workspace::{BOT_USER, Workspace};
use crate::mocks::{merged, now};

const OWNER: &str = "U024BE7LH";

fn courier<'a>(slack: &Workspace, changes: Value, http: &'a Http) -> Courier<'a> {
    let settings =
        merged(json!({ "answer": true, "reply": true, "user_id": OWNER, "mention": OWNER }), changes);
    Courier::new(open("slack-bot", example("slack-bot", &slack.server.url(), &settings)), now(), http)
}

/// The owner writes in the thread of `to`.
fn reply(slack: &Workspace, to: &Receipt, message: Value) -> String {
    slack.state().write(merged(json!({ "user": OWNER, "thread_ts": to.thread }), message))
}

fn thread_of(receipt: &Receipt) -> About {
    About::Thread(receipt.thread.clone().unwrap())
}

#[test]
fn a_reply_arrives_as_it_was_typed_once_and_is_acknowledged_in_its_thread() {
    isolated(async |http| {
        let slack = Workspace::start();
        let mut courier = courier(&slack, json!({}), http);
        let sent = courier.send(&alert()).await;
        for (marked, typed) in [
            ("a &lt;b&gt; &amp;&amp; &amp;lt;", "a <b> && &lt;"),
            (
                "fix <http://main.rs|main.rs>, see <https://example.org/?a=1&amp;b>",
                "fix main.rs, see https://example.org/?a=1&b",
            ),
            (
                "<mailto:me@example.org|me@example.org> <https://example.org|the docs>",
                "me@example.org the docs (https://example.org)",
            ),
            ("<!here> <#C1|general> <@U1> <!subteam^S1|@team>", "@here #general @U1 @team"),
            (&format!("<@{BOT_USER}> !status"), "!status"),
        ] {
            reply(&slack, &sent, json!({ "text": marked, "reply_broadcast": true }));
            let answers = courier.round().await;
            assert_eq!(contents(&answers), [text(typed, &thread_of(&sent))]);
            assert!(courier.is_owners(&answers[0]) && !answers[0].is_private);
            courier.acknowledge(&answers[0], true, "Sent <!here>").await;
        }
        let receipt = slack.state().messages.last().unwrap().clone();
        assert!(
            receipt["text"] == "Sent &lt;!here&gt;"
                && receipt["thread_ts"].as_str() == sent.thread.as_deref()
        );
        assert_eq!(courier.round().await, []);
    });
}

#[test]
fn edits_forwards_and_files_are_unusable_and_bots_joins_and_history_are_left_out() {
    isolated(async |http| {
        let slack = Workspace::start();
        slack.state().messages.push(json!({ "ts": "1700000000.000001", "user": OWNER, "text": "old" }));
        let mut courier = courier(&slack, json!({}), http);
        let sent = courier.send(&alert()).await;
        reply(&slack, &sent, json!({ "text": "beep", "bot_id": "B2" }));
        slack.state().write(json!({ "user": OWNER, "subtype": "channel_join", "text": "joined" }));
        reply(&slack, &sent, json!({ "text": "see", "attachments": [{ "is_share": true }] }));
        reply(&slack, &sent, json!({ "text": "see", "subtype": "file_share", "files": [{}] }));
        let early = reply(&slack, &sent, json!({ "text": "draft" }));
        slack.state().edit(&early);
        let late = reply(&slack, &sent, json!({ "text": "go", "user": "U0STRANGER" }));
        let thread = thread_of(&sent);
        let answers = courier.round().await;
        let expected = ["a forward", "a file", "an edit"].map(|what| unusable(what, &thread));
        assert_eq!(contents(&answers), [&expected[..], &[text("go", &thread)]].concat());
        assert!(!courier.is_owners(&answers[3]));

        slack.state().edit(&late);
        let edit = courier.round().await;
        assert!(contents(&edit) == [unusable("an edit", &thread)] && edit[0].id != answers[3].id);
    });
}

#[test]
fn a_direct_chat_is_found_by_its_alert_and_a_new_listener_gives_the_same_ids() {
    isolated(async |http| {
        let slack = Workspace::start();
        let mut courier = courier(&slack, json!({ "channel": OWNER, "user_id": null }), http);
        assert_eq!(courier.round().await, []);
        let sent = courier.send(&alert_offering("ls", &["Allow"])).await;
        slack.state().write(json!({ "user": OWNER, "text": "!status" }));
        slack.state().toggle(&sent.message, OWNER, "white_check_mark");
        let answers = courier.round().await;
        assert_eq!(contents(&answers), [text("!status", &About::Nothing), reaction(&sent, Sign::Yes, &[])]);
        assert!(answers.iter().all(|answer| answer.is_private && courier.is_owners(answer)));
        courier.cursor.clear();
        assert_eq!(courier.round().await, answers);
    });
}

#[test]
fn a_reaction_counts_when_it_is_added_and_submit_brings_the_persons_choices() {
    isolated(async |http| {
        let slack = Workspace::start();
        let mut courier = courier(&slack, json!({}), http);
        let sent = courier.send(&alert_offering("Which?", &["A", "B", "Submit"])).await;
        eventually(async || slack.state().find(&sent.message)["reactions"][2]["name"] == "ok").await;
        assert_eq!(courier.round().await, []);

        for (user, name) in
            [("U0STRANGER", "one"), (OWNER, "ok"), (OWNER, "two"), (OWNER, "white_check_mark")]
        {
            slack.state().toggle(&sent.message, user, name);
        }
        let first = courier.round().await;
        let submit = reaction(&sent, Sign::Submit, &[Sign::Number(2), Sign::Submit]);
        assert_eq!(
            contents(&first),
            [reaction(&sent, Sign::Number(1), &[]), reaction(&sent, Sign::Number(2), &[]), submit.clone()]
        );
        slack.state().toggle(&sent.message, OWNER, "ok");
        assert_eq!(courier.round().await, []);
        slack.state().toggle(&sent.message, OWNER, "ok");
        let again = courier.round().await;
        assert!(contents(&again) == [submit] && again[0].id != first[2].id);
    });
}

#[test]
fn two_computers_with_twenty_sessions_hear_each_answer_in_its_first_round_within_the_limits() {
    isolated(async |http| {
        let slack = Workspace::start();
        let mut computers = [courier(&slack, json!({}), http), courier(&slack, json!({}), http)];
        let mut alerts = [Vec::new(), Vec::new()];
        for (computer, alerts) in computers.iter_mut().zip(&mut alerts) {
            for _ in 0..20 {
                let thread = computer.send(&Alert { body: "long ".repeat(600), ..alert() }).await.thread;
                alerts.push(computer.send(&Alert { thread, ..alert_offering("ls", &["Allow"]) }).await);
            }
        }
        // A minute has 20 rounds. The mock refuses a method's 51st call.
        for round in 0..20 {
            for (computer, alerts) in computers.iter_mut().zip(&alerts) {
                let sent = &alerts[round];
                let expected = if round % 3 == 0 {
                    reply(&slack, sent, json!({ "text": "go" }));
                    text("go", &thread_of(sent))
                } else {
                    slack.state().toggle(&sent.message, OWNER, "white_check_mark");
                    reaction(sent, Sign::Yes, &[])
                };
                let answers = computer.round().await;
                assert_eq!(contents(&answers), [expected], "round {round}");
                computer.acknowledge(&answers[0], true, if round % 3 == 0 { "Sent" } else { "" }).await;
            }
        }
        assert_eq!(slack.state().calls["conversations.history"], 40);
    });
}

#[test]
fn a_busy_channel_is_paged_once_and_then_takes_one_call_and_still_hears_old_threads() {
    isolated(async |http| {
        let slack = Workspace::start();
        let mut courier = courier(&slack, json!({}), http);
        let sent = courier.send(&alert_offering("ls", &["Allow"])).await;
        for _ in 0..450 {
            slack.state().write(json!({ "user": "U0STRANGER", "text": "chat ".repeat(200) }));
        }
        assert_eq!(courier.round().await.len(), 450);
        reply(&slack, &sent, json!({ "text": "go" }));
        slack.state().toggle(&sent.message, OWNER, "white_check_mark");
        assert_eq!(
            contents(&courier.round().await),
            [text("go", &thread_of(&sent)), reaction(&sent, Sign::Yes, &[])]
        );
        assert_eq!(slack.state().calls["conversations.history"], 4);

        slack.state().messages.remove(0);
        assert_eq!(courier.round().await, [], "a deleted thread is no failure");
    });
}

#[test]
fn a_limit_in_the_middle_of_a_round_keeps_what_was_heard_and_is_then_obeyed() {
    isolated(async |http| {
        let slack = Workspace::start();
        let mut courier = courier(&slack, json!({}), http);
        for _ in 0..2 {
            let sent = courier.send(&alert()).await;
            reply(&slack, &sent, json!({ "text": "go" }));
        }
        slack.state().calls.insert("conversations.replies".into(), 49);
        assert_eq!(courier.round().await.len(), 1);
        let requests = slack.server.requests().len();
        assert!(matches!(courier.try_round().await.unwrap_err().severity, Severity::RateLimited(Some(_))));
        assert_eq!(slack.server.requests().len(), requests);
    });
}

#[test]
fn check_names_each_missing_scope_and_a_channel_that_cannot_be_read() {
    isolated(async |http| {
        let slack = Workspace::start();
        let check = async |changes| courier(&slack, changes, http).connection.check(http).await;
        check(json!({})).await.unwrap();
        assert!(check(json!({ "channel": "C0000000000" })).await.unwrap_err().cause.contains("cannot see"));
        slack.state().scopes = "chat:write, channels:history";
        let failure = check(json!({ "channel": OWNER })).await.unwrap_err();
        assert_eq!(failure.cause, "the bot lacks the scope reactions:write, and im:history");
    });
}
