//! Every registered agent, through the binary. An agent joins by being registered: the tests then ask for
//! its payloads in `tests/fixtures/agents` and its column in `docs/agents.md`.

#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod events;
mod install;
#[cfg(target_os = "linux")]
mod quirks;
#[cfg(target_os = "linux")]
mod stand_in;

use hookhail::agents::REGISTRY;

#[test]
fn routes_know_each_agent_by_its_name_and_alerts_by_the_same_word() {
    let names: Vec<_> = REGISTRY.iter().map(|agent| agent.name()).collect();
    assert_eq!(names, hookhail_config::AGENTS);
    for agent in &REGISTRY[1..] {
        assert_eq!(agent.title().to_lowercase(), agent.name());
    }
}

#[test]
fn the_manual_has_a_column_for_each_agent() {
    let page = include_str!("../../docs/agents.md");
    let heading = page.lines().find(|line| line.starts_with("| |")).unwrap();
    for agent in REGISTRY {
        assert!(heading.contains(agent.title()), "docs/agents.md lacks {}", agent.title());
    }
}
