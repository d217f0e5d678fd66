//! The questions that `setup` asks on a terminal.

use anyhow::Result;
use dialoguer::Select;
use hookhail_channels::{Http, REGISTRY, Reach, Spec};
use hookhail_config::Channels;

use super::draft::{ANSWER, Draft, REPLY, TOPIC, USER_ID};
use super::question::{GOES_BACK, ask, ask_as_usual};
use super::{guide, risks};
use crate::{actions, ui};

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
    if !guide::lead(draft)? {
        return Ok(false);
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
    if draft.key(ANSWER).is_err() {
        return Ok(true);
    }
    ask_about_answers(draft)?;
    let lacks_person = draft.open().is_err_and(|invalid| invalid.key == USER_ID);
    if lacks_person && !ask(draft, USER_ID, GOES_BACK)? {
        return Ok(false);
    }
    if !correct(draft)? {
        return Ok(false);
    }
    check_listening(draft)
}

fn ask_about_answers(draft: &mut Draft) -> Result<()> {
    let host = draft.open().map(|connection| connection.address()).unwrap_or_default();
    ask_switch(draft, ANSWER, "Add buttons that answer Claude's prompts from the phone?")?;
    risks::tell_of_replies(draft, &host);
    if draft.key(TOPIC).is_ok() {
        ask_switch(draft, REPLY, "Add Yes, No and Continue buttons that reply to a session?")
    } else {
        ask_switch(draft, REPLY, "Send your replies in the chat to the session?")
    }
}

fn ask_switch(draft: &mut Draft, switch: &str, question: &str) -> Result<()> {
    let was_on = draft.is_on(switch);
    if ui::confirm(question, was_on)? != was_on {
        draft.settings.insert(switch.into(), (!was_on).into());
    }
    Ok(())
}

fn correct(draft: &mut Draft) -> Result<bool> {
    while let Err(invalid) = draft.open() {
        ui::error(&format!("`{}` {}.", invalid.key, invalid.reason));
        if [ANSWER, REPLY].contains(&invalid.key.as_str()) {
            draft.settings.insert(invalid.key.clone(), false.into());
            ui::error(&format!("going on without `{}`.", invalid.key));
        } else if draft.key(&invalid.key).is_err() || !ask(draft, &invalid.key, GOES_BACK)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A test alert shows only that sending works, so this looks for what would keep answers from being heard.
/// False if the user gives up.
fn check_listening(draft: &mut Draft) -> Result<bool> {
    while let Ok(connection) = draft.open()
        && connection.listener().is_some()
    {
        let checked =
            ui::with_progress("Checking", || actions::block_on(connection.check(&Http::default())))?;
        let Err(failure) = checked else { break };
        ui::error(&failure.to_string());
        if !ui::confirm("Check again? With no, the channel is saved as it is.", true)? {
            break;
        }
        // The cure may lie at the service or in a setting, so each that names something there is offered again.
        for name in ["token", "chat_id", "channel", "room", USER_ID] {
            if draft.settings.contains_key(name) {
                ask_as_usual(draft, name)?;
            }
        }
        if !correct(draft)? {
            return Ok(false);
        }
    }
    Ok(true)
}
