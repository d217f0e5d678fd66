//! What `setup` can learn from a service, so that the user need not look it up.

use async_trait::async_trait;

use crate::{Answer, Failure, Http};

/// The bot that a token belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct Bot {
    pub name: String,
    /// Opens a chat with the bot, or invites it to a server.
    pub link: String,
    /// The `user_id` of the person who made it, where the service tells.
    pub owner: Option<String>,
}

/// Needs only the channel's token and server to be right.
#[async_trait]
pub trait Introduce: Sync {
    async fn bot(&self, http: &Http) -> Result<Bot, Failure>;

    /// The settings that send alerts to where `answer` was written, and let its author answer them.
    fn settings_for(&self, _answer: &Answer) -> Vec<(&'static str, String)> {
        Vec::new()
    }
}
