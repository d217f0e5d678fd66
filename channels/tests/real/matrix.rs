//! Synapse, the reference Matrix homeserver.

use hookhail_channels::{Alert, Checked, Severity};
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::fixture::{alert, in_home, isolated, open};
use crate::server::unused_address;
use crate::{Running, client, output, program, tool_path};

/// `settings` go on top of the server's config.
pub fn start_synapse(settings: Value) -> (Running, String) {
    let address = unused_address();
    // JSON is YAML. With no key servers and no federation it talks to nobody else.
    let mut config = json!({
        "server_name": "localhost", "report_stats": false, "trusted_key_servers": [],
        "federation_domain_whitelist": [], "signing_key_path": "signing.key", "macaroon_secret_key": "test",
        "database": { "name": "sqlite3", "args": { "database": ":memory:" } },
        "enable_registration": true, "enable_registration_without_verification": true, "bcrypt_rounds": 4,
        "listeners": [{
            "port": address.port(), "bind_addresses": ["127.0.0.1"], "type": "http",
            "resources": [{ "names": ["client"] }],
        }],
    });
    config.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    std::fs::write(in_home("homeserver.yaml"), config.to_string()).unwrap();
    let synapse = || {
        let mut python = program(tool_path("venv/bin/python"));
        python.args(["-m", "synapse.app.homeserver", "-c", "homeserver.yaml"]);
        python
    };
    output(synapse().arg("--generate-keys"));
    (Running::listening_at(address, &mut synapse()), format!("http://{address}"))
}

pub async fn call(request: RequestBuilder) -> Value {
    request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
}

#[test]
#[ignore = "needs Synapse"]
fn alerts_are_posted_once_and_edited_and_refusals_are_understood() {
    isolated(async |http| {
        let (_synapse, server) = start_synapse(json!({}));
        let api = format!("{server}/_matrix/client/v3");
        let account = json!({ "username": "bot", "password": "pw", "auth": { "type": "m.login.dummy" } });
        let account = call(client().post(format!("{api}/register")).json(&account)).await;
        let token = account["access_token"].as_str().unwrap();
        let room = call(client().post(format!("{api}/createRoom")).bearer_auth(token).json(&json!({}))).await;
        let room = room["room_id"].as_str().unwrap();
        let channel = |token: &str, room: &str| {
            open(
                "matrix",
                json!({ "server": server, "token": token, "room": room, "mention": "@me:localhost" }),
            )
        };

        let matrix = channel(token, room);
        assert_eq!(matrix.check(http).await, Ok(Checked::Credential));
        let long = Alert { body: "\"".repeat(100_000), ..alert() };
        let sent = matrix.send(&long, http).await.unwrap();
        assert_eq!(matrix.send(&long, http).await.unwrap(), sent);
        matrix.withdrawer().unwrap().withdraw(&long, &sent, "Answered", http).await.unwrap();

        let event =
            call(client().get(format!("{api}/rooms/{room}/event/{}", sent.message)).bearer_auth(token)).await;
        assert_eq!(event["content"]["m.mentions"], json!({ "user_ids": ["@me:localhost"] }));
        let edited = &event["unsigned"]["m.relations"]["m.replace"]["content"]["m.new_content"];
        assert!(edited["body"].as_str().unwrap().starts_with("Answered: Needs permission"));

        for (wrong, code) in [
            (channel("syt_revoked", room), "M_UNKNOWN_TOKEN"),
            (channel(token, "!other:localhost"), "M_FORBIDDEN"),
        ] {
            for failure in
                [wrong.send(&alert(), http).await.unwrap_err(), wrong.check(http).await.unwrap_err()]
            {
                assert!(failure.severity == Severity::Permanent && failure.cause.contains(code), "{failure}");
            }
        }

        for number in 0..100 {
            if let Err(failure) = matrix.send(&Alert { id: format!("burst-{number}"), ..alert() }, http).await
            {
                return assert!(matches!(failure.severity, Severity::RateLimited(Some(_))), "{failure}");
            }
        }
        panic!("a burst met no rate limit");
    });
}
