//! A channel that is being set up. All that is known of its type comes from the registry.

use anyhow::{Result, anyhow, bail};
use hookhail_channels::{Connection, Destination, Invalid, Secret, Spec, looks_random};
use hookhail_config::{Channels, read_text};
use serde_json::{Map, Value};

/// The one setting that the user makes up, and does not get from the service.
pub const TOPIC: &str = "topic";
pub const ANSWER: &str = "answer";
pub const REPLY: &str = "reply";
pub const USER_ID: &str = "user_id";
pub const SHARED: &str = "shared";

pub struct Key {
    pub name: String,
    pub description: String,
    /// What applies if it is left out.
    pub default: Option<String>,
    pub is_required: bool,
    pub is_secret: bool,
    /// A server's address, which is secret only with a login in it.
    is_address: bool,
    is_text: bool,
    pub well_known: Option<&'static str>,
}

impl Key {
    pub fn hides(&self, value: &str) -> bool {
        self.is_secret || (self.is_address && value.contains(['@', '?']))
    }
}

fn keys(spec: &Spec) -> Vec<Key> {
    let schema = (spec.schema)(&mut schemars::SchemaGenerator::default()).to_value();
    let example: Value = serde_json::from_str(spec.example).unwrap_or_default();
    let properties = schema["properties"].as_object().into_iter().flatten();
    let key = |(name, property): (&String, &Value)| {
        let is_address = example[name] == "{server}";
        Key {
            name: name.clone(),
            description: property["description"].as_str().unwrap_or_default().into(),
            default: property["default"].as_str().map(String::from),
            is_required: schema["required"].as_array().is_some_and(|all| all.iter().any(|one| one == name)),
            is_secret: property["writeOnly"] == true && !is_address,
            is_address,
            is_text: property["type"].to_string().contains("string"),
            well_known: spec.env.iter().find(|known| known.key == name).map(|known| known.name),
        }
    };
    properties.map(key).collect()
}

pub struct Draft {
    pub spec: &'static Spec,
    pub name: String,
    pub keys: Vec<Key>,
    pub settings: Map<String, Value>,
    /// Whether others read the channel, if the user has just said so.
    pub shared: Option<bool>,
    /// Whether the user's channel of this name counts as personal now.
    pub is_personal: bool,
    /// What the user's channel of this name has now.
    earlier: Map<String, Value>,
}

/// A channel that the user has.
struct Existing {
    name: String,
    kind: String,
    settings: Map<String, Value>,
}

/// The channels that work, and then the config's tables, of which some may lack a secret or be turned off.
fn existing(own: &Channels) -> Vec<Existing> {
    let ready = own.slots.iter().filter_map(|slot| slot.ready()).map(|channel| Existing {
        name: channel.name.clone(),
        kind: channel.destination.kind.clone(),
        settings: channel.destination.settings.as_object().cloned().unwrap_or_default(),
    });
    let text = read_text(&own.config.places.user_config()).ok().flatten().unwrap_or_default();
    let config: Value = toml_edit::de::from_str(&text).unwrap_or_default();
    let tables = config["channels"].as_object().into_iter().flatten().map(|(name, table)| {
        let mut settings = table.as_object().cloned().unwrap_or_default();
        settings.retain(|key, value| {
            !["type", "enabled", SHARED].contains(&key.as_str()) && !value.to_string().contains("${")
        });
        let kind = table["type"].as_str().unwrap_or(name).to_lowercase().replace('_', "-");
        Existing { name: name.to_lowercase(), kind, settings }
    });
    ready.chain(tables).collect()
}

