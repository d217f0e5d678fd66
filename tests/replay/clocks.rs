//! The rules that take minutes or hours: holding, reminders, quiet hours, expiry, sleep and clock jumps.

use std::time::Duration;

use hookhail::model::Outcome;
use hookhail_channels::{Failure, Kind};
use serde_json::json;

use crate::simulation::*;

fn times(simulation: &Simulation, channel: &str) -> Vec<Millis> {
    simulation.on(channel).iter().map(|sent| sent.at / SECOND).collect()
}

fn outage() -> Option<Failure> {
    Some(Failure::temporary("the server cannot be reached", "Check the network"))
}

fn last_outcome(simulation: &Simulation) -> Outcome {
    let entries = simulation.state.history().flat_map(|record| record.channels);
    entries.into_iter().find(|entry| entry.channel == "phone").unwrap().outcome
}

#[test]
fn a_user_without_a_sign_of_life_for_three_minutes_is_told_at_once() {
    let mut simulation = Simulation::new("");
    simulation.event("a", &prompt());
    simulation.run_to(181 * SECOND);
    simulation.event("a", &stop("done"));
    assert_eq!(times(&simulation, "phone"), [181]);
    assert_eq!(simulation.on("phone")[0].alert.notes, ["took 3m 1s"]);
}

#[test]
fn work_in_another_session_delays_an_alert_for_five_minutes_at_most() {
    let mut simulation = Simulation::new("");
    simulation.event("b", &prompt());
    simulation.event("a", &request("make"));
    for step in 1..40 {
        simulation.run_to(step * 10 * SECOND);
        simulation.event("b", &prompt());
    }
    assert_eq!((times(&simulation, "desktop"), times(&simulation, "phone")), (vec![0], vec![300]));
}

#[test]
fn after_always_delays_and_an_answer_cancels() {
    let mut simulation =
        Simulation::new("grace = '0s'\n[[route]]\non = 'permission_prompt'\nto = 'phone'\nafter = '2m'");
    simulation.event("a", &request("answered"));
    simulation.event("b", &request("ignored"));
    simulation.run_to(MINUTE);
    simulation.event("a", &result("answered"));
    simulation.run_to(5 * MINUTE);
    assert_eq!(
        (times(&simulation, "phone"), simulation.on("phone")[0].alert.code.as_str()),
        (vec![120], "ignored")
    );
}

#[test]
fn a_reminder_comes_once_and_only_if_still_unanswered() {
    let mut simulation = Simulation::new("[[route]]\non = 'permission_prompt'\nto = 'phone'\nremind = '10m'");
    simulation.event("a", &request("answered"));
    simulation.event("b", &request("ignored"));
    simulation.event("a", &result("answered"));
    simulation.stride_to(HOUR, 10 * SECOND);
    simulation.event("b", &result("ignored"));
    assert_eq!(
        (times(&simulation, "phone"), simulation.summary("phone").as_str()),
        (vec![0, 0, 600], "permission~ permission~ permission~")
    );
    assert_eq!(simulation.on("phone")[2].alert.title, "Reminder: Needs permission for Bash · shop");
    assert!(simulation.is_idle());
}

#[test]
fn min_turn_passes_long_turns_and_those_of_unknown_length() {
    let mut simulation = Simulation::new(
        "grace = '0s'\n[[route]]\non = ['Stop', 'idle_prompt']\nto = 'phone'\nmin_turn = '2m'",
    );
    simulation.event("short", &prompt());
    simulation.event("long", &prompt());
    simulation.run_to(MINUTE);
    simulation.event("short", &stop("short"));
    simulation.run_to(2 * MINUTE);
    simulation.event("short", &notification("idle_prompt", ""));
    simulation.event("long", &stop("long"));
    simulation.event("unknown", &stop("unknown"));
    assert_eq!(
        simulation.on("phone").iter().map(|sent| &sent.alert.body).collect::<Vec<_>>(),
        ["long", "unknown"]
    );
}

