//! The JSON Schema of a config file, from the settings types and the channel registry.

use std::borrow::Cow;

use hookhail_channels::{REGISTRY, Spec};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use crate::settings::{Content, Settings};

pub fn schema() -> Value {
    // Draft 7 is what TOML editors support best.
    SchemaSettings::draft07().into_generator().into_root_schema_for::<Settings>().to_value()
}

pub(crate) struct ChannelTables;

impl JsonSchema for ChannelTables {
    fn schema_name() -> Cow<'static, str> {
        "Channels".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let switch = json!({
            "description": "Switches a channel that is defined elsewhere.",
            "type": "object",
            "properties": { "enabled": { "type": "boolean" }, "shared": { "type": "boolean" }, "content": generator.subschema_for::<Content>() },
            "additionalProperties": false,
        });
        let tables: Vec<Value> = REGISTRY.iter().map(|spec| table(spec, generator)).chain([switch]).collect();
        json_schema!({ "type": "object", "additionalProperties": { "anyOf": tables } })
    }
}

fn table(spec: &Spec, generator: &mut SchemaGenerator) -> Value {
    let mut table = (spec.schema)(generator).to_value();
    table["description"] = spec.about.into();
    table["properties"]["type"] =
        json!({ "const": spec.kind, "description": "Left out: the channel's name." });
    table["properties"]["enabled"] =
        json!({ "type": "boolean", "description": "false turns the channel off." });
    table["properties"]["shared"] =
        json!({ "type": "boolean", "description": "Whether others read it. Left out, its type decides." });
    table["properties"]["content"] = generator.subschema_for::<Content>().to_value();
    table
}
