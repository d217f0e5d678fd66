//! What a released version stored must open, whole, in every later one. The samples never change: a
//! new format gets a new folder, and a migration that keeps this test passing.

use std::path::Path;

use serde_json::json;

use crate::support::*;

/// The sample's server, whose address is put right when the files are copied.
const STORED_SERVER: &str = "http://127.0.0.1:9";

fn restored(server: &str) -> Sandbox {
    let (sandbox, sample) =
        (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/state-1"));
    for path in files_below(&sample) {
        let text = std::fs::read_to_string(&path).unwrap().replace(STORED_SERVER, server);
        sandbox
            .write(&format!(".local/state/hookhail/{}", path.strip_prefix(&sample).unwrap().display()), text);
    }
    sandbox
}

#[test]
fn version_1_approvals_history_waits_failures_and_mutes_open() {
    let sandbox = restored(STORED_SERVER);
    sandbox.write("shop/.env", format!("SLACK_WEBHOOK_URL={STORED_SERVER}/services/T1/B1/sample"));
    assert_eq!(
        sandbox.run(&["test-send", "--dry-run", "--json"]).json()["problems"],
        json!([]),
        "it is still approved"
    );
    assert_eq!(sandbox.outcomes("slack"), ["cancelled", "held"]);
    assert_eq!(
        sandbox.run(&["status", "--json"]).json()["muted"],
        json!([{ "project": null, "until": null }])
    );

    let state = hookhail::store::Store::open(sandbox.state_dir());
    let waits: Vec<_> = state.waits().map(|waited| (waited.target, waited.approved)).collect();
    assert_eq!(waits, [("touch built.txt".to_owned(), Some(true))]);
    let session = state.session(&state.job_names().next().unwrap().session).unwrap();
    assert_eq!(session.pressing_wait().unwrap().notice.code, "/home/dev/shop/cart.py");
    assert!(state.failures().failing(session.updated_at).any(|report| report.text.starts_with("slack: ")));
}

#[test]
fn a_version_1_outbox_is_delivered() {
    let server = Server::accepting();
    let sandbox = restored(&server.url());
    sandbox.run(&["unmute"]);
    sandbox.settle();
    assert!(matches!(&server.requests()[..], [request] if request.body.contains("cart.py")));
}

#[test]
fn the_jobs_of_a_version_1_courier_on_another_host_are_left_to_it() {
    let server = Server::accepting();
    let sandbox = restored(&server.url());
    let lock =
        std::fs::File::open(sandbox.write(".local/state/hookhail/locks/54e0fe914e7e4366", "")).unwrap();
    lock.lock().unwrap();
    sandbox.run(&["unmute"]);
    let old_files = || ["outbox", "sessions"].map(|name| files_below(&sandbox.state_dir().join(name)).len());
    assert_eq!((old_files(), sandbox.outbox().len()), ([1, 1], 0));
    assert_eq!(files_below(&sandbox.state_dir().join("v2/sessions")).len(), 1);
}
