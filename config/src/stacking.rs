//! Stacks the sources of channels on each other: the built-in ones, the user's files, the environment, the
//! project's `.env` and the project's config. The last three count only once they are approved.

use std::rc::Rc;

use hookhail_channels::{REGISTRY, Reach, Spec};

use crate::changes::Switch;
use crate::channel_table::{ChannelTable, only_for_user};
use crate::definition;
use crate::dotenv::DotEnv;
use crate::problem::quote;
use crate::variables::{Source, Variables};
use crate::{
    Approvals, Channels, Config, Consent, Content, Defined, Environment, Masker, Owner, Problem, Scope, Slot,
    State, Subject, TrustItem, fingerprint, nearest, well_known,
};

/// The place of the user's config in `Config::layers`.
const USER: usize = 0;

impl Config {
    pub fn channels(&self, env: &Environment, approvals: &Approvals) -> Channels<'_> {
        let mut problems: Vec<_> = self.problems().cloned().collect();
        let user_files = [DotEnv::read(&self.places.user_env(), &mut problems)];
        let mut project_files = Vec::new();
        if self.includes_project {
            for path in self.places.project.env_files() {
                project_files.push(DotEnv::read(&path, &mut problems));
            }
        }
        let all_files: Vec<_> = user_files.iter().chain(&project_files).collect();
        let channels = Channels {
            config: self,
            slots: Vec::new(),
            trust_items: Vec::new(),
            problems,
            placeholders: Vec::new(),
            masker: Masker::for_project(&self.places, env, &all_files),
        };
        let mut stack = Stack { channels, approvals, switches: Vec::new() };
        let own_variables = Variables { files: &user_files, env, unread_files: &[] };
        let project_variables = Variables { files: &project_files, env, unread_files: &user_files };
        let own_tables = stack.read_tables(USER, own_variables);
        let mut project_tables = Vec::new();
        for index in 1..self.layers.len() {
            project_tables.extend(stack.read_tables(index, project_variables));
        }

        stack.add_built_in();
        stack.add_own_names(Source::File(&user_files[0]), own_variables);
        for table in own_tables {
            stack.add_own_table(table);
        }
        if self.includes_project {
            stack.add_foreign_names(Source::Environment(env), own_variables, &project_tables);
        }
        for file in &project_files {
            stack.add_foreign_names(Source::File(file), project_variables, &project_tables);
        }
        for table in project_tables {
            stack.add_project_table(table);
        }

        let Stack { mut channels, switches, .. } = stack;
        channels.apply_approved_changes(&switches, approvals);
        channels.check_routes();
        channels
    }
}

struct Stack<'a, 'b> {
    channels: Channels<'a>,
    approvals: &'b Approvals,
    /// What the project's config would switch on the user's own channels.
    switches: Vec<Switch>,
}

