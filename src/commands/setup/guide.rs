//! Leads through making an account or a bot on each service, and asks for its settings on the way.

use anyhow::Result;
use hookhail_channels::text::one_line;
use hookhail_channels::{Bot, Connection, Http, slack_manifest, slack_manifest_link};

use super::draft::{Draft, USER_ID};
use super::first_message;
use super::question::{GOES_BACK, ask, ask_as_usual, ask_or_keep};
use crate::{actions, ui};

const TOKEN: &str = "token";

/// Asks for what a channel needs to send. False if the user gives up.
pub fn lead(draft: &mut Draft) -> Result<bool> {
    match draft.spec.kind {
        "telegram" => return telegram(draft),
        "discord-bot" => return discord(draft),
        "slack-bot" if !draft.settings.contains_key(TOKEN) => explain_slack(),
        "matrix" if !draft.settings.contains_key(TOKEN) => steps(&[
            "Make a second account for the alerts, as your own messages never notify you.",
            "Make a room with encryption switched off, and join it with both accounts.",
            "Get the second account's access token. The manual's page on channels has the command.",
            "Copy the room's ID from its settings, under Advanced.",
        ]),
        "ntfy" => {
            ui::say("Install the ntfy app on your phone first, from Google Play, F-Droid or the App Store.\n")
        }
        _ => {}
    }
    let usual = draft.keys.iter().filter(|key| key.is_required || key.well_known.is_some());
    for name in usual.map(|key| key.name.clone()).collect::<Vec<_>>() {
        if !ask_as_usual(draft, &name)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn steps(steps: &[&str]) {
    for (number, step) in (1..).zip(steps) {
        ui::say(format!("  {number}. {step}"));
    }
    ui::say("");
}

fn explain_slack() {
    ui::say(format!("\nThis manifest describes the bot to Slack:\n\n{}\n", slack_manifest()));
    steps(&[
        &format!(
            "Open this link, which fills the manifest in, and create the app:\n\n{}\n",
            slack_manifest_link()
        ),
        "Under OAuth & Permissions, install it to your workspace and copy the Bot User OAuth Token.",
        "For direct messages, open your profile in Slack and choose Copy member ID from its menu.",
        "For a channel, type `/invite @hookhail` there, and copy its ID from the end of its details.",
    ]);
}

fn telegram(draft: &mut Draft) -> Result<bool> {
    if !draft.settings.contains_key(TOKEN) {
        steps(&[
            "In Telegram, send /newbot to @BotFather: https://t.me/BotFather",
            "Choose a name, and copy the token that it gives you. Each computer needs a bot of its own.",
        ]);
    }
    if !ask_as_usual(draft, TOKEN)? {
        return Ok(false);
    }
    if ask_or_keep(draft, "chat_id", "finds it by a message from you")? {
        return Ok(true);
    }
    let Some((connection, bot)) = meet_bot(draft, "chat_id")? else { return Ok(false) };
    match first_message::find_chat(&connection, &bot)? {
        Ok(found) => {
            for (key, value) in found {
                ui::say(format!("{} {key} {value}", ui::good("Found")));
                draft.set(key, &value)?;
            }
            Ok(true)
        }
        Err(failure) => {
            ui::error(&failure.to_string());
            ask(draft, "chat_id", GOES_BACK)
        }
    }
}

fn discord(draft: &mut Draft) -> Result<bool> {
    if !draft.settings.contains_key(TOKEN) {
        steps(&[
            "Choose New Application at https://discord.com/developers/applications",
            "On its Bot page, switch on Message Content Intent, so that it can read replies in a channel.",
            "On the same page, choose Reset Token and copy the token.",
        ]);
    }
    if !ask_as_usual(draft, TOKEN)? {
        return Ok(false);
    }
    let Some((_, bot)) = meet_bot(draft, USER_ID)? else { return Ok(false) };
    ui::say(format!(
        "\nInvite {} to a server of yours. Direct messages need that too:\n",
        one_line(&bot.name)
    ));
    ui::say(format!("  {}\n", one_line(&bot.link)));
    ui::say(
        "To copy an ID, switch on Developer Mode in Discord's advanced settings, and right-click a name.\n",
    );
    ask_or_keep(draft, "channel", "sends you direct messages")?;
    let Some(owner) = bot.owner else { return ask_or_keep(draft, USER_ID, GOES_BACK) };
    if !ask_or_keep(draft, USER_ID, &format!("uses {}, who made the bot", one_line(&owner)))? {
        draft.set(USER_ID, &owner)?;
    }
    Ok(true)
}

/// Asks the service whose the token is, and the user for another while that fails. `unknown` is the ID that
/// the channel cannot be opened without, but that is yet to be found.
fn meet_bot(draft: &mut Draft, unknown: &str) -> Result<Option<(Connection, Bot)>> {
    loop {
        let key = match draft.open_without(unknown) {
            Ok(connection) => {
                let asking = async { Some(connection.introducer()?.bot(&Http::default()).await) };
                match ui::with_progress("Asking for the bot", || actions::block_on(asking))? {
                    Some(Ok(bot)) => return Ok(Some((connection, bot))),
                    Some(Err(failure)) => ui::error(&failure.to_string()),
                    None => return Ok(None),
                }
                TOKEN.into()
            }
            Err(invalid) => {
                ui::error(&format!("`{}` {}.", invalid.key, invalid.reason));
                invalid.key
            }
        };
        if draft.key(&key).is_err() || !ask(draft, &key, GOES_BACK)? {
            return Ok(None);
        }
    }
}
