//! Asks for one setting, and says what Enter alone does.

use anyhow::Result;
use dialoguer::{Input, Password};
use hookhail_channels::text::{MASK, one_line};

use super::draft::{Draft, TOPIC};
use crate::ui;

pub const GOES_BACK: &str = "goes back";

/// Asks for a setting that may be there already or have a default. False if the user gives up.
pub fn ask_as_usual(draft: &mut Draft, name: &str) -> Result<bool> {
    let key = draft.key(name)?;
    let is_needed = key.is_required && name != TOPIC;
    let if_empty = match &key.default {
        Some(default) => format!("uses {default}"),
        None if name == TOPIC => "makes a random one".into(),
        None if is_needed => GOES_BACK.into(),
        None => "leaves it out".into(),
    };
    Ok(ask_or_keep(draft, name, &if_empty)? || !is_needed)
}

/// `if_empty` is what Enter does while the setting has no value. Says whether it has one now.
pub fn ask_or_keep(draft: &mut Draft, name: &str, if_empty: &str) -> Result<bool> {
    let Some(present) = draft.settings.get(name) else { return ask(draft, name, if_empty) };
    let present = present.as_str().map_or_else(|| present.to_string(), String::from);
    let shown = if draft.key(name)?.hides(&present) { "the present one".into() } else { one_line(&present) };
    ask(draft, name, &format!("keeps {shown}"))?;
    Ok(true)
}

/// Says whether anything was typed.
pub fn ask(draft: &mut Draft, name: &str, if_empty: &str) -> Result<bool> {
    let key = draft.key(name)?;
    ui::say(ui::faint(&key.description));
    let typed: String = if key.is_secret {
        let prompt = format!("{name} (not shown; Enter {if_empty})");
        let typed =
            Password::new().with_prompt(&prompt).allow_empty_password(true).report(false).interact()?;
        ui::say(format!("{prompt}: {}", if typed.is_empty() { "" } else { MASK }));
        typed
    } else {
        Input::new().with_prompt(format!("{name} (Enter {if_empty})")).allow_empty(true).interact_text()?
    };
    let is_typed = !typed.trim().is_empty();
    if is_typed {
        draft.set(name, &typed)?;
    }
    Ok(is_typed)
}