impl<'a> Stack<'a, '_> {
    fn read_tables(&mut self, layer: usize, variables: Variables) -> Vec<ChannelTable> {
        let config = self.channels.config;
        let mut tables = Vec::new();
        for (name, table) in &config.layers[layer].channels {
            tables.push(ChannelTable::read(
                name,
                table,
                config,
                layer,
                variables,
                &mut self.channels.problems,
            ));
        }
        tables
    }

    fn add_built_in(&mut self) {
        let sound = self.channels.config.own_preferences().sound.map(|sound| sound.value);
        for defined in [definition::desktop(sound), definition::terminal()].into_iter().flatten() {
            self.put_in_force(Rc::new(defined), Owner::User, Some(USER));
        }
    }

    fn add_own_names(&mut self, source: Source, variables: Variables) {
        for spec in REGISTRY {
            let Some(defined) = well_known::channel(spec, source, variables, self.channels.config) else {
                continue;
            };
            if self.is_read_by_own_table(spec) {
                continue;
            }
            match defined {
                Ok(defined) => self.put_in_force(Rc::new(defined), Owner::User, Some(USER)),
                Err(fault) => self.add_broken(spec.kind, Owner::User, fault.problem),
            }
        }
    }

    /// A name that a table reads with `${NAME}` belongs to that table's channel. It makes no second channel
    /// unless a route asks for one.
    fn is_read_by_own_table(&self, spec: &Spec) -> bool {
        let layer = &self.channels.config.layers[USER];
        let is_routed = layer.routes.iter().any(|route| route.value.lists(spec.kind));
        well_known::is_read(spec.env[0].name, layer) && !is_routed
    }

    fn add_foreign_names(&mut self, source: Source, variables: Variables, project_tables: &[ChannelTable]) {
        let config = self.channels.config;
        let is_environment = matches!(source, Source::Environment(_));
        for spec in REGISTRY {
            let Some(defined) = well_known::channel(spec, source, variables, config) else { continue };
            let is_off =
                self.channels.slot(spec.kind).is_some_and(|slot| matches!(slot.state, State::Disabled(_)));
            if is_environment && (is_off || self.is_read_by_own_table(spec)) {
                continue;
            }
            if self.belongs_to_project_table(spec, defined.as_ref().ok(), project_tables) {
                continue;
            }
            match defined {
                Ok(defined) => {
                    let key = defined.id();
                    self.offer(defined, key, Owner::User, is_environment.then_some(USER));
                }
                Err(fault) if fault.is_placeholder => {
                    self.channels.placeholders.push(fault.problem);
                    if self.channels.slot(spec.kind).is_none() {
                        self.slot(spec.kind, Owner::User).state = State::Placeholder;
                    }
                }
                Err(fault) => self.add_broken(spec.kind, Owner::User, fault.problem),
            }
        }
    }

    /// As `is_read_by_own_table`, but a table that is not approved cannot take a working channel away.
    fn belongs_to_project_table(
        &self,
        spec: &Spec,
        named: Option<&Defined>,
        tables: &[ChannelTable],
    ) -> bool {
        let config = self.channels.config;
        let variable = spec.env[0].name;
        let is_read = config.project_layers().iter().any(|layer| well_known::is_read(variable, layer));
        let mut routes = config.layers.iter().flat_map(|layer| &layer.routes);
        if !is_read || routes.any(|route| route.value.lists(spec.kind)) {
            return false;
        }
        let is_approved =
            |defined, key: String| self.approvals.consent_to(defined, &key) == Consent::Approved;
        let mut readers =
            tables.iter().filter_map(ChannelTable::defined).filter(|table| table.reads(variable));
        readers.any(|table| is_approved(table, table_key(table)))
            || !named.is_some_and(|named| is_approved(named, named.id()))
    }

    fn add_own_table(&mut self, table: ChannelTable) {
        match table.definition {
            Some(Ok(defined)) => self.put_in_force(Rc::new(defined), Owner::User, Some(USER)),
            Some(Err(problem)) => {
                self.channels.problems.push(problem);
                self.distrust(&table.name, Owner::User);
            }
            None => self.check_switched_name(&table),
        }
        self.limit_content(&table.name, table.content, Owner::User);
        Switch { name: table.name, location: table.location, disables: table.disables, shared: table.shared }
            .apply_in(&mut self.channels.slots, Owner::User);
    }

    fn add_project_table(&mut self, table: ChannelTable) {
        let name = table.name.as_str();
        if self.channels.slot(name).is_some_and(Slot::is_user_only) {
            let problem = only_for_user(table.location, &format!("change channel `{name}`"));
            return self.channels.problems.push(problem);
        }
        if table.definition.is_none() {
            self.check_switched_name(&table);
        }
        match table.definition {
            Some(Ok(defined)) => {
                let key = table_key(&defined);
                self.offer(defined, key, Owner::Project, Some(table.layer));
            }
            Some(Err(problem)) => {
                self.channels.problems.push(problem);
                let slot = self.slot(name, Owner::Project);
                if slot.owner == Owner::Project {
                    slot.state = State::Broken;
                } else if table.is_switch {
                    // It may have been meant to keep a private project off this channel.
                    slot.hides_content = slot.reach() == Some(Reach::Remote);
                } else {
                    slot.has_namesake = true;
                }
            }
            None => {}
        }
        self.limit_content(name, table.content, Owner::Project);
        if table.disables {
            // What is turned off needs no approval any more.
            self.channels.trust_items.retain(|item| item.name != name || item.consent == Consent::Approved);
        }
        let own = self.channels.slot(name).filter(|slot| slot.owner == Owner::User);
        let switch = Switch {
            name: name.into(),
            location: table.location,
            disables: table.disables,
            shared: table.shared,
        };
        match own {
            Some(slot) if slot.has_namesake => {}
            Some(slot) if slot.ready().is_some() || !switch.disables => self.switches.push(switch),
            _ => switch.apply_in(&mut self.channels.slots, Owner::Project),
        }
    }

    /// The slot is made if need be, as a well-known name may fill it later.
    fn limit_content(&mut self, name: &str, content: Option<Content>, owner: Owner) {
        if content.is_none() {
            return;
        }
        let is_new = self.channels.slot(name).is_none();
        let slot = self.slot(name, owner);
        slot.content = slot.content.max(content);
        if is_new {
            slot.state = State::Placeholder;
        }
    }

    /// Reports a table that only switches a channel, if its name is a slip for another's.
    fn check_switched_name(&mut self, table: &ChannelTable) {
        let slots = &self.channels.slots;
        let is_known =
            self.channels.slot(&table.name).is_some() || hookhail_channels::spec(&table.name).is_some();
        let names = slots.iter().map(|slot| slot.name.as_str());
        let Some(meant) = nearest(&table.name, names).map(String::from) else { return };
        if is_known || !table.is_switch {
            return;
        }
        let cause = format!("there is no channel {} to switch", quote(&table.name));
        let cure = format!("Did you mean `{meant}`?");
        self.channels.problems.push(Problem::new(table.location.clone(), cause, cure));
        let is_users = self.channels.config.layers[table.layer].scope == Scope::User;
        self.distrust(&meant, if is_users { Owner::User } else { Owner::Project });
        let slot = self.slot(&meant, Owner::User);
        slot.hides_content |= !is_users && slot.owner == Owner::User && slot.reach() == Some(Reach::Remote);
    }

    /// Follows a mistake in a table for this channel. The table may have been meant to turn it off, so an
    /// earlier definition stays in force only if it is personal, or is not the table's owner's to change.
    fn distrust(&mut self, name: &str, owner: Owner) {
        let slot = self.slot(name, owner);
        if slot.owner == owner && slot.is_shared() {
            slot.state = State::Broken;
        }
    }

    /// An earlier channel of this name stays in force.
    fn add_broken(&mut self, name: &str, owner: Owner, problem: Problem) {
        self.channels.problems.push(problem);
        self.slot(name, owner);
    }

    /// Puts a destination that is not the user's own in force, if it is approved.
    fn offer(&mut self, defined: Defined, key: String, owner: Owner, layer: Option<usize>) {
        let earlier = self.channels.slot(&defined.name);
        let in_force = earlier.and_then(Slot::ready);
        if in_force.is_some_and(|earlier| earlier.destination == defined.destination) {
            return;
        }
        let replaces_own = in_force.is_some() && earlier.is_some_and(|slot| slot.owner == Owner::User);
        let consent = self.approvals.consent_to(&defined, &key);
        let defined = Rc::new(defined);
        if consent == Consent::Approved {
            self.put_in_force(defined.clone(), owner, layer);
        } else {
            self.keep_waiting(&defined, owner, consent);
        }
        let name = defined.name.clone();
        self.channels.trust_items.retain(|item| item.name != name || item.consent == Consent::Approved);
        let subject = Subject::Destination { defined, replaces_own };
        self.channels.trust_items.push(TrustItem { name, subject, consent, key });
    }

    fn keep_waiting(&mut self, defined: &Defined, owner: Owner, consent: Consent) {
        let slot = self.slot(&defined.name, owner);
        if slot.ready().is_none() {
            slot.state = if consent == Consent::Declined { State::Declined } else { State::Unapproved };
            slot.owner = owner;
        } else if owner == Owner::Project && slot.owner == Owner::User {
            slot.has_namesake = true;
            slot.hides_content = consent == Consent::Pending && slot.reach() == Some(Reach::Remote);
        }
    }

    fn put_in_force(&mut self, defined: Rc<Defined>, owner: Owner, layer: Option<usize>) {
        // Only now, or a cloned file could hide a command by calling it a secret.
        self.channels.masker.add(defined.connection.secrets().into_iter().map(String::from));
        let slot = self.slot(&defined.name, owner);
        // `shared` and `content = "full"` were said of the destination that is now replaced.
        if slot.ready().is_some() || owner == Owner::Project {
            slot.shared = None;
            slot.content.take_if(|content| *content == Content::Full);
        }
        slot.defined_in.extend(layer);
        slot.owner = owner;
        slot.has_namesake = false;
        slot.hides_content = false;
        slot.state = State::Ready(defined);
    }

    /// The slot of this name. A new one counts as broken until something is put there.
    fn slot(&mut self, name: &str, owner: Owner) -> &mut Slot {
        let slots = &mut self.channels.slots;
        let index = slots.iter().position(|slot| slot.name == name).unwrap_or(slots.len());
        if index == slots.len() {
            slots.push(Slot::new(name, owner));
        }
        &mut slots[index]
    }
}

/// A table is approved under its name. Otherwise a cloned file could take any destination that the user has
/// approved elsewhere, and put it in the place of their phone.
fn table_key(defined: &Defined) -> String {
    fingerprint(&format!("table {} {}", defined.name, defined.id()))
}

impl Channels<'_> {
    fn check_routes(&mut self) {
        for (scope, route) in self.config.routes() {
            // Its channels may be defined by the projects that it is for.
            if route.value.is_for_other_projects {
                continue;
            }
            for name in route.value.channels() {
                let location = route.location.clone();
                let problem = match self.slot(name).filter(|slot| !matches!(slot.state, State::Placeholder)) {
                    None => {
                        let cause = format!("route: there is no channel {}", quote(name));
                        Problem::new(location, cause, self.suggest(name))
                    }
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