#[test]
fn idle_prompt_goes_where_stop_did_not_and_says_the_same() {
    let mut simulation =
        Simulation::new("[[route]]\non = 'Stop'\nto = 'desktop'\n[[route]]\non = 'idle_prompt'");
    simulation.event("a", &stop("the reply"));
    simulation.run_to(MINUTE);
    simulation.event("a", &notification("idle_prompt", "Claude is waiting for your input"));
    assert_eq!([simulation.summary("desktop"), simulation.summary("phone")], ["done", "waiting"]);
    assert_eq!(simulation.on("phone")[0].alert.body, "the reply");
}

#[test]
fn done_waits_for_the_real_end_while_claude_stays_busy() {
    let mut simulation = Simulation::new("away_after = '0s'");
    simulation.status("a", "busy");
    simulation.event("a", &prompt());
    simulation.run_to(5 * SECOND);
    simulation.event("a", &stop("a prompt is queued, or another hook blocks"));
    simulation.run_to(30 * SECOND);
    simulation.event("a", &stop("the real end"));
    simulation.status("a", "idle");
    simulation.run_to(20 * MINUTE);
    assert_eq!(
        (times(&simulation, "desktop"), simulation.on("phone")[0].alert.body.as_str()),
        (vec![30], "the real end")
    );
}

#[test]
fn done_goes_out_as_still_working_after_ten_minutes() {
    let mut simulation = Simulation::new("");
    simulation.event("a", &json!({ "hook_event_name": "Stop", "background_tasks": [{ "type": "subagent", "status": "running" }] }));
    simulation.stride_to(20 * MINUTE, 10 * SECOND);
    assert_eq!(
        (times(&simulation, "phone"), simulation.on("phone")[0].alert.title.as_str()),
        (vec![600], "Replied, still working · shop")
    );
}

#[test]
fn two_dialogs_at_once_are_withdrawn_one_by_one() {
    let mut simulation = Simulation::new("away_after = '0s'");
    simulation.status("a", "waiting");
    simulation.event("a", &request("first"));
    simulation.run_to(3 * SECOND);
    simulation.event("a", &by_subagent(request("second")));
    simulation.event("a", &by_subagent(result("another tool")));
    simulation.run_to(10 * SECOND);
    assert_eq!(simulation.summary("phone"), "permission permission");
    simulation.status("a", "waiting");
    simulation.run_to(20 * SECOND);
    simulation
        .event("a", &json!({ "hook_event_name": "Stop", "background_tasks": [{ "type": "subagent" }] }));
    assert_eq!(simulation.summary("phone"), "permission~ permission");
    simulation.status("a", "busy");
    simulation.run_to(22 * SECOND);
    assert_eq!(simulation.summary("phone"), "permission~ permission~");
}

#[test]
fn a_request_that_another_hook_answers_unseen_raises_nothing() {
    let mut simulation = Simulation::new("away_after = '0s'");
    simulation.status("a", "busy");
    simulation.event("a", &request("make"));
    simulation.run_to(200);
    simulation.event("a", &result("make"));
    simulation.run_to(MINUTE);
    assert!(simulation.sent.is_empty() && simulation.is_idle());
}

#[test]
fn with_no_routes_one_subagent_a_turn_reaches_the_phone() {
    let mut simulation = Simulation::new("away_after = '0s'");
    for (second, agent) in [(0, None), (2, Some("a")), (4, Some("b")), (6, None), (8, Some("c"))] {
        simulation.run_to(second * SECOND);
        let finished =
            |id| json!({ "hook_event_name": "SubagentStop", "agent_id": id, "agent_type": "Explore" });
        simulation.event("a", &agent.map_or_else(prompt, finished));
    }
    assert_eq!((times(&simulation, "desktop"), times(&simulation, "phone")), (vec![2, 4, 8], vec![2, 8]));
}

