//! What each operating system does in its own way: detaching, replacing a file, telling processes and
//! folders apart.

use std::sync::atomic::{AtomicBool, Ordering};

use hookhail::platform;
use serde_json::json;

use crate::support::{Ran, Reply, Sandbox, Server, accept, wait_until};

#[test]
fn courier_outlives_the_hook_and_holds_none_of_its_streams() {
    static HOOK_ENDED: AtomicBool = AtomicBool::new(false);
    let server = Server::start(|request| match HOOK_ENDED.load(Ordering::SeqCst) {
        true => accept(request),
        false => Reply::text(503, ""),
    });
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    HOOK_ENDED.store(true, Ordering::SeqCst);
    wait_until("the delivery", || sandbox.outcomes("phone").contains(&"delivered".into()));
}

#[test]
fn file_is_replaced_while_another_keeps_reading_it() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("job", "0");
    let is_over = AtomicBool::new(false);
    let replaced = std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_over.load(Ordering::SeqCst) {
                let _ = std::fs::read(&path);
                std::thread::sleep(std::time::Duration::from_millis(1));
            }
        });
        let replace = |round: u32| platform::replace(&sandbox.write("draft", round.to_string()), &path);
        let replaced = (1..=200).try_for_each(replace);
        is_over.store(true, Ordering::SeqCst);
        replaced
    });
    replaced.unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "200");
}

#[test]
fn session_whose_process_was_killed_is_no_longer_live() {
    let sandbox = Sandbox::new();
    let live = || sandbox.run(&["status", "--json"]).json()["sessions"].as_array().unwrap().len();
    let claude = sandbox.claude("one");
    claude.fire("UserPromptSubmit");
    assert_eq!(live(), 1);
    drop(claude);
    assert_eq!(live(), 0);
}

#[test]
fn worktree_names_its_project_as_the_main_checkout_does() {
    let sandbox = Sandbox::new();
    let common = sandbox.write("shop/.git/worktrees/fix/commondir", "../..\n");
    sandbox.write("fix/.git", format!("gitdir: {}\n", common.parent().unwrap().display()));
    Ran::of(sandbox.command(&["mute", "--project"]).current_dir(sandbox.home.join("fix")).spawn().unwrap());
    let muted = &sandbox.run(&["status", "--json"]).json()["muted"];
    assert_eq!(muted[0]["project"], json!(sandbox.project));
}
