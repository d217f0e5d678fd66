//! Completions, the man page, and the committed files that are made from the code.

use hookhail::agents::claude::settings::{Form, base_needs, register};
use serde_json::{Map, Value};

use crate::support::Sandbox;
use crate::{assert_has, shipped};

/// `HOOKHAIL_REGENERATE=1 cargo test --test setup` brings the file up to date.
#[track_caller]
fn assert_fresh(path: &str, wanted: &Value) {
    if std::env::var_os("HOOKHAIL_REGENERATE").is_some() {
        std::fs::write(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")), format!("{wanted:#}\n")).unwrap();
    }
    let is_fresh = serde_json::from_str::<Value>(&shipped(path)).unwrap() == *wanted;
    assert!(is_fresh, "{path} is stale: run `HOOKHAIL_REGENERATE=1 cargo test --test setup`");
}

#[test]
fn the_committed_schema_is_the_one_that_the_types_give() {
    assert_fresh("config/schema.json", &Sandbox::new().succeed(&["schema"]).json());
}

#[test]
fn the_plugin_registers_the_base_events_and_has_the_crates_version() {
    let mut hooks = Map::new();
    register(&mut hooks, &base_needs(), &Form::Shared, &[]).unwrap();
    assert_fresh("plugin/hooks/hooks.json", &hooks.into());
    let manifest: Value = serde_json::from_str(&shipped("plugin/.claude-plugin/plugin.json")).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn every_shell_completes_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Sandbox::new().succeed(&["completions", shell]).stdout;
        assert_has(&script, "test-send");
        assert_has(&script, "claude-version");
    }
}

#[test]
fn the_man_page_has_each_command_with_its_flags() {
    let page = Sandbox::new().succeed(&["man"]).stdout;
    for wanted in [".TH hookhail 1", ".SS doctor", r"\-\-dry\-run"] {
        assert_has(&page, wanted);
    }
}
