//! What each agent's events must lead to.

use serde_json::Value;

use crate::stand_in::{COMMAND, Case, FILE};
use crate::support::{Reply, Sandbox, Server, wait_until};

pub const GUARDS: &str = "[[guard]]\npreset = 'destructive'\n[[guard]]\npreset = 'protected-files'\n";

pub fn with_phone(grace: &str) -> (Sandbox, Server) {
    let server = Server::accepting();
    (Sandbox::with_phone(&server, &format!("grace = '{grace}'")), server)
}

/// All that has come, once `last` has, without the ends of subagents.
pub fn titles_up_to(last: &str, server: &Server) -> Vec<String> {
    wait_until(last, || server.titles().iter().any(|title| title.starts_with(last)));
    server.titles().into_iter().filter(|title| !title.starts_with("Subagent")).collect()
}

pub fn wait_for_withdrawal(sandbox: &Sandbox) {
    wait_until("a withdrawal", || sandbox.outcomes("phone").contains(&"withdrawn".into()));
}

pub fn states(sandbox: &Sandbox) -> Vec<Value> {
    let status = sandbox.run(&["status", "--json"]).json();
    status["sessions"].as_array().unwrap().iter().map(|live| live["state"].clone()).collect()
}

#[track_caller]
pub fn assert_refuses(case: &Case, replies: &[Value], reason: &str) {
    let [reply] = replies else { panic!("{replies:?}") };
    for (pointer, value) in case.fixture["refusal"].as_object().unwrap() {
        assert_eq!(reply.pointer(pointer), Some(value), "{reply}");
    }
    assert!(reply.to_string().contains(reason), "{reply}");
}

#[test]
fn a_dialog_gives_one_alert_that_its_answer_withdraws() {
    for (asks, answer, words, detail) in [
        ("approval", "yes", "Needs permission for Bash", COMMAND),
        ("question", "answer", "Has a question", "SQLite"),
    ] {
        for case in Case::all_with(asks) {
            let (sandbox, server) = with_phone("0s");
            let mut agent = case.start(&sandbox);
            agent.play("prompt");
            let replies = agent.play(asks);
            assert!(replies.iter().all(|reply| reply["terminalSequence"].is_string()), "{replies:?}");
            titles_up_to(words, &server);
            assert!(server.bodies().contains(detail));
            assert_eq!(states(&sandbox), ["waiting"]);
            assert_eq!(sandbox.run(&["status", "--json"]).json()["sessions"][0]["agent"], case.agent.title());
            assert!(sandbox.run(&["status"]).stdout.contains(&case.place()));
            agent.play(answer);
            wait_for_withdrawal(&sandbox);
            sandbox.settle();
            assert_eq!(server.titles(), [format!("{words} · {}", case.place())]);
        }
    }
}

#[test]
fn an_approval_that_is_answered_at_the_desk_is_never_sent() {
    for case in Case::all_with("approval") {
        let (sandbox, server) = with_phone("5m");
        let mut agent = case.start(&sandbox);
        agent.play("prompt");
        agent.play("approval");
        wait_until("the alert to be held", || sandbox.outcomes("phone")[0] == "held");
        agent.play("yes");
        sandbox.settle();
        assert_eq!(sandbox.outcomes("phone")[0], "cancelled");
        assert!(server.requests().is_empty());
    }
}

#[test]
fn a_turn_gives_one_done_and_a_subagents_end_gives_none() {
    for case in Case::all_with("done") {
        let (sandbox, server) = with_phone("0s");
        let mut agent = case.start(&sandbox);
        agent.play("prompt");
        agent.play("subagent");
        assert_eq!(states(&sandbox), ["working"]);
        agent.play("done");
        sandbox.settle();
        let titles = titles_up_to("Done", &server);
        assert!(titles.len() == 1 && titles[0].ends_with(&format!(" · {}", case.place())), "{titles:?}");
        assert_eq!(states(&sandbox), ["done"]);
    }
}

#[test]
fn a_prompt_during_a_turn_does_not_hold_its_done_back() {
    for case in Case::all_with("done") {
        let (sandbox, server) = with_phone("0s");
        let mut agent = case.start(&sandbox);
        agent.play("prompt");
        agent.play_changed("prompt", "Go", "And this");
        agent.play("done");
        assert_eq!(titles_up_to("Done", &server).len(), 1);
    }
}

#[test]
fn a_failed_turn_gives_one_alert() {
    for case in Case::all_with("failure") {
        let (sandbox, server) = with_phone("0s");
        let mut agent = case.start(&sandbox);
        agent.play("prompt");
        agent.play("failure");
        assert_eq!(titles_up_to("Failed", &server).len(), 1);
        let has_own_alert = |outcome: &String| outcome != "skipped";
        assert_eq!(sandbox.outcomes("phone").into_iter().filter(has_own_alert).count(), 1);
    }
}

