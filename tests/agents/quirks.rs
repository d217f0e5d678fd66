//! What single agents do differently, and what only their transcripts tell.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::events::{GUARDS, assert_refuses, states, titles_up_to, wait_for_withdrawal, with_phone};
use crate::stand_in::{Case, StandIn};
use crate::support::{Sandbox, wait_until, with};

fn transcript_of(agent: &StandIn) -> PathBuf {
    let done: Value = serde_json::from_str(&agent.payloads("done")[0]).unwrap();
    done["transcript_path"].as_str().or(done["transcriptPath"].as_str()).unwrap().into()
}

fn append(transcript: &Path, mut entry: Value) {
    entry["timestamp"] = jiff::Timestamp::now().to_string().into();
    std::fs::create_dir_all(transcript.parent().unwrap()).unwrap();
    writeln!(std::fs::File::options().create(true).append(true).open(transcript).unwrap(), "{entry}")
        .unwrap();
}

#[test]
fn a_misspelt_agent_in_a_route_is_a_problem() {
    let sandbox = Sandbox::new();
    sandbox.user_config("[[route]]\non = 'done'\nagent = 'codx'\n");
    assert!(sandbox.run(&["doctor"]).stdout.contains("`agent` must name some of claude, codex"));
}

#[test]
fn each_file_of_a_patch_is_guarded() {
    let (case, sandbox) = (Case::of("codex"), Sandbox::new());
    sandbox.user_config(GUARDS);
    let mut agent = case.start(&sandbox);
    for line in
        ["*** Delete File: .env", "*** Update File: a\\n*** Move to: sub/.env", "  *** Add File:  .env\\r"]
    {
        let replies = agent.play_changed("write", "*** End Patch", &format!("{line}\\n*** End Patch"));
        assert_refuses(&case, &replies, "holds secrets");
    }
    assert_refuses(&case, &agent.play_changed("write", "*** Add File", "*** Make"), "could not check");
}

#[test]
fn a_request_that_codex_reviews_by_itself_is_no_wait() {
    let (case, (sandbox, server)) = (Case::of("codex"), with_phone("0s"));
    let mut agent = case.start(&sandbox);
    append(
        &transcript_of(&agent),
        json!({ "type": "turn_context", "payload": { "approvals_reviewer": "auto_review" } }),
    );
    for scene in ["prompt", "approval", "yes", "done"] {
        agent.play(scene);
    }
    assert_eq!(titles_up_to("Done", &server), ["Done · Codex in shop (main)"]);
}

#[test]
fn an_error_that_only_codexs_transcript_tells_of_alerts_once_and_in_its_own_turn() {
    let (case, (sandbox, server)) = (Case::of("codex"), with_phone("0s"));
    let mut agent = case.start(&sandbox);
    let transcript = transcript_of(&agent);
    let fail = |message: &str| {
        append(
            &transcript,
            json!({ "payload": { "type": "task_complete", "error": { "message": message } } }),
        );
    };
    agent.play("prompt");
    agent.play_changed("prompt", "Go [long]", "And hurry");
    fail("The key has expired");
    assert_eq!(titles_up_to("Failed", &server), ["Failed · Codex in shop (main)"]);
    assert!(server.bodies().contains("The key has expired"));
    assert_eq!(states(&sandbox), ["failed"]);

    agent.play_changed("prompt", "Go [long]", "Try again");
    // The watcher has looked by then, and has seen the earlier turn's error.
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert_eq!(states(&sandbox), ["working"]);
    fail("The quota is used up");
    wait_until("the second failure", || server.bodies().contains("The quota is used up"));
    assert_eq!(server.titles().len(), 2);
}

#[test]
fn a_question_that_codex_turns_down_is_not_sent() {
    let (case, (sandbox, server)) = (Case::of("codex"), with_phone("0s"));
    let mut agent = case.start(&sandbox);
    let result = json!({ "type": "function_call_output", "call_id": "call_213af096" });
    append(&transcript_of(&agent), json!({ "type": "response_item", "payload": result }));
    agent.play("prompt");
    agent.play("question");
    sandbox.wait_for_outcomes("phone", &["cancelled"]);
    assert!(server.requests().is_empty());
}

#[test]
fn an_unattended_run_lists_its_refused_calls_and_asks_nobody() {
    for (name, argument) in
        [("codex", "exec"), ("copilot", "-p"), ("qwen", "--prompt=Go"), ("opencode", "run")]
    {
        let (case, (sandbox, server)) = (Case::of(name), with_phone("5m"));
        let mut agent = case.start_with(&sandbox, &[argument]);
        agent.play("prompt");
        // Qwen's second payload says that a dialog has opened.
        for payload in agent.payloads("approval").iter().take(if name == "qwen" { 1 } else { 2 }) {
            agent.send(payload);
        }
        agent.play("done");
        assert_eq!(server.titles(), [format!("Done, 1 call refused · {}", case.place())]);
    }
}

#[test]
fn an_error_of_copilots_alerts_only_once_it_has_given_up() {
    let (case, (sandbox, server)) = (Case::of("copilot"), with_phone("0s"));
    let mut agent = case.start(&sandbox);
    let tries = agent.payloads("failure");
    agent.play("prompt");
    agent.send(&tries[0]);
    sandbox.wait_for_outcomes("phone", &["held"]);
    agent.play("yes");
    sandbox.wait_for_outcomes("phone", &["cancelled"]);

    agent.send(&tries[1]);
    append(&transcript_of(&agent), json!({ "type": "session.error", "data": {} }));
    assert_eq!(titles_up_to("Failed", &server), ["Failed · Copilot in shop (main)"]);
    assert!(server.bodies().contains("Mock error 401"));
}

