//! A `[[route]]`, as it is written. `routing` says what it does.

use hookhail_channels::{Invalid, Urgency, read_settings};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::document::Table;
use crate::settings::Words;
use crate::{Circumstances, Occurrence, On, Places, Problem, Sessions, Span, Template, project_filter};

/// What `agent` takes. The first is meant where none is named.
pub const AGENTS: &[&str] = &["claude", "codex", "gemini", "copilot", "qwen", "opencode", "cursor"];

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// Alerts, such as "permission" or "done"; Notification types; event names; or `Event:matcher`.
    on: Words,
    /// Channel names. Left out, the route changes only wording and timing. An empty list silences.
    pub(crate) to: Option<Words>,
    /// Only in these projects: a folder's name, or a path with `*`, such as "~/clients/*".
    project: Option<Words>,
    /// Only for these agents, such as "claude" or "codex".
    agent: Option<Words>,
    /// Only for this kind of session.
    pub sessions: Option<Sessions>,
    /// Send "done" and "waiting" only after a turn at least this long.
    pub min_turn: Option<Span>,
    /// Send once more after this long, if still unanswered.
    pub remind: Option<Span>,
    /// Always wait this long first, and send nothing if you answer by then.
    pub after: Option<Span>,
    /// In place of the top-level `grace`.
    pub grace: Option<Span>,
    /// In place of the alert's own urgency.
    pub urgency: Option<Urgency>,
    /// In place of the first line: text with `{name}` fields.
    pub title: Option<Template>,
    /// In place of the text: text with `{name}` fields.
    pub body: Option<Template>,
    /// `on`, parsed. Empty if it could not be read.
    #[serde(skip)]
    pub entries: Vec<On>,
    /// Its `project` does not match the project that the config was loaded for.
    #[serde(skip)]
    pub(crate) is_for_other_projects: bool,
    /// It has a mistake. It then sends nothing, and only keeps shared channels from getting by default
    /// what it may have been meant to limit.
    #[serde(skip)]
    pub(crate) is_broken: bool,
    /// The table as it was written, for `trust` to show.
    #[serde(skip)]
    written: Map<String, Value>,
}

impl Route {
    pub(crate) fn read(table: &Table, places: &Places) -> Result<Self, Problem> {
        let refuse = |invalid| table.problem("route: ", &invalid);
        let mut route: Self = read_settings(&Value::Object(table.settings.clone())).map_err(refuse)?;
        route.entries = read_on(&route.on, table, "route: ")?;
        route.to = route.to.map(Words::lowercase);
        if let Some(Words(patterns)) = &route.project {
            route.is_for_other_projects = !project_filter::matches(patterns, places).map_err(refuse)?;
        }
        route.agent = route.agent.map(Words::lowercase);
        if let Some(Words(names)) = &route.agent
            && (names.is_empty() || !names.iter().all(|name| AGENTS.contains(&name.as_str())))
        {
            return Err(refuse(Invalid::new("agent", format!("must name some of {}", AGENTS.join(", ")))));
        }
        route.written = table.settings.clone();
        Ok(route)
    }

    /// What can still be read of a route with a mistake: which alerts and channels it is about.
    pub(crate) fn broken(table: &Table) -> Self {
        let words = |key: &str| Words::deserialize(table.settings.get(key)?).ok();
        Self {
            entries: words("on").and_then(|on| read_on(&on, table, "").ok()).unwrap_or_default(),
            to: words("to").map(Words::lowercase),
            written: table.settings.clone(),
            ..Self::unreadable()
        }
    }

    /// Stands for routes of which nothing is known.
    pub(crate) fn unreadable() -> Self {
        Self { is_broken: true, ..Self::default() }
    }

    /// Whether `on` takes this, or may have been meant to.
    pub(crate) fn takes(&self, occurrence: &Occurrence) -> bool {
        self.entries.is_empty() || self.entries.iter().any(|on| on.matches(occurrence))
    }

    /// Whether `on` takes this by one of its names, and not merely by `*`.
    pub(crate) fn takes_by_name(&self, occurrence: &Occurrence) -> bool {
        let by_name = |on: &On| !matches!(on, On::Alerts) && on.matches(occurrence);
        self.entries.is_empty() || self.entries.iter().any(by_name)
    }

    /// Whether its filters let it apply in this project, to this agent and this kind of session.
    pub(crate) fn applies(&self, circumstances: Circumstances) -> bool {
        let names_agent = |Words(names): &Words| names.iter().any(|name| name == circumstances.agent);
        !self.is_for_other_projects
            && self.agent.as_ref().is_none_or(names_agent)
            && self.sessions.is_none_or(|wanted| wanted == circumstances.sessions)
    }

    /// The names in `to`.
    pub(crate) fn channels(&self) -> &[String] {
        self.to.as_ref().map_or(&[], |to| &to.0)
    }

    pub(crate) fn lists(&self, name: &str) -> bool {
        self.channels().iter().any(|listed| listed == name)
    }

    /// This route, with `other`'s wording and timing wherever it has none of its own.
    pub(crate) fn completed_by(&self, other: &Self) -> Self {
        Self {
            min_turn: self.min_turn.or(other.min_turn),
            remind: self.remind.or(other.remind),
            after: self.after.or(other.after),
            grace: self.grace.or(other.grace),
            urgency: self.urgency.or(other.urgency),
            title: self.title.clone().or_else(|| other.title.clone()),
            body: self.body.clone().or_else(|| other.body.clone()),
            ..self.clone()
        }
    }

    /// Its keys on one line, in an order and layout that do not depend on how the file is laid out.
    pub(crate) fn summary(&self) -> String {
        let mut keys: Vec<_> = self.written.iter().collect();
        keys.sort_by_key(|(key, _)| (*key != "on", *key != "to", *key));
        let keys: Vec<_> = keys.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        let what = if self.is_broken { "a route with a mistake" } else { "a route" };
        format!("{what}: {}", keys.join(", "))
    }
}

pub(crate) fn read_on(words: &Words, table: &Table, within: &str) -> Result<Vec<On>, Problem> {
    let refuse = |(cause, cure)| Problem::new(table.locate("on"), format!("{within}`on` {cause}"), cure);
    if words.0.is_empty() {
        return Err(refuse(("is empty".to_owned(), "Name an alert or an event".to_owned())));
    }
    let mut entries = Vec::new();
    for word in &words.0 {
        entries.extend(On::parse(word).map_err(refuse)?);
    }
    Ok(entries)
}
