//! ntfy's own server, open and with access control.

use hookhail_channels::{Alert, Checked, Connection, Http, Severity};
use serde_json::{Value, json};

use crate::fixture::{alert, alert_offering, in_home, isolated, open, since, token as token_of};
use crate::server::unused_address;
use crate::{Running, client, output, program, tool_path};

const RANDOM_TOPIC: &str = "claude-x7k2m9q4w8r3t6z1b5n0";
const ACCESS_CONTROL: [&str; 4] = ["--auth-file", "auth.db", "--auth-default-access", "deny-all"];

struct Ntfy {
    url: String,
    _server: Running,
}

impl Ntfy {
    fn start(options: &[&str]) -> Self {
        std::fs::write(in_home("server.yml"), "").unwrap();
        let address = unused_address();
        let mut serve = program(tool_path("conda/bin/ntfy"));
        serve.args(["serve", "--config", "server.yml", "--listen-http", &address.to_string()]).args(options);
        Self { url: format!("http://{address}"), _server: Running::listening_at(address, &mut serve) }
    }

    fn administer(&self, line: &str) -> String {
        let mut ntfy = program(tool_path("conda/bin/ntfy"));
        ntfy.envs([
            ("NTFY_CONFIG_FILE", "server.yml"),
            ("NTFY_AUTH_FILE", "auth.db"),
            ("NTFY_PASSWORD", "pw"),
        ]);
        output(ntfy.args(line.split(' ')))
    }

    /// A token that may use the topics `alerts*`.
    fn token(&self) -> String {
        self.administer("user add me");
        self.administer("access me alerts* read-write");
        self.administer("token add me");
        self.administer("token list me")
            .split([' ', ','])
            .find(|word| word.starts_with("tk_"))
            .unwrap()
            .into()
    }

    fn channel(&self, topic: &str, token: Option<&str>) -> Connection {
        open("ntfy", json!({ "server": self.url, "topic": topic, "token": token, "answer": true }))
    }

