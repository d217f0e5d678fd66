//! Names such as `SLACK_WEBHOOK_URL` that make a channel with no config, and their companions, such as the
//! `NTFY_SERVER` that goes with `NTFY_TOPIC`.

use hookhail_channels::{Spec, is_placeholder};
use serde_json::Value;

use crate::definition::Draft;
use crate::layer::Layer;
use crate::variables::{Filling, Source, Variables};
use crate::{Config, Defined, Problem};

/// The setting without which a channel would use a public server.
const SERVER: &str = "server";

pub(crate) struct Fault {
    pub problem: Problem,
    /// The value is an example's, such as `your-url-here`, rather than a real one with a slip in it.
    pub is_placeholder: bool,
}

/// The channel that `spec`'s names in `source` make, if the first of them is set there.
pub(crate) fn channel(
    spec: &Spec,
    source: Source,
    variables: Variables,
    config: &Config,
) -> Option<Result<Defined, Box<Fault>>> {
    let main = spec.env.first().filter(|main| source.sets(main.name))?;
    // The environment is never filled in from a file.
    let variables = match source {
        Source::Environment(_) => Variables { files: &[], unread_files: variables.files, ..variables },
        Source::File(_) => variables,
    };
    let mut draft = Draft::new(spec.kind, spec.kind, source.location());
    let filled = fill(&mut draft, main.key, main.name, source, variables)
        .and_then(|()| add_companions(&mut draft, spec, variables, config));
    let value = draft.settings.get(main.key).and_then(Value::as_str);
    let is_placeholder = value.is_some_and(|value| {
        let is_bare_word = main.key == "url" && !value.contains(['.', '/']);
        is_bare_word || is_placeholder(value)
    });
    let is_literal = draft.variables.len() == draft.settings.len();
    Some(match filled.and_then(|()| draft.open(None)) {
        Ok(defined) => Ok(Defined { is_literal, ..defined }),
        Err(problem) => Err(Box::new(Fault { problem, is_placeholder })),
    })
}

fn fill(
    draft: &mut Draft,
    key: &str,
    name: &str,
    source: Source,
    variables: Variables,
) -> Result<(), Problem> {
    let mut filling = Filling { key, location: source.location(), used: &mut draft.variables };
    if let Some(value) = variables.read(source, name, &mut filling)? {
        draft.settings.insert(key.into(), value.into());
    }
    Ok(())
}

/// Adds the server and token that stand beside the topic, so that a self-hoster's alerts never go to the
/// public server for want of a key. If they stand elsewhere, it cannot be known whom they are for.
pub(crate) fn add_companions(
    draft: &mut Draft,
    spec: &Spec,
    variables: Variables,
    config: &Config,
) -> Result<(), Problem> {
    let Some((main, companions)) = spec.env.split_first() else { return Ok(()) };
    let filled_by = |draft: &Draft, key: &str| draft.variables.iter().rfind(|one| one.key == key).cloned();
    let server_is_known = |name: &String| companions.iter().any(|known| known.name == name);
    if draft.settings.contains_key(SERVER)
        && !filled_by(draft, SERVER).is_some_and(|one| server_is_known(&one.name))
    {
        return Ok(());
    }
    // A companion is spoken for if it has a topic of its own beside it, or if a table reads it.
    let is_free = |source: Source, name: &str| {
        !source.sets(main.name) && !config.layers.iter().any(|layer| is_read(name, layer))
    };
    if let Some(topic) = filled_by(draft, main.key)
        && let Some(home) = variables.sources().find(|source| topic.location.is_in(&source.location()))
    {
        for known in companions {
            let is_meant = topic.name == main.name || is_free(home, known.name);
            if is_meant && !draft.settings.contains_key(known.key) {
                fill(draft, known.key, known.name, home, variables)?;
            }
        }
    }
    let topic_is_url =
        draft.settings.get(main.key).and_then(Value::as_str).is_some_and(|text| text.contains('/'));
    if draft.settings.contains_key(SERVER) || topic_is_url {
        return Ok(());
    }
    for source in variables.sources().chain(variables.unread_files.iter().map(Source::File)) {
        for known in companions {
            if !draft.settings.contains_key(known.key)
                && source.sets(known.name)
                && is_free(source, known.name)
            {
                let cause = format!(
                    "channel `{}`: {} is set in {}, away from the topic, so nothing is sent to the public server",
                    draft.name,
                    known.name,
                    source.location(),
                );
                let cure = format!("Put it beside {}, or give the channel a `server`", main.name);
                return Err(Problem::new(draft.location.clone(), cause, cure));
            }
        }
    }
    Ok(())
}

/// Whether one of the layer's tables has `${name}` in it.
pub(crate) fn is_read(name: &str, layer: &Layer) -> bool {
    let reference = format!("${{{name}}}");
    let tables = layer.channels.iter().filter_map(|(_, table)| table.as_ref().ok());
    let mut texts = tables.flat_map(|table| table.settings.values()).filter_map(Value::as_str);
    texts.any(|text| text.contains(&reference))
}
