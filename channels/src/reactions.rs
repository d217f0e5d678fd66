//! Reactions as buttons, for the chats in which a bot with no public address can have no real ones.

use std::time::Duration;

use reqwest::RequestBuilder;
use tokio::sync::Mutex;
use tokio::time::sleep;

use crate::http::{Response, exchange};
use crate::{Failure, Offer, Severity, Sign};

/// Makes the sign before it an emoji. Clients differ in whether they send it.
const VARIATION_SELECTOR: char = '\u{FE0F}';
const ATTEMPTS: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub(crate) struct Emoji {
    pub sign: Sign,
    pub text: &'static str,
    pub slack_name: &'static str,
}

const fn emoji(sign: Sign, text: &'static str, slack_name: &'static str) -> Emoji {
    Emoji { sign, text, slack_name }
}

/// A poll cannot tell which of two new reactions came first, so it gives them in this order: a refusal
/// before an approval, and the options before the sign that hands them in.
pub(crate) static EMOJIS: [Emoji; 12] = [
    emoji(Sign::No, "❌", "x"),
    emoji(Sign::Yes, "✅", "white_check_mark"),
    emoji(Sign::Number(1), "1️⃣", "one"),
    emoji(Sign::Number(2), "2️⃣", "two"),
    emoji(Sign::Number(3), "3️⃣", "three"),
    emoji(Sign::Number(4), "4️⃣", "four"),
    emoji(Sign::Number(5), "5️⃣", "five"),
    emoji(Sign::Number(6), "6️⃣", "six"),
    emoji(Sign::Number(7), "7️⃣", "seven"),
    emoji(Sign::Number(8), "8️⃣", "eight"),
    emoji(Sign::Number(9), "9️⃣", "nine"),
    emoji(Sign::Submit, "🆗", "ok"),
];

fn emoji_for(sign: Sign) -> Option<&'static Emoji> {
    EMOJIS.iter().find(|emoji| emoji.sign == sign)
}

/// The sign that a reaction with this text stands for.
pub(crate) fn sign_of(text: &str) -> Option<Sign> {
    let bare = |text: &str| text.replace(VARIATION_SELECTOR, "");
    EMOJIS.iter().find(|emoji| bare(emoji.text) == bare(text)).map(|emoji| emoji.sign)
}

/// The reactions that the bot offers, in the order of the choices.
pub(crate) fn emojis(offer: Option<&Offer>) -> Vec<&'static Emoji> {
    let Some(offer) = offer else { return Vec::new() };
    offer.choices.iter().filter_map(|choice| emoji_for(choice.sign)).collect()
}

/// Plain text that says what each reaction means, one to a line.
pub(crate) fn legend(offer: &Offer) -> Option<String> {
    let mut lines = Vec::new();
    for choice in &offer.choices {
        if let Some(emoji) = emoji_for(choice.sign) {
            lines.push(format!("{} {}", emoji.text, choice.button_label()));
        }
    }
    (!lines.is_empty()).then(|| format!("React with:\n{}", lines.join("\n")))
}

/// Puts the bot's own reactions under its messages on one service, one request at a time.
///
/// That happens in the background, so that the message's receipt is stored without waiting. A failure is
/// passed over: the message names its reactions, so the person can still add one themselves.
pub(crate) struct Queue {
    turn: Mutex<()>,
    /// What the service wants between two reactions.
    pause: Duration,
}

impl Queue {
    pub const fn new(pause: Duration) -> Self {
        Self { turn: Mutex::const_new(()), pause }
    }

    /// Sends one message's `requests` in order, until one fails. `understand` reads the service's answer.
    pub fn add(
        &'static self,
        requests: Vec<RequestBuilder>,
        understand: fn(Response) -> Result<(), Failure>,
    ) {
        tokio::spawn(async move {
            let _turn = self.turn.lock().await;
            for request in requests {
                if !send_patiently(request, understand).await {
                    break;
                }
                sleep(self.pause).await;
            }
        });
    }
}

/// Whether the service took the request, perhaps after the wait that it asked for.
async fn send_patiently(request: RequestBuilder, understand: fn(Response) -> Result<(), Failure>) -> bool {
    for _ in 0..ATTEMPTS {
        let Some(attempt) = request.try_clone() else { break };
        let Err(failure) = exchange(attempt).await.and_then(understand) else { return true };
        match failure.severity {
            Severity::RateLimited(Some(delay)) if delay <= LONGEST_WAIT => sleep(delay).await,
            _ => break,
        }
    }
    false
}
