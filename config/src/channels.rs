//! Which channels are in force: the layers' definitions stacked, less what the user has not approved.

use hookhail_channels::{Invalid, REGISTRY, Reach};
use serde_json::{Map, Value};

use crate::definition::{self, Variables};
use crate::document::Table;
use crate::dotenv::DotEnv;
use crate::layer::Layer;
use crate::problem::{quote, suggest};
use crate::{Approvals, Config, Defined, Environment, Location, Masker, Problem, Scope};

pub enum State {
    Ready(Box<Defined>),
    Disabled(Location),
    /// Its definition is among `Channels::problems`.
    Broken,
    /// Its definition is among `Channels::unapproved`.
    Unapproved,
}

/// A channel's name, and what stands under it.
pub struct Slot {
    pub name: String,
    pub state: State,
    /// The layers that define it.
    pub(crate) scopes: Vec<Scope>,
    /// Its definition in force is from the environment or a project, and was approved.
    pub approved: bool,
}

impl Slot {
    pub fn ready(&self) -> Option<&Defined> {
        if let State::Ready(defined) = &self.state { Some(defined) } else { None }
    }

    pub fn reach(&self) -> Option<Reach> {
        self.ready().map(|defined| defined.connection.spec.reach)
    }

    pub(crate) fn is_user_only(&self) -> bool {
        self.ready().is_some_and(|defined| defined.connection.spec.user_only)
    }
}

pub struct Channels<'a> {
    pub config: &'a Config,
    pub slots: Vec<Slot>,
    /// Destinations that wait for `trust`.
    pub unapproved: Vec<Defined>,
    pub problems: Vec<Problem>,
    pub masker: Masker,
}

/// Where a definition comes from, and so whether it needs approval.
#[derive(Clone, Copy)]
struct Source<'a> {
    scope: Scope,
    approvals: Option<&'a Approvals>,
}

impl Config {
    pub fn channels(&self, env: &Environment, approvals: &Approvals) -> Channels<'_> {
        let mut problems: Vec<_> = self.problems().cloned().collect();
        let user_file = DotEnv::read(&self.places.user_env(), &mut problems);
        let project_file = DotEnv::read(&self.places.project.env_file(), &mut problems);
        let masker = Masker::for_project(&self.places, env);
        let mut channels =
            Channels { config: self, slots: Vec::new(), unapproved: Vec::new(), problems, masker };

        let [user, project, local] = &self.layers;
        let own = Source { scope: Scope::User, approvals: None };
        let foreign = |scope| Source { scope, approvals: Some(approvals) };
        channels.add_built_in(own);
        channels.add_names(Some(&user_file), env, &[user], own);
        channels.add_tables(user, Variables { file: &user_file, env }, own);
        channels.add_names(None, env, &[user, project, local], foreign(Scope::User));
        channels.add_names(Some(&project_file), env, &[project, local], foreign(Scope::Project));
        for layer in [project, local] {
            channels.add_tables(layer, Variables { file: &project_file, env }, foreign(layer.scope));
        }
        channels.check_routes();
        channels
    }
}

