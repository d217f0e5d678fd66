//! The events and matchers that hookhail must hear: a base list, and what routes and guards add.

use std::fmt;

use hookhail_config::{Config, Location, Matcher, On, Scope, events};

/// The first six raise alerts. The others tell that a wait was answered, or show a stored failure.
pub const BASE_EVENTS: &[&str] = &[
    "Notification",
    "Stop",
    "SubagentStop",
    "StopFailure",
    "PermissionRequest",
    "Elicitation",
    "ElicitationResult",
    "UserPromptSubmit",
    "PostToolUse",
    "PostToolUseFailure",
    "PostToolBatch",
    "Interrupt",
    "SessionStart",
    "SessionEnd",
];

/// Without one of these, some waits raise no alert at all.
pub const ESSENTIAL_EVENTS: &[&str] = &["Notification", "Stop"];

/// A config may name a tool in any case, but Claude Code compares exactly.
const TOOLS: &str = "Agent AskUserQuestion Bash Edit ExitPlanMode Glob Grep Monitor MultiEdit NotebookEdit \
                     PowerShell Read Skill Task TodoWrite WebFetch WebSearch Write";

/// One matcher group in Claude Code's settings.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    pub event: &'static str,
    /// Empty for every subject.
    pub matcher: String,
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.event)?;
        if self.matcher.is_empty() { Ok(()) } else { write!(f, ":{}", self.matcher) }
    }
}

pub fn base_needs() -> Vec<Need> {
    needs([])
}

/// Each `on` entry of the routes and guards, with its layer and its place.
pub fn entries(config: &Config) -> impl Iterator<Item = (Scope, &Location, &On)> {
    let routes = config.routes().map(|(scope, route)| (scope, &route.location, &route.value.entries));
    let guards = config.guards().map(|(scope, guard)| (scope, &guard.location, &guard.value.entries));
    routes.chain(guards).flat_map(|(scope, location, all)| all.iter().map(move |on| (scope, location, on)))
}

/// The base events, and then the fewest groups that cover `entries`.
pub fn needs<'a>(entries: impl IntoIterator<Item = &'a On>) -> Vec<Need> {
    let entries: Vec<_> = entries.into_iter().collect();
    let base = BASE_EVENTS.iter().map(|event| Need { event, matcher: String::new() });
    let others = events::EVENTS.iter().map(|(event, _)| *event).filter(|event| !BASE_EVENTS.contains(event));
    let added = others.flat_map(|event| {
        let matchers = entries.iter().filter_map(|on| match on {
            On::Event { event: named, matcher } if *named == event => Some(matcher),
            _ => None,
        });
        (if event == "FileChanged" { watch_list(matchers) } else { joined(matchers) })
            .into_iter()
            .map(move |matcher| Need { event, matcher })
    });
    base.chain(added).collect()
}

/// This event's matcher is the list of files to watch, so an empty one would watch none.
fn watch_list<'a>(matchers: impl Iterator<Item = &'a Matcher>) -> Vec<String> {
    let mut lists: Vec<_> = matchers.map(|matcher| matcher.source().replace("\\.", ".")).collect();
    lists.sort_unstable();
    lists.dedup();
    lists
}

fn joined<'a>(matchers: impl Iterator<Item = &'a Matcher>) -> Vec<String> {
    let (mut words, mut patterns) = (Vec::new(), Vec::new());
    for matcher in matchers {
        match matcher {
            Matcher::Exact(exact) => words.extend(exact.iter().map(|word| as_claude_spells(word))),
            Matcher::Containing(_) => patterns.push(matcher.source()),
            // JavaScript reads flags such as `(?i)` differently, so those are left to the hook.
            Matcher::Regex(regex) if !regex.as_str().contains("(?") => patterns.push(matcher.source()),
            Matcher::Regex(_) | Matcher::Any => return vec![String::new()],
        }
    }
    words.sort_unstable();
    words.dedup();
    patterns.sort_unstable();
    patterns.dedup();
    (!words.is_empty()).then(|| words.join("|")).into_iter().chain(patterns).collect()
}

pub(super) fn as_claude_spells(word: &str) -> &str {
    TOOLS.split(' ').find(|tool| tool.eq_ignore_ascii_case(word)).unwrap_or(word)
}
