//! What the programs that hookhail starts inherit.

use std::collections::BTreeSet;

use crate::support::*;

#[test]
fn a_command_gets_the_same_variables_from_a_hook_as_from_test_send() {
    let mut sandbox = Sandbox::new();
    sandbox.user_config(
        "grace = '0s'\n[channels.script]\ntype = 'command'\n\
         run = ['/bin/sh', '-c', '/usr/bin/env >draft && /bin/mv draft variables']",
    );
    let passed =
        ["CURL_CA_BUNDLE", "LOGNAME", "LC_TIME", "XDG_DATA_HOME", "XDG_SESSION_TYPE", "TMP", "no_proxy"];
    for name in passed.into_iter().chain(["LC_UNLISTED", "XDG_UNLISTED", "Https_Proxy", "GITHUB_TOKEN"]) {
        sandbox.set(name, "/set");
    }
    sandbox.set("REQUESTS_CA_BUNDLE", "ca.pem");
    let take_variables = || -> BTreeSet<String> {
        let path = sandbox.home.join("variables");
        wait_until("the command to run", || path.exists());
        let text = std::fs::read_to_string(&path).unwrap();
        std::fs::remove_file(&path).unwrap();
        text.lines().map(String::from).collect()
    };

    assert_eq!(sandbox.run(&["test-send", "script"]).code, 0);
    let from_test_send = take_variables();
    let claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    let from_hook = take_variables();

    assert_eq!(from_hook, from_test_send);
    assert!(from_hook.contains(&format!("REQUESTS_CA_BUNDLE={}/ca.pem", sandbox.project.display())));
    for name in passed {
        assert!(from_hook.contains(&format!("{name}=/set")), "{name} is not in {from_hook:?}");
    }
    assert!(!from_hook.iter().any(|line| line.starts_with("GITHUB_TOKEN") || line.starts_with("ANTHROPIC")));
}
