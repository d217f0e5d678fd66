//! One config file, read as far as it can be.

use std::path::{Path, PathBuf};

use hookhail_channels::{Invalid, read_settings};
use serde_json::json;
use toml::Spanned;
use toml::de::DeValue;

use crate::document::{Document, Table, setting, tidy_key};
use crate::settings::Settings;
use crate::{Content, Guard, Location, Places, Problem, Route, Sourced, nearest, read_text};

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
    /// Routes with a mistake are here too, marked as broken.
    pub routes: Vec<Sourced<Route>>,
    pub guards: Vec<Sourced<Guard>>,
    pub problems: Vec<Problem>,
    /// A guard may have been among what could not be read.
    pub lost_guard: bool,
}

impl Layer {
    pub fn read(scope: Scope, path: PathBuf, places: &Places) -> Self {
        let mut layer = Self {
            scope,
            path: path.clone(),
            settings: Vec::new(),
            channels: Vec::new(),
            routes: Vec::new(),
            guards: Vec::new(),
            problems: Vec::new(),
            lost_guard: false,
        };
        match read_text(&path) {
            Ok(None) => {}
            Ok(Some(text)) => layer.parse(&path, &text, places),
            Err(error) => layer.lose_file(Problem::unreadable(&path, &error), |_| true),
        }
        layer
    }

    /// Whether it defines a channel, as opposed to only switching one.
    pub fn defines_channels(&self) -> bool {
        self.channels.iter().any(|(_, table)| !table.as_ref().is_ok_and(Table::may_be_switch))
    }

    fn parse(&mut self, path: &Path, text: &str, places: &Places) {
        let document = Document::new(path, text);
        let entries = match document.parse() {
            Ok(entries) => entries,
            Err(problem) => {
                let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
                let text = lines.collect::<String>().to_lowercase();
                return self.lose_file(problem, |word| text.contains(word));
            }
        };
        // There are eight keys, so a file with this many has messages enough.
        for (key, value) in entries.iter().take(MAX_TABLES) {
            let (key, location) = (tidy_key(key.get_ref()), document.locate(key.span().start));
            let items = value.get_ref().as_array().map(|items| items.len());
            let count = items.or(value.get_ref().as_table().map(|table| table.len()));
            if count > Some(MAX_TABLES) {
                let invalid = Invalid::new(&key, format!("has more than the limit of {MAX_TABLES} entries"));
                self.refuse(location, &invalid, Vec::new());
                continue;
            }
            match key.as_str() {
                "channels" => self.read_channels(&document, value),
                "route" => {
                    for table in document.tables(&key, value) {
                        self.add_route(table, places);
                    }
                }
                "guard" => {
                    for table in document.tables(&key, value) {
                        self.add_guards(table, places);
                    }
                }
                _ => match read_settings(&json!({ &key: setting(&key, value.get_ref()) })) {
                    Ok(Settings { content: Some(Content::Full), .. }) => {
                        let cure = "Move it under the [channels.NAME] that should get whole replies";
                        self.problems.push(Problem::new(
                            location,
                            "`content` can be \"full\" only on a channel",
                            cure,
                        ));
                    }
                    Ok(value) => self.settings.push(Sourced { value, location }),
                    Err(invalid) => {
                        let tables = document.tables(&key, value).into_iter().flatten().collect();
                        self.refuse(location, &invalid, tables);
                    }
                },
            }
        }
    }

    /// Reports a file that cannot be read at all, and errs on the safe side of what it may say.
    fn lose_file(&mut self, problem: Problem, may_mention: impl Fn(&str) -> bool) {
        self.lost_guard = may_mention("guard");
        if may_mention("rout") || may_mention("channel") {
            self.lose_routes(&problem.location);
        }
        if may_mention("content") {
            self.hide_content(&problem.location);
        }
        self.problems.push(problem);
    }

    /// Reports a top-level key, and errs on the safe side of what it and its `tables` may say.
    fn refuse(&mut self, location: Location, invalid: &Invalid, tables: Vec<Table>) {
        let meant = nearest(&invalid.key, ["content", "route", "guard", "channels", "sound"]);
        let routes: Vec<_> = tables.iter().filter(|table| table.settings.contains_key("on")).collect();
        match meant {
            Some("content") => self.hide_content(&location),
            Some("guard") => self.lost_guard = true,
            Some("sound") => {}
            _ if !routes.is_empty() => {
                // They go first, as their place among the real routes is not known.
                for table in routes {
                    self.routes
                        .insert(0, Sourced { value: Route::broken(table), location: table.locate("to") });
                }
            }
            Some(_) => self.lose_routes(&location),
            None if !tables.is_empty() => self.lose_routes(&location),
            None => {}
        }
        self.problems.push(Problem::invalid(location, "", invalid));
    }

    /// What could not be read may have limited a channel.
    fn lose_routes(&mut self, location: &Location) {
        if self.scope == Scope::User {
            self.routes.insert(0, Sourced { value: Route::unreadable(), location: location.clone() });
        } else {
            // A project cannot close the user's channels, but it may have kept its text off them.
            self.hide_content(location);
        }
    }

    /// What could not be read may have said `content = "none"`.
    fn hide_content(&mut self, location: &Location) {
        let mut value = Settings::default();
        value.content = Some(Content::None);
        self.settings.push(Sourced { value, location: location.clone() });
    }

    fn read_channels(&mut self, document: &Document, value: &Spanned<DeValue>) {
        let Some(tables) = value.get_ref().as_table() else {
            let invalid = Invalid::new("channels", "must be tables with names, such as [channels.phone]");
            return self.refuse(document.locate(value.span().start), &invalid, Vec::new());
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

    fn add_route(&mut self, table: Result<Table, Problem>, places: &Places) {
        let table = match table {
            Ok(table) => table,
            Err(problem) => {
                self.routes.push(Sourced { value: Route::unreadable(), location: problem.location.clone() });
                return self.problems.push(problem);
            }
        };
        let route = Route::read(&table, places).unwrap_or_else(|problem| {
            self.problems.push(problem);
            Route::broken(&table)
        });
        self.routes.push(Sourced { value: route, location: table.locate("to") });
    }

    fn add_guards(&mut self, table: Result<Table, Problem>, places: &Places) {
        // A project's file stands in `FOLDER/.claude/`, and its guards' paths start from that folder.
        let own_folder = self.path.ancestors().nth(2).filter(|_| self.scope != Scope::User);
        let project = places.project.enclosing(own_folder);
        match table.and_then(|table| Ok((Guard::read(&table, &project)?, table.location))) {
            Ok((guards, location)) => {
                for guard in guards {
                    self.guards.push(Sourced { value: guard, location: location.clone() });
                }
            }
            Err(problem) => {
                self.lost_guard = true;
                self.problems.push(problem);
            }
        }
    }
}
