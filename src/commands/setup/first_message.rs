//! Finds the user's Telegram chat by a first message. Anyone can write to a bot, so only the message with
//! a code from this screen counts.

use std::time::Duration;

use anyhow::Result;
use hookhail_channels::text::one_line;
use hookhail_channels::{Answer, Bot, Connection, Content, Failure, Http, Interest, Severity};
use tokio::time::{sleep, timeout};

use super::draft::random_signs;
use super::subscribe;
use crate::{actions, ui};

const PATIENCE: Duration = Duration::from_secs(5 * 60);
const CODE_LENGTH: usize = 8;

type Settings = Vec<(&'static str, String)>;

/// The settings that name the chat and the person, or why they were not found.
pub fn find_chat(connection: &Connection, bot: &Bot) -> Result<Result<Settings, Failure>> {
    let code = random_signs(CODE_LENGTH)?;
    let link = one_line(&format!("{}?start={code}", bot.link));
    let name = one_line(&bot.name);
    ui::say("");
    subscribe::show_qr_code(&link)?;
    ui::say(format!("\nScan this or open {link}, and press Start."));
    ui::say(format!("Or send @{name} the code {}", ui::strong(&code)));
    ui::say(format!("For a group, add the bot to it and write there: /start@{name} {code}"));
    let waiting = async {
        let too_late = || Failure::temporary("the code did not come within 5 minutes", "Type the chat's ID");
        timeout(PATIENCE, wait_for_code(connection, &code)).await.unwrap_or_else(|_| Err(too_late()))
    };
    ui::with_progress("Waiting for your message", || actions::block_on(waiting))
}

async fn wait_for_code(connection: &Connection, code: &str) -> Result<Settings, Failure> {
    let (Some(listener), Some(introducer)) = (connection.listener(), connection.introducer()) else {
        return Err(Failure::rejected("this channel hears no messages", "Type the chat's ID"));
    };
    let http = Http::default();
    let interest = Interest::default();
    let mut cursor = String::new();
    loop {
        let poll = match listener.listen(&cursor, &interest, &http).await {
            Ok(poll) => poll,
            Err(failure) => {
                let (Severity::Temporary(delay) | Severity::RateLimited(delay)) = failure.severity else {
                    return Err(failure);
                };
                ui::error(&failure.to_string());
                sleep(delay.unwrap_or(Duration::from_secs(5))).await;
                continue;
            }
        };
        cursor = poll.cursor;
        if let Some(answer) = poll.answers.iter().find(|answer| has_code(answer, code)) {
            // The chat is found whether or not these work, and the test alert will show any fault.
            let _ = listener
                .acknowledge(&answer.reply_to, true, "Found you. Go on in the terminal.", &http)
                .await;
            // Asking for what follows marks the code as read, so that it is never taken for a reply.
            let _ = timeout(Duration::from_secs(1), listener.listen(&cursor, &interest, &http)).await;
            return Ok(introducer.settings_for(answer));
        }
    }
}

fn has_code(answer: &Answer, code: &str) -> bool {
    let Content::Text { text, .. } = &answer.content else { return false };
    // A phone's keyboard makes the first letter a capital.
    text.trim_start_matches("/start").trim().eq_ignore_ascii_case(code)
}
