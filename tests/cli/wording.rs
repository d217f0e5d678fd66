//! What alerts say.

use serde_json::{Value, json};

use crate::answers::{command, edit};
use crate::support::*;

fn stop(reply: &str) -> Value {
    with(payload("Stop-plain"), json!({ "last_assistant_message": reply }))
}

/// A phone, to which each event is piped in as a session of its own.
struct Reader {
    server: Server,
    sandbox: Sandbox,
}

impl Reader {
    fn with(settings: &str, keys: &str) -> Self {
        let (server, sandbox) = (Server::accepting(), Sandbox::new());
        sandbox.user_config(&format!("{settings}\n{}{keys}", server.ntfy_table("phone")));
        Self { server, sandbox }
    }

    fn new() -> Self {
        Self::with("", "")
    }

    /// The messages that the event leads to.
    fn messages(&self, event: &Value) -> Vec<Value> {
        let before = self.server.requests().len();
        let mut event = with(event.clone(), json!({ "session_id": format!("s{before}") }));
        if event["cwd"] == "/home/dev/shop" {
            event["cwd"] = json!(self.sandbox.project);
        }
        let ran = self.sandbox.hook(&event);
        assert_eq!(ran.code, 0, "{ran:?}");
        // On a busy machine, the hook may stop waiting before the delivery.
        wait_until("a message", || self.server.requests().len() > before);
        self.server.requests()[before..].iter().map(Request::json).collect()
    }

    /// The title, and the text without its footer.
    fn read(&self, event: &Value) -> (String, String) {
        let message = self.messages(event).remove(0);
        let text = message["message"].as_str().unwrap();
        (
            message["title"].as_str().unwrap().into(),
            text.rsplit_once("\n\n").map_or("", |(text, _)| text).into(),
        )
    }
}