    async fn events(&self, topic: &str, token: Option<&str>) -> Vec<Value> {
        let request = client().get(format!("{}/{topic}/json?poll=1", self.url));
        let request = token.into_iter().fold(request, |request, token| request.bearer_auth(token));
        let lines = request.send().await.unwrap().error_for_status().unwrap().text().await.unwrap();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Sends an alert with buttons, and returns those that a phone gets.
    async fn buttons(&self, topic: &str, token: Option<&str>, http: &Http) -> Value {
        self.channel(topic, token).send(&alert_offering("ls", &["Allow", "Deny"]), http).await.unwrap();
        self.events(topic, token).await.pop().unwrap()["actions"].take()
    }
}

async fn press(button: &Value) {
    let request =
        client().post(button["url"].as_str().unwrap()).body(button["body"].as_str().unwrap().to_owned());
    request.send().await.unwrap().error_for_status().unwrap();
}

#[test]
#[ignore = "needs the ntfy server"]
fn long_text_is_taken_and_withdrawing_clears_it() {
    isolated(async |http| {
        let server = Ntfy::start(&[]);
        let ntfy = server.channel(RANDOM_TOPIC, None);
        assert_eq!(ntfy.check(http).await, Ok(Checked::Credential));
        for piece in ["한국어 👨‍👩‍👧‍👦 ", "\""] {
            let long = Alert { title: piece.repeat(500), body: piece.repeat(5000), ..alert() };
            let sent = ntfy.send(&long, http).await.unwrap();
            ntfy.withdrawer().unwrap().withdraw(&long, &sent, "Answered", http).await.unwrap();
        }
        let events = server.events(RANDOM_TOPIC, None).await;
        assert_eq!(events.len(), 4);
        assert!(
            events[0]["message"].as_str().unwrap().starts_with("sort <in.txt >out.txt && echo done\n한국어")
        );
        assert!(events[0]["priority"] == 4 && events[1]["event"] == "message_clear");
        assert!(events.iter().all(|event| event["sequence_id"] == "wait-1"));
    });
}

#[test]
#[ignore = "needs the ntfy server"]
fn presses_before_and_during_listening_are_each_heard_once() {
    isolated(async |http| {
        let server = Ntfy::start(&[]);
        let buttons = server.buttons(RANDOM_TOPIC, None, http).await;
        let channel = server.channel(RANDOM_TOPIC, None);
        let listener = channel.listener().unwrap();
        let any = since(0);
        press(&buttons[0]).await;
        let first = listener.listen("", &since(60_000), http).await.unwrap();
        let second = tokio::join!(listener.listen(&first.cursor, &any, http), press(&buttons[1])).0.unwrap();
        press(&buttons[0]).await;
        let successor = server.channel(RANDOM_TOPIC, None);
        let third = successor.listener().unwrap().listen(&second.cursor, &since(0), http).await.unwrap();
        let tokens = [first, second, third]
            .into_iter()
            .flat_map(|heard| heard.answers)
            .map(|answer| token_of(&answer).to_owned());
        assert_eq!(Vec::from_iter(tokens), ["t.Allow", "t.Deny", "t.Allow"]);
    });
}

#[test]
#[ignore = "needs the ntfy server"]
fn a_protected_topic_has_buttons_only_while_its_reply_topic_is_write_only_and_it_is_unreadable() {
    isolated(async |http| {
        let server = Ntfy::start(&ACCESS_CONTROL);
        let token = server.token();
        let (token, ntfy) = (Some(token.as_str()), server.channel("alerts", Some(&token)));
        let failure = ntfy.check(http).await.unwrap_err();
        assert!(failure.cure.contains("write-only"), "{failure}");
        assert!(server.buttons("alerts", token, http).await.is_null());

        server.administer("access everyone alerts-reply write-only");
        assert_eq!(ntfy.check(http).await, Ok(Checked::Credential));
        let buttons = server.buttons("alerts", token, http).await;
        press(&buttons[1]).await;
        let poll = ntfy.listener().unwrap().listen("", &since(60_000), http).await.unwrap();
        assert_eq!(token_of(&poll.answers[0]), "t.Deny");
        assert_eq!(server.events("alerts-reply", token).await.len(), 1, "a probe was published");
        assert_eq!(server.events("alerts", token).await.len(), 2, "a probe was published");

        server.administer("access everyone alerts read-only");
        assert!(ntfy.check(http).await.unwrap_err().cause.contains("anyone could read"));
        assert!(server.buttons("alerts", token, http).await.is_null());
    });
}

#[test]
#[ignore = "needs the ntfy server"]
fn reply_alone_puts_fixed_buttons_on_an_alert_of_any_length() {
    isolated(async |http| {
        let server = Ntfy::start(&[]);
        let ntfy = open("ntfy", json!({ "server": server.url, "topic": RANDOM_TOPIC, "reply": true }));
        let offering = alert_offering("", &["A", "B", "Submit"]);
        ntfy.send(&Alert { title: "\"".repeat(500), body: "\"".repeat(5000), ..offering }, http)
            .await
            .unwrap();
        let shown = server.events(RANDOM_TOPIC, None).await.pop().unwrap();
        assert!(shown["message"].as_str().unwrap().starts_with(&alert().code));
        assert_eq!([0, 1, 2].map(|button| shown["actions"][button]["clear"] == true), [false, false, true]);

        press(&shown["actions"][0]).await;
        let listener = ntfy.listener().unwrap();
        let heard = listener.listen("", &since(60_000), http).await.unwrap().answers.remove(0);
        assert!(token_of(&heard) == "t.A" && heard.written_at.is_some());
        listener.acknowledge(&heard.reply_to, true, "Chosen: A", http).await.unwrap();
        assert_eq!(server.events(RANDOM_TOPIC, None).await.pop().unwrap()["message"], "Chosen: A");
    });
}

#[test]
#[ignore = "needs the ntfy server"]
fn a_bad_token_and_a_forbidden_topic_are_permanent() {
    isolated(async |http| {
        let server = Ntfy::start(&ACCESS_CONTROL);
        for (token, code) in [(Some("tk_00000000000000000000000000000"), "401"), (None, "403")] {
            let ntfy = server.channel(RANDOM_TOPIC, token);
            for failure in [ntfy.send(&alert(), http).await.unwrap_err(), ntfy.check(http).await.unwrap_err()]
            {
                assert!(failure.severity == Severity::Permanent && failure.cause.contains(code), "{failure}");
            }
        }
    });
}

#[test]
#[ignore = "needs the ntfy server"]
fn a_burst_is_rate_limited_and_the_daily_quota_is_permanent() {
    isolated(async |http| {
        let wait = Severity::RateLimited(Some(std::time::Duration::from_secs(5)));
        for (limit, expected) in
            [("--visitor-request-limit-burst", wait), ("--visitor-message-daily-limit", Severity::Permanent)]
        {
            let server = Ntfy::start(&[limit, "1", "--visitor-request-limit-replenish", "1h"]);
            let ntfy = server.channel(RANDOM_TOPIC, None);
            ntfy.send(&alert(), http).await.unwrap();
            assert_eq!(ntfy.send(&alert(), http).await.unwrap_err().severity, expected);
        }
    });
}
