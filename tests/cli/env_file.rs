//! A `.env` as people really save it.

use crate::support::*;

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn every_way_of_saving_it_reads_like_a_clean_one() {
    let server = Server::accepting();
    let url = server.slack_url();
    let texts = [
        format!("\u{FEFF}SLACK_WEBHOOK_URL={url}\r\n"),
        format!("export SLACK_WEBHOOK_URL=\"{url}\" # mine"),
        format!("# note\n\n  SLACK_WEBHOOK_URL = '{url}'  \n"),
        format!("slack_webhook_url={url}\t\n"),
        format!("A=1\rSLACK_WEBHOOK_URL={url}\r"),
        format!("SLACK_WEBHOOK_URL=http://127.0.0.1:9/old\nSLACK_WEBHOOK_URL={url}\n"),
        format!("foo: bar\nA=it's\nB=\"open\nC=C:\\Users\\x\nSLACK_WEBHOOK_URL={url}\n[section]\n"),
        format!("SLACK_WEBHOOK_URL={url}\nexport PORT SLACK_WEBHOOK_URL # for the app\n"),
        format!("SLACK_WEBHOOK_URL={url}; export SLACK_WEBHOOK_URL\n"),
        format!("SLACK_WEBHOOK_URL={url}\nHELP=\"Write\nSLACK_WEBHOOK_URL=http://127.0.0.1:9/no\n\"\n"),
        format!("A=\"open\nSLACK_WEBHOOK_URL={url}\nB=\"closed\"\n"),
        format!("A='open\nSLACK_WEBHOOK_URL='{url}'\n# It's the end\n"),
        format!("BASE={}\nSLACK_WEBHOOK_URL=${{BASE}}/services/T1/B1/sLaCkSeCrEt0123456789", server.url()),
    ];
    let files =
        texts.map(String::into_bytes).into_iter().chain([utf16(&format!("SLACK_WEBHOOK_URL={url}\r\n"))]);
    for (file, count) in files.zip(1..) {
        let sandbox = Sandbox::new();
        sandbox.user_env(&file);
        let ran = sandbox.run(&["test-send", "slack"]);
        assert_eq!(
            (ran.code, ran.stderr.as_str(), server.requests().len()),
            (0, "", count),
            "{}",
            String::from_utf8_lossy(&file)
        );
    }
    assert!(server.requests().iter().all(|request| url.ends_with(&request.path)));
}

#[test]
fn a_line_that_cannot_be_used_is_named_and_never_quoted() {
    let cases = [
        ("SLACK_WEBHOOK_URL=https://hooks.invalid/services/…", "is still a placeholder"),
        ("SLACK_WEBHOOK_URL=<your sEcReT webhook>", "cannot be read"),
        ("SLACK_WEBHOOK_URL=hooks.invalid/sEcReT", "is not a URL"),
        ("SLACK_WEBHOOK_URL=\"https://hooks.invalid/sEcReT", "cannot be read"),
        ("SLACK_WEBHOOK_URL: https://hooks.invalid/sEcReT", "cannot be read"),
        ("SLACK_WEBHOOK_URL=https://hooks.invalid/pa$sEcReT", "has a `$`"),
    ];
    for (line, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.user_env(format!("OTHER=it's sEcReT\n{line}\nLATER=sEcReT\n"));
        let ran = sandbox.hook(&payload("Stop-plain"));
        assert!(ran.message().contains(".env:2: ") && ran.message().contains(cause), "{line}: {ran:?}");
        assert!(!ran.all().contains("sEcReT") && ran.stderr.starts_with("Done"), "{ran:?}");
    }
}

#[test]
fn an_empty_value_or_a_folder_makes_no_channel_and_no_message() {
    let sandbox = Sandbox::new();
    sandbox.user_env("SLACK_WEBHOOK_URL=\nNTFY_TOPIC=''\nNTFY_TOKEN=unused\n");
    sandbox.write("shop/.env/pyvenv.cfg", "");
    let ran = sandbox.run(&["test-send", "--json"]);
    assert_eq!((ran.code, ran.json()["channels"].as_array().unwrap().len()), (0, 1), "{ran:?}");
}

