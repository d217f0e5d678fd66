//! Tells who could read a channel or act through it, before it is saved.

use anyhow::Result;

use super::draft::{ANSWER, Draft, REPLY, TOPIC};
use crate::ui;

/// `host` is the service's. With `may_ask`, the user can take back what they have just switched on.
pub fn tell(draft: &mut Draft, host: &str, may_ask: bool) -> Result<()> {
    let has_topic = draft.settings.contains_key(TOPIC);
    let who = if has_topic { "Whoever knows the topic, and whoever" } else { "Whoever" };
    if draft.is_newly_on(ANSWER) {
        let warning =
            format!("{who} runs {host}, can read these alerts and could press Allow in your place.");
        ui::say(format!(
            "{}\nThat would run Claude's pending command on this machine.",
            ui::notable(&warning)
        ));
        if may_ask && !ui::confirm("Keep the buttons?", true)? {
            draft.settings.insert(ANSWER.into(), false.into());
        }
    } else if has_topic && !draft.settings.contains_key("token") {
        let warning = format!("{who} runs {host}, can read these alerts, with their commands and replies.");
        ui::say(format!("{}\n`content = \"none\"` in your config leaves those out.", ui::notable(&warning)));
    }
    // The guided run has said this before it asked.
    if draft.is_newly_on(REPLY) && !may_ask {
        tell_of_replies(draft, host);
    }
    Ok(())
}

pub fn tell_of_replies(draft: &Draft, host: &str) {
    ui::say(ui::notable("A reply is a prompt to Claude, so it can run code on this machine."));
    if draft.settings.contains_key(TOPIC) {
        ui::say(format!(
            "Whoever can read the topic, and whoever runs {host}, could send one in your place."
        ));
    } else {
        ui::say(format!(
            "Only yours count, but whoever gets into your account or runs {host} could write as you."
        ));
    }
}
