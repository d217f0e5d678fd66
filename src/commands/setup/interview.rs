//! The questions that `setup` asks on a terminal.

use anyhow::Result;
use dialoguer::{Input, Password, Select};
use hookhail_channels::text::MASK;
use hookhail_channels::{REGISTRY, Reach, Spec};
use hookhail_config::Channels;

use super::draft::{ANSWER, Draft, TOPIC};
use crate::ui;

/// The next type of channel to set up, if the user wants another.
pub fn choose(own: &Channels) -> Result<Option<&'static Spec>> {
    let specs: Vec<_> =
        REGISTRY.iter().filter(|spec| spec.reach == Reach::Remote && !spec.user_only).collect();
    let has = |spec: &Spec| {
        own.slots.iter().filter_map(|slot| slot.ready()).any(|one| one.destination.kind == spec.kind)
    };
    let has_any = specs.iter().any(|spec| has(spec));
    let finish = if has_any {
        "Go on with the channels that are set up."
    } else {
        "Use only the desktop or terminal."
    };
    let rows = specs.iter().map(|spec| [spec.kind, if has(spec) { "(set up)" } else { "" }, spec.about]);
    let rows: Vec<_> =
        [["done", "", finish]].into_iter().chain(rows).map(|row| row.map(String::from).into()).collect();
    // A line that wraps would upset the menu's redrawing.
    let width = usize::from(console::Term::stderr().size().1).saturating_sub(3);
    let items =
        ui::columns(&rows).into_iter().map(|line| console::truncate_str(&line, width, "…").into_owned());
    let chosen = Select::new()
        .with_prompt("Where else should alerts go? (arrow keys, Enter)")
        .items(items)
        .default(if has_any { 0 } else { 1 })
        .report(false)
        .interact_opt()?;
    Ok(chosen.and_then(|index| index.checked_sub(1)).map(|index| *specs[index]))
}

/// Asks for the usual settings, and then for any that is still wrong. False if the user gives up.
pub fn fill(draft: &mut Draft) -> Result<bool> {
    ui::say(format!("\n{}  {}", ui::strong(&draft.name), draft.spec.about));
    let usual = draft.keys.iter().filter(|key| key.is_required || key.well_known.is_some());
    for name in usual.map(|key| key.name.clone()).collect::<Vec<_>>() {
        let key = draft.key(&name)?;
        let (if_empty, gives_up) = match key.name.as_str() {
            name if draft.settings.contains_key(name) => ("keeps the present one", false),
            TOPIC => ("makes a random one", false),
            _ if key.is_required => ("goes back", true),
            _ => ("leaves it out", false),
        };
        if !ask(draft, &name, if_empty)? && gives_up {
            return Ok(false);
        }
    }
    draft.invent_topic()?;
    if !correct(draft)? {
        return Ok(false);
    }
    // A chat may be one person's or a team's, and its address does not tell which.
    if !(draft.spec.is_personal)(&draft.settings.clone().into()) {
        ui::say(ui::faint("Once you add routes, a channel that others read gets only what those give it."));
        let is_shared = ui::confirm("Does anyone else read this channel?", !draft.is_personal)?;
        if is_shared == draft.is_personal {
            draft.shared = Some(is_shared);
        }
    }
    if draft.key(ANSWER).is_ok() {
        let had_buttons = draft.settings.get(ANSWER).is_some_and(|value| value == true);
        let question = "Add buttons that answer Claude's prompts from the phone?";
        if ui::confirm(question, had_buttons)? != had_buttons {
            draft.settings.insert(ANSWER.into(), (!had_buttons).into());
        }
    }
    correct(draft)
}

fn correct(draft: &mut Draft) -> Result<bool> {
    while let Err(invalid) = draft.open() {
        ui::error(&format!("`{}` {}.", invalid.key, invalid.reason));
        if invalid.key == ANSWER && draft.settings.shift_remove(ANSWER).is_some() {
            ui::error("going on without buttons.");
        } else if draft.key(&invalid.key).is_err() || !ask(draft, &invalid.key, "goes back")? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Says whether anything was typed.
fn ask(draft: &mut Draft, name: &str, if_empty: &str) -> Result<bool> {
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