#[test]
fn guards_refuse_in_each_agents_own_format_and_are_silent_otherwise() {
    for case in Case::all_with("shell") {
        let sandbox = Sandbox::new();
        sandbox.user_config(GUARDS);
        let mut agent = case.start(&sandbox);
        assert_eq!([agent.play("shell"), agent.play("write")].concat(), [] as [Value; 0]);
        assert_refuses(&case, &agent.play_changed("shell", COMMAND, "git reset --hard"), "hard reset");
        assert_refuses(&case, &agent.play_changed("shell", COMMAND, "echo A=1 > .env"), "holds secrets");
        assert_refuses(&case, &agent.play_changed("write", FILE, ".env"), "holds secrets");
        if !case.is_guest {
            let whole = agent.payloads("shell").remove(0);
            assert_refuses(&case, &[agent.send(&whole[..whole.len() - 9])], "could not check");
        }
    }
}

#[test]
fn no_agent_may_change_the_file_that_holds_its_hooks() {
    for case in Case::all_with("shell") {
        let Some(registration) = case.agent.registration() else { continue };
        let sandbox = Sandbox::new();
        sandbox.user_config(GUARDS);
        let home = sandbox.home.to_str().unwrap();
        let env = hookhail_config::Environment::fixed("/", &[("HOME", home)]);
        let command = format!("echo > {}", case.agent.config_dir(&env).join(registration.file).display());
        assert_refuses(
            &case,
            &case.start(&sandbox).play_changed("shell", COMMAND, &command),
            "Only the user",
        );
    }
}

#[test]
fn input_that_makes_no_sense_refuses_nothing_where_there_is_no_guard() {
    for case in Case::all_with("shell") {
        let sandbox = Sandbox::new();
        let mut agent = case.start(&sandbox);
        let odd_types = agent.payloads("shell").remove(0).replace(&format!("\"{COMMAND}\""), "[7]");
        for input in ["", "[]", "{}", "{\"a\":", "\u{FEFF}{\"hook_event_name\":7,\"type\":7}", &odd_types] {
            let reply = agent.send(input).to_string();
            assert!(!reply.contains("deny") && !reply.contains("refusal"), "{input}: {reply}");
        }
    }
}

#[test]
fn a_failed_delivery_shows_where_the_agent_shows_messages() {
    for case in Case::all_with("done") {
        let Some(pointer) = case.fixture["message"].as_str() else { continue };
        let (sandbox, server) = (Sandbox::new(), Server::start(|_| Reply::text(404, "no_service")));
        sandbox.user_config(&format!("grace = '0s'\n{}", server.slack_table("team")));
        let mut agent = case.start(&sandbox);
        agent.play("prompt");
        let mut replies = agent.play("done");
        sandbox.settle();
        replies.extend(agent.play_changed("prompt", "Go", "Again"));
        replies.extend(agent.play_changed("done", "{", "{ "));
        let says_it =
            |reply: &Value| reply.pointer(pointer).is_some_and(|text| text.to_string().contains("team:"));
        assert!(replies.iter().any(says_it), "{replies:?}");
    }
}

#[test]
fn a_route_can_be_limited_to_an_agent_and_can_name_it() {
    for case in Case::all_with("done") {
        let (sandbox, server) = (Sandbox::new(), Server::accepting());
        let name = case.agent.name();
        let others: Vec<_> = hookhail_config::AGENTS.iter().filter(|other| **other != name).collect();
        let routes = format!(
            "[[route]]\non = 'done'\nagent = {others:?}\nto = []\n\
             [[route]]\non = 'done'\nagent = '{}'\ntitle = '{{agent}} is done'\n",
            name.to_uppercase()
        );
        sandbox.user_config(&format!("grace = '0s'\n{}{routes}", server.ntfy_table("phone")));
        let mut agent = case.start(&sandbox);
        agent.play("prompt");
        agent.play("done");
        let title = format!("{} is done", case.agent.title());
        assert_eq!(titles_up_to(&title, &server), [title]);
    }
}

#[test]
fn a_guest_with_hooks_of_its_own_is_heard_only_through_those() {
    for case in Case::guests() {
        let (sandbox, _server) = with_phone("0s");
        sandbox.run(&["install", "--agent", case.agent.name()]);
        let mut agent = case.start(&sandbox);
        agent.play("prompt");
        agent.play("done");
        assert_eq!((sandbox.log().len(), states(&sandbox).len()), (0, 0));
    }
}
