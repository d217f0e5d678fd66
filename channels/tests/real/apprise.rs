//! The `command` channel with the Apprise command line, as the manual sets it up.

use hookhail_channels::{Connection, Severity};
use serde_json::json;

use crate::fixture::{alert, isolated, open};
use crate::server::{Reply, Server};
use crate::tool_path;

fn apprise_to(service: &Server) -> Connection {
    let settings = json!({
        "run": [tool_path("venv/bin/apprise"), "--exit-codes", "sysexits"],
        "stdin": "{title}\n{text}\n{footer}",
        "env": { "APPRISE_URLS": service.url().replace("http://", "json://") + "/hook" },
        "timeout": "30s",
    });
    open("command", settings)
}

#[test]
#[ignore = "needs Apprise"]
fn the_alert_reaches_a_service_as_text_with_no_wrapper_script() {
    isolated(async |http| {
        let service = Server::start(|_| Reply::text(200, ""));
        apprise_to(&service).send(&alert(), http).await.unwrap();
        let message = service.requests()[0].json()["message"].as_str().unwrap().replace('\r', "");
        assert_eq!(message, [alert().title, alert().text(), alert().footer()].join("\n"));
    });
}

#[test]
#[ignore = "needs Apprise"]
fn a_service_that_fails_is_tried_again() {
    isolated(async |http| {
        let service = Server::start(|_| Reply::text(500, ""));
        let failure = apprise_to(&service).send(&alert(), http).await.unwrap_err();
        assert_eq!(failure.severity, Severity::Temporary(None), "{failure}");
    });
}
