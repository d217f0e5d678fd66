//! What comes back from a service: pressed buttons, reactions and written replies.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Alert, Failure, Http, Offer, Receipt};

/// What a button looks like on a service that has only reactions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sign {
    Yes,
    #[default]
    No,
    /// An option's number, from 1 to 9.
    Number(u8),
    /// Hands in the options of a multiple choice. Until then, a press must not clear the message.
    Submit,
}

/// What a channel takes from its reader.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Abilities {
    /// `answer = true`: buttons that allow, deny and choose.
    pub answers: bool,
    pub replies: Replies,
    pub most_buttons: usize,
    /// `listen` asks once and returns, so the caller must pause between calls.
    pub is_polled: bool,
    /// What starts a command such as `/status`. It is `!` where the service keeps slashes for itself.
    pub command_prefix: char,
}

/// What `reply = true` means on a service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Replies {
    None,
    /// Buttons with set texts, as the service cannot tell who writes.
    Fixed,
    Text,
}

/// Something that a person did on the service. Nothing in it has been verified.
#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// The same each time that the stream repeats it, and different for anything else.
    pub id: String,
    /// Who did it, where the service knows. The caller must compare it with `Listen::answerer`.
    pub from: Option<String>,
    /// Where it was done, as `Listen::chat` names it.
    pub chat: String,
    /// The chat is between the bot and one person, so all that is written there is meant for the bot.
    pub is_private: bool,
    /// By the service's clock, in milliseconds since the epoch. A press or a reaction may have no time.
    pub written_at: Option<u64>,
    pub content: Content,
    /// What `Listen::acknowledge` needs to reach that person. It is stored, so it holds no secret.
    pub reply_to: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Press {
        token: String,
    },
    /// `message` is a `Receipt::message`. With `Sign::Submit`, `standing` has all of this person's signs there.
    Reaction {
        message: String,
        sign: Sign,
        standing: Vec<Sign>,
    },
    /// The text as the person typed it, with the service's own escapes and quotations taken out.
    Text {
        text: String,
        about: About,
    },
    /// An edit, a forward, a picture or a voice message. `what` names it, such as "an edit".
    Unusable {
        what: &'static str,
        about: About,
    },
}

/// What a text replies to.
#[derive(Clone, Debug, PartialEq)]
pub enum About {
    /// A `Receipt::message`.
    Message(String),
    /// A `Receipt::thread`.
    Thread(String),
    Nothing,
}

/// What a listener is interested in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interest {
    /// With an empty cursor, listening starts here. In milliseconds since the epoch.
    pub since: u64,
    /// The messages that can be answered, the newest last. Only a polled channel needs them.
    pub messages: Vec<Posted>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Posted {
    pub receipt: Receipt,
    /// The signs of its buttons, while a press can still count.
    pub signs: Vec<Sign>,
}

/// The result of one call of `Listen::listen`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Poll {
    /// The oldest first. Bots' messages, and so our own, are left out.
    pub answers: Vec<Answer>,
    /// Where the next call goes on.
    pub cursor: String,
}

/// Receives what people answer to alerts.
#[async_trait]
pub trait Listen: Sync {
    fn abilities(&self) -> Abilities;

    /// Names the stream that answers come from, and may be secret. Only one listener at a time reads a
    /// stream, however many channels share it, so `listen` must give the answers for all of them.
    fn stream_name(&self) -> String;

    /// Tells this channel from others on the same stream. Empty where a stream has only one chat.
    fn chat(&self) -> String {
        String::new()
    }

    /// The one `Answer::from` that may answer here. `None` where the service names nobody.
    fn answerer(&self) -> Option<String> {
        None
    }

    /// Whether its reader would see all of `offer`, where that is less than `Offer::MAX_REQUEST_BYTES`.
    fn shows_whole(&self, _alert: &Alert, _offer: &Offer) -> bool {
        true
    }

    /// Gives the answers after `cursor`. Unless the channel is polled, it waits for one, for a minute at most.
    ///
    /// A call may be dropped at any time. No answer is lost by that, but one may be given again.
    async fn listen(&self, cursor: &str, interest: &Interest, http: &Http) -> Result<Poll, Failure>;

    /// Tells the person what came of their answer, where they gave it. `taken` is false if it changed nothing.
    /// `text` is plain and may have several lines. One answer can get several of these.
    async fn acknowledge(&self, reply_to: &str, taken: bool, text: &str, http: &Http) -> Result<(), Failure>;
}