#[test]
fn ntfy_takes_a_whole_url_or_a_server_with_a_trailing_slash() {
    let server = Server::accepting();
    let url = server.url();
    for text in [format!("NTFY_TOPIC={url}/my-topic"), format!("NTFY_TOPIC=my-topic\nNTFY_SERVER={url}/")] {
        let sandbox = Sandbox::new();
        sandbox.user_env(&text);
        assert_eq!(sandbox.run(&["test-send", "ntfy"]).code, 0, "{text}");
        let request = server.requests().pop().unwrap();
        assert_eq!((request.path.as_str(), request.json()["topic"].as_str()), ("/", Some("my-topic")));
    }
}

#[test]
fn the_ntfy_names_all_come_from_one_source() {
    let server = Server::accepting();
    let mut sandbox = Sandbox::new();
    sandbox.set("NTFY_TOKEN", "tk_from_the_environment");
    sandbox.write("shop/.env", format!("NTFY_TOPIC=cloned\nNTFY_SERVER={}\n", server.url()));
    sandbox.run(&["test-send", "ntfy"]);
    assert_eq!(server.wait_for_requests(1)[0].header("authorization"), None);
}

#[test]
fn a_known_name_glued_to_the_line_before_is_named_with_its_cure() {
    let last_lines = [
        "PORT=3000",
        "EMPTY=",
        "PORT=3000 ",
        "PORT=3000export ",
        "NAME=\"my sEcReT\"",
        "NAME='shop' # a note",
        "# The end.",
        "# OLD=\"sEcReT\"",
    ];
    for last_line in last_lines {
        for name in hookhail_channels::REGISTRY.iter().flat_map(|spec| spec.env).map(|known| known.name) {
            let sandbox = Sandbox::new();
            sandbox.user_env(format!("KEY='one\ntwo'\n{last_line}{name}=http://127.0.0.1:9/sEcReT\n"));
            let ran = sandbox.hook(&payload("Stop-plain"));
            let message = ran.message();
            assert!(message.contains(&format!(".env:3: {name} is in the middle")), "{last_line}: {ran:?}");
            assert!(message.contains("Put a line break before") && !ran.all().contains("sEcReT"), "{ran:?}");
        }
    }
}

#[test]
fn a_value_with_another_setting_glued_to_it_is_not_used() {
    let server = Server::accepting();
    let sandbox = Sandbox::new();
    sandbox.user_env(format!("SLACK_WEBHOOK_URL={}NTFY_TOKEN=sEcReT\n", server.slack_url()));
    let ran = sandbox.run(&["test-send", "slack"]);
    assert!(ran.code != 0 && server.requests().is_empty() && !ran.all().contains("sEcReT"), "{ran:?}");
}

#[test]
fn a_known_name_that_is_only_mentioned_makes_no_channel_and_no_message() {
    let texts = [
        "MY_SLACK_WEBHOOK_URL=§",
        "# SLACK_WEBHOOK_URL=§\n#SLACK_WEBHOOK_URL=§\n# export SLACK_WEBHOOK_URL=§\n#export SLACK_WEBHOOK_URL=§",
        "# MY_SLACK_WEBHOOK_URL=§\nA=1 # or SLACK_WEBHOOK_URL=§\n# Set `SLACK_WEBHOOK_URL=§` here",
        "HELP=\"Set SLACK_WEBHOOK_URL=§\"",
        "HELP=\"Add this \\\"line\\\":\nSLACK_WEBHOOK_URL=§\n\" # a note",
        "export HELP='first\r\nSLACK_WEBHOOK_URL=§'\r\n",
        "export SLACK_WEBHOOK_URL",
    ];
    for text in texts {
        let sandbox = Sandbox::new();
        sandbox.user_env(text.replace('§', "http://127.0.0.1:9/services/T1/B1/x"));
        assert_eq!(sandbox.hook(&payload("Stop-plain")).message(), "", "{text}");
        let ran = sandbox.run(&["test-send", "--json"]);
        assert_eq!((ran.code, ran.json()["channels"].as_array().unwrap().len()), (0, 1), "{text}: {ran:?}");
    }
}