impl Draft {
    /// It goes on from the user's channel of this name, or else of this type, so a second run changes only
    /// what it is told to.
    pub fn new(spec: &'static Spec, name: Option<&str>, own: &Channels) -> Result<Self> {
        let all = existing(own);
        let usual = all.iter().filter(|one| one.kind == spec.kind).min_by_key(|one| one.name != spec.kind);
        let name = name.or(usual.map(|one| one.name.as_str())).unwrap_or(spec.kind).to_lowercase();
        let namesake = all.iter().find(|one| one.name == name);
        let taken_by = hookhail_channels::spec(namesake.map_or(&name, |one| &one.kind));
        if let Some(other) = taken_by.filter(|other| other.kind != spec.kind) {
            bail!("the name `{name}` is for a {} channel. Choose another with --name", other.kind);
        }
        let mut earlier = namesake.map(|one| one.settings.clone()).unwrap_or_default();
        // A server that is named but not yet in use must not give way to the public one.
        let is_unfinished = name == spec.kind && own.slot(&name).is_none_or(|slot| slot.ready().is_none());
        let used = || own.slots.iter().filter_map(|slot| slot.ready()).flat_map(|channel| &channel.variables);
        for known in spec.env.iter().filter(|known| is_unfinished && used().all(|one| one.name != known.name))
        {
            if let Some(Ok(value)) = own.config.places.user_variable(known.name).map(Secret::try_from) {
                earlier.entry(known.key).or_insert_with(|| value.expose().into());
            }
        }
        let is_personal = own.slot(&name).is_some_and(|slot| !slot.is_shared());
        Ok(Self {
            spec,
            name,
            keys: keys(spec),
            settings: earlier.clone(),
            shared: None,
            is_personal,
            earlier,
        })
    }

    pub fn key(&self, name: &str) -> Result<&Key> {
        self.keys.iter().find(|key| key.name == name).ok_or_else(|| {
            // The name is not repeated, as a secret may stand in its place.
            let known: Vec<_> = self.keys.iter().map(|key| key.name.as_str()).collect();
            anyhow!("{} has no such key. Use one of: {}", self.spec.kind, known.join(", "))
        })
    }

    /// A list, a table, a number or a switch is given as JSON.
    pub fn set(&mut self, name: &str, text: &str) -> Result<()> {
        let parsed = if self.key(name)?.is_text { None } else { serde_json::from_str(text).ok() };
        self.settings.insert(name.into(), parsed.unwrap_or_else(|| text.trim().into()));
        Ok(())
    }

    pub fn is_new(&self, key: &str) -> bool {
        self.settings.get(key) != self.earlier.get(key)
    }

    pub fn is_on(&self, switch: &str) -> bool {
        self.settings.get(switch).is_some_and(|value| value == true)
    }

    pub fn is_newly_on(&self, switch: &str) -> bool {
        self.is_on(switch) && self.is_new(switch)
    }

    pub fn invent_topic(&mut self) -> Result<()> {
        if self.key(TOPIC).is_ok() && !self.settings.contains_key(TOPIC) {
            self.set(TOPIC, &random_topic()?)?;
        }
        Ok(())
    }

    pub fn open(&self) -> Result<Connection, Invalid> {
        let missing = self.keys.iter().find(|key| key.is_required && !self.settings.contains_key(&key.name));
        if let Some(key) = missing {
            return Err(Invalid::new(&key.name, "is missing"));
        }
        Destination { kind: self.spec.kind.into(), settings: self.settings.clone().into() }.open()
    }

    /// Opens a listening channel with a stand-in for the ID `unknown`, to ask the service for the real one.
    pub fn open_without(&self, unknown: &str) -> Result<Connection, Invalid> {
        let mut settings = self.settings.clone();
        settings.insert(unknown.into(), 1.into());
        settings.insert(ANSWER.into(), true.into());
        Destination { kind: self.spec.kind.into(), settings: settings.into() }.open()
    }
}

/// Five random bits each, in signs that are hard to mistype on a phone.
pub fn random_signs(count: usize) -> Result<String> {
    const SIGNS: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("the system gives no random numbers: {error}"))?;
    Ok(bytes.iter().map(|byte| char::from(SIGNS[usize::from(byte % 32)])).collect())
}

fn random_topic() -> Result<String> {
    loop {
        let topic = format!("claude-{}", random_signs(26)?);
        if looks_random(&topic) {
            return Ok(topic);
        }
    }
}
