//! Marks that depend on where a command runs and on what is on the disk.

use serde_json::json;

use crate::support::{Sandbox, feed, with};
use crate::{DESTRUCTIVE, call, guarded, reason};

/// Writes git's index, of version 2, with these paths in it.
fn track(sandbox: &Sandbox, paths: &[&str]) {
    let mut index = b"DIRC\0\0\0\x02".to_vec();
    index.extend((paths.len() as u32).to_be_bytes());
    for path in paths {
        index.extend([1; 60]);
        index.extend((path.len() as u16).to_be_bytes());
        index.extend(path.bytes());
        index.extend(vec![0; 8 - (62 + path.len()) % 8]);
    }
    sandbox.write("shop/.git/index", index);
}

#[test]
fn a_tracked_folder_is_not_disposable_for_its_name() {
    let sandbox = guarded(DESTRUCTIVE);
    sandbox.write("shop/web/dist/app.js", "");
    track(&sandbox, &["build/release.sh", "distance.rs", "tmp/.gitkeep", "web/dist/app.js"]);
    sandbox.assert_commands(
        &["rm -rf build", "rm -rf build/*", "cd web && rm -rf dist", "rm -rf */dist"],
        &["rm -rf dist", "rm -rf build/cache", "rm -rf tmp/*", "cd web && rm -rf build"],
    );
    sandbox.write("shop/.git/index", b"DIRC\0\0\0\x04");
    sandbox.assert_commands(&["rm -rf dist"], &["rm -rf node_modules"]);
}

#[test]
fn paths_start_from_the_events_folder() {
    let sandbox = guarded(DESTRUCTIVE);
    let claude = sandbox.claude("one");
    let is_refused = |folder: &str, command: &str| {
        let payload = call("PreToolUse", "Bash", json!({ "command": command }));
        let payload = with(payload, json!({ "cwd": sandbox.home.join(folder) })).to_string();
        reason(&crate::support::Ran::of(feed(claude.command(), payload.as_bytes()))).is_some()
    };
    assert!(!is_refused("shop/target", "rm -rf *"));
    assert!(!is_refused("shop/web", "rm -rf ../dist"));
    assert!(is_refused("shop/target", "rm -rf ../src"));
    assert!(is_refused("", "rm -rf bin"));
}

#[cfg(unix)]
#[test]
fn a_link_with_a_disposable_name_does_not_hide_what_it_leads_to() {
    let sandbox = guarded(DESTRUCTIVE);
    sandbox.write("photos/a.jpg", "");
    std::os::unix::fs::symlink("../photos", sandbox.project.join("dist")).unwrap();
    sandbox.assert_commands(&["rm -rf dist/", "rm -rf dist/*", "cd dist && rm -rf 2020"], &["rm -rf dist"]);
}

#[test]
fn checkout_of_a_folder_is_marked_unless_a_branch_has_its_name() {
    let sandbox = guarded(DESTRUCTIVE);
    for path in ["shop/src/a", "shop/docs/a", "shop/.git/refs/heads/docs"] {
        sandbox.write(path, "");
    }
    sandbox.write("shop/.git/packed-refs", "1111 refs/heads/chart.js\n");
    sandbox.assert_commands(&["git checkout src"], &["git checkout docs", "git checkout chart.js"]);
}
