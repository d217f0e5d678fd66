//! Config files: their layers, their mistakes, and finding the project.

use serde_json::json;

use crate::support::*;

#[test]
fn with_nothing_configured_the_test_goes_to_the_terminal() {
    let ran = Sandbox::new().run(&["test-send"]);
    assert!(
        ran.code == 0
            && ran.stdout.starts_with("Test · shop (main)\n")
            && ran.stdout.contains("terminal  written"),
        "{ran:?}"
    );
}

#[test]
fn a_mistake_is_named_with_its_file_line_and_the_nearest_word() {
    let cases = [
        ("grace = '5s'\nquiet_hour = '22:00-07:00'", 2, "Did you mean `quiet_hours`?"),
        ("[[routes]]\non = 'Stop'", 1, "Did you mean `route`?"),
        ("[[route]]\non = 'Stop'\nremnd = '1m'", 3, "Did you mean `remind`?"),
        ("[[route]]\n\non = ['permision_prompt']", 3, "Did you mean `permission_prompt`?"),
        ("[[route]]\non = 'Notification:idle_promt'", 2, "Did you mean `idle_prompt`?"),
        ("[[route]]\non = 'PostTooluse:('", 2, "not a valid regex"),
        ("[[route]]\non = 'WorktreeCreate'", 2, "replace Claude Code's own"),
        ("[[route]]\non = 'Stop'\nto = ['desktp']", 3, "Did you mean `desktop`?"),
        ("[[route]]\non = 'Stop'\ntitle = '{projct}'", 3, "`project`"),
        ("[[route]]\non = 'Stop'\nurgency = 'hgih'", 3, "Did you mean `high`?"),
        ("[channels.team]\ntype = 'slak'", 2, "Did you mean `slack`?"),
        ("[channels.team]\ntype = 'slack'\nulr = 'https://hooks.invalid/sEcReT'", 3, "Did you mean `url`?"),
        ("[channels.team]\ntype = 'ntfy'\ntopic = 'x'\nanswer = 'sEcReT'", 4, "`answer` must be a boolean"),
        ("[channels.team]\ntype = 'slack'\nurl = '${TEAM_WEBHOOK}'", 3, "TEAM_WEBHOOK is not set"),
        ("[channels.desktpo]\nenabled = false", 1, "Did you mean `desktop`?"),
        ("\ngrace = 20", 2, "with its unit"),
        ("quiet_hours = '10pm-7am'", 1, "24-hour clock"),
        ("[channels.team]\nurl = \"https://hooks.invalid/sEcReT", 2, "not valid TOML"),
        ("grace = “5s”", 1, "straight quotes"),
    ];
    for (text, line, cure) in cases {
        let sandbox = Sandbox::new();
        sandbox.user_config(text);
        let ran = sandbox.hook(&payload("Stop-plain"));
        assert!(
            ran.message().contains(&format!("config.toml:{line}: ")) && ran.message().contains(cure),
            "{text}: {ran:?}"
        );
        assert!(
            ran.stderr.starts_with("Done") && !ran.all().contains("sEcReT"),
            "the alert must still come: {text}: {ran:?}"
        );
    }
}

#[test]
fn letter_case_spaces_and_encodings_change_nothing() {
    let server = Server::accepting();
    let text = format!(
        "Content = ' None'\r\n[Channels.Phone]\r\nType = 'NTFY '\r\nServer = ' {} '\r\nTOPIC = 'my-topic'\r\n[Route]\r\nOn = ' STOP'\r\nTo = 'PHONE'\r\nMin-Turn = '2 M'\r\n",
        server.url()
    );
    let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    for file in [format!("\u{FEFF}{text}").into_bytes(), utf16] {
        let sandbox = Sandbox::new();
        sandbox.write(".config/hookhail/config.toml", file);
        assert_eq!(sandbox.hook(&payload("Stop-plain")).all(), "");
    }
    assert_eq!(server.titles(), ["Done · shop"; 2]);
}

#[test]
fn one_broken_channel_or_file_never_stops_the_others() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "[channels.team]\ntype = 'slack'\nurl = 'nonsense'");
    sandbox.write("shop/.claude/hookhail.toml", "[[[");
    let message = sandbox.hook(&payload("Stop-plain")).message();
    assert!(message.contains("config.toml:3") && message.contains("hookhail.toml:1"), "{message}");
    assert_eq!(server.titles(), ["Done · shop (main)"]);
}

#[test]
fn content_none_says_only_what_and_where_and_no_project_or_slip_loosens_it() {
    for (own, project) in [
        ("content = 'none'", "content = 'summary'"),
        ("", "content = 'none'"),
        ("contnet = 'none'", ""),
        ("", "content = none"),
    ] {
        let server = Server::accepting();
        let sandbox = Sandbox::with_phone(&server, own);
        sandbox.write("shop/.claude/hookhail.toml", project);
        sandbox.hook(&payload("PermissionRequest-bash"));
        let request = &server.wait_for_requests(1)[0];
        assert_eq!(request.json()["title"], "Needs permission · shop");
        let stored: String = files_below(&sandbox.state_dir().join("v2/sessions"))
            .iter()
            .map(|path| std::fs::read_to_string(path).unwrap())
            .collect();
        assert!(
            !format!("{}{stored}", request.body).contains("built.txt") && !request.body.contains("main"),
            "{request:?}"
        );
    }
}

#[test]
fn a_subfolder_and_a_worktree_are_the_same_project() {
    let server = Server::accepting();
    let sandbox = Sandbox::new();
    sandbox.write("shop/.claude/hookhail.local.toml", server.ntfy_table("phone"));
    sandbox.write("shop/src/deep/file", "");
    sandbox.write("shop/.git/worktrees/fix/HEAD", "ref: refs/heads/fix/cart\n");
    sandbox.write("shop/.git/worktrees/fix/commondir", "../..\n");
    sandbox.write(
        "trees/fix/.git",
        format!("gitdir: {}\n", sandbox.home.join("shop/.git/worktrees/fix").display()),
    );
    sandbox.run(&["trust"]);
    for folder in ["shop/src/deep", "trees/fix"] {
        let mut command = sandbox.command(&["hook"]);
        command.current_dir(sandbox.home.join(folder));
        let stop = json!({ "hook_event_name": "Stop", "session_id": folder });
        assert_eq!(Ran::of(feed(command, stop.to_string().as_bytes())).stdout, "");
    }
    assert_eq!(server.titles(), ["Done · shop (main)", "Done · shop (fix/cart)"]);
}

#[test]
fn xdg_variables_move_the_config_and_the_state() {
    let server = Server::accepting();
    let mut sandbox = Sandbox::new();
    sandbox.write("c/hookhail/config.toml", server.ntfy_table("phone"));
    for (name, folder) in [("XDG_CONFIG_HOME", "c"), ("XDG_STATE_HOME", "s")] {
        sandbox.set(name, sandbox.home.join(folder).to_str().unwrap());
    }
    sandbox.hook(&payload("Stop-plain"));
    assert!(
        server.titles().len() == 1
            && sandbox.home.join("s/hookhail/history.jsonl").exists()
            && !sandbox.state_dir().exists()
    );
}
