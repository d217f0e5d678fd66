//! One config file, read as far as it can be.

use std::path::{Path, PathBuf};

use hookhail_channels::{Invalid, read_settings};
use serde_json::{Value, json};
use toml::Spanned;
use toml::de::DeValue;

use crate::document::{Document, Table, setting, tidy_key};
use crate::settings::{Settings, Words};
use crate::{Content, Guard, Location, On, Problem, Route, Sourced, nearest, read_text};

/// The most channels, routes or guards in one file. They are compared with each other on every event.
const MAX_TABLES: usize = 200;

/// Whose file it is. Later ones are nearer, and win.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    User,
    Project,
    Local,
}

pub(crate) struct Layer {
    pub scope: Scope,
    pub path: PathBuf,
    /// Each top-level setting by itself, with its line.
    pub settings: Vec<Sourced<Settings>>,
    pub channels: Vec<(String, Result<Table, Problem>)>,
    pub routes: Vec<Sourced<Route>>,
    pub guards: Vec<Sourced<Guard>>,
    pub problems: Vec<Problem>,
    /// A route could not be read, so an alert that no route takes may have been meant for it.
    pub lost_route: bool,
    /// A guard may have been among what could not be read.
    pub lost_guard: bool,
}

impl Layer {
    pub fn read(scope: Scope, path: PathBuf) -> Self {
        let mut layer = Self {
            scope,
            path: path.clone(),
            settings: Vec::new(),
            channels: Vec::new(),
            routes: Vec::new(),
            guards: Vec::new(),
            problems: Vec::new(),
            lost_route: false,
            lost_guard: false,
        };
        match read_text(&path) {
            Ok(None) => {}
            Ok(Some(text)) => layer.parse(&path, &text),
            Err(error) => {
                layer.lost_guard = true;
                layer.hide_content(Problem::unreadable(&path, &error));
            }
        }
        layer
    }

    fn parse(&mut self, path: &Path, text: &str) {
        let document = Document::new(path, text);
        let entries = match document.parse() {
            Ok(entries) => entries,
            Err(problem) => {
                let text = text.to_lowercase();
                self.lost_guard = text.contains("guard");
                return if text.contains("content") {
                    self.hide_content(problem)
                } else {
                    self.problems.push(problem)
                };
            }
        };
        // There are eight keys, so a file with this many has messages enough.
        for (key, value) in entries.iter().take(MAX_TABLES) {
            let (key, location) = (tidy_key(key.get_ref()), document.locate(key.span().start));
            let count = value.get_ref().as_array().map(|items| items.len());
            if count.or(value.get_ref().as_table().map(|table| table.len())) > Some(MAX_TABLES) {
                self.refuse(
                    location,
                    &Invalid::new(&key, format!("has more than the limit of {MAX_TABLES} entries")),
                );
                continue;
            }
            match key.as_str() {
                "channels" => self.read_channels(&document, value),
                "route" => document.tables(&key, value).into_iter().for_each(|table| self.add_route(table)),
                "guard" => document.tables(&key, value).into_iter().for_each(|table| self.add_guards(table)),
                _ => match read_settings(&json!({ &key: setting(&key, value.get_ref()) })) {
                    Ok(value) => self.settings.push(Sourced { value, location }),
                    Err(invalid) => self.refuse(location, &invalid),
                },
            }
        }
    }

    /// Reports a top-level key, and errs on the safe side of what it may have been meant to say.
    fn refuse(&mut self, location: Location, invalid: &Invalid) {
        let problem = Problem::invalid(location, "", invalid);
        match nearest(&invalid.key, ["content", "route", "guard"]) {
            Some("content") => return self.hide_content(problem),
            Some("route") => self.lost_route = true,
            Some(_) => self.lost_guard = true,
            None => {}
        }
        self.problems.push(problem);
    }

    /// What could not be read may have said `content = "none"`.
    fn hide_content(&mut self, problem: Problem) {
        let mut value = Settings::default();
        value.content = Some(Content::None);
        self.settings.push(Sourced { value, location: problem.location.clone() });
        self.problems.push(problem);
    }

    fn read_channels(&mut self, document: &Document, value: &Spanned<DeValue>) {
        let Some(tables) = value.get_ref().as_table() else {
            let invalid = Invalid::new("channels", "must be tables with names, such as [channels.phone]");
            return self.refuse(document.locate(value.span().start), &invalid);
        };
        for (written, table) in tables {
            let name = hookhail_channels::text::one_line(written.get_ref()).to_lowercase();
            if self.channels.iter().any(|(known, _)| *known == name) {
                self.problems.push(document.set_twice(&name, written.span().start));
            } else {
                let table = document.table(&name, table);
                self.channels.push((name, table));
            }
        }
    }

    fn add_route(&mut self, table: Result<Table, Problem>) {
        match table.and_then(|table| read_route(&table)) {
            Ok(route) => self.routes.push(route),
            Err(problem) => {
                self.lost_route = true;
                self.problems.push(problem);
            }
        }
    }

    fn add_guards(&mut self, table: Result<Table, Problem>) {
        match table.and_then(|table| Ok((Guard::read(&table)?, table.location))) {
            Ok((guards, location)) => {
                self.guards
                    .extend(guards.into_iter().map(|value| Sourced { value, location: location.clone() }));
            }
            Err(problem) => {
                self.lost_guard = true;
                self.problems.push(problem);
            }
        }
    }
}

fn read_route(table: &Table) -> Result<Sourced<Route>, Problem> {
    let mut route: Route = read_settings(&Value::Object(table.settings.clone()))
        .map_err(|invalid| table.problem("route: ", &invalid))?;
    route.entries = read_on(&route.on, table, "route: ")?;
    route.to.iter_mut().flat_map(|to| &mut to.0).for_each(|name| *name = name.to_lowercase());
    Ok(Sourced { value: route, location: table.locate("to") })
}

pub(crate) fn read_on(words: &Words, table: &Table, within: &str) -> Result<Vec<On>, Problem> {
    let refuse = |(cause, cure)| Problem::new(table.locate("on"), format!("{within}`on` {cause}"), cure);
    if words.0.is_empty() {
        return Err(refuse(("is empty".to_owned(), "Name an event".to_owned())));
    }
    let entries: Result<Vec<_>, _> = words.0.iter().map(|word| On::parse(word)).collect();
    Ok(entries.map_err(refuse)?.concat())
}