#[test]
fn quiet_hours_follow_the_wall_clock_through_its_change_and_end_with_one_list() {
    let mut simulation = Simulation::new("quiet_hours = '22:00-07:00'\ngrace = '0s'");
    // 23:00 in Berlin. The clocks skip an hour that night, so 07:00 is seven hours later.
    simulation.run_to(10 * HOUR);
    simulation.event("finished", &stop("the night's work"));
    simulation.event("blocked", &request("make deploy"));
    simulation.event("answered", &request("make test"));
    simulation.event("answered", &result("make test"));
    simulation.attended = false;
    simulation.event("nightly", &stop("from CI"));
    simulation.stride_to(DAY, MINUTE);
    let phone = simulation.on("phone");
    assert_eq!(
        phone.iter().map(|sent| sent.alert.is_silent()).collect::<Vec<_>>(),
        [true, true, true, false, false]
    );
    let list = phone[4];
    assert_eq!(
        (list.at, list.alert.title.as_str()),
        (17 * HOUR, "During quiet hours: 2 alerts, 1 waiting for you · shop")
    );
    assert!(
        list.alert.body.contains("blocked · at Mar 28 23:00: make deploy")
            && list.alert.body.contains("the night's work"),
        "{list:?}"
    );
}

#[test]
fn quiet_hours_hold_what_a_channel_cannot_send_silently() {
    let mut simulation =
        Simulation::new("quiet_hours = '12:30-14:00'\n[channels.slack]\nurl = 'http://127.0.0.1:9/hook'");
    simulation.event("a", &stop("lunch"));
    simulation.stride_to(2 * HOUR, MINUTE);
    assert_eq!(
        (times(&simulation, "slack"), simulation.on("slack")[0].alert.notes.clone()),
        (vec![3600], vec!["at 13:00".to_owned()])
    );
}

#[test]
fn a_timed_mute_ends_by_itself_with_one_list() {
    let mut simulation = Simulation::new("");
    simulation
        .state
        .edit_mute(hookhail::model::Timestamp::from_millis(START), |mute| {
            mute.spans.push((None, Some(hookhail::model::Timestamp::from_millis(START + HOUR))))
        })
        .unwrap();
    simulation.event("a", &stop("one"));
    simulation.event("b", &json!({ "hook_event_name": "StopFailure", "error": "rate_limit" }));
    simulation.stride_to(2 * HOUR, MINUTE);
    assert_eq!([times(&simulation, "desktop"), times(&simulation, "phone")], [[3600], [3600]]);
    assert!(simulation.on("phone")[0].alert.body.starts_with("• Failed: rate limit · shop · b"));
    assert!(simulation.is_idle());
}

#[test]
fn a_delivery_expires_after_two_hours_unless_a_session_is_blocked_on_it() {
    for (event, outcome) in [(stop("done"), Outcome::Expired), (request("make"), Outcome::Delivered)] {
        let mut simulation = Simulation::new("[channels.desktop]\nenabled = false");
        simulation.fault = outage();
        simulation.event("a", &event);
        simulation.stride_to(2 * HOUR - MINUTE, 15 * SECOND);
        assert_eq!(last_outcome(&simulation), Outcome::Retrying);
        simulation.stride_to(3 * HOUR, 15 * SECOND);
        assert!((100..250).contains(&simulation.attempts), "{} attempts", simulation.attempts);
        simulation.fault = None;
        simulation.stride_to(3 * HOUR + 2 * MINUTE, 15 * SECOND);
        assert_eq!(last_outcome(&simulation), outcome);
    }
}

#[test]
fn waking_from_a_long_sleep_without_a_network_loses_nothing() {
    let mut simulation = Simulation::new("");
    simulation.fault = outage();
    simulation.event("a", &stop("before the lid closed"));
    simulation.stride_to(9 * HOUR, DAY);
    simulation.run_to(9 * HOUR + 20 * SECOND);
    simulation.fault = None;
    simulation.run_to(9 * HOUR + 2 * MINUTE);
    assert_eq!(simulation.on("phone")[0].alert.notes, ["at 13:00"]);
    simulation.event("a", &prompt());
    assert!(simulation.on("phone")[0].withdrawn_at.is_some() && simulation.is_idle());
}