impl Channels<'_> {
    pub fn slot(&self, name: &str) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.name.eq_ignore_ascii_case(name))
    }

    /// The cure for a channel name that is not known.
    pub fn suggest(&self, name: &str) -> String {
        let by_variable = REGISTRY.iter().find(|spec| spec.kind == name).and_then(|spec| spec.env.first());
        match by_variable {
            Some(known) => format!("Set {} in .env", known.name),
            None => suggest(name, self.slots.iter().map(|slot| slot.name.as_str())),
        }
    }

    fn add_built_in(&mut self, source: Source) {
        let sound = self.config.sound().and_then(|sound| serde_json::to_value(sound.value).ok());
        let desktop = sound.into_iter().map(|sound| ("sound".to_owned(), sound)).collect();
        for (kind, settings) in [("desktop", desktop), ("terminal", Map::new())] {
            if let Some(defined) = definition::built_in(kind, settings) {
                self.define(kind, Ok(defined), source);
            }
        }
    }

    /// Adds the channels that well-known names make. A name that one of `users` reads with `${NAME}`
    /// belongs to that channel, and makes no second one unless a route asks for it.
    fn add_names(&mut self, file: Option<&DotEnv>, env: &Environment, users: &[&Layer], source: Source) {
        for spec in REGISTRY {
            let Some(defined) = definition::from_names(spec, file, env) else { continue };
            let reference = format!("${{{}}}", spec.env[0].name);
            let tables =
                users.iter().flat_map(|layer| &layer.channels).filter_map(|(_, table)| table.as_ref().ok());
            let is_read =
                tables.flat_map(|table| table.settings.values()).any(|value| mentions(value, &reference));
            let is_routed = self.config.routes().any(|(_, route)| route.value.lists(spec.kind));
            let is_off = file.is_none()
                && self.slot(spec.kind).is_some_and(|slot| matches!(slot.state, State::Disabled(_)));
            if (!is_read || is_routed) && !is_off {
                self.define(spec.kind, defined, source);
            }
        }
    }

    fn add_tables(&mut self, layer: &Layer, variables: Variables, source: Source) {
        for (name, table) in &layer.channels {
            let table = match table {
                Ok(table) => table,
                Err(problem) => {
                    self.define(name, Err(problem.clone()), source);
                    continue;
                }
            };
            if layer.scope != Scope::User && self.slot(name).is_some_and(Slot::is_user_only) {
                self.problems
                    .push(only_for_user(table.location.clone(), &format!("change channel `{name}`")));
                continue;
            }
            match table.settings.get("enabled") {
                Some(Value::Bool(false)) => self.disable(name, table, source),
                Some(Value::Bool(true)) if table.settings.len() == 1 => {}
                Some(Value::Bool(true)) | None => {
                    self.define(name, definition::from_table(name, table, variables), source)
                }
                Some(_) => {
                    let invalid = Invalid::new("enabled", "must be true or false, without quotes");
                    self.problems.push(table.problem(&format!("channel `{name}`: "), &invalid));
                    self.disable(name, table, source);
                }
            }
        }
    }

    fn disable(&mut self, name: &str, table: &Table, source: Source) {
        let is_known = self.slot(name).is_some() || hookhail_channels::spec(name).is_some();
        let near = crate::nearest(name, self.slots.iter().map(|slot| slot.name.as_str()));
        if let Some(near) = near.filter(|_| !is_known && table.settings.len() == 1) {
            let cause = format!("there is no channel {} to turn off", quote(name));
            self.problems.push(Problem::new(
                table.location.clone(),
                cause,
                format!("Did you mean `{near}`?"),
            ));
        }
        self.unapproved.retain(|defined| defined.name != name);
        self.slot_mut(name, source).state = State::Disabled(table.location.clone());
    }

    fn define(&mut self, name: &str, defined: Result<Defined, Problem>, source: Source) {
        let defined = defined.and_then(|defined| within_rights(defined, source.scope));
        let defined = match defined {
            Ok(defined) => defined,
            Err(problem) => {
                self.problems.push(problem);
                // The user's own channel of this name stays in force.
                let slot = self.slot_mut(name, source);
                if slot.ready().is_none() {
                    slot.state = State::Broken;
                }
                return;
            }
        };
        self.masker.add(defined.connection.channel.secrets().into_iter().map(String::from));
        self.unapproved.retain(|earlier| earlier.name != name);
        let is_in_force =
            self.slots.iter().filter_map(Slot::ready).any(|own| own.destination == defined.destination);
        let approved =
            source.approvals.filter(|_| !is_in_force).map(|approvals| approvals.contains(&defined.id()));
        let slot = self.slot_mut(name, source);
        if approved != Some(false) {
            slot.approved = approved.is_some();
            slot.state = State::Ready(Box::new(defined));
            return;
        }
        if slot.ready().is_some() {
            // Until it is approved, this layer has no say over the channel that stays in force.
            slot.scopes.pop();
        } else {
            slot.state = State::Unapproved;
        }
        self.unapproved.push(defined);
    }

    fn slot_mut(&mut self, name: &str, source: Source) -> &mut Slot {
        let index = self.slots.iter().position(|slot| slot.name == name).unwrap_or_else(|| {
            self.slots.push(Slot {
                name: name.into(),
                state: State::Broken,
                scopes: Vec::new(),
                approved: false,
            });
            self.slots.len() - 1
        });
        self.slots[index].scopes.push(source.scope);
        &mut self.slots[index]
    }

    fn check_routes(&mut self) {
        for (scope, route) in self.config.routes() {
            for name in route.value.to.iter().flat_map(|to| &to.0) {
                let location = route.location.clone();
                let problem = match self.slot(name) {
                    None => Problem::new(
                        location,
                        format!("route: there is no channel {}", quote(name)),
                        self.suggest(name),
                    ),
                    Some(slot) if slot.is_user_only() && scope != Scope::User => {
                        only_for_user(location, &format!("route to channel `{name}`"))
                    }
                    Some(_) => continue,
                };
                self.problems.push(problem);
            }
        }
    }
}

fn mentions(value: &Value, text: &str) -> bool {
    value.as_str().is_some_and(|value| value.contains(text))
}

fn within_rights(defined: Defined, scope: Scope) -> Result<Defined, Problem> {
    let Defined { name, connection, location, .. } = &defined;
    if scope != Scope::User && connection.spec.user_only {
        Err(only_for_user(
            location.clone(),
            &format!("define `{name}`, a channel of type {}", connection.spec.kind),
        ))
    } else if scope != Scope::User && connection.channel.answer_stream().is_some() {
        Err(only_for_user(location.clone(), &format!("set `answer` on channel `{name}`")))
    } else {
        Ok(defined)
    }
}

fn only_for_user(location: Location, action: &str) -> Problem {
    Problem::new(location, format!("a project's file may not {action}"), "Move it to your own config.toml")
}
