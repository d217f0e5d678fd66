//! Puts buttons on an ntfy message, where they are safe to press.

use serde_json::{Value, json};

use super::{Ntfy, failure, is_denial, may_write, phone};
use crate::http::exchange;
use crate::render::Texts;
use crate::text::{Limit, cut, join};
use crate::{Alert, Choice, Failure, Http, Offer, Sign, looks_random};

pub(super) const MAX_BUTTONS: usize = 3;

/// Whether pressing `choice` clears the message. A multiple choice must stay until it is handed in.
pub(super) fn clears(offer: &Offer, choice: &Choice) -> bool {
    choice.sign == Sign::Submit || offer.choices.iter().all(|other| other.sign != Sign::Submit)
}

/// The offer's request, or else the usual text that `message` has, between two notes.
fn text_with_notes(message: &Value, offer: &Offer, [above, below]: [&str; 2], footer: &str) -> Value {
    if offer.request.is_empty() {
        return join([above, message["message"].as_str().unwrap_or_default(), below], "\n\n").into();
    }
    join([above, &offer.request, below, footer], "\n\n").into()
}

impl Ntfy {
    /// The message for an alert with an offer. In doubt it still goes out, without buttons.
    pub(super) async fn offering(&self, alert: &Alert, offer: &Offer, http: &Http) -> Value {
        let footer = Texts::of(alert).footer;
        let cause = match self.obstacle_to_buttons(http).await.unwrap_or_else(Some) {
            Some(obstacle) => cut(&obstacle.cause, Limit::Bytes(150)),
            None => {
                // The footer may have grown since the offer was made, and the request matters more.
                for footer in [footer.as_str(), ""] {
                    let message = self.with_buttons(alert, offer, footer);
                    if phone::shows_whole(&message, &offer.request) {
                        return message;
                    }
                }
                "a phone would cut this request short".into()
            }
        };
        let note = format!("Answer in the terminal: {cause}.");
        let mut message = self.message(alert);
        message["message"] = text_with_notes(&message, offer, [&note, ""], &footer);
        message["actions"] = json!([]);
        message
    }

    pub(super) fn with_buttons(&self, alert: &Alert, offer: &Offer, footer: &str) -> Value {
        let url = self.public_url(&[&self.reply_topic()]);
        let buttons = offer.choices.iter().take(MAX_BUTTONS).map(|choice| {
            json!({
                "action": "http", "label": choice.button_label(), "url": url.as_str(), "method": "POST",
                "body": choice.token, "clear": clears(offer, choice),
            })
        });
        let note = match offer.choices.len() {
            0..=MAX_BUTTONS => "",
            _ => "Only three options fit here. For the others, use the terminal.",
        };
        let mut message = self.message(alert);
        message["message"] = text_with_notes(&message, offer, ["", note], footer);
        message["actions"] = buttons.collect();
        message
    }

    /// What makes buttons unsafe or useless on this server as it is set up now.
    pub(super) async fn obstacle_to_buttons(&self, http: &Http) -> Result<Option<Failure>, Failure> {
        let reply_topic = self.reply_topic();
        if !looks_random(self.topic.expose()) {
            for topic in [self.topic.expose(), &reply_topic] {
                match exchange(http.get(self.public_url(&[topic, "auth"]))?).await? {
                    response if is_denial(&response) => {}
                    response if response.is_success() => {
                        let cure = "Deny anonymous reading of it and its -reply topic, or use a random name";
                        return Ok(Some(Failure::rejected("anyone could read this topic and answer", cure)));
                    }
                    response => return Err(failure(&response)),
                }
            }
        }
        let button_url = self.public_url(&[&reply_topic]);
        let logs_in = self.token.is_some() || button_url != self.server.join(&[&reply_topic]);
        if logs_in && !may_write(http.post(button_url)?).await? {
            let cure = "Give everyone write-only access to the topic's name with -reply added";
            return Ok(Some(Failure::rejected("buttons may not post to the reply topic", cure)));
        }
        Ok(None)
    }
}
