//! Writes a channel into the user's files: its secrets into `.env`, and the rest into `config.toml`.

use anyhow::{Context, Result, anyhow};
use hookhail_channels::text::one_line;
use hookhail_config::Places;
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::draft::{Draft, SHARED};
use crate::user_file::{line_end, read_for_edit, replace_file, with_line};
use crate::{platform, ui};

pub fn save(draft: &Draft, places: &Places) -> Result<()> {
    let (env_path, config_path) = (places.user_env(), places.user_config());
    let env_before = read_for_edit(&env_path)?.unwrap_or_default();
    let config_before = read_for_edit(&config_path)?.unwrap_or_default();
    let (env_text, config_text) = edited(draft, &env_before, &config_before)
        .with_context(|| format!("{} is left as it is", config_path.display()))?;
    platform::create_private_dir(&places.user_dir)?;
    for (path, before, text, private) in
        [(env_path, env_before, env_text, true), (config_path, config_before, config_text, false)]
    {
        if text != before {
            replace_file(&path, &text, private)?;
            ui::say(format!(
                "{} `{}` in {}",
                ui::good("Saved"),
                draft.name,
                one_line(&path.to_string_lossy())
            ));
        }
    }
    Ok(())
}

/// The new text of both files.
fn edited(draft: &Draft, env_before: &str, config_before: &str) -> Result<(String, String)> {
    // The parser's own error quotes the line.
    let mut document: DocumentMut =
        config_before.parse().map_err(|_| anyhow!("it is not valid TOML. `hookhail doctor` shows where"))?;
    let written = document.get("channels").and_then(Item::as_table_like).and_then(|tables| {
        tables
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&draft.name))
            .map(|(name, _)| name.to_owned())
    });
    let mut is_all_well_known = draft.shared.is_none();
    let table = table_of(&mut document, written.as_ref().unwrap_or(&draft.name))?;
    if !table.contains_key("type") && draft.name != draft.spec.kind {
        table.insert("type", toml_edit::value(draft.spec.kind));
    }
    table.remove("enabled");
    let mut env_text = env_before.to_owned();
    for (key, value) in &draft.settings {
        if !draft.is_new(key) && table.contains_key(key) {
            continue;
        }
        let hidden = value.as_str().filter(|text| draft.key(key).is_ok_and(|key| key.hides(text)));
        let name = variable(draft, key, table.get(key).and_then(Item::as_str), config_before);
        is_all_well_known &= well_known(draft, key) == Some(name.as_str());
        let stored = match hidden.or(value.as_str().filter(|_| well_known(draft, key).is_some())) {
            Some(text) => {
                if draft.is_new(key) || well_known(draft, key) != Some(name.as_str()) {
                    env_text = with_variable(&env_text, &name, text);
                }
                reference(&name).into()
            }
            None => toml_value(value),
        };
        set(table, key, stored);
    }
    if let Some(shared) = draft.shared {
        set(table, SHARED, shared.into());
    }
    let config_text = document.to_string().replace("\r\n", "\n").replace('\n', line_end(config_before));
    // Well-known names alone make a channel.
    Ok((env_text, if is_all_well_known && written.is_none() { config_before.into() } else { config_text }))
}

fn table_of<'a>(document: &'a mut DocumentMut, name: &str) -> Result<&'a mut dyn TableLike> {
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    // Comments at the end of the file would otherwise move below a new table.
    let mut new = Table::new();
    let is_new = document.get("channels").and_then(|tables| tables.get(name)).is_none();
    if is_new && document.get("channels").is_none_or(Item::is_table) {
        let trailing = document.trailing().as_str().unwrap_or_default().to_owned();
        let gap = if document.is_empty() && trailing.is_empty() { "" } else { "\n" };
        new.decor_mut().set_prefix(trailing + gap);
        new.set_position(Some(isize::MAX));
        document.set_trailing("");
    }
    let tables = document.entry("channels").or_insert(Item::Table(unwritten));
    let new = if tables.is_table() { Item::Table(new) } else { toml_edit::value(new.into_inline_table()) };
    let table =
        tables.as_table_like_mut().and_then(|tables| tables.entry(name).or_insert(new).as_table_like_mut());
    table.ok_or_else(|| anyhow!("its `channels.{name}` is not a table"))
}

/// A comment after the earlier value stays.
fn set(table: &mut dyn TableLike, key: &str, mut value: toml_edit::Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(earlier) if earlier.is_str() && earlier.as_str() == value.as_str() => {}
        Some(earlier) => {
            *value.decor_mut() = earlier.decor().clone();
            *earlier = value;
        }
        None => drop(table.insert(key, Item::Value(value))),
    }
}

fn toml_value(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(toml_value).collect(),
        Value::Object(entries) => entries.iter().map(|(key, value)| (key, toml_value(value))).collect(),
        other => other.to_string().parse().unwrap_or_else(|_| "".into()),
    }
}

fn well_known(draft: &Draft, key: &str) -> Option<&'static str> {
    draft.key(key).ok()?.well_known.filter(|_| draft.name == draft.spec.kind)
}

/// The variable that fills this key now, or else a new one. It is never one that another setting reads.
fn variable(draft: &Draft, key: &str, written: Option<&str>, config: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let present = written.and_then(|text| text.strip_prefix("${")?.strip_suffix('}'));
    let present = present.filter(|name| name.chars().all(is_plain));
    let made_up = format!("{}_{key}", draft.name).to_uppercase().replace(|c| !is_plain(c), "_");
    let first = present.or(well_known(draft, key)).unwrap_or(&made_up);
    let is_free =
        |name: &String| config.matches(&reference(name)).count() <= usize::from(present == Some(name));
    let numbered = (2..).map(|number| format!("{first}_{number}"));
    std::iter::once(first.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
}

fn reference(name: &str) -> String {
    format!("${{{name}}}")
}

/// Sets a variable in a `.env`'s text, on its own line if it has one.
fn with_variable(text: &str, name: &str, value: &str) -> String {
    // Between single quotes nothing is special, and the two signs that could end them go outside.
    let pieces = value.chars().map(|c| if matches!(c, '\'' | '\\') { format!("'\\{c}'") } else { c.into() });
    let assignment = format!("{name}='{}'", pieces.collect::<String>());
    let sets_it = |line: &str| {
        let before_sign = line.split_once('=').map_or("", |(before, _)| before);
        before_sign.trim().trim_start_matches("export ").trim() == name
    };
    if !text.lines().any(sets_it) {
        return with_line(text.into(), &assignment);
    }
    let replaced =
        |line: &str| format!("{}{assignment}{}", &line[..line.find(name).unwrap_or(0)], line_end(line));
    text.split_inclusive('\n').map(|line| if sets_it(line) { replaced(line) } else { line.into() }).collect()
}