#[test]
fn a_clock_that_is_set_back_strands_nothing() {
    let mut simulation = Simulation::new("");
    simulation.run_to(DAY);
    simulation.fault = outage();
    simulation.event("retrying", &stop("one"));
    simulation.event("held", &prompt());
    simulation.event("held", &request("make"));
    simulation.fault = None;
    simulation.now = START;
    simulation.run_to(5 * SECOND);
    assert_eq!(simulation.on("phone").len(), 2);
    simulation.event("held", &result("make"));
    simulation.event("held", &stop("two"));
    simulation.run_to(2 * MINUTE);
    assert_eq!(simulation.summary("phone"), "permission~ done done");
    for session in ["retrying", "held"] {
        simulation.event(session, &prompt());
    }
    assert!(simulation.is_idle());
}

#[test]
fn after_a_rate_limit_the_backlog_goes_as_one_message_and_not_before_the_delay() {
    let mut simulation = Simulation::new("");
    simulation.fault = Some(Failure::rate_limited(Some(Duration::from_secs(30))));
    for session in 0..6 {
        simulation.event(&format!("s{session}"), &stop("done"));
        simulation.fault = None;
    }
    simulation.run_to(MINUTE);
    let [folded] = simulation.on("phone")[..] else { panic!("{:?}", simulation.sent) };
    assert_eq!((folded.at / SECOND, folded.alert.kind), (30, Kind::Digest));
    assert!((0..6).all(|session| folded.alert.body.contains(&format!("· s{session}: done"))), "{folded:?}");
}

#[test]
fn a_moment_of_idle_before_a_queued_prompt_is_not_the_end() {
    let mut simulation = Simulation::new("grace = '0s'");
    simulation.status("a", "busy");
    simulation.event("a", &prompt());
    simulation.event("a", &stop("first"));
    for (at, status) in [(100, "idle"), (300, "busy")] {
        simulation.run_to(at);
        simulation.status("a", status);
    }
    simulation.run_to(5 * SECOND);
    simulation.event("a", &stop("second"));
    simulation.status("a", "idle");
    simulation.run_to(MINUTE);
    assert_eq!(times(&simulation, "phone"), [5]);
}

#[test]
fn a_notification_that_raced_its_answer_is_not_taken_for_the_next_dialogs() {
    let mut simulation = Simulation::new("");
    let asks = notification("permission_prompt", "Claude needs your permission");
    let events =
        [(0, request("a")), (6000, result("a")), (6100, request("b")), (6200, asks.clone()), (12_100, asks)];
    for (at, event) in events {
        simulation.run_to(at);
        simulation.event("a", &event);
    }
    assert_eq!(simulation.summary("desktop"), "permission~ permission");
}

#[test]
fn a_duplicate_stop_is_known_even_with_a_late_result_in_between() {
    let mut simulation = Simulation::new("");
    simulation.event("a", &by_subagent(request("make")));
    simulation.run_to(2 * SECOND);
    for event in [stop("done"), by_subagent(result("make")), stop("done")] {
        simulation.event("a", &event);
    }
    assert_eq!(simulation.summary("desktop"), "permission~ done");
}

#[test]
fn a_finished_job_whose_file_lingers_is_not_sent_again() {
    let mut simulation = Simulation::new("[[route]]\non = 'Stop'\nto = 'phone'\nafter = '1s'");
    simulation.event("a", &stop("done"));
    let name = simulation.state.job_names().next().unwrap();
    let job = simulation.state.job(&name).unwrap();
    simulation.run_to(2 * SECOND);
    simulation.state.write_job(&name, &job).unwrap();
    simulation.event("b", &prompt());
    assert_eq!(simulation.summary("phone"), "done");
}