#[test]
fn in_long_varied_replies_each_closing_question_comes_first_and_no_markup_shows() {
    let reader = Reader::new();
    let mut wrong = Vec::new();
    for line in include_str!("../fixtures/replies.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (title, text) = reader.read(&stop(case["reply"].as_str().unwrap()));
        let is_right = match case["question"].as_str() {
            Some(question) => {
                title.starts_with("Asks you") && text.lines().next().unwrap().contains(question)
            }
            None => title.starts_with("Done"),
        };
        let has_markup =
            ["**", "```", "](", "|--", " | ", "<br", "</", "~~"].iter().any(|mark| text.contains(mark))
                || text.lines().any(|line| line.starts_with(['#', '>']));
        if !is_right
            || has_markup
            || text.is_empty()
            || text.lines().count() > 3
            || text.chars().count() > 560
        {
            wrong.push(format!("{}: {title}\n{text}\n", case["name"]));
        }
    }
    assert!(wrong.is_empty(), "{} are wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn a_reply_shows_its_question_or_else_its_opening_and_closing() {
    let reader = Reader::new();
    let cases = [
        (
            "Perfect! I fixed **it**. Here is how:\n\n## Changes\n- a\n- b\n\nAll 12 tests pass.",
            "Done",
            "I fixed it.\nAll 12 tests pass.",
        ),
        ("## Summary\n\nGreat, `cart.rs` rounds half up now.", "Done", "cart.rs rounds half up now."),
        ("Done.", "Done", "Done."),
        (
            "Two tests fail. Which do you want?\n\n1. Update\n2. Revert",
            "Asks you",
            "Which do you want?\n1. Update · 2. Revert\nTwo tests fail.",
        ),
        (
            "테스트가 실패합니다. 픽스처를 수정할까요?",
            "Asks you",
            "픽스처를 수정할까요?\n테스트가 실패합니다.",
        ),
        (
            "修正しました。続けてもよろしいでしょうか。",
            "Asks you",
            "続けてもよろしいでしょうか。\n修正しました。",
        ),
        ("It now calls `find(id)?`", "Done", "It now calls find(id)?"),
        ("The dialog now says \"Are you sure?\"", "Done", "The dialog now says \"Are you sure?\""),
        ("It is at https://example.org/a?b=1", "Done", "It is at https://example.org/a?b=1"),
        ("Why did it fail? The cache was stale.", "Done", "Why did it fail? The cache was stale."),
        (
            "See [the docs](https://example.org/a) on Vec<T> in __init__.py.",
            "Done",
            "See the docs (https://example.org/a) on Vec<T> in __init__.py.",
        ),
        ("**「重要」**です。", "Done", "「重要」です。"),
        ("The admin's password: **Xy7kQ92mfTr4**", "Done", "The admin's password: [masked]"),
    ];
    for (reply, what, text) in cases {
        assert_eq!(reader.read(&stop(reply)), (format!("{what} · shop (main)"), text.into()));
    }
}

#[test]
fn the_end_of_a_huge_reply_is_found_whatever_its_middle_holds() {
    let reader = Reader::new();
    let code = "let a = b?;\n\n".repeat(20_000);
    let (title, text) = reader.read(&stop(&format!("It builds.\n\n```\n{code}```\n\nShall I push it?")));
    assert_eq!((title.as_str(), text.as_str()), ("Asks you · shop (main)", "Shall I push it?\nIt builds."));
    let (title, text) = reader.read(&stop(&format!("It builds.\n\n```\n{code}Really?\n```")));
    assert!(title.starts_with("Done") && text.starts_with("It builds."), "{title} {text}");
}

#[test]
fn a_call_says_what_it_would_do() {
    let reader = Reader::new();
    let project = reader.sandbox.project.display();
    reader.sandbox.write("shop/a.txt", "one\ntwo\nthree\n");
    let call =
        |tool: &str, input: Value| with(command(""), json!({ "tool_name": tool, "tool_input": input }));
    let long = format!("echo {}\ngit push --force origin main", "x".repeat(2000));
    let cases = [
        (
            call("Bash", json!({ "command": "make\nmake test", "description": "Build it" })),
            "Needs permission for Bash",
            "Build it\nmake ⏎ make test",
        ),
        (
            edit(&format!("{project}/cart.rs"), "a\nb\nc", "a\nx\ny\nc"),
            "Needs permission for Edit",
            "cart.rs (+2 −1)",
        ),
        (
            call("Write", json!({ "file_path": "a.txt", "content": "one\nthree\n" })),
            "Needs permission for Write",
            "a.txt (−1)",
        ),
        (
            call(
                "mcp__linear__create_issue",
                json!({ "title": "Fix it", "description": "Soon", "url": "https://example.org" }),
            ),
            "Needs permission for Linear: create issue",
            "title: Fix it · description: Soon · url: https://example.org",
        ),
        (
            call("mcp__files__write", json!({ "path": "deploy.key", "content": "hush" })),
            "Needs permission for Files: write",
            "deploy.key",
        ),
        (command(&long), "Danger: forced push", "Marked: git push --force origin main\necho xxx"),
    ];
    for (event, what, start) in cases {
        let (title, text) = reader.read(&event);
        assert!(title == format!("{what} · shop (main)") && text.starts_with(start), "{title}\n{text}");
    }
    let elsewhere = with(command("make"), json!({ "cwd": reader.sandbox.project.join("web") }));
    assert!(reader.messages(&elsewhere)[0]["message"].as_str().unwrap().starts_with("make\nin web\n"));
    assert!(
        reader.read(&payload("SubagentStop-background")).0.starts_with("Subagent finished: Review the cart")
    );
}

#[test]
fn full_content_sends_the_whole_in_five_parts_at_most_unless_something_stricter_stands_above() {
    let paragraphs = |count| {
        (0..count).map(|number| format!("Paragraph {number} of the **reply**.\n\n")).collect::<String>()
    };
    let reader = Reader::with("", "content = 'full'");
    let messages = reader.messages(&stop(&(paragraphs(90) + "Shall I go on?")));
    let text: String = messages.iter().map(|message| message["message"].as_str().unwrap()).collect();
    assert!(
        text.starts_with("Shall I go on?")
            && (0..90).all(|number| text.contains(&format!("Paragraph {number} of the reply."))),
        "{text}"
    );
    assert_eq!(
        messages.iter().map(|message| message["priority"].as_u64().unwrap()).collect::<Vec<_>>(),
        [3, 2, 2]
    );

    let messages = reader.messages(&stop(&paragraphs(5000)));
    assert!(messages.len() == 5 && messages[4].to_string().contains("The rest is in the session"));
    assert!(reader.read(&edit("cart.rs", "old", "new")).1.ends_with("-old\n+new"));
    assert_eq!(reader.read(&edit(".env", "A=old", "A=new")).1, ".env (+1 −1)");

    reader.sandbox.write("shop/.claude/hookhail.toml", "content = 'summary'");
    assert_eq!(reader.messages(&stop(&paragraphs(60))).len(), 1);
    reader.sandbox.write("shop/.claude/hookhail.toml", "[channels.phone]\ncontent = 'none'");
    assert!(!reader.messages(&stop("A private matter."))[0].to_string().contains("private"));
}

#[test]
fn only_the_users_own_channel_can_have_full_content() {
    let reader = Reader::with("content = 'full'", "");
    reader.sandbox.write("shop/.claude/hookhail.toml", "[channels.phone]\ncontent = 'full'");
    let message = reader.sandbox.hook(&stop("One.\n\nTwo.\n\nThree.")).message();
    assert!(
        message.contains("only on a channel") && message.contains("a project's file may not"),
        "{message}"
    );
    assert!(!reader.server.bodies().contains("Two."));
}

#[test]
fn a_short_turn_that_asks_reaches_a_personal_channel_and_is_still_a_done_for_programs() {
    let (phone, team, sandbox) = (Server::accepting(), Server::accepting(), Sandbox::new());
    let routes = "[[route]]\non = ['Stop']\nto = ['phone', 'team']\nmin_turn = '1h'\n[[route]]\non = ['asks']\nto = ['hook']";
    let hook = format!("[channels.hook]\ntype = 'webhook'\nurl = '{}/hook'", phone.url());
    sandbox.user_config(&format!(
        "{}{}{hook}\n{routes}",
        phone.ntfy_table("phone"),
        team.slack_table("team")
    ));
    for reply in ["It works.", "Shall I push it?"] {
        sandbox.hook(&with(
            payload("UserPromptSubmit"),
            json!({ "prompt": format!("Fix the rounding, {reply}"), "session_id": stop("")["session_id"] }),
        ));
        sandbox.hook(&stop(reply));
    }
    let record = phone.requests().iter().find(|request| request.path == "/hook").unwrap().json();
    assert_eq!(
        (&record["kind"], &record["asks"], &record["body"]),
        (&json!("done"), &json!(true), &json!("Shall I push it?"))
    );
    assert_eq!((phone.requests().len(), team.requests().len()), (2, 0));
    assert!(!phone.bodies().contains("rounding"));
}

#[test]
fn a_given_name_comes_first_and_only_status_and_templates_show_the_task() {
    let server = Server::accepting();
    let sandbox =
        Sandbox::with_phone(&server, "grace = '0s'\n[[route]]\non = ['failed']\ntitle = '{user}: {task}'");
    let mut sandbox = sandbox;
    sandbox.set("USER", "dev");
    let claude = sandbox.claude("one");
    let name = |name: &str, source: &str| {
        let status = json!({ "sessionId": "one", "name": name, "nameSource": source, "status": "idle" });
        sandbox.write(&format!(".claude/sessions/{}.json", claude.pid), status.to_string());
    };
    let prompt = "Fix the rounding with TOKEN=abc123def456ghi and then tidy up the whole cart";
    claude.send(&with(payload("UserPromptSubmit"), json!({ "prompt": prompt })));
    for (index, (given, source)) in
        [("shop-3c", "derived"), ("checkout", "user"), ("main", "user")].into_iter().enumerate()
    {
        name(given, source);
        claude.send(&stop(&format!("Result {index}.")));
        wait_until("the alert", || server.titles().len() > index);
    }
    claude.fire("StopFailure-500");
    wait_until("the failure", || server.titles().len() == 4);
    let task = "Fix the rounding with TOKEN=[masked]…";
    assert_eq!(
        server.titles(),
        [
            "Done · shop (main)",
            "Done · checkout · shop (main)",
            "Done · main · shop",
            &format!("dev: {task}")
        ]
    );
    assert!(server.bodies().contains("session 3c") && server.bodies().matches("rounding").count() == 1);
    assert!(sandbox.run(&["status"]).stdout.contains(task));
}

#[test]
fn the_next_prompt_clears_a_done_from_an_own_ntfy_server() {
    let server = Server::accepting();
    let sandbox = Sandbox::with_phone(&server, "grace = '0s'");
    let claude = sandbox.claude("one");
    claude.fire("Stop-plain");
    sandbox.wait_for_outcomes("phone", &["delivered"]);
    claude.fire("UserPromptSubmit");
    sandbox.wait_for_outcomes("phone", &["withdrawn"]);
    assert!(server.requests()[1].path.ends_with("/clear"));
}