#[test]
fn copilots_transcript_withdraws_an_alert_only_when_no_request_is_left() {
    let (case, (sandbox, server)) = (Case::of("copilot"), with_phone("0s"));
    let mut agent = case.start(&sandbox);
    let transcript = transcript_of(&agent);
    let note = |kind: &str, id: &str| {
        append(
            &transcript,
            json!({ "type": kind, "data": { "requestId": id, "decisionSource": "human_response" } }),
        );
    };
    agent.play("prompt");
    note("permission.requested", "earlier");
    note("permission.requested", "this");
    agent.play("approval");
    titles_up_to("Needs permission", &server);
    note("permission.completed", "earlier");
    assert_eq!(states(&sandbox), ["waiting"]);
    note("permission.completed", "this");
    wait_for_withdrawal(&sandbox);
}

#[test]
fn esc_in_gemini_is_read_from_its_transcript_but_an_earlier_one_is_not() {
    let (case, (sandbox, server)) = (Case::of("gemini"), with_phone("0s"));
    let mut agent = case.start(&sandbox);
    let cancelled = json!({ "type": "info", "content": "Request cancelled." });
    append(&transcript_of(&agent), cancelled.clone());
    agent.play("prompt");
    agent.play("approval");
    titles_up_to("Needs permission", &server);
    assert_eq!(states(&sandbox), ["waiting"]);
    append(&transcript_of(&agent), cancelled);
    wait_for_withdrawal(&sandbox);
    assert_eq!(states(&sandbox), ["idle"]);
}

#[test]
fn a_request_of_qwens_subagent_alerts_once_its_dialog_opens() {
    let (case, (sandbox, server)) = (Case::of("qwen"), with_phone("0s"));
    let mut agent = case.start(&sandbox);
    agent.play("prompt");
    agent.send(&agent.payloads("subagent")[0]);
    assert_eq!(states(&sandbox), ["working"]);
    agent.send(&agent.payloads("approval")[1]);
    wait_until("the request", || server.bodies().contains("touch made.txt"));
}

#[test]
fn claude_code_under_copilot_is_still_claude_code() {
    let (mut case, (sandbox, server)) = (Case::of("claude"), with_phone("0s"));
    case.fixture["variables"]["COPILOT_PROJECT_DIR"] = "/home/dev/shop".into();
    case.start(&sandbox).play_changed("done", "\"cwd\"", "\"timestamp\":1,\"cwd\"");
    assert_eq!(titles_up_to("Done", &server), ["Done · shop (main)"]);
}

#[test]
fn another_agents_prompts_teach_claude_code_no_rule() {
    for (name, has_rule) in [("claude", true), ("gemini", false)] {
        let (case, sandbox) = (Case::of(name), Sandbox::new());
        let mut agent = case.start(&sandbox);
        for round in 0..5 {
            for scene in ["approval", "yes"] {
                let payload = agent.payloads(scene).remove(0).replace(crate::stand_in::COMMAND, "cargo test");
                agent.send(&payload.replacen('{', &format!("{{\"round\":{round},"), 1));
            }
        }
        assert_eq!(sandbox.run(&["allow"]).all().contains("Bash(cargo test"), has_rule);
    }
}

#[test]
fn a_profile_with_a_subcommands_name_leaves_a_session_attended() {
    let (case, (sandbox, server)) = (Case::of("codex"), with_phone("0s"));
    let mut agent = case.start_with(&sandbox, &["--profile", "review"]);
    agent.play("approval");
    assert_eq!(titles_up_to("Needs permission", &server).len(), 1);
}

#[test]
fn a_plan_alerts_with_its_text_where_the_agent_gives_it() {
    let plans = [
        (
            "qwen",
            "approval",
            json!({ "tool_name": "exit_plan_mode", "tool_input": { "plan": "Add a cart." } }),
        ),
        (
            "copilot",
            "shell",
            json!({ "toolName": "exit_plan_mode", "toolArgs": { "summary": "Add a cart." } }),
        ),
        ("gemini", "approval", json!({ "details": { "type": "exit_plan_mode", "title": "Plan Approval" } })),
    ];
    for (name, scene, changes) in plans {
        let (case, (sandbox, server)) = (Case::of(name), with_phone("0s"));
        let mut agent = case.start(&sandbox);
        agent.send(&with(serde_json::from_str(&agent.payloads(scene)[0]).unwrap(), changes).to_string());
        titles_up_to("Plan ready", &server);
        assert_eq!(server.bodies().contains("Add a cart."), name != "gemini");
    }
}

#[test]
fn an_unattended_codex_that_ends_in_the_middle_of_its_turn_has_failed() {
    let (case, (sandbox, server)) = (Case::of("codex"), with_phone("5m"));
    let mut agent = case.start_with(&sandbox, &["exec"]);
    agent.play("prompt");
    agent.play_changed("done", "\"Stop\"", "\"SessionEnd\"");
    assert_eq!(titles_up_to("Failed", &server), ["Failed: ended unexpectedly · Codex in shop (main)"]);
}
