//! `stats`.

use hookhail::clock;
use hookhail::model::Waited;
use hookhail::model::time::{DAY, MINUTE};
use hookhail_channels::Kind;
use serde_json::{Value, json};

use crate::support::Sandbox;

fn with_a_week_of_waits() -> Sandbox {
    let sandbox = Sandbox::new();
    let bash = |command| sandbox.prompt("Bash", command);
    sandbox.record(Waited { opened_at: clock::now() - 30 * DAY, ..bash("make") });
    sandbox.record(Waited { opened_at: clock::now() - 3 * DAY, length: MINUTE, ..bash("cargo test") });
    sandbox.record(bash("cargo test cart 2>&1 | tail"));
    sandbox.record(Waited { approved: Some(false), ..bash("echo '\u{1b}[2J\nx' > y") });
    let project_dir = sandbox.home.join("work/shop");
    sandbox.record(Waited {
        kind: Kind::Done,
        length: 5 * MINUTE,
        project_dir,
        approved: None,
        ..sandbox.prompt("", "")
    });
    sandbox
}

fn column(rows: &Value, key: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn waits_are_summed_by_day_project_kind_and_prompt() {
    let report = with_a_week_of_waits().run(&["stats", "--json"]).json();
    assert_eq!(
        report["total"],
        json!({ "name": "total", "waits": 4, "millis": 380_000, "median_millis": 35_000, "denied": 1 })
    );
    let days = column(&report["days"], "millis");
    let days = days.as_array().unwrap();
    assert_eq!(
        (days.len(), days.iter().filter(|millis| **millis != 0).collect()),
        (7, vec![&json!(60_000), &json!(320_000)])
    );
    assert_eq!(column(&report["projects"], "waits"), json!([1, 3]));
    assert_eq!(column(&report["kinds"], "name"), json!(["Done", "Needs permission"]));
    assert_eq!(report["prompts"][0]["name"], "Bash: cargo test");
    assert_eq!(column(&report["prompts"], "millis"), json!([70_000, 10_000]));
}

#[test]
fn days_and_project_choose_the_waits() {
    let sandbox = with_a_week_of_waits();
    assert_eq!(sandbox.run(&["stats", "--json", "--days", "60"]).json()["total"]["waits"], 5);
    assert_eq!(sandbox.run(&["stats", "--json", "--project"]).json()["total"]["waits"], 3);
}

#[test]
fn the_chart_is_aligned_and_plain_in_a_pipe() {
    let chart = with_a_week_of_waits().run(&["stats"]).stdout;
    assert!(chart.starts_with("Sessions waited 6m 20s for you in the last 7 days, in 4 waits."), "{chart}");
    assert!(
        chart.contains("work/shop") && chart.contains("1 denied") && !chart.contains('\u{1b}'),
        "{chart}"
    );
    let mut starts: Vec<_> = chart.lines().filter_map(|line| line.chars().position(|c| c == '█')).collect();
    assert_eq!(starts.len(), 8);
    starts.dedup();
    assert_eq!(starts.len(), 1, "{chart}");
}

#[test]
fn the_chart_has_no_empty_days_and_keeps_the_end_of_a_long_path() {
    let sandbox = with_a_week_of_waits();
    let file = sandbox.project.join("packages/storefront/src/components/checkout/TaxLine.tsx");
    sandbox.record(sandbox.prompt("Read", file.to_str().unwrap()));
    let chart = sandbox.run(&["stats"]).stdout;
    let days = chart.lines().skip_while(|line| *line != "By day").skip(1).take_while(|line| !line.is_empty());
    assert_eq!(days.count(), 2, "{chart}");
    assert!(chart.contains("Read: packages") && chart.contains("TaxLine.tsx"), "{chart}");
}

#[test]
fn no_history_is_said_plainly() {
    assert_eq!(Sandbox::new().run(&["stats"]).stdout, "No session waited for you in the last 7 days.\n");
}
