//! Services that fail for long, or answer oddly, and the backlogs that they cause.

use std::time::Duration;

use hookhail::model::Outcome;
use hookhail_channels::{Failure, Severity};
use serde_json::json;

use crate::simulation::*;

pub const PHONE_ONLY: &str = "grace = '0s'\n[[route]]\non = '*'\nto = 'phone'";
pub const NO_DESKTOP: &str = "grace = '0s'\n[channels.desktop]\nenabled = false";

pub fn offline() -> Failure {
    Failure::temporary("the server cannot be reached", "Check the network")
}

pub fn unavailable_for_a_day() -> Failure {
    Failure { severity: Severity::Temporary(Some(Duration::from_millis(DAY))), ..offline() }
}

pub fn unanswered() -> Failure {
    Failure { may_have_arrived: true, ..Failure::temporary("the server did not answer", "Check the network") }
}

fn failing(config: &str, failure: Failure) -> Simulation {
    let mut simulation = Simulation::new(config);
    simulation.fault = Some(failure);
    simulation
}

/// The minutes at which the phone's deliveries came to this, in order.
fn minutes_of(simulation: &Simulation, outcome: Outcome) -> Vec<Millis> {
    let steps = simulation
        .state
        .history()
        .filter(|record| record.channels.iter().any(|entry| entry.outcome == outcome));
    let mut minutes: Vec<_> = steps.map(|record| (record.at.as_millis() - START) / MINUTE).collect();
    minutes.reverse();
    minutes
}

#[test]
fn a_servers_fault_delays_by_minutes_at_most_and_a_long_delay_is_told_at_once() {
    let limit = Failure::rate_limited(Some(Duration::from_millis(HOUR)));
    for (failure, minute) in [(unavailable_for_a_day(), 2), (limit, 60)] {
        let mut simulation = failing(NO_DESKTOP, failure);
        simulation.event("a", &request("make"));
        simulation.fault = None;
        assert!(simulation.event("b", &prompt()).message_text().contains("phone: the ser"));
        simulation.stride_to(2 * HOUR, 10 * SECOND);
        assert_eq!(minutes_of(&simulation, Outcome::Delivered), [minute]);
    }
}

#[test]
fn attempts_that_may_have_arrived_are_bounded_and_the_desktop_stands_in() {
    let mut simulation = failing(PHONE_ONLY, unanswered());
    simulation.event("a", &request("make"));
    simulation.stride_to(HOUR, 5 * SECOND);
    assert_eq!((simulation.attempts, simulation.summary("desktop")), (5, "permission message".into()));
    assert!(simulation.event("a", &prompt()).message_text().contains("may or may not have arrived"));
}

#[test]
fn an_urgent_alert_that_is_two_minutes_late_goes_to_the_desktop_and_still_to_the_phone() {
    let mut simulation = failing(PHONE_ONLY, offline());
    simulation.event("a", &request("make"));
    simulation.event("b", &stop("done"));
    simulation.run_to(119 * SECOND);
    assert_eq!(simulation.summary("desktop"), "");
    simulation.run_to(10 * MINUTE);
    assert_eq!(simulation.summary("desktop"), "permission message");
    assert_eq!(simulation.on("desktop")[1].alert.title, "hookhail cannot reach phone · shop");
    simulation.fault = None;
    simulation.run_to(12 * MINUTE);
    simulation.event("a", &result("make"));
    assert!(simulation.summary("phone").contains("permission~"));
    assert_eq!(simulation.summary("desktop"), "permission~ message");
}

#[test]
fn a_late_alert_that_no_channel_could_tell_of_is_told_at_the_next_hook() {
    let mut simulation = failing(NO_DESKTOP, offline());
    simulation.event("a", &request("make"));
    simulation.run_to(3 * MINUTE);
    simulation.fault = None;
    simulation.run_to(5 * MINUTE);
    assert!(
        simulation.event("a", &prompt()).message_text().contains("phone: an urgent alert did not go out")
    );
}

#[test]
fn twelve_unattended_runs_of_one_session_all_arrive_after_an_outage() {
    let mut simulation = failing(NO_DESKTOP, offline());
    simulation.attended = false;
    for run in 0..12 {
        simulation.event("a", &stop(&format!("run {run}.")));
        simulation.event("a", &json!({ "hook_event_name": "SessionEnd", "reason": "other" }));
        simulation.run_to((run + 1) * 5 * SECOND);
    }
    simulation.fault = None;
    simulation.run_to(5 * MINUTE);
    assert_eq!(minutes_of(&simulation, Outcome::Delivered).len(), 12);
}

#[test]
fn each_alert_to_a_dead_server_expires_two_hours_after_it_was_due() {
    let mut simulation = failing(NO_DESKTOP, offline());
    simulation.attended = false;
    for number in 0..4 {
        simulation.event("a", &stop(&format!("reply {number}")));
        simulation.event("a", &json!({ "hook_event_name": "SessionEnd", "reason": "other" }));
        simulation.stride_to((number + 1) * 10 * MINUTE, 5 * SECOND);
    }
    simulation.stride_to(3 * HOUR, 5 * SECOND);
    let expired = minutes_of(&simulation, Outcome::Expired);
    let is_on_time = |(minute, due): (&Millis, Millis)| minute.abs_diff(due) <= 2;
    assert!(expired.len() == 4 && expired.iter().zip([120, 130, 140, 150]).all(is_on_time), "{expired:?}");
}

#[test]
fn many_reports_of_other_sessions_do_not_push_out_an_open_request() {
    for kind in ["agent_completed", "agent_needs_input"] {
        let mut simulation = Simulation::new("grace = '0s'");
        simulation.event("a", &request("make"));
        for number in 0..75 {
            simulation.run_to((number + 1) * 2 * SECOND);
            simulation.event("a", &notification(kind, &format!("job{number} needs your input: go on?")));
        }
        assert_eq!(simulation.on("phone")[0].withdrawn_at, None);
        simulation.event("a", &result("make"));
        assert!(simulation.on("phone")[0].withdrawn_at.is_some(), "{kind}");
    }
}

#[test]
fn the_grace_holds_after_the_clock_was_set_back() {
    for prompts_again in [false, true] {
        let mut simulation = Simulation::new("");
        simulation.run_to(HOUR);
        simulation.event("a", &prompt());
        simulation.now = START;
        if prompts_again {
            simulation.event("b", &prompt());
        }
        simulation.event("a", &request("make"));
        simulation.run_to(9 * SECOND);
        assert_eq!(simulation.summary("phone"), "");
        simulation.run_to(2 * MINUTE);
        assert_eq!(simulation.summary("phone"), "permission");
    }
}

#[test]
fn behind_a_long_backlog_a_request_goes_first_on_time_and_an_answered_one_not_at_all() {
    let mut simulation =
        failing(&format!("{NO_DESKTOP}\n[[route]]\non = 'permission'\nafter = '3s'"), offline());
    simulation.attended = false;
    for number in 0..300 {
        simulation.event(&format!("s{number}"), &stop("done"));
    }
    simulation.attended = true;
    simulation.event("answered", &request("make"));
    simulation.event("waiting", &request("make"));
    simulation.run_to(2500);
    simulation.fault = None;
    simulation.now = START + 3 * SECOND;
    simulation.event("answered", &result("make"));
    simulation.run_to(5 * MINUTE);
    let first = &simulation.sent[0];
    assert!(
        first.at <= 5 * SECOND && first.alert.body.lines().next().unwrap().contains("permission"),
        "{first:?}"
    );
    assert_eq!(minutes_of(&simulation, Outcome::Delivered).len(), 301);
}
